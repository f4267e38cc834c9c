"""The commands, on lines that left their machines through a sink."""

import csv
import gzip
import io
import json
import logging
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
import structlog

from handoff_watchdog import Watchdog
from handoff_watchdog.log.envelopes import entries_in
from handoff_watchdog.log.reader import LogReader, is_log
from tests.support import command, json_output, log_lines, log_text, write_cases
from tests.test_blame import refund_run

AWKWARD = {"order_id": 2, "note": "it's \"é\" {\\} \n\t\u2028 'x'", "gift": None, "paid": True}
NOISE = [
    "Traceback (most recent call last):",
    '{"version": 3, "level": "info", "message": "started {"}',
    '{"edge": "cdn", "payload": 512}',
    "INFO user 'o\"brien {type: label} version 2",
    "[1, 2]",
    "",
]


def rendered(renderer, **event):
    return renderer(None, "info", {"event": "handoff_record", "level": "info", **event})


def formatted(message):
    record = logging.makeLogRecord({"msg": message, "name": "app", "levelname": "INFO"})
    return logging.Formatter("%(asctime)s {%(name)s} it's [%(levelname)s] %(message)s").format(
        record
    )


def in_pieces(text):
    return [text[start : start + 100] for start in range(0, len(text) or 1, 100)]


def cri(text):
    *first, last = in_pieces(text)
    head = "2026-03-01T10:00:00.123456789Z"
    between = f"{head} stderr F another stream"
    return "\n".join([*(f"{head} stdout P {p}" for p in first), between, f"{head} stdout F {last}"])


def docker(text):
    return "\n".join(json.dumps({"log": p, "stream": "stderr"}) for p in in_pieces(text + "\n"))


def as_csv(text):
    csv.writer(file := io.StringIO()).writerow(["1772359200", text, "pod-1"])
    return file.getvalue().rstrip()


LOGGERS = {
    "bare": json.dumps,
    "sorted and compact": lambda r: json.dumps(r, sort_keys=True, separators=(",", ":")),
    "logging": lambda r: formatted(json.dumps(r)),
    "logging of a dict": formatted,
    "json logging": lambda r: json.dumps({"level": "INFO", "message": json.dumps(r)}),
    "structlog json": lambda r: rendered(structlog.processors.JSONRenderer(), record=r),
    "structlog flat": lambda r: rendered(structlog.processors.JSONRenderer(), **r),
    "structlog console": lambda r: rendered(structlog.dev.ConsoleRenderer(colors=True), record=r),
    "structlog logfmt": lambda r: rendered(structlog.processors.LogfmtRenderer(), record=r),
    "structlog pairs": lambda r: rendered(structlog.processors.KeyValueRenderer(), record=r),
}
RUNTIMES = {
    "none": str,
    "compose": lambda text: f"agent-1  | {text}",
    "docker": docker,
    "cri": cri,
    "journald": lambda text: json.dumps({"_PID": "7", "MESSAGE": text}),
    "pretty export": lambda text: json.dumps({"events": [{"message": text}]}, indent=2),
    "csv": as_csv,
}


def read(*places):
    reader = LogReader(map(Path, places))
    return [record.as_json() for record in reader.records()], reader.skipped


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_records_come_out_of_any_envelope_whole_once_and_in_order(dog, runtime):
    for _ in range(3):
        dog.check("order", AWKWARD, request={"order_id": 1})
    for name, logger in LOGGERS.items():
        lines = [*map(logger, log_lines() * 2), *NOISE]
        random.Random(name).shuffle(lines)
        Path("app.log").write_text("\n".join(map(RUNTIMES[runtime], lines)), encoding="utf-8")
        assert read("app.log") == (log_lines(), 0), name
        assert is_log(Path("app.log"))


def test_files_as_they_are_saved_and_copies_across_files(dog):
    for number in range(5):
        dog.check("e", number)
    Path("pods").mkdir()
    first, second, third, *rest = log_text().splitlines(keepends=True)
    Path("pods/a.log.1").write_bytes(gzip.compress(first.encode()))
    Path("pods/b.txt").write_text(second, encoding="utf-16", newline="\r\n")
    Path("pods/c.log").write_bytes(b"\xff\x00 binary\n" + (third[:-40] + "\n" + third).encode())
    Path("pods/d.jsonl").write_text("".join(rest), encoding="utf-8-sig")
    assert read("pods") == read("pods", ".watchdog", "pods/c.log") == (log_lines(), 1)


def test_a_record_inside_a_payload_is_only_data(dog):
    dog.check("first", 1)
    (inner,) = log_lines()
    dog.check("read_log", {"line": inner, "text": json.dumps(inner)}, record="all")
    Path("app.log").write_text("INFO " + json.dumps(log_lines()[1]))
    assert [record["edge"] for record in read("app.log")[0]] == ["read_log"]
    assert not is_log(Path(write_cases("cases.jsonl", [{"edge": "e", "payload": inner}])))


@pytest.mark.parametrize("filler", ["{", '"', "'", "{'a': ", '\\"', '{"a":', "' \" "])
def test_a_long_broken_line_is_given_up_quickly(filler):
    started = time.process_time()
    assert entries_in(filler * 20_000 + ' "version": 1, "type": "decision"') == []
    assert time.process_time() - started < 5


def collected():
    """The log so far as a collector would hold it, and no folder."""
    lines = [formatted(json.dumps(line)) for line in log_lines() * 2] + NOISE
    random.Random(1).shuffle(lines)
    Path(".watchdog").rename("gone")
    return "\n".join(lines)


def test_commands_read_standard_input():
    refund_run()
    stats, (*_, last) = json_output("stats"), log_lines()
    text = collected()
    assert json_output("stats", "-", input=text) == stats
    assert json_output("show", last["id"], "-", input=text) == [last]
    assert json_output("blame", "-", input=text)[0]["agent"] == "classify"
    assert len(json_output("logs", "-f", "-", input=text)) == sum(row["volume"] for row in stats)
    command("report", "-", input=text)
    assert "classify</b>" in Path("watchdog-report.html").read_text()
    arguments = [sys.executable, "-m", "handoff_watchdog", "logs", "-", "--outcome", "reject"]
    assert last["id"].encode() in subprocess.check_output(
        arguments, input=gzip.compress(text.encode())
    )


def test_tuning_reads_standard_input_with_the_labels_given_here():
    dog = Watchdog(lambda _: '{"is_plausible": true, "reason": "", "confidence": 0.9}')
    ids = [dog.check("e", {"id": n}, request={"id": n}, mode="observe").id for n in range(40)]
    Path("watchdog.toml").write_text('[grader]\nkind = "none"')
    text = collected()
    command("label", ids[0], "bad", "--log", "-", input=text)
    assert json_output("learn", "-", input=text)[0]["profile"]["learned_from"] == 39
    (advice,) = json_output("calibrate", "-", input=text)
    assert (advice["good"], advice["bad"]) == (39, 1)


def test_stats_fails_above_a_rate(dog):
    for number in range(10):
        dog.check("order", {"order_id": max(number, 2)}, request={"order_id": number})
        dog.check("quiet", 1)
    command("stats", "--fail-above", 0.2)
    done = command("stats", "--fail-above", 0.19, "--json", status=1)
    assert done.stderr == "order halted 2 of 10 (20.0%), but --fail-above is 0.19.\n"
    assert "No line" in command("stats", "-", "--fail-above", 0, input="hello").stderr
