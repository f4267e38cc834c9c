import asyncio
import functools
import json
import threading
import warnings
from pathlib import Path
from typing import Literal

import pytest
from pydantic import SecretStr

from handoff_watchdog import (
    HandoffRejectedError,
    Watchdog,
    WatchdogUsageError,
    WatchdogWarning,
    feedback,
)
from handoff_watchdog.testing import ScriptedGrader
from tests.support import log_lines, log_text

SECRET = "q7Lm2Xv9Tb4Rw8Zk5Hn3"
ASKED = [{"role": "user", "content": "Please refund order ORD-1042."}]
REFUND = {
    "type": "object",
    "properties": {"order_id": {"type": "string"}, "amount": {"type": "number", "minimum": 0}},
    "required": ["order_id"],
    "additionalProperties": False,
}


def watching(*answers, **options):
    """A watchdog whose grader keeps what it is shown, secrets included."""
    grader = ScriptedGrader(*answers, then=0.9)
    grader.sees_secrets = True
    return Watchdog(grader, **options), grader.handoffs


def test_the_arguments_are_judged_first_and_then_the_result():
    dog, seen = watching()

    @dog.action("refund", conversation=ASKED)
    def refund(order_id: str, client: object, speed: Literal["slow", "fast"] = "slow") -> dict:
        """Refund an order.

        speed: how soon the money arrives.
        """
        return {"order_id": order_id, "refund_id": "RF-5521"}

    assert refund("ORD-1042", object())["refund_id"] == "RF-5521"
    call, result = seen
    assert (call.kind, call.payload, call.conversation) == ("call", {"order_id": "ORD-1042"}, ASKED)
    assert "how soon" in call.purpose
    assert call.parameters["properties"]["speed"]["enum"] == ["slow", "fast"]
    assert (result.kind, result.request) == ("result", {"order_id": "ORD-1042", "speed": "slow"})
    assert [line.get("kind") for line in log_lines()] == ["call", None]


@pytest.mark.parametrize("style", ["sync", "async", "hidden async"])
@pytest.mark.parametrize("setting", ["", 'kind = "content"', 'kind = "result"', 'kind = "call"'])
def test_a_rejected_call_never_runs_whatever_kind_is_set(style, setting):
    Path("watchdog.toml").write_text(f"[edges.refund]\n{setting}")
    (dog, seen), ran = watching(0.1), []

    def body(order_id):
        ran.append(order_id)
        return "Refunded."

    async def async_body(order_id):
        return body(order_id)

    hidden = functools.wraps(async_body)(lambda order_id: async_body(order_id))
    function = {"sync": body, "async": async_body, "hidden async": hidden}[style]
    refund = dog.action("refund", conversation=ASKED)(function)

    def call():
        return refund("ORD-1042") if style == "sync" else asyncio.run(refund("ORD-1042"))

    with pytest.raises(HandoffRejectedError) as caught:
        call()
    assert (ran, caught.value.payload) == ([], {"order_id": "ORD-1042"})
    assert "did run" not in str(caught.value)
    assert call() == "Refunded." and ran == ["ORD-1042"]
    assert [handoff.kind == "call" for handoff in seen] == [True, True, False]


def test_a_rejected_result_is_not_retried_and_the_fallback_is_told_that_it_ran(dog):
    ran = []

    def send(to):
        ran.append(to)
        return {"error": "Mailbox full"}

    with (
        dog.run(task="Write to kim@kvarn.se"),
        pytest.raises(HandoffRejectedError, match="did run"),
    ):
        dog.action(retries=3)(send)("kim@kvarn.se")
    with dog.run(task="Write to kim@kvarn.se"):
        told = dog.action(fallback=lambda to: {"note": str(feedback())[-37:]})(send)("kim@kvarn.se")
    assert len(ran) == 2 and "did run" in told["note"]


def test_a_guard_does_not_retry_a_node_in_which_an_action_ran(dog):
    ran = []
    charge = dog.action("charge", conversation=ASKED)(lambda order_id: ran.append(order_id))

    @dog.guard(retries=2, checks=[lambda payload: "it is curt"])
    def node():
        charge("ORD-1042")
        return "Done."

    with pytest.raises(HandoffRejectedError, match="did run"):
        node()
    assert len(ran) == 1


def test_calls_and_results_have_floors_of_their_own():
    Path("watchdog.toml").write_text(
        '[edges.refund]\nfloor = 0.8\nfloor_fitted_for = "ScriptedGrader"\n'
        '[edges."pay:call"]\nfloor = 0.7\n'
    )
    dog, _ = watching(record="all")
    for name in ("refund", "pay"):
        dog.action(name, conversation=ASKED)(lambda order_id: "Done.")("ORD-1042")
    assert [line["floor"] for line in log_lines()] == [0.35, 0.8, 0.7, 0.35]


def test_with_no_conversation_it_says_so_once(dog):
    refund = dog.action("refund")(lambda order_id: None)
    with warnings.catch_warnings(record=True, action="always") as seen:
        refund("ORD-1042")
        dog.check("answer", "Hello.", kind="reply")
    assert [w.category for w in seen] == [WatchdogWarning] and "conversation=" in str(
        seen[0].message
    )


@pytest.mark.parametrize(
    ("source", "more"),
    [
        ("messages", [ASKED]),
        (lambda messages: messages, [ASKED]),
        (lambda: ASKED, []),
        (lambda order_id: ASKED, []),
        ([("human", ASKED[0]["content"])], []),
    ],
)
def test_the_ways_to_give_a_conversation(source, more):
    dog, seen = watching()
    dog.action("refund", conversation=source)(lambda order_id, messages=(): None)("ORD-1042", *more)
    assert (seen[0].conversation, seen[0].payload) == (ASKED, {"order_id": "ORD-1042"})


def test_a_conversation_that_cannot_be_had_is_unchecked(dog):
    for source in (lambda: 1 / 0, lambda: "Hello"):
        assert dog.check("a", {"n": 1}, kind="call", conversation=source).outcome == "unchecked"
    with pytest.raises(WatchdogUsageError, match="conversation="):
        dog.check("a", {}, kind="call", conversation="Please refund it.")


@pytest.mark.parametrize(
    ("arguments", "path"),
    [
        ({"amount": 5}, "$.order_id"),
        ({"order_id": 7}, "$.order_id"),
        ({"order_id": "ORD-1042", "amount": -1}, "$.amount"),
        ('{"order_id": "ORD-1042", "rush": true}', "$.rush"),
    ],
)
def test_a_json_schema_is_enforced(dog, arguments, path):
    options = {"kind": "call", "schema": REFUND, "conversation": ASKED}
    assert dog.check("refund", {"order_id": "ORD-1042"}, **options).outcome == "pass"
    verdict = dog.check("refund", arguments, **options)
    assert [(finding.code, finding.path) for finding in verdict.findings] == [("schema", path)]


@pytest.mark.parametrize("schema", [{"type": "objekt"}, {"$ref": "other.json"}, {"id": str}])
def test_an_unusable_json_schema_is_refused_at_once(dog, schema):
    with pytest.raises(WatchdogUsageError, match="schema="):
        dog.guard(schema=schema)(lambda: None)


def test_a_json_schema_may_refer_to_its_own_parts(dog):
    schema = {"type": "array", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": {"type": "integer"}}}
    assert dog.check("rows", [1, "two"], schema=schema).findings[0].path == "$[1]"


def test_misuse_is_refused_when_decorating(dog):
    def chunks(order_id):
        yield order_id

    for decorate, function in [
        (dog.action, chunks),
        (dog.action(incoming="order_id"), lambda order_id: None),
        (dog.action(once=["invoice"]), lambda order_id: None),
        (dog.action(once=3), lambda order_id: None),
        (dog.guard(once=True), lambda order_id: None),
    ]:
        with pytest.raises(WatchdogUsageError):
            decorate(function)


def look_up(dog, **options):
    return dog.guard("order", **options)(lambda order_id: {"order_id": order_id, "total": 49.9})


@pytest.mark.parametrize("record", ["auto", "none"])
def test_a_run_is_the_conversation_however_long_and_whatever_is_recorded(record):
    dog, seen = watching(0.9, record=record)
    order = look_up(dog)
    with dog.run(task="Refund my first order."):
        for number in range(250):
            order(f"ORD-{1000 + number}")
        seen.clear()
        assert dog.check("refund", {"order_id": "ORD-1000"}, kind="call").is_plausible
    assert not seen[0].evidence
    assert seen[0].conversation[-1]["content"] == {"order_id": "ORD-1249", "total": 49.9}
    assert seen[0].is_conversation_whole
    assert "ORD-1000" not in log_text()


def test_a_rejected_step_and_a_failed_action_are_marked_as_such():
    dog, seen = watching(0.1)

    @dog.action("cancel")
    def cancel(order_id):
        raise ConnectionError

    with dog.run(task="Cancel ORD-1042."):
        dog.check("order", {"order_id": "ORD-6660"})
        with pytest.raises(ConnectionError):
            cancel("ORD-1042")
        dog.check("answer", "One moment.", kind="reply")
    rejected, failed = (m for m in seen[-1].conversation if m["role"] == "tool")
    assert rejected["rejected"] and failed["is_error"]
    assert "ORD-6660" not in json.dumps(seen[-1].conversation)


def test_a_run_knows_when_it_has_not_seen_everything():
    dog, seen = watching()

    def is_whole(run, *steps):
        with run:
            for step in steps:
                step("ORD-1042")
            dog.check("refund", {"order_id": "ORD-1042"}, kind="call")
        return seen[-1].is_conversation_whole

    order, task = look_up(dog), "Refund ORD-1042."
    assert is_whole(dog.run(task, id="ticket-77"), order)
    assert not is_whole(dog.run(task, id="ticket-77"), order), "resumed"
    assert not is_whole(dog.run(id="ticket-78"), order), "joined"
    assert not is_whole(dog.run(task)), "no look-up"
    assert not is_whole(dog.run(task), order, look_up(dog, mode="off")), "one look-up is off"


def test_a_run_logs_no_secret_and_still_knows_one_that_comes_back():
    dog, seen = watching(redact=["email"])
    with dog.run(task="Reset my password."):
        dog.check("user", {"name": "Kim", "email": "kim@kvarn.se", "token": SECRET})
        dog.check("mail", {"to": "kim@kvarn.se"}, kind="call", record="all")
    assert "kim@kvarn.se" in json.dumps(seen[-1].conversation)
    assert "kim@kvarn.se" not in log_text() and SECRET not in log_text()


def test_secrets_in_a_conversation_reach_no_log_and_no_other_grader():
    grader = ScriptedGrader(then=0.1)
    said = [{"role": "user", "content": f"My password: {SECRET}"}]
    verdict = Watchdog(grader).check("note", {"text": SECRET}, kind="call", conversation=said)
    assert (
        log_lines()[0]["conversation"] and SECRET not in f"{log_text()} {grader.handoffs} {verdict}"
    )


@pytest.mark.parametrize("key", [SecretStr(SECRET), SECRET, {"value": SECRET}])
def test_a_secret_argument_outside_the_request_is_not_echoed(dog, key):
    profile = dog.guard(request="user")(lambda user, api_key: {"error": f"Denied for {SECRET}"})
    with pytest.raises(HandoffRejectedError) as caught:
        profile("kim", key)
    assert SECRET not in f"{caught.value} {log_text()}"


def test_threads_of_one_run_share_its_conversation():
    dog, seen = watching()
    with dog.run(task="Refund ORD-1042.") as run:
        thread = threading.Thread(target=run.bind(look_up(dog)), args=["ORD-1042"])
        thread.start()
        thread.join()
        dog.check("refund", {"amount": 49.9}, kind="call")
    assert seen[-1].conversation[-1]["content"]["total"] == 49.9
