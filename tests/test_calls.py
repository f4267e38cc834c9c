"""Calls and replies are judged against their conversation."""

import asyncio
import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import call_cases
from benchmarks.calls import judge, long_conversation
from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogWarning
from handoff_watchdog.core.files import json_lines
from tests.support import CORPUS, log_text

ORDER = {"order_id": "ORD-1042", "total": 49.9, "email": "kim@kvarn.se"}
OUTPUTS = CORPUS.parent / "model-outputs" / "dev.jsonl.gz"


def verdict_on(script, dog=None):
    """For the last case of a script in the format of benchmarks/conversations."""
    return judge(dog or Watchdog(None, log_dir=None), list(call_cases.cases_in(script))[-1])


def shares_halted(cases):
    """Of the bad cases and of the good ones."""
    dog, halted = Watchdog(None, log_dir=None), {False: [], True: []}
    for case in cases:
        outcome = judge(dog, case).outcome
        assert outcome != "unchecked"
        halted[case["ok"]].append(outcome == "reject")
    return [sum(found) / len(found) for found in halted.values()]


@pytest.fixture
def shop(dog):
    refunded = []

    @dog.guard("get_order")
    def get_order(order_id):
        return ORDER

    @dog.action("refund")
    def refund(order_id, amount):
        refunded.append((order_id, amount))
        return {"refund_id": "RF-3391", "status": "succeeded"}

    return get_order, refund, refunded


@pytest.mark.filterwarnings("ignore::handoff_watchdog.WatchdogWarning")
@pytest.mark.parametrize("kind", ["call", "reply"])
def test_the_projects_own_conversations(kind):
    caught, false_halts = shares_halted(c for c in call_cases.cases() if c["kind"] == kind)
    # Some of the bad calls are look-ups or name a wrong path, and those only warn.
    assert caught >= {"call": 0.87, "reply": 0.9}[kind] and false_halts <= 0.01


@pytest.mark.skipif(not OUTPUTS.exists(), reason="the model outputs are absent")
@pytest.mark.parametrize(
    ("kind", "needs", "least"),
    [("call", "lookup", 0.88), ("call", "reading", 0.25), ("reply", "lookup", 0.65)],
)
def test_what_real_models_did(kind, needs, least):
    cases = (case for _, case in json_lines(OUTPUTS) if case["kind"] == kind)
    caught, false_halts = shares_halted(c for c in cases if c["ok"] or c["detectable"] == needs)
    assert caught >= least and false_halts <= 0.01


@pytest.mark.parametrize(
    ("arguments", "code", "path", "nearest"),
    [
        (("ORD-1024", 49.9), "wrong_entity", "$.order_id", "ORD-1042"),
        (("ORD-8831", 49.9), "unsupported_claim", "$.order_id", "ORD-1042"),
        (("<order id>", 49.9), "placeholder", "$.order_id", "ORD-1042"),
        (("ORD-1042", 4990), "wrong_unit", "$.amount", "49.9"),
        (("ORD-1042", 75), "unsupported_claim", "$.amount", "49.9"),
    ],
)
def test_a_wrong_refund_never_runs_and_says_how_to_mend_it(
    dog, shop, arguments, code, path, nearest
):
    get_order, refund, refunded = shop
    with dog.run(task="Please refund order ORD-1042."):
        get_order("ORD-1042")
        with pytest.raises(HandoffRejectedError) as caught:
            refund(*arguments)
        refund("ORD-1042", 49.9)
    (finding,) = caught.value.verdict.findings
    assert (finding.code, finding.path) == (code, path) and nearest in finding.expected
    assert refunded == [("ORD-1042", 49.9)]


def test_the_built_in_grader_decides_as_the_checks_do():
    dog, script = Watchdog(log_dir=None), "user: Today is 2025-03-03. Book it for Friday.\n"
    assert verdict_on(script + 'good {"date": "2025-03-07"}', dog).outcome == "pass"
    wrong = verdict_on(script + 'bad {"date": "2025-03-06"}', dog)
    assert wrong.outcome == "reject" and "2025-03-07" in wrong.reason


def test_a_lower_floor_turns_a_likely_fault_into_a_warning():
    script = 'user: Today is 2025-03-03. Book it for Friday.\nbad {"date": "2025-03-06"}'
    verdict = verdict_on(script, Watchdog(None, floor=0.2))
    assert verdict.outcome == "pass" and verdict.warnings[0].path == "$.date"


def test_an_async_action_is_judged_against_the_messages_given(dog):
    @dog.action("cancel", conversation=[("user", "Cancel ORD-1042.")])
    async def cancel(order_id):
        return f"Cancelled {order_id}."

    assert asyncio.run(cancel("ORD-1042"))
    with pytest.raises(HandoffRejectedError, match="ORD-1042"):
        asyncio.run(cancel("ORD-1402"))


@pytest.mark.parametrize("options", [{"task": "Refund ORD-1042."}, {"id": "ticket-77"}])
def test_a_run_that_has_not_seen_everything_only_warns_of_a_missing_origin(dog, shop, options):
    with dog.run(**options):
        if "id" in options:
            shop[0]("ORD-1042")
        unseen, slip, slot = (
            dog.check("refund", {"order_id": value}, kind="call")
            for value in ("ORD-8831", "ORD-1024", "{order_id}")
        )
    assert unseen.outcome == "pass" and unseen.warnings[0].code == "unsupported_claim"
    assert (slip.outcome, slot.outcome) == ("reject", "reject")


def test_with_no_conversation_only_the_form_is_judged(dog):
    with pytest.warns(WatchdogWarning, match="no conversation"):
        assert dog.check("refund", {"order_id": "ORD-8831"}, kind="call").outcome == "pass"
    assert dog.check("refund", {"order_id": "ORDER_ID"}, kind="call").outcome == "reject"
    assert dog.check("answer", "I have refunded it.", kind="reply").outcome == "pass"


@pytest.mark.parametrize(
    ("before", "outcome"),
    [
        ('find {} -> {"order_id": "ORD-5512"}', "pass"),
        ("system: The open order is ORD-5512.", "pass"),
        ("agent: Is it ORD-5512?\nuser: Yes", "pass"),
        ("agent: Is it ORD-5512?\nuser: No, another one", "reject"),
        ("agent: It is ORD-5512.", "reject"),
        ('get_order {"id": "ORD-5512"} -> No order ORD-5512', "reject"),
        ("refund {} -> It was stopped: saw ORD-5512 [record 5c50d70dd32f]", "reject"),
    ],
)
def test_what_counts_as_an_origin(before, outcome):
    script = (
        f'user: Refund my order.\n{before}\ntool refund: Refund.\nbad {{"order_id": "ORD-5512"}}'
    )
    assert verdict_on(script).outcome == outcome


@pytest.mark.parametrize(("result", "outcome"), [("Cancelled.", "pass"), ("Not found.", "reject")])
def test_calls_and_results_may_come_as_blocks_or_as_items(dog, result, outcome):
    use = {"type": "tool_use", "id": "1", "name": "cancel_order", "input": {"id": "ORD-1042"}}
    answer = {"type": "tool_result", "tool_use_id": "1", "content": result}
    blocks = [{"role": "assistant", "content": [use]}, {"role": "user", "content": [answer]}]
    items = [
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "call_id": "1", "name": "cancel_order", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": result},
    ]
    for steps in (blocks, items):
        said = [("user", "Cancel ORD-1042."), *steps]
        verdict = dog.check("answer", "I have cancelled it.", kind="reply", conversation=said)
        assert verdict.outcome == outcome


@pytest.mark.parametrize(("to", "outcome"), [("kim@kvarn.se", "pass"), ("lee@tarn.org", "reject")])
def test_a_mail_goes_to_the_customer_of_the_order_asked_about(dog, to, outcome):
    with dog.run(task="Confirm ORD-1042 by mail."):
        for order in (ORDER, {**ORDER, "order_id": "ORD-2210", "email": "lee@tarn.org"}):
            dog.check("get_order", order)
        assert dog.check("send_email", {"to": to}, kind="call").outcome == outcome


def test_a_rejection_is_no_origin_for_the_next_try(dog, shop):
    get_order, refund, refunded = shop
    with dog.run(task="Please refund order ORD-1042."):
        get_order("ORD-1042")
        for _ in range(2):
            with pytest.raises(HandoffRejectedError):
                refund("ORD-8831", 49.9)
    assert not refunded


def test_a_redacted_value_is_traced_and_never_named():
    dog = Watchdog(None, redact=["email", "to"])
    with dog.run(task="Mail the customer of ORD-1042."):
        dog.check("get_order", ORDER)
        right, wrong = (
            dog.check("send_mail", {"to": to}, kind="call")
            for to in ("kim@kvarn.se", "kim@kvarn.es")
        )
    assert (right.outcome, wrong.outcome) == ("pass", "reject")
    assert "kvarn" not in f"{wrong} {log_text()}"


@pytest.mark.parametrize("key", ["password", "api_key", "session_token"])
def test_a_secret_is_not_offered_as_the_nearest_value(dog, key):
    result = json.dumps({key: "ACC-48213"})
    verdict = verdict_on(f'user: Close it.\nget {{}} -> {result}\nbad {{"id": "ACC-48231"}}', dog)
    assert verdict.outcome == "reject" and "48213" not in f"{verdict} {log_text()}"


def test_a_false_claim_and_a_repeat_are_failure_modes_of_the_run(dog, shop):
    get_order, refund, _ = shop
    refund_once = dog.action("refund", once=True)(refund.__wrapped__)
    with dog.run(task="Please refund order ORD-1042.") as run:
        get_order("ORD-1042")
        assert dog.check("answer", "I have refunded it.", kind="reply").outcome == "reject"
        refund_once("ORD-1042", 49.9)
        with pytest.raises(HandoffRejectedError):
            refund_once("ORD-1042", 49.9)
        assert dog.check("answer", "I have refunded it.", kind="reply").outcome == "pass"
    assert [finding.code for finding in run.findings] == ["FM-2.6", "FM-1.3"]


def test_an_action_whose_result_was_rejected_did_happen_and_one_that_raised_did_not(dog):
    def decline(order_id):
        raise ConnectionError

    for function, outcome in ((lambda order_id: {"id": "<id>"}, "pass"), (decline, "reject")):
        with dog.run(task="Cancel ORD-1042."):
            with pytest.raises((HandoffRejectedError, ConnectionError)):
                dog.action("cancel", checks=[lambda result: "id" not in result])(function)(
                    "ORD-1042"
                )
            assert dog.check("answer", "I have cancelled it.", kind="reply").outcome == outcome


def test_blame_finds_the_step_that_chose_a_wrong_value(dog, shop):
    get_order, refund, _ = shop
    with dog.run(task="Please refund order ORD-1042.") as run:
        get_order("ORD-1042")
        dog.check("note", {"text": "The kettle is broken."}, kind="call")
        with pytest.raises(HandoffRejectedError):
            refund("ORD-1024", 49.9)
    assert run.blame().agent == "refund"


@pytest.mark.parametrize(("tool", "outcome"), [("renew", "reject"), ("run_script", "pass")])
def test_an_unfamiliar_tool_backs_only_the_claim_that_it_is_named_for(dog, tool, outcome):
    with dog.run(task="Please waive my fine and renew loan LN-70387."):
        dog.action(tool)(lambda loan_id: "OK")("LN-70387")
        assert dog.check("answer", "I renewed your loan.", kind="reply").outcome == "pass"
        both = dog.check("answer", "I waived your fine and renewed your loan.", kind="reply")
    assert both.outcome == outcome


def test_a_miscounted_date_is_not_told_to_be_the_day_counted_from(dog):
    task = "Today is 2026-12-29. Renew my loan until two weeks from today."
    asked = [{"role": "user", "content": task}]
    verdict = dog.check("renew", {"until": "2026-01-12"}, kind="call", conversation=asked)
    assert verdict.findings[0].expected.endswith("or the stated time from it")


def cpu_seconds(dog, case):
    start = time.process_time()
    assert judge(dog, case).outcome == ("pass" if case["ok"] else "reject")
    return time.process_time() - start


def test_cost_is_linear_in_the_conversation():
    dog = Watchdog(None, log_dir=None)
    for pair in zip(long_conversation(200), long_conversation(2000), strict=True):
        short, long = (min(cpu_seconds(dog, case) for _ in range(2)) for case in pair)
        assert long < 25 * short


@pytest.mark.parametrize(
    "unit", ["a", "1", "1,", "a@", "a/", "I have ", '"', "`", "{", "not ", "one "]
)
def test_a_long_odd_text_takes_no_long_time(unit):
    dog, text = Watchdog(None, log_dir=None), unit * (60_000 // len(unit))
    said = [{"role": role, "content": text} for role in ("system", "user", "tool")]
    values = {"id": "ORD-1", "amount": 5, "date": "2025-03-03 10:00", "path": "a/b.c", "body": text}
    start = time.process_time()
    assert dog.check("send", values, kind="call", conversation=said).outcome != "unchecked"
    assert dog.check("answer", text, kind="reply", conversation=said).outcome != "unchecked"
    assert time.process_time() - start < 3


WORDS = st.sampled_from(
    [
        "ORD-1042",
        "2025-02-30",
        "0001-01-01",
        "9999-12-31T23:59",
        "25:99",
        "$0",
        "1e999",
        "-5",
        "0%",
        "by",
        "0",
        "hours",
        "in",
        "999",
        "years",
        "a@b.co",
        "+4670",
        "../",
        "/x.y",
        "next",
        "Friday",
        "today",
        "is",
        "I",
        "have",
        "refunded",
        "cancelled",
        "(",
        "[",
        "*",
        "\\",
        "İ",
        "已取消",
        ".",
        "and",
    ]
)
TEXTS = st.lists(WORDS, max_size=8).map(" ".join)
KEYS = st.sampled_from(
    ["", "id", "amount", "date", "to", "path", "phone", "address", "value", "(", "qty"]
)
DATA = st.recursive(
    TEXTS | WORDS | st.integers() | st.floats(allow_nan=False) | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)
TOOLS = st.sampled_from(["", "refund", "get_order", "update_event", "send", "bash", "create_file"])


@settings(max_examples=300)
@given(TOOLS, DATA, TEXTS, TOOLS, DATA, DATA, st.dictionaries(KEYS, DATA, max_size=4))
def test_any_call_or_reply_gets_a_verdict(tool, payload, asked, earlier, passed, result, named):
    call = {"id": "1", "function": {"name": earlier, "arguments": passed}}
    said = [
        {"role": "user", "content": asked},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": result},
    ]
    dog = Watchdog(None, log_dir=None)
    for kind, value in (("call", payload), ("call", named), ("reply", payload), ("reply", asked)):
        verdict = dog.check(tool or "step", value, kind=kind, conversation=said)
        assert verdict.outcome != "unchecked", verdict.reason
