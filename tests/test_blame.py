"""Traceback over guarded runs, and the chat-model methods."""

import datetime
import itertools
import pickle
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.blame import planted_runs
from benchmarks.blame_pipelines import SHAPES
from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError, checks
from handoff_watchdog.blame import Step, blame_records
from handoff_watchdog.blame.attribution import METHODS, blame_steps
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.log.reader import LogReader

TICKET = "I was charged twice on account ACC-1042. Please refund one charge."


def logged(*steps, task="", rule=lambda payload: "it is not right", **options):
    """Each step is (edge, request, payload). Only the last has a check."""
    dog = Watchdog(None, builtin_checks=False, **options)
    with dog.run(task=task):
        for position, (edge, request, payload) in enumerate(steps, 1):
            dog.check(edge, payload, request=request, checks=[rule] * (position == len(steps)))
    return list(LogReader([Path(".watchdog")]).records())


def refund_run(account="ACC-1024", **options):
    return logged(
        ("classify", {"ticket": TICKET}, {"intent": "refund", "account_id": account}),
        ("route", {"account_id": account}, {"account_id": account, "queue": "billing"}),
        ("history", {"account_id": account}, {"account_id": account, "charges": []}),
        task=TICKET,
        rule=checks.not_empty("charges"),
        **options,
    )


def test_the_mixed_up_id_is_traced_to_the_step_that_misread_it():
    blame = blame_records(refund_run())
    assert (blame.agent, blame.step, blame.failed_step) == ("classify", 0, 2)
    assert '"ACC-1042" and passed on "ACC-1024"' in blame.ranking[0].evidence[0]
    assert blame.task == TICKET
    assert [step.edge for step in blame.steps] == ["classify", "route", "history"]
    assert blame.steps[1].payload["queue"] == "billing"
    assert str(blame).startswith("Blame: classify at step 0, by traceback.")
    assert pickle.loads(pickle.dumps(blame)) == blame


@pytest.mark.parametrize("output", [{"account_id": "ACC-"}, {"intent": "refund"}])
def test_an_id_that_was_cut_off_or_left_out_is_traced(output):
    records = logged(
        ("classify", {"ticket": TICKET}, output),
        ("owner", {"account_id": output.get("account_id")}, {"customer_id": "cus_40417"}),
        ("history", {"customer_id": "cus_40417"}, {"charges": []}),
        rule=checks.not_empty("charges"),
    )
    assert blame_records(records).agent == "classify"


def test_with_the_right_id_the_lookup_itself_is_blamed():
    assert blame_records(refund_run("ACC-1042")).agent == "history"


@pytest.mark.parametrize(
    ("spoiled", "message"),
    [
        ({"city": "Porto"}, "nothing ships to Porto"),
        ({"city": ""}, "city is blank"),
        ({"weight": 1250.0}, "1250 is too heavy"),
        ({"date": "2026-04-03"}, "2026-04-03 is past the deadline"),
        ({"express": False}, "express must be set"),
        ({"items": ["lamp"]}, "desk is missing"),
    ],
)
def test_a_changed_field_is_traced_through_the_steps_that_only_relay_it(spoiled, message):
    order = {"city": "Lisbon", "weight": 12.5, "date": "2026-03-04", "express": True}
    order["items"] = ["lamp", "desk"]
    bad = order | spoiled
    records = logged(
        ("intake", order, order | {"status": "new"}),
        ("pack", order | {"status": "new"}, bad | {"status": "packed"}),
        ("label", bad | {"status": "packed"}, bad | {"status": "labelled", "parcel": "PX-5521"}),
        ("ship", bad | {"status": "labelled"}, bad | {"status": "sent"}),
        rule=lambda payload: message,
    )
    assert blame_records(records).agent == "pack"


def test_a_branch_that_never_reached_the_failure_is_not_blamed():
    records = logged(
        ("price", {"sku": "SKU-410"}, {"price": 4900.0}),
        ("audit", {"ref": "REF-2210"}, {"ref": "REF-2201"}),
        ("total", {"price": 4900.0, "quantity": 3}, {"total": 14700.0}),
        rule=checks.in_range("total", 0, 500),
    )
    blame = blame_records(records)
    assert blame.agent == "price"
    assert "14700.0 was worked out from it" in blame.ranking[0].evidence[0]


def test_records_are_ordered_by_time_whatever_their_order_and_step_numbers():
    records = refund_run()
    for record in records:
        record.run.step = 0
        record.time = record.time.astimezone(
            datetime.timezone(datetime.timedelta(hours=-len(record.edge)))
        )
    blame = blame_records(records[::-1] + records)
    assert [step.agent for step in blame.steps] == ["classify", "route", "history"]
    assert blame.step == 0


def test_a_rejection_that_a_retry_mended_is_not_the_failure():
    dog, answers = Watchdog(None), iter(["", "ACC-1042"])

    @dog.guard("read", retries=1, checks=[checks.not_empty()])
    def read(ticket: str) -> str:
        return next(answers)

    @dog.guard("charges", checks=[checks.not_empty()])
    def charges(account_id: str) -> list[float]:
        return []

    with dog.run(task=TICKET) as run, suppress(HandoffRejectedError):
        charges(read(TICKET))
    blame = run.blame()
    assert (blame.agent, blame.failed_step) == ("charges", 2)


def test_it_says_when_payloads_were_not_recorded():
    blame = blame_records(refund_run(record="none"))
    assert blame.agent == "history"
    assert "no payload for 3 steps" in str(blame)


def test_aliases_ignore_case():
    blame = blame_records(refund_run(), aliases={"Classify": "triage"})
    assert blame.agent == blame.steps[0].agent == "triage"


def test_misuse_says_the_remedy():
    with pytest.raises(WatchdogUsageError, match="no steps"):
        blame_records([])
    records = refund_run()
    with pytest.raises(WatchdogUsageError, match="Use one of traceback"):
        blame_records(records, method="guess")
    with pytest.raises(WatchdogUsageError, match="needs a chat model"):
        blame_records(records, method="hybrid")


def test_most_planted_faults_are_found_in_pipelines_of_every_shape():
    runs = [run for shape in SHAPES for run in itertools.islice(planted_runs(shape, 7), 6)]
    assert len(runs) == 6 * len(SHAPES)
    assert sum(blame_records(run.records).agent == run.victim for run in runs) >= 0.85 * len(runs)


WORDS = st.sampled_from(["ACC-1042", "ACC-1024", "3 May", "1,200.50", "-4", "Error:", "N/A", "0"])
TEXT = st.text(max_size=20) | st.lists(WORDS, max_size=4).map(" ".join)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "total", "rows", ""]), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.lists(st.tuples(DATA, DATA), min_size=1, max_size=4), TEXT, st.booleans())
def test_any_run_gets_a_sorted_ranking_of_its_own_steps(handoffs, message, is_guarded):
    finding = Finding("check", "$.total" if len(message) % 2 else "$", message)
    steps = [
        Step(f"a{i}", "", "agent", "edge", request, payload, outcome="pass", findings=(finding,))
        if is_guarded
        else Step(f"a{i}", f"{payload} {message}.")
        for i, (request, payload) in enumerate(handoffs)
    ]
    ranking = blame_steps(steps, task=message).ranking
    scores = [suspect.score for suspect in ranking]
    assert scores == sorted(scores, reverse=True) and 0 <= scores[-1] <= scores[0] <= 1
    assert all(steps[suspect.step].agent == suspect.agent for suspect in ranking)
    assert len({suspect.step for suspect in ranking}) == len(ranking)


class Oracle:
    """Answers as a model that knows the faulty step would."""

    def __init__(self, step, prompt_characters=100_000, reply=None):
        self.step, self.prompt_characters, self.prompts = step, prompt_characters, []
        self.reply = reply or f"Step: {step}\nReason: it slipped."

    def complete(self, instructions, prompt, max_tokens):
        self.prompts.append(instructions + prompt)
        return self.reply

    def yes_probability(self, instructions, prompt):
        self.prompts.append(instructions + prompt)
        question = prompt.rpartition("\n")[2]
        if half := re.search(r"before step (\d+)", question):
            return 0.9 if self.step < int(half[1]) else 0.1
        return 0.99 if f"Does step {self.step} " in question else 0.01


def talk(length):
    return [Step("user", "Plan a party.", "user")] + [
        Step(f"agent{index % 3}", f"word{index} " * 60 + "\nStep 1, 'x': done")
        for index in range(1, length)
    ]


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("room", [100_000, 1500])
def test_each_method_follows_the_model_and_says_when_the_log_was_cut(method, room):
    model = Oracle(3, room)
    blame = blame_steps(talk(40), method=method, model=model)
    assert (blame.agent, blame.step, blame.method) == ("agent0", 3, method)
    assert max(map(len, model.prompts)) <= room
    assert blame.was_cut == (room == 1500) == ("cut to fit" in str(blame))
    assert not any("\nStep 1, 'x'" in prompt for prompt in model.prompts)


def test_binary_search_reaches_every_step_in_few_questions():
    for step in range(1, 20):
        model = Oracle(step)
        assert blame_steps(talk(20), method="binary-search", model=model).step == step
        assert len(model.prompts) <= 5


@pytest.mark.parametrize("reply", ["I cannot tell.", "Step: 99", "Step: 0"])
def test_an_answer_that_names_no_agents_step_falls_back_and_says_so(reply):
    blame = blame_steps(talk(6), method="all-at-once", model=Oracle(0, reply=reply))
    assert blame.method == "traceback"
    assert "named no step" in blame.notes[0]
