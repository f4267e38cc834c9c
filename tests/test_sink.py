import asyncio
import threading
import time

import pytest

from handoff_watchdog import WatchdogWarning
from handoff_watchdog.log.courier import MOST_WAITING, Courier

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
