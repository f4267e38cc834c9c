from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.failure_modes import replay
from handoff_watchdog import Contract, HandoffRejectedError, WatchdogUsageError
from handoff_watchdog.core.files import json_lines
from handoff_watchdog.testing import ScriptedGrader, capture_verdicts
from tests.support import ROOT, log_lines, log_text
from tests.test_runs import quiet_dog

MAST = ROOT.parent / "shared/data/mast"


def play(steps, task="", dog=None, **contract):
    """A step is an edge, a payload and perhaps a request. Gives the codes halted and noted."""
    dog = dog or quiet_dog()
    run = dog.run(task, contract=Contract(**contract))
    with capture_verdicts() as verdicts, suppress(HandoffRejectedError), run:
        for edge, payload, *request in steps:
            dog.check(edge, payload, request=request[0] if request else None)
    assert all(verdict.outcome != "unchecked" for verdict in verdicts), verdicts
    halted = {finding.code for verdict in verdicts for finding in verdict.findings}
    return halted, {finding.code for finding in run.findings} - halted


QUIET = (set(), set())
TALK = [("writer", "Here is the draft again."), ("critic", "Please add the missing sources.")]


def halts(code):
    return {code}, set()


def test_two_agents_that_go_round_are_halted_in_the_fourth_round():
    assert play(TALK * 3) == QUIET
    assert play(TALK * 4) == halts("FM-1.3")


def test_guarded_functions_that_pass_one_message_round_are_halted():
    dog, message = quiet_dog(), "Could someone else take this ticket?"
    desks = [dog.guard(name)(lambda message: message) for name in ("sales", "billing", "legal")]
    with pytest.raises(HandoffRejectedError, match=r"FM-1\.3"), dog.run():
        for desk in desks * 4:
            message = desk(message)


def test_a_draft_that_changes_a_little_in_each_round_is_no_circle():
    drafts = [f"Here is the whole of the {word} draft again." for word in "abcdefgh"]
    assert play([step for text in drafts for step in (("writer", text), TALK[1])]) == QUIET


def test_a_loop_is_halted_though_the_conversation_grows():
    said, steps = [], []
    for agent, text in TALK * 6:
        steps.append((agent, {"text": text}, {"messages": list(said)}))
        said.append(text)
    assert play(steps)[0] == {"FM-1.3"}


def test_what_code_repeats_is_never_halted():
    rate = ("rate", {"eur": 1.08}, {"currency": "EUR"})
    classify = ("classify", {"account": "ACC-1042"}, {"ticket": "Refund ACC-1042 please"})
    history = ("history", {"account": "ACC-1042", "plan": "business"}, {"account": "ACC-1042"})
    assert play([rate] * 30) == play([classify, history] * 30) == QUIET
    assert play([step for n in range(30) for step in (rate, ("bill", n))]) == QUIET
    assert play([("label", "spam", {"mail": n}) for n in range(30)]) == QUIET


def test_functions_that_return_constant_texts_are_no_conversation():
    dog = quiet_dog()
    nodes = [dog.guard(edge)(lambda text=text: text) for edge, text in TALK]
    nodes += [dog.guard("x")(lambda: TALK[0][1]), dog.guard("y")(lambda: TALK[1][1])]
    for pair in (nodes[:2], nodes[2:]):
        with dog.run():
            assert len({node() for node in pair * 9}) == 2


def test_polling_is_exempt():
    assert play([("job", {"state": "pending"}), TALK[0]] * 9, max_repeats=2) == QUIET
    assert play([("poll_queue", [])] * 9, max_repeats=2) == QUIET
    assert play([("inbox", [])] * 9, max_repeats=2, polls="inbox") == QUIET


def test_max_repeats():
    assert play([("search", [])] * 2, max_repeats=2) == QUIET
    assert play([("search", [])] * 3, max_repeats=2) == halts("FM-1.3")


def test_payloads_that_cannot_be_read_are_not_taken_for_equal():
    assert play([("frame", bytes([n + 1])) for n in range(5)], max_repeats=1) == QUIET


def test_ignore_silences_a_mode():
    assert play(TALK * 6, dog=quiet_dog(ignore="FM-1.3", builtin_checks=True)) == QUIET


def test_going_on_after_the_end():
    assert play([("reply", 1), ("reply", 2)], ends_with="reply") == QUIET
    assert play([("reply", 1), ("search", 2)], ends_with="reply") == halts("FM-1.5")
    assert play([("a", n) for n in range(3)], max_steps=3) == QUIET
    assert play([("a", n) for n in range(4)], max_steps=3) == halts("FM-1.5")


def test_a_payload_that_the_grader_rejected_gets_no_second_chance_unchanged():
    grader = ScriptedGrader(0.1, then=0.9)
    dog = quiet_dog(grader=grader)
    with dog.run():
        verdicts = [dog.check("a", text) for text in ("same", "same", "same", "other")]
    codes = [[finding.code for finding in verdict.findings] for verdict in verdicts]
    assert codes == [["implausible"], ["FM-2.5"], ["FM-2.5"], []]
    assert len(grader.handoffs) == 2


def test_a_check_of_ones_own_may_change_its_mind():
    dog, answers = quiet_dog(), iter([False, True])
    with dog.run() as run:
        verdicts = [dog.check("a", "same", checks=[lambda _: next(answers)]) for _ in range(2)]
    assert verdicts[1].is_plausible and not run.findings


@pytest.mark.parametrize(
    ("later", "result"),
    [
        (("b", {"accountId": "acc 1042"}), QUIET),
        (("b", {"related": [{"account_id": "ACC-7"}]}), QUIET),
        (("b", {"account": {"id": "ACC-7"}}), halts("FM-1.4")),
        (("b", "fine", {"account_id": "ACC-7"}), halts("FM-1.4")),
        (("summary", "A refund for ACC-1042."), QUIET),
        (("summary", "A refund for ACC-10420."), halts("FM-2.4")),
        (("summary", {"account_id": None}), halts("FM-2.4")),
    ],
)
def test_facts(later, result):
    assert (
        play([("a", {"account_id": "ACC-1042"}), later], facts={"account_id": "summary"}) == result
    )


def test_a_numeric_fact_may_be_written_another_way():
    steps = [("a", {"total": 1200.0}), ("b", "That comes to $1,200.00, thanks.")]
    assert play(steps, facts={"total": "b"}) == QUIET


def test_a_secret_fact_is_not_quoted():
    steps = [("a", {"ssn": "078-05-1120"}), ("b", {"ssn": "219-09-9999"})]
    assert play(steps, facts={"ssn": []}) == halts("FM-1.4")
    assert "078-05" not in log_text() and "219-09" not in log_text()


ROUTES = {"lead": ["coder", "writer"], "coder": "tester", "tester": "lead"}


@pytest.mark.parametrize(
    ("agents", "result"),
    [
        ("lead coder tester lead writer", QUIET),
        ("lead some_tool coder coder tester", QUIET),
        ("lead coder writer", QUIET),
        ("lead tester", halts("FM-1.2")),
        ("lead coder lead", halts("FM-1.2")),
        ("lead coder tester coder", halts("FM-1.2")),
    ],
)
def test_routes(agents, result):
    assert play([(a, n) for n, a in enumerate(agents.split())], routes=ROUTES) == result


def test_routes_follow_the_data_when_branches_interleave():
    plan = ("lead", ["first part", "second part"], "task")
    branch = [plan, ("coder", "code one", "first part"), ("tester", "fine so far", "code one")]
    assert play([*branch, ("coder", "code two", "second part")], routes=ROUTES) == QUIET
    assert play([*branch[:2], ("writer", "doc", "code one")], routes=ROUTES) == halts("FM-1.2")


def test_a_run_must_deliver():
    dog, contract = quiet_dog(), Contract(delivers="reply")
    with pytest.raises(HandoffRejectedError, match=r"FM-3\.1"), dog.run(contract=contract) as run:
        dog.check("plan", "p", agent="planner")
    assert run.blame().agent == "planner" and log_lines()[-1]["rejected_by"] == "run"
    with dog.run(contract=contract), dog.run():
        dog.check("reply", "from a child run")
    with pytest.raises(KeyError), dog.run(contract=contract):
        raise KeyError
    with quiet_dog(mode="observe").run(contract=contract) as observed:
        pass
    assert observed.findings[0].code == "FM-3.1"


def test_verification():
    rule = {"verified_by": {"ship": "test"}}
    good, bad = ("test", {"passed": True}, "build-1"), ("test", {"passed": False}, "build-2")
    assert play([("ship", 1)], **rule) == halts("FM-3.2")
    assert play([good, bad, ("ship", 1, "build-1")], **rule) == QUIET
    assert play([bad, good, ("ship", 1, "build-2")], **rule) == halts("FM-3.3")
    assert play([good, bad, ("ship", 1)], **rule) == halts("FM-3.3")
    assert play([bad, good, ("ship", 1)], **rule) == QUIET
    Path("watchdog.toml").write_text('[edges.test]\nmode = "off"')
    assert play([good, ("ship", 1)], **rule) == QUIET


@pytest.mark.parametrize(
    "failure", ["2 failed, 5 passed", {"exit_code": 1}, {"status": "failed"}, {"failed": 2}]
)
@pytest.mark.parametrize("approval", ["LGTM!", {"approved": True}, {"decision": "approve"}])
def test_approval_after_a_failure(failure, approval):
    steps = [("test", failure), ("review", approval)]
    assert play(steps) == QUIET
    assert play(steps, approvals="review") == halts("FM-3.3")
    assert play([("test", "0 failed, 7 passed"), steps[1]], approvals="review") == QUIET
    for refusal in ("Not approved.", {"approved": False}):
        assert play([steps[0], ("review", refusal)], approvals="review") == QUIET


@pytest.mark.parametrize("options", [{"max_steps": 0}, {"routes": ["a"]}, {"delivers": [len]}])
def test_a_faulty_contract_is_refused(options):
    with pytest.raises(WatchdogUsageError, match=next(iter(options))):
        Contract(**options)


class Chat(ScriptedGrader):
    prompt_characters = 1500

    def complete(self, instructions, prompt, max_tokens):
        return ""

    def yes_probability(self, instructions, prompt):
        assert len(instructions + prompt) <= self.prompt_characters and "hunter2" not in prompt
        return 0.9 if "drift" in prompt else 0.1


def test_diagnose_asks_the_configured_chat_model_within_its_budget():
    dog = quiet_dog(grader=Chat(then=0.9))
    with dog.run(task="long " * 500) as run:
        for number in range(40):
            dog.check("a", {"password": "hunter2", "text": f"step {number} " * 50})
    (finding,) = run.diagnose()
    assert finding.code == "FM-2.3" and "cut to fit" in finding.message


DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "ok", "", "status"]), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(["lead", "coder", "tester"]), DATA, DATA), max_size=8))
def test_no_payload_breaks_a_rule_and_new_work_is_never_halted(steps):
    dog = quiet_dog(log_dir=None)
    play(steps, dog=dog, routes=ROUTES, facts={"id": "coder"}, verified_by={"lead": "tester"})
    numbered = [(edge, [n, payload], request) for n, (edge, payload, request) in enumerate(steps)]
    assert not play(numbered, dog=dog)[0]


@pytest.mark.skipif(not MAST.exists(), reason="needs the recorded runs")
def test_successful_runs_raise_few_alarms():
    results = [replay(case, Contract(), None) for _, case in json_lines(MAST / "successful.jsonl")]
    assert sum(bool(result.found) for result in results) <= 0.05 * len(results)
