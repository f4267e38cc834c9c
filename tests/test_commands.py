import json
import subprocess
import sys
from pathlib import Path

import pytest

from handoff_watchdog import Watchdog
from handoff_watchdog.testing import ScriptedGrader
from tests.support import command, json_output, write_cases

GOOD = {"edge": "e", "request": {"order_id": 1}, "payload": {"order_id": 1}, "ok": True}
BAD = {**GOOD, "payload": {"order_id": 2}, "ok": False, "fault": "wrong_entity"}


def test_logs_filters(dog):
    dog.check("billing.history", 1)
    dog.check("billing.plan", {"error": "No"})
    dog.check("reply", 1)

    def edges(*options):
        return [record["edge"] for record in json_output("logs", *options)]

    assert edges("--edge", "billing.*", "--since", "1h") == ["billing.history", "billing.plan"]
    assert edges("--outcome", "reject") == ["billing.plan"]
    assert edges("--until", "2020-01-01") == []
    assert edges("-n", "1") == ["reply"]


def test_follow_prints_later_records(dog):
    dog.check("first", 1)
    arguments = [sys.executable, "-m", "handoff_watchdog", "logs", "--follow", "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as follower:
        try:
            assert json.loads(follower.stdout.readline())["edge"] == "first"
            dog.check("second", 1)
            assert json.loads(follower.stdout.readline())["edge"] == "second"
        finally:
            follower.kill()


def test_show_marks_the_field_and_payload_text_stays_text(dog):
    payload = {"order_id": 2, "note": "[bold]x[/nope] \x1b[2J\x9b \ud800 :smile:"}
    verdict = dog.check("e\x1b[0m", payload, request={"order_id": 1})
    shown = command("show", verdict.id[:6]).stdout
    assert '>   "order_id": 2' in shown and "[bold]x[/nope]" in shown and ":smile:" in shown
    assert not {"\x1b", "\x9b"} & set(shown + command("logs").stdout + command("stats").stdout)


def test_stats_counts_and_warns_of_a_jump():
    dog = Watchdog(ScriptedGrader(*[0.9] * 200, *[0.1] * 30))
    for number in range(231):
        dog.check("e", 1, mode="observe" if number < 220 else "enforce")
    (row,) = json_output("stats")
    counts = [row[key] for key in ("volume", "halted", "would_have_halted", "unchecked")]
    assert counts == [231, 11, 20, 1]
    assert row["top_reasons"] == {"implausible at $": 30} and "jumped" in row["warning"]


def test_eval_reports_both_rates_and_fails_under_thresholds():
    file = write_cases("cases.jsonl", [GOOD, BAD, {**GOOD, "ok": False}, {**GOOD, "ok": None}])
    (result,) = json_output("eval", file, "--no-grader", "--max-false-halts", 0)
    assert (result["caught"]["count"], result["caught"]["of"]) == (1, 2)
    assert result["false_halts"]["interval"] == [0, 0.975]
    assert result["by_kind"]["wrong_entity"]["rate"] == 1
    assert (
        "1/2 (50.0%)" in command("eval", file, "--no-grader", "--min-catch", 0.9, status=1).stdout
    )
    assert not Path(".watchdog").exists()


def test_cases_as_people_save_them_read_the_same():
    clean = json_output("eval", write_cases("a.jsonl", [GOOD, BAD]), "--no-grader")
    Path("a.jsonl").write_bytes(f"\ufeff{json.dumps(GOOD)}\r\n\r\n{json.dumps(BAD)}".encode())
    assert json_output("eval", "a.jsonl", "--no-grader") == clean


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["eval", "absent.jsonl"], "absent.jsonl"),
        (["eval", "broken.jsonl"], "broken.jsonl, line 2"),
        (["learn", "partial.jsonl"], "line 1: payload"),
        (["learn"], "no log"),
        (["logs", "absent"], "no log at absent"),
        (["logs", "--since", "soon"], "not a time"),
        (["logs", "newer.jsonl"], "Upgrade"),
        (["show", "abc"], "No record"),
    ],
)
def test_a_mistake_gets_a_message(arguments, words):
    Path("broken.jsonl").write_text(json.dumps(GOOD) + "\n{oops\n")
    write_cases("partial.jsonl", [{"edge": "e"}])
    write_cases("newer.jsonl", [{"version": 2}])
    assert words in command(*arguments, status=2).stderr


def test_doctor_says_what_is_broken():
    assert "answers in" in command("doctor").stdout
    Path("watchdog.toml").write_text("[defaults]\nflor = 1")
    Path(".watchdog").write_text("")
    printed = command("doctor", status=1).stdout
    assert "defaults.flor" in printed and "cannot be written" in printed


def test_the_demo_halts_four_faults_and_passes_two_good_runs():
    printed = command("demo").stdout
    assert (printed.count("Halted."), printed.count("Passed.")) == (4, 2)
    assert "never charged you" in printed.partition("Guarded")[0]
    assert (printed.count("Never ran."), printed.count("Ran.")) == (4, 1)
