"""Carry lines to a sink on a thread of their own, so that no sink can hold up a verdict."""

import atexit
import contextvars
import json
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine
from functools import cache
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from handoff_watchdog.core.errors import warn
from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.core.text import counted

if TYPE_CHECKING:
    from asyncio import Runner

Sink = Callable[[dict[str, Any]], object]

MOST_WAITING = 10_000
_MOST_WAITING_BYTES = 32_000_000
_QUICK_SECONDS = 0.002
_SECONDS_FOR_A_QUICK_SINK = 0.1
_SECONDS_AT_EXIT = 5.0
_IDLE_SECONDS = 5.0


class Courier:
    """Delivers in order, one line at a time. The next line to arrive says how many were missed."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self.after_fork()
        reset_after_fork(self)

    def after_fork(self) -> None:
        """Start empty, since the parent process delivers the lines that were waiting."""
        self._changed = threading.Condition()
        self._waiting: deque[tuple[bytes, contextvars.Context]] = deque()
        self._durations: deque[float] = deque(maxlen=3)
        self._thread: threading.Thread | None = None
        self._is_behind = False
        self._bytes = self._accepted = self._finished = 0
        self.missed = self._told_to_sink = self._told_to_host = 0

    def send(self, line: bytes) -> None:
        """Queue a line. If the sink has been quick, wait for it, so that a crash loses nothing."""
        with self._changed:
            if len(self._waiting) >= MOST_WAITING or self._bytes > _MOST_WAITING_BYTES:
                self._miss("it is too slow")
                return
            # The context holds what the host's logging adds to a line, such as a trace id.
            self._waiting.append((line, contextvars.copy_context()))
            self._bytes += len(line)
            self._accepted = ticket = self._accepted + 1
            self._changed.notify_all()
            self._start()
            if not self._is_behind and min(self._durations, default=0) < _QUICK_SECONDS:
                self._is_behind = not self._changed.wait_for(
                    lambda: self._finished >= ticket, _SECONDS_FOR_A_QUICK_SINK
                )

    def flush(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, seconds)

    def close(self, seconds: float) -> None:
        self.flush(seconds)
        with self._changed:
            if (missed := self.missed + len(self._waiting)) > self._told_to_host:
                self._told_to_host = missed
                warn(f"The log's sink missed {counted(missed, 'record')} in all.")

    def _start(self) -> None:
        if self._thread is None:
            _close_at_exit(os.getpid())
            thread = threading.Thread(target=self._deliver_all, name="handoff-sink", daemon=True)
            try:
                thread.start()
                self._thread = thread
            except RuntimeError:
                # The interpreter is shutting down, or is out of threads.
                self._bytes -= len(self._waiting.pop()[0])
                self._finished += 1
                self._miss("no thread could be started for it")

    def _deliver_all(self) -> None:
        import asyncio

        # An async sink keeps one loop, to which its connections belong. It is made at first use.
        runner = asyncio.Runner()
        while waiting := self._next():
            self._deliver(*waiting, runner)
        runner.close()

    def _next(self) -> tuple[bytes, contextvars.Context] | None:
        with self._changed:
            if self._changed.wait_for(lambda: self._waiting, _IDLE_SECONDS):
                return self._waiting[0]
            self._thread = None
            return None

    def _deliver(self, line: bytes, context: contextvars.Context, runner: "Runner") -> None:
        started, missed, problem = time.perf_counter(), self.missed, ""
        try:
            news = {"missed": missed - self._told_to_sink} if missed > self._told_to_sink else {}
            result = context.run(self._sink, json.loads(line) | news)
            if isinstance(result, Coroutine):
                runner.run(result, context=context)
            self._told_to_sink = missed
        except BaseException as error:
            # Its message may hold the address or the key of the service behind it.
            problem = f"it raised {type(error).__name__}"
        with self._changed:
            self._durations.append(time.perf_counter() - started)
            self._bytes -= len(self._waiting.popleft()[0])
            self._finished += 1
            self._is_behind = self._is_behind and bool(self._waiting)
            if problem:
                self._miss(problem)
            self._changed.notify_all()

    def _miss(self, why: str) -> None:
        """Warns at the first, the tenth, the hundredth and so on."""
        self.missed += 1
        if self.missed >= 10 * self._told_to_host:
            self._told_to_host = self.missed
            warn(
                f"The log's sink has missed {counted(self.missed, 'record')}: {why}. "
                "Verdicts stand."
            )


# By identity, since a sink need not be hashable. A courier keeps its sink alive.
_couriers: WeakValueDictionary[int, Courier] = WeakValueDictionary()


def courier_for(sink: Sink) -> Courier:
    """One for each sink, which is therefore never called from two threads at once."""
    return _couriers.get(id(sink)) or _couriers.setdefault(id(sink), Courier(sink))


@cache
def _close_at_exit(process: int) -> None:
    import multiprocessing.util

    @cache
    def close_all() -> None:
        deadline = time.monotonic() + _SECONDS_AT_EXIT
        for courier in list(_couriers.values()) if process == os.getpid() else ():
            courier.close(max(deadline - time.monotonic(), 0))

    atexit.register(close_all)
    # A worker of `multiprocessing` leaves without running atexit's functions.
    multiprocessing.util.Finalize(None, close_all, exitpriority=0)
