import asyncio
import dataclasses
import datetime
import enum
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, SecretStr

from handoff_watchdog import (
    HandoffRejectedError,
    HandoffUncheckedError,
    Watchdog,
    WatchdogUsageError,
    WatchdogWarning,
)
from handoff_watchdog.actions.results import decode, encode
from handoff_watchdog.gate.acting import Action
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.offer import Offer, Request
from handoff_watchdog.gate.pace import BLOCKING, finish
from handoff_watchdog.payload.redaction import Redactor
from handoff_watchdog.testing import ScriptedGrader
from tests.support import command, json_output, log_lines

SECRET = "q7Lm2Xv9Tb4Rw8Zk5Hn3"
ASKED = [{"role": "user", "content": "Pay INV-2041 and INV-2042, 49 or 50 euros each."}]
STORE = Path(".watchdog/actions.sqlite")


def payer(dog, result=None, **options):
    ran = []

    @dog.action("pay", **{"once": ["invoice_id"], "conversation": ASKED, **options})
    def pay(invoice_id, amount=49, api_key=None):
        ran.append(invoice_id)
        if isinstance(result, BaseException):
            raise result
        return result or {"invoice_id": invoice_id, "payment_id": "PAY-7731"}

    return pay, ran


def repeat_of(call, *arguments, **named):
    with pytest.raises(HandoffRejectedError) as caught:
        call(*arguments, **named)
    assert [finding.code for finding in caught.value.verdict.findings] == ["duplicate_action"]
    return str(caught.value)


def test_once_in_a_run_goes_by_all_arguments_however_they_are_written(dog):
    pay, ran = payer(dog, once=True)
    with dog.run(id="ticket-77"):
        pay("INV-2041")
        assert "PAY-7731" in repeat_of(pay, amount=49.0, invoice_id="INV-2041")
        pay("INV-2041", 50)
        with dog.run():
            repeat_of(pay, "INV-2041")
    with dog.run(id="ticket-78"):
        pay("INV-2041")
    with Watchdog(None).run(id="ticket-77"):
        repeat_of(pay, "INV-2041")
    assert len(ran) == 3
    with pytest.raises(WatchdogUsageError, match=r"dog\.run"):
        pay("INV-2042")


def test_once_by_name_holds_anywhere_and_is_a_setting():
    Path("watchdog.toml").write_text('[edges.pay]\nonce = ["invoice_id"]')
    dog = Watchdog(None)
    pay, ran = payer(dog, once=None)
    pay("INV-2041")
    with dog.run():
        repeat_of(pay, "INV-2041", 50)
    pay("INV-2042")
    assert len(ran) == 2
    with pytest.warns(WatchdogWarning, match="not an action"):
        dog.check("pay", "Paid.")


def test_a_rejected_call_claims_nothing():
    pay, ran = payer(Watchdog(ScriptedGrader(0.1, then=0.9)))
    with pytest.raises(HandoffRejectedError):
        pay("INV-2041")
    pay("INV-2041")
    assert len(ran) == 1


def test_of_many_threads_and_tasks_one_runs(dog):
    pay, ran = payer(dog)

    @dog.action(once=["invoice_id"], conversation=ASKED)
    async def apay(invoice_id):
        ran.append(invoice_id)

    async def crowd():
        return await asyncio.gather(*(apay("INV-2042") for _ in range(8)), return_exceptions=True)

    with ThreadPoolExecutor(8) as pool:
        errors = [job.exception() for job in [pool.submit(pay, "INV-2041") for _ in range(8)]]
    errors += asyncio.run(crowd())
    assert ran == ["INV-2041", "INV-2042"]
    assert sum("duplicate_action" in str(error) for error in errors) == 14


WORKER = """
import os, signal, sys
from handoff_watchdog import Watchdog

@Watchdog(None).action("pay", once=["invoice_id"], conversation=[("user", "Pay INV-2041")])
def pay(invoice_id):
    print("ran", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)

pay("INV-2041")
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs Unix signals")
def test_of_many_processes_one_runs_and_a_killed_one_is_released_by_a_person(dog):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    workers = [subprocess.Popen([sys.executable, "-c", WORKER], **pipes) for _ in range(3)]
    assert sorted(worker.communicate(timeout=120)[0] for worker in workers) == ["", "", "ran\n"]
    pay, ran = payer(dog)
    reason = repeat_of(pay, "INV-2041")
    (claim,) = json_output("claims", "--unfinished")
    assert "may have taken effect" in reason and claim["id"] in reason
    assert "no claim" in command("claims", "--release", "0000", status=2).stderr
    command("claims", "--release", claim["id"])
    pay("INV-2041")
    assert len(ran) == 1 and "PAY-7731" in command("claims").stdout


@pytest.mark.parametrize("error", [TimeoutError(SECRET), KeyboardInterrupt()])
def test_an_attempt_that_raised_is_not_repeated(dog, error):
    pay, ran = payer(dog, error)
    with pytest.raises(type(error)):
        pay("INV-2041")
    assert f"raised {type(error).__name__}, and may have" in repeat_of(pay, "INV-2041")
    assert len(ran) == 1 and SECRET.encode() not in STORE.read_bytes()


def test_a_claim_expires(dog, monkeypatch):
    pay, ran = payer(dog, once_days=1)
    pay("INV-2041")
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 86_401)
    pay("INV-2041")
    claims = sqlite3.connect(STORE).execute("SELECT DISTINCT id FROM keys").fetchall()
    assert len(ran) == 2 and len(claims) == 1


@pytest.mark.parametrize("trouble", ["no folder", "not a database", "a later format"])
def test_with_no_store_to_write_the_action_is_unchecked(trouble):
    STORE.parent.mkdir()
    if trouble == "not a database":
        STORE.write_text("Not a database. " * 100)
    else:
        sqlite3.connect(STORE).execute("PRAGMA user_version = 99")
    dog = Watchdog(None, log_dir=None if trouble == "no folder" else "auto")
    pay, ran = payer(dog, review=lambda verdict, payload: True)
    with pytest.raises(HandoffUncheckedError, match=r"log_dir|actions\.sqlite"):
        pay("INV-2041")
    assert not ran
    assert payer(dog, on_unchecked="allow")[0]("INV-2041")


def test_observe_records_a_repeat_and_stops_nothing(dog):
    pay, ran = payer(dog, mode="observe")
    pay("INV-2041"), pay("INV-2041")
    repeats = [line for line in log_lines() if line.get("rejected_by") == "once"]
    assert len(ran) == 2 and [line["halted"] for line in repeats] == [False]
    repeat_of(payer(dog)[0], "INV-2041")


def test_nested_guards_make_one_claim(dog):
    inner, ran = payer(dog)
    outer = dog.action("pay", once=True, conversation=ASKED)(inner)
    twice = dog.action("pay", once=["invoice_id"], conversation=ASKED)(outer)
    with dog.run():
        twice("INV-2041")
        for guarded in (inner, outer, twice):
            repeat_of(guarded, "INV-2041")
    assert len(ran) == 1 and len(dog._find_gate().store.claims()) == 1


def test_an_inner_guard_that_stops_the_call_frees_the_outer_claim(dog):
    inner, ran = payer(Watchdog(ScriptedGrader(0.1, then=0.9)))
    outer = dog.action("pay", once=["invoice_id"], conversation=ASKED)(inner)
    with pytest.raises(HandoffRejectedError, match="implausible"):
        outer("INV-2041")
    outer("INV-2041")
    assert len(ran) == 1


def test_secrets_tell_calls_apart_and_are_never_stored(dog):
    pay, ran = payer(
        dog,
        {"note": f"Paid with {SECRET}", "email": "kim@kvarn.se"},
        once=True,
        redact="email",
        request="invoice_id",
    )
    with dog.run(id=f"run-{SECRET}"):
        pay("INV-2041", api_key=SecretStr(SECRET))
        assert SECRET not in repeat_of(pay, "INV-2041", api_key=SecretStr(SECRET))
        stored = b"".join(path.read_bytes() for path in STORE.parent.glob("*.sqlite"))
        pay("INV-2041", api_key=SecretStr("another key"))
    assert len(ran) == 2 and SECRET.encode() not in stored and b"kvarn" not in stored


def through_a_framework(dog, call_id, result, **options):
    edge = Edge("pay", {"once": True, **options})
    action = Action(
        dog._find_gate(),
        edge,
        {"invoice_id": "INV-2041"},
        conversation=ASKED,
        scope="t1",
        call_id=call_id,
    )
    if halt := finish(action.begin_at(BLOCKING)):
        halt.enforce()
    if not action.is_replay:
        with action.running():
            action.result = result
    if halt := finish(action.finish_at(BLOCKING, lambda it: [Offer(edge, it, Request(), None)])):
        halt.enforce()
    return action.result


class Method(enum.Enum):
    CARD = "card"


@dataclasses.dataclass(frozen=True)
class Line:
    amount: Decimal
    day: datetime.date


class Receipt(BaseModel):
    payment_id: str
    method: Method
    lines: tuple[Line, ...]


def test_a_replay_gets_the_first_result_and_another_call_does_not(dog):
    line = Line(Decimal("49.00"), datetime.date(2026, 3, 2))
    first = Receipt(payment_id="PAY-7731", method=Method.CARD, lines=(line,))
    through_a_framework(dog, "call_1", first)
    assert through_a_framework(Watchdog(None), "call_1", "Paid again.") == first
    repeat_of(through_a_framework, dog, "call_2", "Paid again.")


def test_a_replay_does_not_pass_a_result_that_was_rejected(dog):
    for result in ({"error": "Card declined"}, "Paid again."):
        with pytest.raises(HandoffRejectedError, match=r"Card declined.*did run"):
            through_a_framework(dog, "call_1", result)


@pytest.mark.parametrize(
    ("result", "options", "why"),
    [
        ({"payment_id": "PAY-7731", "token": SECRET}, {}, "secret"),
        ({"payment_id": "PAY-7731", "link": SecretStr(SECRET)}, {}, "secret"),
        ({"payment_id": "PAY-7731", "client": Exception}, {"on_unchecked": "allow"}, "not data"),
        ({"payment_id": f"PAY-{SECRET}"}, {"record": "none"}, "record"),
    ],
)
def test_a_replay_whose_result_was_not_kept_is_rejected_with_the_reason(dog, result, options, why):
    through_a_framework(dog, "call_1", result, **options)
    assert why in repeat_of(through_a_framework, dog, "call_1", result, **options)
    assert SECRET.encode() not in STORE.read_bytes()


_SIMPLE = st.none() | st.integers() | st.dates() | st.uuids() | st.binary(max_size=4)
_KEYS = st.sampled_from(["a", "$type", "value", 7])


@settings(max_examples=60)
@given(
    st.recursive(
        _SIMPLE | st.text(max_size=5) | st.floats(allow_nan=False),
        lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(_KEYS, inner),
        max_leaves=8,
    )
)
def test_a_stored_result_comes_back_equal(result):
    assert decode(encode(result, Redactor([], (), frozenset(), ()))) == result
