import tomllib
from pathlib import Path
from random import Random

import numpy as np
import pytest

from handoff_watchdog import Grade, Watchdog
from handoff_watchdog.testing import ScriptedGrader
from handoff_watchdog.tuning.adaptation import adapt
from handoff_watchdog.tuning.floors import bounded_floor, samples_needed
from tests.support import command, json_output, log_lines, write_cases

PURPOSE = "Fetch the billing history of the account."


@pytest.fixture
def no_model():
    Path("watchdog.toml").write_text('[grader]\nkind = "none"\n')


def account(number, **changes):
    random, is_new = Random(number), number % 10 == 0
    records = (
        [] if is_new else [{"amount": random.randint(5, 90)} for _ in range(random.randint(1, 4))]
    )
    payload = {
        "owner": f"ACC-{1000 + number}",
        "name": f"Customer Number{number}",
        "status": "new" if is_new else "active",
        "plan": random.choice(["basic", "pro"]),
        "size": len(records),
        "billing_records": records,
    }
    request = {"account_id": f"ACC-{1000 + number}"}
    return {"edge": "history", "purpose": PURPOSE, "request": request, "payload": payload | changes}


def check(case, **options):
    return Watchdog(**options).check(
        case["edge"], case["payload"], request=case["request"], purpose=PURPOSE
    )


def traffic(size=200):
    return [
        account(n, billing_records=[], size=0) if n % 67 == 1 else account(n) for n in range(size)
    ]


def test_rules_are_learned_in_spite_of_some_bad_traffic(no_model):
    (lesson,) = json_output("learn", write_cases("traffic.jsonl", traffic()))
    assert len(lesson["changes"]) == 3
    assert "billing_records was non-empty in 177 of 180 earlier handoffs with status active" in (
        check(account(501, billing_records=[], size=0)).reason
    )
    faults = {
        "profile_echo": {"owner": "ACC-7"},
        "profile_count": {"size": 9},
        "profile_type": {"billing_records": "x"},
    }
    for code, change in faults.items():
        assert code in [finding.code for finding in check(account(501, **change)).findings]
    missing = account(501)
    del missing["payload"]["plan"]
    assert check(missing).findings[0].path == "$.plan"


@pytest.mark.parametrize(
    "changes",
    [
        {"nickname": "a new optional field"},
        {"plan": "enterprise"},
        {"billing_records": [{"amount": 40_000}], "size": 1},
        {"status": "invited", "billing_records": [], "size": 0},
    ],
)
def test_honest_novelty_passes(no_model, changes):
    command("learn", write_cases("traffic.jsonl", traffic()))
    assert check(account(501, **changes)).outcome == "pass"


def test_a_profile_holds_no_ids_or_free_text_and_can_be_edited(no_model):
    command("learn", write_cases("traffic.jsonl", traffic()))
    file = Path("watchdog-profiles/history.toml")
    assert "ACC-" not in file.read_text() and "Customer" not in file.read_text()
    file.write_text(file.read_text().replace("halts = true", "halts = false"))
    assert check(account(501, owner="ACC-7")).outcome == "pass"


def test_dry_run_and_too_little_traffic_write_nothing(no_model):
    assert "Dry run" in command("learn", write_cases("a.jsonl", traffic()), "--dry-run").stdout
    assert (
        "Too little traffic"
        in command("learn", write_cases("b.jsonl", traffic(5)), status=1).stdout
    )
    for case in [account(1)] * 40 + [account(2, account_id="ACC-9")]:
        check(case)
    assert "Only rejections" in command("learn", status=1).stdout
    assert not Path("watchdog-profiles").exists()


@pytest.mark.parametrize("odd", [{"account_id": "ACC-9"}, {"size": 77}])
def test_a_false_halt_labelled_good_stops_recurring(no_model, odd):
    for case in traffic(80):
        check(case, mode="observe")
    command("learn")
    verdict = check(account(501, **odd))
    assert verdict.outcome == "reject"
    command("label", verdict.id, "good")
    assert f"{verdict.id}  reject -> pass" in command("learn").stdout
    assert check(account(502, **odd)).outcome == "pass"


def test_a_real_graders_false_halt_stops_recurring():
    case = {**account(1), "payload": "Too many requests. Slow down and try again later."}
    verdict = check(case)
    assert verdict.findings[0].code == "implausible"
    command("label", verdict.id, "good")
    command("learn")
    assert check(case).outcome == "pass"


def test_review_shows_the_most_informative_first():
    dog = Watchdog(ScriptedGrader(0.99, 0.4, 0.2), mode="observe")
    _, near, rejected = (dog.check("e", number).id for number in range(3))
    command("label", input="b\ng\nq\n")
    assert "Labelled bad" in command("show", rejected).stdout
    assert "Labelled good" in command("show", near).stdout


def test_trusting_the_profile_skips_the_model_only_for_usual_payloads(no_model):
    command("learn", write_cases("traffic.jsonl", traffic()))
    grader = ScriptedGrader(then=0.9)
    for case in (account(3), account(3, plan="enterprise")):
        check(case, grader=grader, trust_profile=True)
    assert [handoff.payload["plan"] for handoff in grader.handoffs] == ["enterprise"]


def test_the_bound_holds_in_simulation():
    random, rate, risk = np.random.default_rng(0), 0.01, 0.05
    for size in (samples_needed(rate, risk), 1000, 5000):
        # For uniform scores, a floor is its own true rate of false halts.
        floors = np.array(
            [bounded_floor(random.random(size).tolist(), rate, risk) for _ in range(400)]
        )
        assert (floors > rate).mean() < risk + 0.025 and floors.mean() > rate / 5
    assert bounded_floor([0.5] * (samples_needed(rate, risk) - 1), rate, risk) is None


def test_calibrate_writes_the_floor_and_keeps_comments():
    Path("watchdog.toml").write_text('# Ours.\n[edges."a.b"]\nmode = "observe"  # for now\n')
    dog = Watchdog(ScriptedGrader(*np.linspace(0.6, 1, 700).tolist(), then=0.9))
    for edge in ["a.b"] * 700 + ["quiet"] * 10:
        dog.check(edge, 1)
    assert "cannot support" in command("calibrate", "--max-false-halts", 0.005, "--write").stdout
    text = Path("watchdog.toml").read_text()
    assert "# Ours." in text and "# for now" in text
    fitted = {"mode": "observe", "floor": 0.54, "floor_fitted_for": "ScriptedGrader"}
    assert tomllib.loads(text)["edges"] == {"a.b": fitted}


def test_replay_shows_what_new_settings_would_change(no_model):
    scored = Watchdog(ScriptedGrader(0.5, 0.9))
    doubtful = scored.check("e", 1)
    scored.check("e", 2)
    scored.check("e", "x", schema=int)
    failure = scored.check("e", {"error": "No"})
    assert [change["id"] for change in json_output("replay", "--floor", 0.6)] == [doubtful.id]
    Path("new.toml").write_text('[grader]\nkind = "none"\n[edges.e]\nignore = ["error_in_success"]')
    assert [change["id"] for change in json_output("replay", "--config", "new.toml")] == [
        failure.id
    ]
    assert len(log_lines()) == 4


def test_an_adapter_is_kept_only_where_it_gains():
    random = np.random.default_rng(0)
    labels = [bool(n % 2) for n in range(60)]

    def grades(shift, confidence):
        return [
            Grade(confidence(ok), embedding=tuple(random.normal(shift * ok, 1, 16)))
            for ok in labels
        ]

    adapter, _ = adapt("g", grades(1.5, lambda ok: 0.8), labels)
    scores = [adapter.confidence(grade) for grade in grades(1.5, lambda ok: 0.8)]
    assert np.mean([(score > 0.5) == ok for score, ok in zip(scores, labels, strict=True)]) > 0.85
    assert adapt("g", grades(0, lambda ok: 0.8), labels) is None
    assert adapt("g", grades(1.5, lambda ok: 0.9 if ok else 0.1), labels) is None
