"""Many handoffs at once: each waits its turn, and nothing passes unread."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from handoff_watchdog import Watchdog, WatchdogWarning
from handoff_watchdog.graders import CascadeGrader, Grade, workers
from handoff_watchdog.testing import ScriptedGrader


class Slow:
    concurrency = 1

    def __init__(self, seconds=0.03):
        self.seconds, self.release = seconds, threading.Event()

    def grade(self, handoff):
        self.release.wait(self.seconds)
        return Grade(0.9 if time.monotonic() < handoff.deadline else 0)


class SlowAndAsync(Slow):
    async def agrade(self, handoff):
        await asyncio.sleep(self.seconds)
        return Grade(0.9)


def watchdog(grader, **options):
    return Watchdog(grader, log_dir=None, builtin_checks=False, **options)


def in_tasks(dog, count):
    async def burst():
        return await asyncio.gather(*(dog.acheck("e", 1) for _ in range(count)))

    return asyncio.run(burst())


def in_threads(dog, count):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(lambda _: dog.check("e", 1), range(count)))


@pytest.mark.parametrize(
    ("make", "burst"),
    [
        (Slow, in_tasks),
        (Slow, in_threads),
        (SlowAndAsync, in_tasks),
        (lambda: CascadeGrader(Slow(), first=Slow()), in_tasks),
        (lambda: CascadeGrader(Slow(), first=Slow()), in_threads),
    ],
)
def test_the_queue_does_not_count_against_the_timeout(make, burst):
    assert {verdict.outcome for verdict in burst(watchdog(make(), timeout=0.6), 30)} == {"pass"}


@pytest.mark.parametrize("burst", [in_tasks, in_threads])
def test_nobody_waits_long_behind_a_grader_that_hangs(burst):
    grader = Slow(60)
    dog, started = watchdog(grader, timeout=0.05), time.monotonic()
    assert all("within 0.05 s" in verdict.reason for verdict in burst(dog, 20))
    assert time.monotonic() - started < 10
    grader.release.set()
    time.sleep(0.2)
    assert dog.check("e", 1, timeout=5).outcome == "pass"


@pytest.mark.parametrize("make", [Slow, SlowAndAsync])
@pytest.mark.parametrize(
    ("bound", "value", "told"),
    [("MAX_WAITING", 2, "2 handoffs are already waiting"), ("MOST_SECONDS_WAITING", 0.1, "0.1 s")],
)
def test_the_queue_has_stated_bounds(monkeypatch, make, bound, value, told):
    monkeypatch.setattr(workers, bound, value)
    verdicts = in_tasks(watchdog(make(0.3)), 8)
    assert {verdict.outcome for verdict in verdicts} == {"pass", "unchecked"}
    assert all(verdict.outcome == "pass" or told in verdict.reason for verdict in verdicts)


def test_reviewers_who_wait_hold_up_nobody():
    everyone = threading.Barrier(50, timeout=30)
    dog = watchdog(ScriptedGrader(then=0.1), review=lambda verdict, payload: everyone.wait() >= 0)
    assert {verdict.outcome for verdict in in_tasks(dog, 50)} == {"pass"}


@pytest.mark.parametrize("grader", [None, "configured"])
def test_an_expectation_that_nothing_reads_is_a_finding_on_every_verdict(grader):
    dog = Watchdog(grader, expect="gives the wind", timeout=60)
    with pytest.warns(WatchdogWarning, match="larger grader"):
        verdicts = [dog.check("weather", {"sky": "clear"}) for _ in range(2)]
    for verdict in verdicts:
        (finding,) = verdict.warnings
        assert (finding.code, finding.expected) == ("unread_expectation", "gives the wind")


def test_an_expectation_is_read_unless_the_grader_is_skipped():
    dog = watchdog(ScriptedGrader(then=0.9), expect="gives the wind")
    assert not dog.check("weather", {"sky": "clear"}).warnings
    assert dog.check("weather", None, schema=dict | None).warnings[0].code == "unread_expectation"
