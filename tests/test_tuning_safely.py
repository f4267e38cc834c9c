"""`learn` and `calibrate` neither disarm an edge nor arm it against good work."""

import gzip
import json
import time
import tomllib
import warnings
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_watchdog import Grade, Watchdog, WatchdogWarning
from handoff_watchdog.config.profile import Profile
from handoff_watchdog.testing import ScriptedGrader
from handoff_watchdog.tuning.cases import Case
from handoff_watchdog.tuning.floors import HIGHEST, HIGHEST_LEARNED, learned_floor, with_margin
from handoff_watchdog.tuning.rehearsal import Rehearsal
from handoff_watchdog.tuning.samples import Sample
from handoff_watchdog.tuning.teaching import Teacher, by_edge
from tests.support import ROOT, command, json_output, log_lines, script, write_cases
from tests.test_docs import blocks
from tests.test_learning import account, check, no_model, traffic  # noqa: F401

CITIES = ["Oslo", "Rome", "Lima", "Accra", "Perth", "Quito", "Hanoi", "Turin"]
OUTAGE = "Internal Server Error"
scores = st.floats(0, 1)


def weather(number, text=None):
    city = CITIES[number % len(CITIES)]
    return {
        "edge": "weather",
        "purpose": "Describe today's weather in a city.",
        "request": {"city": city},
        "payload": text or f"{city} has light rain and {number % 30} °C today.",
    }


def order(number, **extra):
    key = {"order_id": f"ORD-{48_000 + 37 * number}"}
    row = {**key, "item": "Desk lamp", "total": 20.5 + number, "status": "shipped", **extra}
    return {
        "edge": "order",
        "purpose": "Look up an order by its id.",
        "request": key,
        "payload": row,
    }


def graded(case):
    return Watchdog(timeout=60, log_dir=None).check(**case)


def scored(confidences, edge="e"):
    dog = Watchdog(ScriptedGrader(*confidences))
    return [dog.check(edge, 1).id for _ in confidences]


def lesson_from(cases, grader=None):
    ((edge, samples),) = by_edge(Sample("", Case(**case)) for case in cases).items()
    gate = Watchdog(grader, log_dir=None)._find_gate()
    return Teacher(Rehearsal(gate, remembers=True), edge, samples).teach()


@pytest.mark.parametrize("failures", [3, 24])
def test_an_outage_in_the_history_does_not_disarm_the_edge(failures):
    cases = [weather(n, OUTAGE if n < failures else None) for n in range(failures + 32)]
    file = write_cases("cases.jsonl", cases)
    assert ("cannot be trusted" in command("learn", file).stdout) == (failures == 24)
    assert [graded(cases[n]).outcome for n in (0, -1)] == ["reject", "pass"]


@pytest.mark.parametrize(("low", "is_said"), [(8, False), (40, True)])
def test_faults_that_only_the_grader_sees_never_lower_a_learned_floor(low, is_said):
    grader = ScriptedGrader(*[0.2] * low, then=0.99)
    lesson = lesson_from([order(n) for n in range(100)], grader)
    assert lesson.profile.floor == HIGHEST_LEARNED
    assert any("cannot be trusted" in note for note in lesson.notes) == is_said


class Tying:
    """Like the built-in grader where no check sees a sign: one score, and embeds only if asked."""

    def grade(self, handoff):
        random, is_lost = Random(handoff.payload["order_id"]), handoff.payload["item"] == "?"
        embedding = tuple(random.gauss(-2 if is_lost else 2, 0.5) for _ in range(8))
        return Grade(0.99, embedding=embedding if handoff.wants_embedding else ())


def test_labels_teach_a_head_where_good_and_bad_tie():
    cases = [order(n) for n in range(40)] + [order(n) | {"ok": True} for n in range(40, 52)]
    cases += [order(n, item="?") | {"ok": False} for n in range(52, 64)]
    profile = lesson_from(cases, Tying()).profile
    assert (profile.adapter.auroc_before, profile.adapter.auroc_after) == (0.5, 1)
    profile.model_copy(update={"rules": ()}).save(Path("watchdog-profiles"))
    dog = Watchdog(Tying())
    assert [dog.check(**order(70, item=item)).outcome for item in ("Mug", "?")] == [
        "pass",
        "reject",
    ]


@pytest.mark.parametrize(
    ("rarity", "halts"),
    [
        ({"city": "Oslo", "rain": 3, "wind": 12, "sky": "grey"}, True),
        ({"found": False}, False),
        ({"order_id": "ORD-1", "total": 9, "card": 1, "from": "A", "to": "B", "wrap": 1}, False),
    ],
)
def test_only_a_foreign_record_in_the_history_leaves_the_usual_keys_required(rarity, halts):
    cases = [order(n) for n in range(80)] + [order(0) | {"request": None, "payload": rarity}]
    rules = lesson_from(cases, ScriptedGrader(then=0.99)).profile.rules
    assert any(r.halts for r in rules if r.kind == "present" and "item" in r.keys) == halts


def test_a_few_weak_doubts_among_ties_do_not_hold_a_learned_floor_down():
    assert learned_floor([0.25, 0.43, 0.43, 0.6] + [0.93] * 30 + [0.998] * 170) == HIGHEST_LEARNED
    assert 0.35 < learned_floor([0.7] * 30 + [0.998] * 170) < 0.65


def test_a_rare_case_that_is_more_likely_good_than_bad_stays_above_a_learned_floor():
    assert learned_floor([0.69, 0.72, 0.78] + [0.97] * 197) < 0.65


def test_a_tail_of_ordinary_traffic_does_lower_it():
    assert 0.1 <= learned_floor([0.3 + 0.69 * n / 199 for n in range(200)]) < 0.3


@given(st.lists(scores, min_size=1))
def test_a_learned_floor_stays_within_its_limits(confidences):
    assert 0.1 <= learned_floor(confidences) <= HIGHEST_LEARNED


@given(scores, st.lists(scores))
def test_a_margin_never_breaks_the_bound(bound, bad):
    assert 0 <= with_margin(bound, bad) <= bound


def test_only_labelled_faults_raise_a_calibrated_floor_past_the_highest():
    assert with_margin(0.9999, []) == with_margin(0.9999, [0.99, 0.1, 0.1] * 9) == HIGHEST
    assert 0.99 < with_margin(0.9999, [0.99] * 10) < 0.9995


@pytest.mark.usefixtures("no_model")
def test_learning_again_during_an_outage_keeps_the_rule_that_sees_it():
    command("learn", write_cases("a.jsonl", traffic()))
    empty = [account(n, billing_records=[], size=0) for n in range(301, 360)]
    file = write_cases("b.jsonl", traffic() + empty)
    assert "the present profile halts" in command("learn", file).stdout
    assert check(empty[0]).outcome == "reject"
    command("learn", file, write_cases("c.jsonl", [{**empty[1], "ok": True}]))
    assert check(empty[0]).outcome == "pass"


def test_a_calibrated_floor_lets_a_new_field_pass():
    file = write_cases("cases.jsonl", [order(n) for n in range(30)])
    command("calibrate", file, "--max-false-halts", 0.1, "--write")
    for extra in ({"tracking_url": "https://track.example/a81"}, {"carrier": "dhl"}):
        assert graded(order(40, **extra)).outcome == "pass"


def test_calibrating_on_unlabelled_faults_keeps_the_floor_until_they_are_labelled():
    faults = scored([0.05] * 3 + [0.99] * 97)[:3]
    (advice,) = json_output("calibrate", "--max-false-halts", 0.05)
    assert advice["floor"] == 0.35 and "takes those to be bad" in advice["notes"][0]
    command("label", *faults, "bad")
    assert json_output("calibrate", "--max-false-halts", 0.05)[0]["floor"] == HIGHEST


def test_calibrate_refuses_an_outage_and_can_leave_it_out():
    scored([0.05] * 40)
    scored([0.7] * 60)
    options = ("calibrate", "--max-false-halts", 0.05, "--write")
    assert "cannot be trusted" in command(*options, status=1).stdout
    command(*options, "--since", log_lines()[40]["time"])
    assert tomllib.loads(Path("watchdog.toml").read_text())["edges"]["e"]["floor"] == 0.63


def test_two_graders_in_one_fleet_are_counted_apart():
    old, new = ScriptedGrader(then=0.5), ScriptedGrader(then=0.9)
    old.name, new.name = "old", "new"
    for dog in [Watchdog(old), Watchdog(new)] * 5:
        dog.check("e", 1)
    (advice,) = json_output("calibrate")
    assert (advice["grader"], advice["good"]) == ("new", 5)


STALE_PROFILE = """
edge = "order"
floor = 0.9999
floor_fitted_for = "minilm-00000000+abcdef"
[[rules]]
kind = "present"
keys = ["item"]
[[rules]]
kind = "no_sign"
code = "stale"
[adapter]
grader = "minilm-00000000"
auroc_before = 0.5
auroc_after = 0.9
weights = [1.0, -40.0]
"""


def test_what_was_fitted_to_other_weights_is_set_aside_with_one_warning():
    Path("watchdog-profiles").mkdir()
    for edge in ("order", "other"):
        Path(f"watchdog-profiles/{edge}.toml").write_text(STALE_PROFILE.replace("order", edge))
    Path("watchdog.toml").write_text('[edges.order]\nfloor = 1\nfloor_fitted_for = "minilm-0"')
    dog, without_item = Watchdog(timeout=60), order(1)
    with pytest.warns(WatchdogWarning, match="set aside.*`handoff-watchdog learn`") as warned:
        verdicts = [dog.check(**order(n) | {"edge": e}) for n in (1, 2) for e in ("order", "other")]
    assert len(warned) == 1 and {verdict.outcome for verdict in verdicts} == {"pass"}
    assert {line["floor"] for line in log_lines()} == {0.35}
    del without_item["payload"]["item"]
    assert dog.check(**without_item).findings[0].code == "profile_present"
    assert "set aside" in command("doctor", status=1).stdout


def test_rules_on_the_signs_of_earlier_checks_are_set_aside():
    rules = [{"kind": "no_sign", "code": "stale"}, {"kind": "type", "type": "object"}]
    assert [rule.kind for rule in Profile(edge="e", rules=rules).rules_in_force] == ["type"]
    learned = lesson_from([order(n) for n in range(30)]).profile
    assert "no_sign" in [rule.kind for rule in learned.rules_in_force]


def test_the_remedy_works_on_a_log_that_the_earlier_weights_wrote():
    earlier = ScriptedGrader(then=0.2)
    earlier.name = "minilm-00000000"
    for number in range(30):
        Watchdog(earlier, mode="observe").check(**order(number))
    Path("watchdog.toml").write_text('[edges.order]\nfloor = 1\nfloor_fitted_for = "minilm-0"')
    command("calibrate", "--max-false-halts", 0.1, "--write")
    with warnings.catch_warnings(action="error"):
        assert graded(order(31)).outcome == "pass"
    assert tomllib.loads(Path("watchdog.toml").read_text())["edges"]["order"]["floor"] > 0.35


@pytest.mark.usefixtures("no_model")
@pytest.mark.parametrize("odd", [{"account_id": "ACC-9"}, {"plan": None}])
def test_one_approved_exception_silences_nothing(odd):
    for case in traffic(80):
        check(case, mode="observe")
    command("learn")
    dog, case = Watchdog(record="all"), account(501, **odd)

    @dog.guard("history", purpose=case["purpose"], review=lambda verdict, payload: True)
    def history(account_id):
        return case["payload"]

    assert history(**case["request"]) == case["payload"]
    assert log_lines()[-1]["review"] == "approved"
    command("learn")
    assert check(case).outcome == "reject"
    assert "A reviewer approved it" in command("label", input="s\ns\nq\n").stdout
    assert "1 approved" in command("stats").stdout


def call(number, order_id=None, **more):
    said = f"ORD-{48_000 + number}"
    return {
        "edge": "order",
        "kind": "call",
        "purpose": "Cancel an order by its id.",
        "conversation": [{"role": "user", "content": f"Cancel my order {said}."}],
        "schema": {"type": "object", "properties": {"order_id": {"type": "string"}}},
        "payload": {"order_id": order_id or said, **more},
    }


def test_cases_may_have_a_kind_a_conversation_and_a_schema():
    cases = [call(1), call(2, "ORD-91377"), call(3, 48_003), order(1)]
    labels = [True, False, False, True]
    lines = (json.dumps(case | {"ok": ok}) + "\n" for case, ok in zip(cases, labels, strict=True))
    Path("cases.jsonl.gz").write_bytes(gzip.compress("".join(lines).encode()))
    (result,) = json_output("eval", "cases.jsonl.gz", "--by-check")
    assert not result["mistakes"] and list(result["by_edge"]) == ["order", "order:call"]
    assert sum(check["only_catch"] for check in result["by_check"].values()) == 1
    broken = write_cases("broken.jsonl", [call(1) | {"schema": {"type": 7}, "ok": True}])
    assert "broken.jsonl case 1" in command("eval", broken, status=2).stderr


@pytest.mark.usefixtures("no_model")
@pytest.mark.parametrize("is_logged", [False, True])
def test_calls_and_results_are_tuned_apart(is_logged):
    cases = [case for n in range(60) for case in (call(n, verbose=True), order(n))]
    dog = Watchdog(mode="observe")
    for case in cases if is_logged else ():
        dog.check(**case)
    lessons = json_output("learn", *([] if is_logged else [write_cases("cases.jsonl", cases)]))
    learned = {lesson["edge"]: lesson["profile"]["learned_from"] for lesson in lessons}
    assert learned == {"order": 60, "order:call": 60}
    bare = order(70) | {"payload": {"order_id": order(70)["request"]["order_id"]}}
    assert [graded(case).outcome for case in (call(70), order(70), bare)] == [
        "pass",
        "pass",
        "reject",
    ]


def test_logged_calls_are_replayed_and_calibrated_with_their_conversation():
    dog = Watchdog(mode="observe", timeout=60)
    for number in range(30):
        dog.check(**call(number))
        dog.check(**order(number))
    invented = dog.check(**call(30, "ORD-91377"))
    assert invented.outcome == "reject" and json_output("replay") == []
    assert len(json_output("logs", "--edge", "order:call")) == 31
    command("calibrate", "--max-false-halts", 0.1, "--edge", "order:call", "--write")
    assert list(tomllib.loads(Path("watchdog.toml").read_text())["edges"]) == ["order:call"]
    code = invented.findings[0].code
    Path("new.toml").write_text(f'[edges."order:call"]\nignore = ["{code}"]')
    assert [change["id"] for change in json_output("replay", "--config", "new.toml")] == [
        invented.id
    ]


def test_a_declared_action_is_replayed_as_one_whatever_its_name():
    asked = [{"role": "user", "content": "Check in for order ORD-48210."}]
    check_order = Watchdog(mode="observe").action("check_order", conversation=asked)
    check_order(lambda order_id: "OK")("ORD-48201")
    assert len(json_output("logs", "--outcome", "reject")) == 1 and json_output("replay") == []


def test_learning_from_wide_records_takes_seconds():
    random = Random(0)
    values = [
        lambda: random.randrange(999),
        lambda: random.choice(CITIES),
        lambda: [1],
        lambda: None,
    ]
    names = [f"{a}_{b}".lower() for a in CITIES for b in "abcdefghijklm"][:100]
    rows = ({name: values[n % 4]() for n, name in enumerate(names)} for _ in range(500))
    started = time.process_time()
    lesson = lesson_from([{"edge": "wide", "payload": row} for row in rows])
    assert lesson.profile.learned_from == 500 and time.process_time() - started < 20


def test_the_manuals_example_is_labelled_learned_and_calibrated():
    page = ROOT / "docs" / "tuning.md"
    script(blocks(page, "python")[0].replace("1700", "1100"))
    (record,) = json_output("logs", "--outcome", "reject")
    command("label", record["id"], "good")
    assert "placeholder:$.addressee" in command("learn").stdout
    # The label must not count as a halt that no floor prevents.
    assert "Floor 0.8 " in command("calibrate", "--max-false-halts", 0.03, "--write").stdout
    case = {key: record[key] for key in ("edge", "purpose", "request", "payload")}
    assert graded(case).outcome == "pass"
    del case["payload"]["currency"]
    assert graded(case).reason.startswith(
        "profile_present at $.currency: currency was present in all 100 earlier handoffs"
    )


def labelled(cases, label):
    dog = Watchdog(mode="observe", timeout=60)
    ids = [dog.check(**case).id for case in cases]
    command("label", *ids, label)
    return ids


def refund(number, amount):
    return call(number, amount=amount) | {
        "edge": "refund",
        "purpose": "Refund an order.",
        "schema": {"type": "object"},
    }


def test_discounts_labelled_good_do_not_let_invented_amounts_through():
    labelled([refund(n, 41.37 + n) for n in range(32)], "good")
    bad = labelled([refund(n, 977.13 + n) for n in (40, 41)], "bad")
    assert graded(refund(50, 613.77)).outcome == "reject"
    for words in (["learn"], ["calibrate", "--max-false-halts", 0.1]):
        said = command(*words).stdout
        assert "Refused" in said and all(id in said for id in bad)
        assert "was lowered" not in said
    command("calibrate", "--max-false-halts", 0.1, "--write", status=1)
    assert graded(refund(50, 613.77)).outcome == "reject"
    assert json_output("replay") == []


@pytest.mark.usefixtures("no_model")
@pytest.mark.parametrize("record", ["all", "none"])
def test_a_finding_that_halts_a_known_fault_stays_and_another_is_silenced(record):
    good = labelled([order(1, note="{{name}}"), order(2, greeting="{{name}}")], "good")
    (bad,) = labelled([order(3, note="{{other}}") | {"record": record}], "bad")
    alike = Watchdog().check(**order(4, greeting="{{name}}")).id
    (lesson,) = json_output("learn")
    assert lesson["profile"]["ignore"] == ["placeholder:$.greeting"]
    assert [bad in refusal for refusal in lesson["refusals"]] == [True]
    changes = {change["id"]: change for change in lesson["changes"]}
    assert changes.keys() == {good[1], alike}
    assert changes == {change["id"]: change for change in json_output("replay")}


@pytest.mark.usefixtures("no_model")
def test_learning_again_keeps_the_rule_that_halts_a_known_fault():
    bare = [order(n) | {"payload": order(n)["request"]} for n in range(100, 103)]
    (bad,) = labelled(bare[:1], "bad")
    usual = write_cases("usual.jsonl", [order(n) for n in range(60)])
    command("learn", usual)
    labelled(bare[1:2], "good")
    said = command("learn", usual, ".watchdog").stdout
    assert "Refused to replace the rules" in said and bad in said
    assert graded(bare[2]).outcome == "reject"


@pytest.mark.parametrize(("fault", "is_refused"), [(0.55, True), (0.3, False), (0.7, False)])
def test_calibrate_passes_no_known_fault_of_a_grader_given_in_code(fault, is_refused):
    Path("watchdog.toml").write_text("[edges.e]\nfloor = 0.6")
    bad, *good = scored([fault] + [0.5] * 30)
    command("label", bad, "bad")
    command("label", *good, "good")
    (advice,) = json_output("calibrate", "--max-false-halts", 0.1)
    assert (advice["floor"], bad in str(advice["refusals"])) == (
        None if is_refused else 0.45,
        is_refused,
    )


@pytest.mark.usefixtures("no_model")
def test_stats_counts_calls_apart_from_results():
    for case in (call(1), call(2, "ORD-91377"), order(1)):
        Watchdog().check(**case)
    rows = {row["edge"]: (row["volume"], row["halted"]) for row in json_output("stats")}
    assert rows == {"order": (1, 0), "order:call": (2, 1)}
