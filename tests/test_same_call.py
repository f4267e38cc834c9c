"""What `once` takes for the same call, and when a call uses up its claim."""

import asyncio
import dataclasses
import datetime
import functools
import os
import shutil
import sqlite3
import threading
import time
import types
import uuid
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, ValidationError, validate_call

from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError, action
from handoff_watchdog.actions.call_threads import join_thread
from handoff_watchdog.actions.fingerprints import fingerprint
from handoff_watchdog.actions.identity import mark_of
from handoff_watchdog.actions.store import Store
from handoff_watchdog.gate.acting import Action
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.pace import BLOCKING, finish
from tests import stored_calls
from tests.support import ROOT


@pytest.fixture
def dog():
    dog = Watchdog(None, builtin_checks=False)
    with dog.run(task="Do the work.", id="ticket-77"):
        yield dog


def outcome(call, *arguments):
    try:
        call(*arguments)
    except WatchdogUsageError:
        return "cannot tell"
    except HandoffRejectedError as error:
        return error.verdict.findings[0].code.replace("duplicate_action", "repeat")
    return "ran"


class Plain:
    def __init__(self, value):
        self._value = value


class Slotted:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


class Connected:
    def __init__(self, value):
        self.value, self.lock = value, threading.Lock()


@dataclasses.dataclass
class Order:
    order_id: str
    status: str = "open"


class Hidden(BaseModel):
    value: int = Field(exclude=True)
    note: str = "none"


@pytest.mark.parametrize(
    ("annotation", "first", "second", "expected"),
    [
        (float, 49.9, "49.90", "repeat"),
        (Decimal, Decimal("49.9"), "4.990e1", "repeat"),
        (list[float], [1, 2.5], ("1.0", "2.50"), "repeat"),
        (datetime.datetime, "2026-03-02T10:00+01:00", "2026-03-02T09:00Z", "repeat"),
        (bool, True, "true", "repeat"),
        (Hidden, Hidden(value=1), {"value": "1"}, "repeat"),
        (None, "49.90", 49.9, "repeat"),
        (None, Plain([1]), Plain([1]), "repeat"),
        (None, Connected(1), Connected(2), "cannot tell"),
        (None, object(), object(), "cannot tell"),
        (None, "1.10", "1.1", "cannot tell"),
        (str, "1.10", "1.1", "ran"),
        (str, "007", "7", "ran"),
        (Decimal, Decimal("1.000000000000000001"), Decimal("1.000000000000000002"), "ran"),
        (None, 10**400, 10**400 + 1, "ran"),
        (None, Plain(1), Plain(2), "ran"),
        (None, [Plain(Plain(1))], [Plain(Plain(2))], "ran"),
        (None, Slotted(1), Slotted(2), "ran"),
        (None, Slotted(1), Plain(1), "ran"),
        (None, types.SimpleNamespace(n=1), types.SimpleNamespace(n=2), "ran"),
        (Hidden, Hidden(value=1), Hidden(value=2), "ran"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_calls_are_compared_by_what_the_function_gets(dog, annotation, first, second, expected):
    def send(value):
        pass

    send.__annotations__ = {"value": annotation} if annotation else {}
    send = dog.action(once=True)(send)
    assert [outcome(send, value) for value in (first, second, first)] == ["ran", expected, "repeat"]


@given(st.decimals(allow_nan=False, allow_infinity=False), st.decimals(-9, 9, places=20))
def test_numbers_have_one_mark_exactly_if_they_are_equal(one, other):
    assert (mark_of(one) == mark_of(other)) == (one == other)
    assert mark_of(one) == mark_of(Decimal(f"{one:.80f}")) or one != Decimal(f"{one:.80f}")


def test_an_object_that_changes_is_still_the_same(dog):
    class Shop:
        def __init__(self, name):
            self.name, self.refunds, self.database = name, [], sqlite3.connect(":memory:")

        @dog.action(once=True)
        def refund(self, order, client):
            self.refunds.append(order.order_id)
            client._value.append(order.order_id)
            order.status = "refunded"

    shop, client, first, second = Shop("Oslo"), Plain([]), Order("ORD-1"), Order("ORD-2")
    calls = [(shop, first), (shop, second), (shop, first), (shop, Order("ORD-1"))]
    calls += [(Shop("Oslo"), Order("ORD-2")), (Shop("Lima"), Order("ORD-2"))]
    outcomes = [outcome(Shop.refund, *call, client) for call in calls]
    assert outcomes[:2] == ["ran", "ran"] and outcomes[-1] == "ran"
    assert "ran" not in outcomes[2:-1] and shop.refunds == ["ORD-1", "ORD-2"]


def test_an_object_that_its_caller_refills_is_not_silently_taken_for_a_repeat(dog):
    send, letter = dog.action(once=True)(lambda letter: None), Plain("Kim")
    send(letter)
    letter._value = "Lee"
    assert outcome(send, letter) == "cannot tell"


def test_an_object_that_is_loaded_again_after_the_action_changed_it_is_the_same(dog):
    def cancel(self):
        self.status = "cancelled"

    cancel = dog.action(once=True)(cancel)
    orders = [Order("ORD-1"), Order("ORD-1", "cancelled"), Order("ORD-2")]
    assert [outcome(cancel, order) for order in orders] == ["ran", "repeat", "ran"]


@pytest.mark.parametrize(
    ("name", "make", "as_self", "as_argument"),
    [
        ("opened", time.time, "cannot tell", "cannot tell"),
        ("_started_at", time.monotonic_ns, "cannot tell", "cannot tell"),
        ("at", datetime.datetime.now, "cannot tell", "cannot tell"),
        ("request_id", lambda: os.urandom(4).hex(), "cannot tell", "cannot tell"),
        ("id", uuid.uuid4, "cannot tell", "ran"),
        ("order_id", uuid.uuid4, "ran", "ran"),
    ],
)
def test_a_time_or_a_random_id_alone_makes_no_other_object(dog, name, make, as_self, as_argument):
    def made(shop):
        return types.SimpleNamespace(shop=shop, **{name: make()})

    method = dog.action("method", once=True)(lambda self: None)
    function = dog.action("function", once=True)(lambda client: None)
    for call, expected in ((method, as_self), (function, as_argument)):
        objects = [first := made("Oslo"), made("Oslo"), made("Lima"), first]
        assert [outcome(call, one) for one in objects] == ["ran", expected, "ran", "repeat"]


def test_a_list_that_a_partial_fills_makes_no_new_call(dog):
    send = dog.action(once=True)(functools.partial(lambda sent, to: sent.append(to), []))
    assert [outcome(send, to) for to in "aba"] == ["ran", "ran", "repeat"]


def test_named_objects_and_sources_count(dog):
    notify = dog.action("notify", once=["who"])(lambda who: None)
    who = [Connected(1), Connected(2), Connected(1), object()]
    assert [outcome(notify, one) for one in who] == ["ran", "ran", "repeat", "cannot tell"]
    publish = dog.action("publish", once=True, sources="text")(lambda text: None)
    assert [outcome(publish, text) for text in "aba"] == ["ran", "ran", "repeat"]


def test_functions_of_one_name(dog):
    def sender(channel, name=None):
        return dog.action(name, once=["order_id"])(lambda order_id: channel)

    def send(channel, order_id):
        pass

    channels = ["mail", "mail", "sms"]
    assert [outcome(sender(c), "ORD-1") for c in channels] == ["ran", "repeat", "cannot tell"]
    assert [outcome(sender(c, "send"), "ORD-1") for c in channels] == ["ran", "repeat", "repeat"]
    partials = [dog.action(once=True)(functools.partial(send, c)) for c in channels]
    assert [outcome(call, "ORD-1") for call in partials] == ["ran", "repeat", "ran"]
    modules = [types.FunctionType(send.__code__, {"__name__": name}) for name in channels]
    guarded = [dog.action(once=["order_id"])(function) for function in modules]
    assert [outcome(call, "", "ORD-2") for call in guarded] == ["ran", "repeat", "ran"]


def test_claims_and_settings_stay_when_the_process_changes_its_folder():
    def define():
        return action("pay", conversation=stored_calls.ASKED)(lambda invoice_id: None)

    Path("exports").mkdir()
    settings = '[grader]\nkind = "none"\n[edges.pay]\nonce = ["invoice_id"]'
    Path("watchdog.toml").write_text(settings)
    pay, after_a_restart = define(), define()
    pay("INV-2041")
    os.chdir("exports")
    assert outcome(pay, "INV-2041") == "repeat"
    Path("watchdog.toml").write_text(settings)
    assert outcome(after_a_restart, "INV-2041") == "repeat"


def test_a_call_that_is_cancelled_while_its_claim_is_written_keeps_none(dog, monkeypatch):
    writing, claim = threading.Event(), Store.claim

    def slow_claim(*arguments):
        writing.set()
        threading.Event().wait(0.1)
        return claim(*arguments)

    @dog.action(once=True)
    async def pay(invoice_id):
        return "OK"

    async def main():
        task = asyncio.create_task(pay("INV-2041"))
        await asyncio.to_thread(writing.wait, 30)
        task.cancel()
        await asyncio.sleep(0.2)
        return task.cancelled(), await pay("INV-2041")

    monkeypatch.setattr(Store, "claim", slow_claim)
    assert asyncio.run(main()) == (True, "OK")


def test_only_a_validator_that_came_before_the_body_frees_the_claim(dog):
    @dog.action(once=["invoice_id"])
    @validate_call(validate_return=True)
    def pay(invoice_id: str, amount: float) -> int:
        return "not a number"

    for amount in ("lots", 49):
        with pytest.raises(ValidationError):
            pay("INV-2041", amount)
    assert outcome(pay, "INV-2041", 49) == "repeat"


def test_the_stores_of_the_first_release_still_stop_repeats():
    shutil.copytree(ROOT / "tests/formats/v1/stores", ".watchdog")
    dog, ran = Watchdog(None, builtin_checks=False), []
    calls = stored_calls.calls(dog, ran)
    assert not dog._find_gate().visits.is_alone("ticket-77", "somebody else")
    with dog.run(task="Pay.", id="ticket-77"):
        assert {name: outcome(call) for name, call in calls.items()} == dict.fromkeys(
            calls, "repeat"
        )
    gate, arguments = dog._find_gate(), {"invoice_id": "INV-2041"}
    parameters = {"properties": {"invoice_id": {}, "amount": {"default": 49.9}}}
    edge = Edge("pay", {"once": True})
    replay = Action(gate, edge, arguments, parameters=parameters, scope="t1", call_id="call_1")
    assert not finish(replay.begin_at(BLOCKING))
    assert replay.result == {"payment_id": "PAY-7731"} and not ran
    (shown,), mark = gate.store.shown(
        "call_9", fingerprint(["pay", "call", {"invoice_id": "INV-2043"}])
    )
    assert shown.mark == mark
    assert join_thread(Path(".watchdog").absolute(), "call_2", None, ["call_1"]) == "t1"
    with dog.run(task="Pay.", id="ticket-78"):
        assert outcome(calls["method"]) == "ran"
