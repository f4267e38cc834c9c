import asyncio
import dataclasses
import functools
import inspect
import pickle
import sys
import threading
import time
import typing

import pytest
from pydantic import BaseModel, Field, field_validator

import handoff_watchdog
from handoff_watchdog import (
    Grade,
    HandoffRejectedError,
    HandoffUncheckedError,
    Watchdog,
    WatchdogUsageError,
    WatchdogWarning,
    checks,
)
from handoff_watchdog.testing import ScriptedGrader, capture_verdicts
from tests.support import Account, log_lines


def test_a_guarded_function_keeps_its_face_and_returns_its_own_object(dog):
    account = Account(account_id="A-1", balance=5)

    def fetch(account_id: str) -> Account:
        """Fetch it."""
        return account

    guarded = dog.guard(fetch)
    assert guarded("A-1") is account
    assert inspect.signature(guarded) == inspect.signature(fetch)
    assert (guarded.__doc__, guarded.__name__) == ("Fetch it.", "fetch")
    assert log_lines()[0]["edge"].endswith("<locals>.fetch")


def test_the_exception_names_edge_field_values_and_record(dog):
    @dog.guard("history")
    def fetch(account_id: str) -> Account:
        return Account(account_id="A-2", balance=5)

    with pytest.raises(HandoffRejectedError) as caught:
        fetch("A-1")
    for part in ("history", "$.account_id", '"A-1"', '"A-2"', log_lines()[0]["id"]):
        assert part in str(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).verdict == caught.value.verdict


def test_async_functions_and_methods(dog):
    class Billing:
        token = "held by self"

        @dog.guard(record="all")
        async def fetch(self, account_id: str, client: object) -> Account:
            return Account(account_id="A-1", balance=5)

        @dog.guard
        @staticmethod
        def lookup(account_id: str) -> Account:
            return Account(account_id="A-9", balance=5)

    assert inspect.iscoroutinefunction(Billing.fetch)
    assert asyncio.run(Billing().fetch("A-1", threading.Lock())).balance == 5
    assert log_lines()[0]["request"] == {"account_id": "A-1"}
    with pytest.raises(HandoffRejectedError):
        asyncio.run(Billing().fetch("A-2", None))
    with pytest.raises(HandoffRejectedError):
        Billing().lookup("A-1")


def test_an_async_function_behind_a_plain_decorator_is_still_judged(dog):
    async def fetch(account_id: str) -> Account:
        return Account(account_id="A-2", balance=1)

    hidden = functools.wraps(fetch)(lambda account_id: fetch(account_id))
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        asyncio.run(dog.guard(hidden)("A-1"))


def test_incoming_stops_the_side_effect(dog):
    refunds = []

    @dog.guard(incoming="account")
    def refund(account_id: str, account: Account) -> None:
        """Send money."""
        refunds.append(account_id)

    refund("A-1", Account(account_id="A-1", balance=1))
    with pytest.raises(HandoffRejectedError, match=r"refund\.account"):
        refund("A-1", Account(account_id="A-2", balance=1))
    assert refunds == ["A-1"]
    assert log_lines()[1]["purpose"] == "A customer's account."
    with pytest.raises(TypeError, match="missing 1 required"):
        refund("A-1")


def test_own_exceptions_and_cancellation_pass_through(dog):
    error = KeyError("mine")

    @dog.guard
    def broken() -> Account:
        raise error

    @dog.guard
    async def slow() -> Account:
        await asyncio.sleep(60)

    with pytest.raises(KeyError) as caught:
        broken()
    assert caught.value is error
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(slow(), 0.01))
    assert log_lines() == []


def test_the_request_is_captured_before_the_call_changes_it(dog):
    def is_for_the_first(payload, query):
        return None if query["account_id"] == "A-1" else "the check saw a changed request"

    @dog.guard(checks=[is_for_the_first])
    def fetch(query: dict) -> dict:
        query["account_id"] = "A-2"
        return {"account_id": "A-2"}

    with pytest.raises(HandoffRejectedError) as caught:
        fetch({"account_id": "A-1"})
    assert [finding.code for finding in caught.value.verdict.findings] == ["wrong_entity"]


@pytest.mark.parametrize(
    "selector", ["account_id", ["account_id"], lambda account_id: {"account_id": account_id}]
)
def test_selectors_choose_parts(dog, selector):
    @dog.guard(request=selector, payload="body", schema=Account, record="all")
    def fetch(account_id, noise):
        return {"body": {"account_id": account_id, "balance": 1}, "headers": {}}

    assert "headers" in fetch("A-1", noise="x")
    (line,) = log_lines()
    assert line["request"] == {"account_id": "A-1"}
    assert line["payload"] == {"account_id": "A-1", "balance": 1}


def mutated():
    account = Account(account_id="A-1", balance=1)
    account.balance = "plenty"
    return account


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (mutated, r"\$\.balance"),
        (lambda: Account.model_construct(account_id="A-1"), "required field is missing"),
        (lambda: {"account_id": "A-1", "balance": 1}, r"Account\(\*\*data\)"),
        (lambda: None, "instance of Account"),
    ],
)
def test_objects_that_only_claim_to_fit_their_annotation(dog, make, words):
    @dog.guard
    def fetch() -> Account:
        return make()

    with pytest.raises(HandoffRejectedError, match=words):
        fetch()


def test_aliases_and_converters_do_not_halt_a_valid_model(dog):
    class Tagged(BaseModel):
        user_name: str = Field(alias="userName")
        tags: list[str]

        @field_validator("tags", mode="before")
        @classmethod
        def split(cls, text):
            return text.split(",")

    @dog.guard
    def fetch() -> list[Tagged]:
        return [Tagged(userName="kim", tags="a,b")]

    assert fetch()[0].tags == ["a", "b"]


def test_typed_dicts_dataclasses_and_string_annotations(dog):
    class Row(typing.TypedDict):
        size: int

    @dataclasses.dataclass
    class Box:
        size: int

    @dog.guard
    def rows(size) -> "list[Row]":
        return [{"size": size}]

    @dog.guard
    def box(value) -> Box:
        return Box(value)

    assert rows(3) == [{"size": 3}] and box(3) == Box(3)
    for function in (rows, box):
        with pytest.raises(HandoffRejectedError, match="schema at"):
            function("large")


def test_an_unusable_annotation_warns_once_and_the_checks_still_run(dog):
    class Opaque:
        def __init__(self, account_id):
            self.account_id = account_id

    @dog.guard
    def fetch(account_id: str) -> Opaque:
        return Opaque("A-1")

    with pytest.warns(WatchdogWarning, match="no schema") as warned:
        fetch("A-1")
        with pytest.raises(HandoffRejectedError, match="wrong_entity"):
            fetch("A-2")
    assert len(warned) == 1


def test_a_returned_iterator_is_not_consumed(dog):
    @dog.guard(on_unchecked="allow")
    def numbers() -> list[int]:
        return iter([1, 2])

    assert list(numbers()) == [1, 2]
    assert log_lines()[0]["outcome"] == "unchecked"


def needs_more(payload, absent):
    return None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"incoming": "nope"}, "nope"),
        ({"sources": "nope"}, "nope"),
        ({"request": "nope"}, "nope"),
        ({"checks": [needs_more]}, "absent"),
        ({"checks": [checks.not_empty]}, "Call the declaration"),
        ({"flor": 0.5}, "flor"),
        ({"floor": 2}, "floor"),
        ({"stream": "lines"}, "stream="),
        ({"ignore": ["placeholdr:$.a"]}, "Did you mean 'placeholder'"),
        ({"schema": threading.Thread}, "cannot use"),
    ],
)
def test_misuse_fails_at_decoration(dog, options, words):
    with pytest.raises(WatchdogUsageError, match=words):
        dog.guard(**options)(lambda account_id: None)


def test_own_checks_get_arguments_by_name(dog):
    def cites_a_chunk(payload, chunks):
        return None if payload["cites"] in chunks else f"{payload['cites']} is not a chunk"

    answer = dog.guard("answer", checks=[cites_a_chunk])(lambda cites, chunks: {"cites": cites})
    answer("a", ["a"])
    with pytest.raises(HandoffRejectedError, match=r"cites_a_chunk .* b is not a chunk"):
        answer("b", ["a"])
    assert dog.check("e", 1, checks=[lambda payload: 1 / 0]).outcome == "unchecked"


def test_the_block_returns_the_model_and_needs_a_send(dog):
    with dog.handoff("history", schema=Account, request={"account_id": "A-1"}) as block:
        assert block.send({"account_id": "A-1", "balance": "2"}) == Account(
            account_id="A-1", balance=2
        )
    with pytest.raises(WatchdogUsageError, match="without send"), dog.handoff("history"):
        pass
    with pytest.raises(KeyError), dog.handoff("history"):
        raise KeyError

    async def send_bad():
        async with dog.handoff(edge="history", schema=Account) as block:
            await block.asend({})

    with pytest.raises(HandoffRejectedError):
        asyncio.run(send_bad())


def test_observe_records_and_off_does_nothing(dog):
    for mode in ("observe", "off"):
        with dog.handoff("history", schema=Account, mode=mode) as block:
            assert block.send({"balance": 1}) == {"balance": 1}
    (line,) = log_lines()
    assert (line["outcome"], line["halted"]) == ("reject", False)


def test_the_default_watchdog_logs_in_the_working_folder():
    with pytest.raises(HandoffRejectedError):
        handoff_watchdog.guard("plain", schema=int)(lambda: "x")()
    with (
        pytest.raises(HandoffRejectedError),
        handoff_watchdog.handoff("block", schema=int) as block,
    ):
        block.send("x")
    assert [line["edge"] for line in log_lines()] == ["plain", "block"]


def test_the_floor_decides_and_the_grader_sees_the_context():
    class Described(BaseModel):
        total: int = Field(description="In cents")

    grader = ScriptedGrader(0.36, 0.34, 0.6)
    dog = Watchdog(grader)
    with capture_verdicts() as verdicts:
        dog.check("e", {"total": 1}, schema=Described, purpose="Add up.", expect="A total")
        dog.check("e", 1)
        dog.check("e", 1, floor=0.7)
        dog.check("e", 1)
    assert [v.outcome for v in verdicts] == ["pass", "reject", "reject", "unchecked"]
    seen = grader.handoffs[0]
    assert (seen.purpose, seen.descriptions, seen.expect) == (
        "Add up.",
        {"total": "In cents"},
        ("A total",),
    )


def test_no_grader_overrules_a_check():
    grader = ScriptedGrader(then=1.0)
    assert Watchdog(grader).check("e", {"order_id": 2}, request={"order_id": 1}).outcome == "reject"
    assert grader.handoffs == []


@pytest.mark.parametrize(
    ("answer", "outcome", "confidence"),
    [
        ('{"is_plausible": true, "reason": "fine", "confidence": 0.9}', "pass", 0.9),
        ('```json\n{"is_plausible": true, "reason": "", "confidence": 1}\n```', "pass", 1),
        ('{"is_plausible": true, "reason": "unsure", "confidence": 0.2}', "reject", 0.2),
        ('{"is_plausible": false, "reason": "no", "confidence": 0.25}', "reject", 0.75),
        ('{"is_plausible": "false", "reason": "no", "confidence": 0.9}', "unchecked", 0),
        ('{"is_plausible": true, "reason": "", "confidence": 90}', "unchecked", 0),
        ('{"is_plausible": true, "reason": "", "confidence": NaN}', "unchecked", 0),
        ("Looks good to me!", "unchecked", 0),
        (None, "unchecked", 0),
    ],
)
def test_a_callable_grader(answer, outcome, confidence):
    verdict = Watchdog(lambda prompt: answer).check("e", "hello")
    assert (verdict.outcome, verdict.confidence) == (outcome, pytest.approx(confidence))


def test_unchecked_blocks_unless_allowed():
    dog = Watchdog(ScriptedGrader(RuntimeError("down"), Grade(7), RuntimeError("down")))
    for _ in range(2):
        with pytest.raises(HandoffUncheckedError, match="the grader"):
            dog.guard(lambda: 1)()
    assert dog.guard(on_unchecked="allow")(lambda: 1)() == 1
    assert log_lines()[-1]["outcome"] == "unchecked"


def test_a_slow_grader_does_not_block_the_event_loop():
    def slow(prompt):
        time.sleep(0.3)
        return '{"is_plausible": true, "reason": "", "confidence": 1}'

    async def count_ticks():
        pending, ticks = asyncio.create_task(Watchdog(slow).acheck("e", 1)), 0
        while not pending.done():
            ticks += 1
            await asyncio.sleep(0.01)
        return ticks, pending.result().outcome

    ticks, outcome = asyncio.run(count_ticks())
    assert ticks > 5 and outcome == "pass"


def test_a_failing_hook_changes_no_verdict():
    with pytest.warns(WatchdogWarning, match="hook"):
        assert Watchdog(None, on_verdict=lambda verdict: 1 / 0).check("e", 1).outcome == "pass"


@pytest.mark.parametrize("has_langgraph", [False, True])
def test_node_says_whether_a_function_may_write_nothing(dog, monkeypatch, has_langgraph):
    if has_langgraph:
        monkeypatch.setitem(sys.modules, "langgraph", sys.modules.get("langgraph", pytest))

    def step(state: dict) -> dict:
        return None

    assert dog.guard(node=True)(step)({"city": "Oslo"}) is None
    with pytest.raises(HandoffRejectedError):
        dog.guard(node=False)(step)({"city": "Oslo"})
