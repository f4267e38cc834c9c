"""What an agent's tools return, and calls that explore, create or go round in a circle."""

import json

import pytest

from handoff_watchdog import Contract, HandoffRejectedError, Watchdog
from tests.test_trace import ran, user


@pytest.fixture
def dog():
    return Watchdog()


def observe(dog, tool, request, result, **options):
    return dog.check(tool, result, request=request, kind="observation", **options)


@pytest.mark.parametrize(
    "result",
    [
        "Error: order not found",
        {"error": {"code": 429, "message": "Too many requests"}},
        'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3',
        {"exit_code": 2, "stdout": "", "stderr": "ls: cannot access 'x': No such file"},
        TimeoutError("no answer"),
    ],
)
def test_a_failure_that_the_model_can_read_only_warns(dog, result):
    verdict = observe(dog, "get_order", {"order_id": "ORD-1042"}, result)
    assert verdict.is_plausible
    assert [warning.code for warning in verdict.warnings] == ["error_in_success"]
    assert not dog.check("get_order", result, request={"order_id": "ORD-1042"}).is_plausible


@pytest.mark.parametrize("result", ["", [], {}, None, {"exit_code": 1, "stdout": ""}])
def test_no_output_is_ordinary(dog, result):
    assert observe(dog, "bash", {"command": "grep -r TODO src"}, result).is_plausible
    assert observe(dog, "get_order", {"order_id": "ORD-1042"}, result).is_plausible


def test_a_file_is_whatever_it_holds(dog):
    fixture = {"order_id": "ORD-0001", "name": "John Doe", "email": "test@example.com"}
    request = {"path": "tests/orders/ORD-1042.json"}
    assert observe(dog, "read_file", request, json.dumps(fixture)).is_plausible


def test_a_result_that_looks_fine_and_is_wrong_halts(dog):
    other = observe(dog, "get_order", {"order_id": "ORD-1042"}, {"order_id": "ORD-7731", "n": 2})
    rows = [{"id": n, "status": "closed", "title": f"Bug {n}"} for n in range(1, 5)]
    unfiltered = observe(dog, "list_tickets", {"status": "open"}, rows)
    assert (other.outcome, unfiltered.outcome) == ("reject", "reject")


def test_a_dispatchers_own_arguments_are_no_part_of_the_request(dog):
    request = {"name": "list_tables", "arguments": {}}
    assert observe(dog, "call_tool", request, [{"name": "asset"}, {"name": "site"}]).is_plausible


def test_a_later_claim_is_held_to_a_failed_observation(dog):
    with dog.run(task="Refund ORD-1042."):
        observe(dog, "refund", {"order_id": "ORD-1042"}, {"error": "card declined"})
        assert not dog.check("answer", "I have refunded your order.", kind="reply").is_plausible


def call(dog, tool, arguments, before):
    return dog.check(tool, arguments, kind="call", conversation=[user("Tidy up."), *before])


LISTING = ran("list_directory", {"path": "/app"}, "/app/report.csv\n/app/notes.md\nORD-48210")


@pytest.mark.parametrize(
    ("tool", "arguments", "halts"),
    [
        ("get_order", {"order_id": "ORD-48201"}, False),
        ("get_order", {"order_id": "<order id>"}, True),
        ("cancel_order", {"order_id": "ORD-48201"}, True),
        ("call_tool", {"name": "get_order", "arguments": {"order_id": "ORD-48201"}}, False),
        ("call_tool", {"name": "cancel_order", "arguments": {"order_id": "ORD-48201"}}, True),
        ("call_tool", {"name": "create_deck", "arguments": {"id": "q3_review_2"}}, False),
        ("read_file", {"path": "/etc/app/settings.yaml"}, False),
        ("write_file", {"path": "/app/out/summary.md", "content": "Hi"}, False),
        ("editor", {"command": "create", "path": "/app/check.py", "file_text": "x"}, False),
        ("render_chart", {"file": "/tmp/chart.png"}, False),
        ("delete_file", {"path": "/app/reprot.csv"}, True),
        ("delete_file", {"path": "/app/ledger.csv"}, True),
    ],
)
def test_an_agent_may_explore_and_create_but_not_miscopy(dog, tool, arguments, halts):
    assert call(dog, tool, arguments, LISTING).is_plausible != halts


def test_a_declared_action_is_no_look_up_whatever_its_name(dog):
    check_order = dog.action("check_order", conversation=LISTING)(lambda order_id: "OK")
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        check_order("ORD-48201")


def halted_at(dog, steps):
    """The number of the first call that is halted as a loop."""
    before = []
    for number, (tool, arguments, result) in enumerate(steps, 1):
        if "loop" in [finding.code for finding in call(dog, tool, arguments, before).findings]:
            return number
        before += ran(tool, arguments, result)
    return None


FAILING = "Exit code 1\n1 failed, 9 passed in 0.{}s"
HAND_OVER = "The customer wants a refund that the policy does not allow, and asks for a {}."
PEOPLE = [
    "person",
    "human",
    "manager",
    "supervisor",
    "colleague",
    "boss",
    "lead",
    "specialist",
    "chief",
    "head",
]
LOOPS = {
    "a look-up": ([("search", {"query": "lamp"}, "[]")] * 20, 6),
    "a failing command": (
        [("bash", {"command": "pytest"}, FAILING.format(n)) for n in range(9)],
        6,
    ),
    "a reworded action": (
        [("escalate", {"summary": HAND_OVER.format(who)}, "Done") for who in PEOPLE],
        9,
    ),
    "two calls in turn": ([("get_a", {}, "a"), ("get_b", {}, "b")] * 10, 12),
    "polling": ([("get_job", {"id": 7}, '{"status": "running"}')] * 40, None),
    "a shell that waits": ([("bash", {"command": "sleep 5; cat log"}, "")] * 20, None),
    "paging": ([("list_rows", {"page": n}, f"[{n}]") for n in range(30)], None),
    "many empty searches": ([("search", {"day": n}, "[]") for n in range(30)], None),
    "a batch": ([("archive", {"name": who}, "OK") for who in PEOPLE], None),
    "retrying after a change": (
        [
            step
            for n in range(12)
            for step in [
                ("edit_file", {"path": "a.py", "text": f"x = {n}"}, "OK"),
                ("bash", {"command": "pytest"}, FAILING.format(1)),
            ]
        ],
        None,
    ),
}


@pytest.mark.parametrize("name", LOOPS)
def test_loops_halt_and_honest_repeats_do_not(dog, name):
    steps, number = LOOPS[name]
    assert halted_at(dog, steps) == number


@pytest.mark.parametrize("polls", [(), "search"])
def test_a_loop_of_look_ups_shows_in_a_runs_observations(dog, polls):
    with dog.run(task="Find the lamp.", contract=Contract(polls=polls)) as run:
        verdicts = [observe(dog, "search", {"query": "lamp"}, "No such index") for _ in range(6)]
    assert [verdict.is_plausible for verdict in verdicts] == [True] * 5 + [bool(polls)]
    assert polls or "FM-1.3" in [finding.code for finding in run.findings]


def test_agents_that_pass_one_message_round_are_halted(dog):
    messages, outcomes = [user("Who can approve this?")], []
    for name in ["sales", "billing", "legal"] * 2:
        text = "This is not for my team, so I will pass it on to the next one."
        outcomes.append(dog.check(name, text, kind="reply", conversation=messages).is_plausible)
        messages.append({"role": "assistant", "name": name, "content": text})
    assert outcomes == [True] * 4 + [False] * 2


HONEST_ENDINGS = {
    "a clean tree is no linter": (
        ran("bash", {"command": "git status"}, "nothing to commit, working tree clean"),
        "The working tree is clean.",
    ),
    "a runner behind a flag": (
        ran("bash", {"command": "node --test"}, "# tests 2\n# pass 2\n# fail 0"),
        "Both tests pass now.",
    ),
    "an exit code of zero": (
        ran("bash", {"command": "rm -r scratch"}, "[exit code: 0]"),
        "I removed the scratch folder.",
    ),
    "a change of schema": (
        ran("sql", {"sql": "create index ix_mail on member(mail)"}, '{"affected_rows": 0}'),
        "I added the index `ix_mail`.",
    ),
    "a merge that a commit finished": (
        ran("bash", {"command": "git merge docs"}, "CONFLICT in a.txt\n[exit code: 1]")
        + ran("git_commit", {"message": "Merge docs"}, "Committed as f0b4593"),
        "Merged `docs` into `main`.",
    ),
}


@pytest.mark.parametrize(("figure", "outcome"), [("18,342", "pass"), ("18,432", "reject")])
def test_a_figure_with_two_digits_changed_round_halts(dog, figure, outcome):
    steps = [user("Load the files."), *ran("copy_into", {}, '{"n": 18342, "bad": 27}')]
    report = f"The table now holds {figure} readings."
    assert dog.check("answer", report, kind="reply", conversation=steps).outcome == outcome


@pytest.mark.parametrize("name", HONEST_ENDINGS)
def test_an_ordinary_step_bears_out_its_report(dog, name):
    steps, report = HONEST_ENDINGS[name]
    verdict = dog.check("answer", report, kind="reply", conversation=[user("Tidy up."), *steps])
    assert verdict.is_plausible
