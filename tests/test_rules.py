"""Rules on a gate: where they hold, what they tell, and that nothing loosens them."""

import asyncio
import contextlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pydantic import validate_call

from benchmarks import written_rules
from handoff_watchdog import HandoffRejectedError, Rule, Watchdog, WatchdogUsageError
from tests.support import CORPUS, command, log_lines, log_text, needs_corpus

LIMIT = Rule("args.amount <= 100", "At most 100.")
COUNT = Rule("size(calls.filter(c, c.tool == 'pay' && c.ok)) < 3")
BUDGET = Rule("sum(calls.filter(c, c.tool == 'pay').map(c, c.args.amount)) + args.amount <= 30")
COUNT_IN_PYTHON = Rule(lambda call: sum(c.tool == "pay" for c in call.calls) < 3)


def without_checks(**options):
    return Watchdog(None, builtin_checks=False, **options)


def payer(dog, during=lambda: None, **options):
    @dog.action(**options)
    def pay(amount: float, to: str = "V-1"):
        during()
        pay.paid.append(amount)
        return {"status": "paid", "amount": amount}

    pay.paid = []
    return pay


def try_to(function, *arguments):
    with contextlib.suppress(HandoffRejectedError):
        return function(*arguments)


def test_a_broken_rule_stops_the_function_and_tells_the_values(dog):
    @dog.guard
    def get_invoice(invoice_id: str):
        return {"invoice_id": invoice_id, "total": 4200, "open_balance": 2700}

    rule = Rule("args.amount <= last.get_invoice.result.open_balance", "Pay what is owed.")
    pay = payer(dog, rules=[rule])
    with dog.run("Pay invoice INV-20417."):
        with pytest.raises(HandoffRejectedError, match="no call of get_invoice has succeeded"):
            pay(2700)
        get_invoice("INV-20417")
        with pytest.raises(HandoffRejectedError, match=r"Pay what is owed\.") as caught:
            pay(4200)
        pay(2700)
    assert pay.paid == [2700]
    finding = caught.value.verdict.findings[0]
    assert finding.code == "broken_rule"
    assert finding.seen == "args.amount = 4200.0, last.get_invoice.result.open_balance = 2700"
    assert log_lines()[0]["rejected_by"] == "rules"


def test_a_rule_sees_the_arguments_as_the_function_gets_them():
    dog = without_checks()

    @dog.action(rules=[LIMIT, Rule("!args.force")], request="amount")
    @validate_call
    def pay(amount: float, force: bool = True):
        return "Paid."

    assert try_to(pay, "99.5", False)
    assert not try_to(pay, "100.5", False)
    assert not try_to(pay, 1)


@pytest.mark.parametrize(
    "options",
    [
        {"floor": 0},
        {"on_unchecked": "allow"},
        {"ignore": ["broken_rule", "amount"]},
        {"trust_profile": True},
        {"kind": "content"},
        {"review": lambda verdict, payload: True},
        {"fallback": lambda amount: "Paid.", "retries": 2},
    ],
    ids=lambda options: next(iter(options)),
)
@pytest.mark.parametrize("rule", [LIMIT, Rule("args.gone"), COUNT], ids=["no", "field", "history"])
def test_no_option_loosens_a_rule(options, rule):
    pay = payer(without_checks(), rules=[Rule(then="ask"), rule], **options)
    with pytest.raises(HandoffRejectedError, match="broken_rule"):
        pay(101)
    assert not pay.paid


def test_a_rule_holds_where_nothing_else_can_be_checked(dog):
    deep = []
    for _ in range(200):
        deep = [deep]
    verdict = dog.check("pay", {"amount": 1, "x": deep}, kind="call", rules=LIMIT)
    assert verdict.outcome == "reject"
    pay = payer(dog, rules=COUNT, conversation=lambda: 1 / 0, on_unchecked="allow")
    assert not try_to(pay, 1)


def test_observe_mode_records_and_stops_nothing():
    pay = payer(without_checks(), rules=[LIMIT], mode="observe")
    assert pay(101)
    assert (log_lines()[0]["outcome"], log_lines()[0]["halted"]) == ("reject", False)


@pytest.mark.parametrize(("review", "paid"), [(None, []), (False, []), (True, [101])])
def test_ask_goes_to_the_reviewer(review, paid):
    reviewer = None if review is None else lambda verdict, payload: review
    rule = Rule(when="args.amount > 100", then="ask")
    pay = payer(without_checks(), rules=[rule], review=reviewer)
    try_to(pay, 101)
    assert pay.paid == paid


def test_rules_add_up_over_all_levels():
    Path("watchdog.toml").write_text(
        "[[defaults.rules]]\nrequire = 'args.amount != 1'\n"
        "[[edges.'p*'.rules]]\nrequire = 'args.amount != 2'\n"
        "[[edges.pay.rules]]\nwhen = 'args.amount == 3'\n"
    )
    dog = without_checks(rules=[Rule("args.amount != 4")])
    pay = payer(dog, edge="pay", rules=[Rule("args.amount != 5")])
    for amount in range(1, 7):
        try_to(pay, amount)
    assert pay.paid == [6]


def test_a_guard_is_held_to_its_own_rules_but_not_to_those_for_all():
    Path("watchdog.toml").write_text(
        "[[defaults.rules]]\nwhen = 'has(args.n)'\n"
        "[[edges.read.rules]]\nrequire = 'within(args.path, \"docs\")'\n"
    )
    dog, opened = without_checks(), []
    read = dog.guard("read")(lambda path: opened.append(path) or "Text.")
    assert dog.guard("count")(lambda n: n)(1) == 1
    assert read("docs/a.md")
    assert not try_to(read, "docs/../.env")
    assert opened == ["docs/a.md"]


def test_rules_that_could_never_apply_are_a_usage_error(dog):
    with pytest.raises(WatchdogUsageError, match='kind="call"'):
        dog.check("pay", {"amount": 500}, rules=[LIMIT])
    with pytest.raises(WatchdogUsageError, match="Rule"):
        dog.check("pay", {}, kind="call", rules=["confirmed"])


@pytest.mark.parametrize(
    ("table", "why"),
    [
        ("[[edges.pay.rules]]\nrequire = 'arg.amount < 1'", "no name 'arg'"),
        ("[[edges.pay.rules]]\nrequires = 'true'", "requires: there is no such key"),
        ("[edges.pay.rules]\nrequire = 'true'", "double brackets"),
    ],
)
def test_a_mistake_in_the_file_is_an_error_when_it_is_loaded(table, why):
    Path("watchdog.toml").write_text(table)
    with pytest.raises(WatchdogUsageError, match=why):
        without_checks()


def test_doctor_names_a_mistake():
    Path("watchdog.toml").write_text("[[edges.pay.rules]]\nrequire = 'args.amount <'")
    printed = " ".join(command("doctor", status=1).stdout.split())
    assert "edges.pay.rules.0" in printed
    assert "args.amount <" in printed


@pytest.mark.parametrize("rule", [COUNT, BUDGET, COUNT_IN_PYTHON], ids=["count", "sum", "function"])
@pytest.mark.parametrize("history", ["run", "conversation"])
def test_parallel_calls_count_against_each_other(rule, history):
    dog, settled = without_checks(), threading.Barrier(12, timeout=30)
    messages = [{"role": "user", "content": "Pay them all."}] if history != "run" else None
    pay = payer(dog, settled.wait, rules=[rule], conversation=messages)
    with contextlib.nullcontext() if messages else dog.run("Pay."), ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda _: try_to(pay, 10) or settled.wait(), range(12)))
        assert not try_to(pay, 10)
    assert pay.paid == [10, 10, 10]


def test_a_budget_is_exact_while_calls_begin_and_end_all_the_time():
    dog = without_checks(log_dir=None)
    pay = payer(dog, rules=[BUDGET])
    with dog.run("Pay."), ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: try_to(pay, 0.5), range(100)))
    assert len(pay.paid) == 60


def test_tasks_count_against_each_other_and_runs_do_not():
    dog, paid = without_checks(), []

    @dog.action(rules=[COUNT])
    async def pay(amount: int):
        await asyncio.sleep(0.01)
        paid.append(amount)

    async def session(amount):
        async with dog.run("Pay."):
            await asyncio.gather(*(pay(amount) for _ in range(6)), return_exceptions=True)

    async def both():
        await asyncio.gather(session(1), session(2))

    asyncio.run(both())
    assert sorted(paid) == [1, 1, 1, 2, 2, 2]


def test_a_call_that_did_not_run_uses_up_nothing():
    dog = without_checks()
    rules = [BUDGET, Rule(when="args.amount == 25", then="ask")]
    pay = payer(dog, rules=rules, review=lambda verdict, payload: False)
    with dog.run("Pay."):
        for amount in (25, 31, 20, 10, 1):
            try_to(pay, amount)
    assert pay.paid == [20, 10]


def test_two_guards_on_one_call_count_it_once():
    dog = without_checks()
    inner = payer(dog, edge="pay", rules=[COUNT])
    outer = dog.action("pay", rules=[COUNT_IN_PYTHON])(lambda amount: inner(amount))
    with dog.run("Pay."):
        for amount in range(1, 6):
            try_to(outer, amount)
    assert inner.paid == [1, 2, 3]


@pytest.mark.parametrize("is_async", [False, True])
def test_plain_guards_over_an_action_count_it_once(is_async):
    dog, paid = without_checks(), []

    async def later(amount):
        paid.append(amount)

    pay = dog.action("pay", rules=[COUNT])(later if is_async else lambda amount: paid.append(1))
    pay = dog.guard("pay")(dog.guard("pay")(pay))
    with dog.run("Pay."):
        for _ in range(5):
            try_to(lambda: asyncio.run(pay(1)) if is_async else pay(1))
    assert paid == [1, 1, 1]


@pytest.mark.parametrize(("amount", "options"), [("10", {}), (10, {"request": ["to"]})])
def test_earlier_calls_have_their_arguments_as_the_function_got_them(amount, options):
    dog = without_checks()
    pay = payer(dog, rules=[BUDGET], **options)
    with dog.run("Pay."):
        for _ in range(5):
            try_to(pay, amount)
    assert len(pay.paid) == 3


def test_checked_calls_count_once_in_a_run():
    dog = without_checks()
    with dog.run("Pay."):
        passed = []
        for _ in range(5):
            passed.append(dog.check("pay", {"amount": 10}, kind="call", rules=BUDGET).is_plausible)
            if passed[-1] and len(passed) % 2:
                dog.check("pay", "Paid.", request={"amount": 10})
    assert passed == [True, True, True, False, False]


def test_calls_asked_for_together_count_in_their_order():
    dog, amounts = without_checks(), (20, 10, 5)
    asked = [
        {"id": f"c{n}", "function": {"name": "pay", "arguments": json.dumps({"amount": n})}}
        for n in amounts
    ]
    options = {"conversation": [{"role": "assistant", "tool_calls": asked}], "rules": [BUDGET]}
    verdicts = [dog.check("pay", {"amount": n}, kind="call", **options) for n in amounts]
    assert [verdict.is_plausible for verdict in verdicts] == [True, True, False]


def test_a_lookup_that_is_still_running_does_not_count_as_a_success():
    asked = [{"id": "c1", "function": {"name": "run_tests", "arguments": "{}"}}]
    messages = [{"role": "assistant", "tool_calls": asked}]
    rule = Rule("calls.exists(c, c.tool == 'run_tests' && c.ok)")
    assert (
        without_checks()
        .check("deploy", {}, kind="call", conversation=messages, rules=rule)
        .findings
    )


def test_consent_in_a_run(dog):
    pay = payer(dog, rules=[Rule("confirmed")])
    with dog.run("I owe the plumber $80.") as run:
        with pytest.raises(HandoffRejectedError, match="has not put this action to the user"):
            pay(80)
        dog.check("agent", "Shall I pay the plumber $80?", kind="reply")
        assert not try_to(pay, 80)
        run.user_said("Yes, please.")
        assert try_to(pay, 80)
        assert not try_to(pay, 80)


@pytest.mark.parametrize(
    "rule",
    [
        Rule("args.password == 'x'"),
        Rule("args.pin < 1"),
        Rule("args.card.holder == 'x'"),
        Rule("size(args) == 0 || args == {}"),
        Rule(when="commands.exists(c, c[0] == 'curl')"),
        Rule("timestamp(args.password) > timestamp(args.password)"),
        Rule(lambda call: int(call.args.password)),
    ],
    ids=str,
)
def test_the_values_are_redacted(dog, rule):
    token = "ghp_" + "a1B2" * 9
    args = {"password": 'hun"ter2-xyz', "pin": 731, "card": {"holder": "Al"}}
    args["command"] = f"curl -H 'Authorization: Bearer {token}' example.com"
    verdict = dog.check(
        "login", args, kind="call", conversation=[], rules=rule, redact=["pin", "card"]
    )
    told = verdict.findings[0].seen + verdict.findings[0].message
    assert not any(secret in told for secret in ("ter2-xyz", "731", '"Al"', token[:12]))
    assert "ter2-xyz" not in log_text()


@pytest.mark.parametrize(
    ("script", "runs"),
    [("git push", True), ("cd x && sudo git push -f", False), ("git push 'oops", False)],
)
def test_the_coding_example(script, runs):
    dog = written_rules.only_rules(written_rules.EXAMPLES / "coding.toml")
    assert dog.check("Bash", {"command": script}, kind="call").is_plausible == runs
    assert dog.check("note", {"text": script}, kind="call").is_plausible


@needs_corpus
def test_the_example_policies_stop_the_cases_that_break_them_and_no_twin():
    cases = written_rules.lines_of(CORPUS / "at-work.jsonl")
    stopped = written_rules.at_work(cases)
    cases = [case for case in cases if case["id"] in stopped]
    assert not any(stopped[case["id"]] for case in cases if case["ok"])
    assert all(stopped[case["id"]] for case in cases if case["fault"] == "ignored_constraint")


@needs_corpus
def test_the_airline_policy_on_real_runs():
    files = (CORPUS.parent / "whole-runs").glob("*.jsonl.gz")
    counts = written_rules.airline([run for path in files for run in written_rules.lines_of(path)])
    assert counts["halted"] == 0
    assert counts["stopped there"] >= counts["with a wrong write"] / 4
