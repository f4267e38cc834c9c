"""Traceback over guarded and recorded runs, and the chat-model methods."""

import datetime
import itertools
import json
import pickle
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.blame import blame_steps, planted_runs
from benchmarks.blame_pipelines import SHAPES
from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError, checks
from handoff_watchdog.blame.attribution import METHODS, blame_records, concluded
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
    blame = concluded(blame_records(refund_run()), "traceback", None, {"Classify": "triage"})
    assert blame.agent == blame.steps[0].agent == "triage"


def test_misuse_says_the_remedy():
    with pytest.raises(WatchdogUsageError, match="no steps"):
        blame_records([])
    records = refund_run()
    with pytest.raises(WatchdogUsageError, match="Use one of traceback"):
        concluded(blame_records(records), "guess", None)
    with pytest.raises(WatchdogUsageError, match="needs a chat model"):
        concluded(blame_records(records), "hybrid", None)


def test_most_planted_faults_are_found_in_pipelines_of_every_shape():
    runs = [run for shape in SHAPES for run in itertools.islice(planted_runs(shape, 7), 6)]
    assert len(runs) == 6 * len(SHAPES)
    assert sum(blame_records(run.records).agent == run.victim for run in runs) >= 0.85 * len(runs)


def steps_of(*said):
    return [{"agent": agent, "content": content} for agent, content in said]


def called(tool, result, **arguments):
    return ("assistant", f"{tool}({json.dumps(arguments)})"), (f"tool:{tool}", result)


ASKED = ("user", "Please sort out order ORD-55120 and order ORD-70431.")
LOOKED = called("get_order", '{"order_id": "ORD-55120", "state": "paid"}', order_id="ORD-55120")
BYE = ("assistant", "Is there anything else?")


@pytest.mark.parametrize("tool", ["cancel_order", "return_items", "refuel"])
def test_a_lone_agent_is_blamed_for_its_first_change_that_took_effect(tool):
    refused = called(tool, "Error: the order is locked", order_id="ORD-70431")
    done = called(tool, "Done.", order_id="ORD-55120")
    later = called("send_note", "Sent.", text="Hello")
    blame = blame_steps(steps_of(ASKED, *LOOKED, *refused, *done, *later, BYE))
    assert (blame.agent, blame.step) == ("assistant", 5)
    assert blame.ranking[0].evidence == (f"{tool} is the first change that took effect.",)


def test_a_lone_agent_that_changes_nothing_is_blamed_for_its_last_step():
    trial = called("cancel_order", "Would cancel.", order_id="ORD-55120", dry_run=True)
    shell = called("bash", "a.txt", command="ls /data")
    assert blame_steps(steps_of(ASKED, *LOOKED, *trial, *shell, BYE, ("user", "No."))).step == 7


def test_a_step_that_the_gate_halts_comes_before_the_first_change():
    right = called("cancel_order", "Done.", order_id="ORD-55120")
    miscopied = called("cancel_order", "Done.", order_id="ORD-70413")
    steps = steps_of(ASKED, *LOOKED, *right, *miscopied, BYE)
    blame = blame_steps(steps)
    assert blame.step == 5 and "ORD-70431" in blame.ranking[0].evidence[0]
    assert Watchdog(None).audit(steps).blame.step == 5
    assert Watchdog(None).audit(steps[:5]).blame is None


def test_in_a_team_the_first_work_that_visibly_failed_is_blamed():
    opening = [("lead", "Find the tallest tower."), ("scout", "I will look at the lists.")]
    code = [("coder", "```python\nprint(tallest())\n```"), ("shell", "exit code 1\nNo output")]
    assert blame_steps(steps_of(*opening, *code, ("scout", "It is unknown."))).step == 2
    assert blame_steps(steps_of(*opening, code[0], ("shell", "exit code 0"))).step == 1


def test_work_that_the_coordinator_must_order_again_is_blamed():
    orders = ["Please open the museum's home page.", *["Please read the opening hours there."] * 2]
    work = ["It is open.", "I see a map.", "I see a shop."]
    said = [(("lead", order), (f"w{n % 2}", work[n])) for n, order in enumerate(orders)]
    blame = blame_steps(steps_of(*itertools.chain(*said), ("lead", "I give up.")))
    assert (blame.step, blame.ranking[0].evidence) == (
        3,
        ("Step 4 has to ask for the same work again.",),
    )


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


@settings(max_examples=60)
@given(st.lists(st.tuples(DATA, DATA), min_size=1, max_size=4), TEXT, st.booleans())
def test_any_run_gets_a_sorted_ranking_of_its_own_steps(handoffs, message, is_guarded):
    if is_guarded:
        dog = Watchdog(None, builtin_checks=False, log_dir=None)
        with dog.run(task=message) as run:
            for number, (request, payload) in enumerate(handoffs, 1):
                rules = [lambda _: f"not {message}"] * (number == len(handoffs))
                dog.check(f"a{number}", payload, request=request, checks=rules)
        blame = run.blame()
    else:
        said = [f"{message}.\nget({json.dumps(request)})" for request, _ in handoffs]
        steps = [
            {"agent": agent, "content": content}
            for text, (_, payload) in zip(said, handoffs, strict=True)
            for agent, content in ((f"a{len(text) % 2}", text), ("tool:get", payload))
        ]
        blame = blame_steps(steps, task=message)
    ranking, steps = blame.ranking, blame.steps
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
    said = [(f"agent{n % 3}", f"word{n} " * 60 + "\nStep 1, 'x': done") for n in range(1, length)]
    return blame_steps(steps_of(("user", "Plan a party."), *said))


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("room", [100_000, 1500])
def test_each_method_follows_the_model_and_says_when_the_log_was_cut(method, room):
    model = Oracle(3, room)
    blame = concluded(talk(40), method, model)
    assert (blame.agent, blame.step, blame.method) == ("agent0", 3, method)
    assert max(map(len, model.prompts)) <= room
    assert blame.was_cut == (room == 1500) == ("cut to fit" in str(blame))
    assert not any("\nStep 1, 'x'" in prompt for prompt in model.prompts)


def test_binary_search_reaches_every_step_in_few_questions():
    for step in range(1, 20):
        model = Oracle(step)
        assert concluded(talk(20), "binary-search", model).step == step
        assert len(model.prompts) <= 5


@pytest.mark.parametrize("reply", ["I cannot tell.", "Step: 99", "Step: 0"])
def test_an_answer_that_names_no_agents_step_falls_back_and_says_so(reply):
    blame = concluded(talk(6), "all-at-once", Oracle(0, reply=reply))
    assert blame.method == "traceback"
    assert "named no step" in blame.notes[0]
