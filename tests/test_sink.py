import asyncio
import json
import threading
import time
from pathlib import Path

import pytest

from handoff_watchdog import Watchdog, WatchdogWarning
from handoff_watchdog.log.courier import MOST_WAITING, Courier
from tests.support import command, json_output, log_lines, script

LINE = b'{"id": "a"}'


def test_what_a_broken_sink_missed_is_counted_warned_of_and_told_to_it():
    got, failures = [], iter(range(12))

    def sink(line):
        if next(failures, None) is not None:
            raise ConnectionError("https://logs.example/?key=hunter2")
        got.append(line)

    courier = Courier(sink)
    with pytest.warns(WatchdogWarning) as warned:
        for _ in range(14):
            courier.send(LINE)
        assert courier.flush(30)
    assert [str(w.message) for w in warned] == [
        f"The log's sink has missed {count}: it raised ConnectionError. Verdicts stand."
        for count in ("1 record", "10 records")
    ]
    assert got == [{"id": "a", "missed": 12}, {"id": "a"}]


def test_a_stuck_sink_holds_nobody_up_and_its_queue_is_bounded():
    got, released = [], threading.Event()
    courier = Courier(lambda line: released.wait(60) and got.append(line))
    started = time.monotonic()
    with pytest.warns(WatchdogWarning, match="too slow"):
        for _ in range(MOST_WAITING + 3):
            courier.send(LINE)
    assert time.monotonic() - started < 30 and not got
    released.set()
    assert courier.flush(30)
    assert (len(got), sum(line.get("missed", 0) for line in got)) == (MOST_WAITING, 3)


def test_an_async_sink_is_awaited_on_one_loop():
    loops = []

    async def sink(line):
        loops.append(asyncio.get_running_loop())

    courier = Courier(sink)
    courier.send(LINE)
    courier.send(LINE)
    assert courier.flush(30) and len(loops) == 2 and loops[0] is loops[1]


@pytest.mark.parametrize("log_dir", [".watchdog", None])
def test_a_sink_gets_the_redacted_lines_with_or_without_a_folder(log_dir):
    lines = []
    dog = Watchdog(None, log_dir=log_dir, sink=lines.append, record="all")
    verdict = dog.check("e", {"error": "Rate limited", "password": "hunter2hunter2"})
    assert [(line["id"], line["payload"]["password"]) for line in lines] == [
        (verdict.id, "[redacted]")
    ]
    assert log_lines() == (lines if log_dir else []) and Path(".watchdog").exists() == bool(log_dir)


def test_a_broken_sink_changes_no_verdict_and_stats_says_what_it_missed():
    lines = []
    dog = Watchdog(
        None, log_dir=None, sink=lambda line: lines.append(line) if line["halted"] else 1 / 0
    )
    with pytest.warns(WatchdogWarning, match="missed 1 record"):
        outcomes = [dog.check("e", payload).outcome for payload in (1, 2, {"error": "No"})]
    assert outcomes == ["pass", "pass", "reject"]
    assert "missed 2 records" in command("stats", "-", input=json.dumps(lines[0])).stderr


@pytest.mark.parametrize(
    ("forward", "setup"),
    [
        ("logging", ""),
        ("logging", "logging.basicConfig()"),
        ("structlog", ""),
        (
            "structlog",
            "structlog.configure(logger_factory=structlog.PrintLoggerFactory(sys.stderr))",
        ),
    ],
)
def test_a_setting_forwards_lines_that_the_commands_read_back(forward, setup, monkeypatch):
    monkeypatch.setenv("HANDOFF_WATCHDOG_LOG__FORWARD", forward)
    done = script(
        f"import logging, structlog, sys; from handoff_watchdog import Watchdog\n{setup}\n"
        "Watchdog(None, log_dir=None).check('e', {'error': 'Rate limited'})"
    )
    (record,) = json_output("logs", "-", input=done.stderr)
    assert record["payload"] == {"error": "Rate limited"} and not done.stdout
