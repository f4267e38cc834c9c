"""Run a grader off the caller's thread, so that the caller can stop waiting."""

import asyncio
import atexit
import contextvars
import os
import queue
import threading
import time
from concurrent.futures import Future
from typing import Any
from weakref import WeakSet

from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.protocol import Grade, Grader, GraderError

MAX_WAITING = 2048
_DEFAULT_CONCURRENCY = 32
_IDLE_SECONDS = 30
_SECONDS_AT_EXIT = 1.0

_Job = tuple[Future[Grade], Handoff, contextvars.Context]
_live: "WeakSet[Workers]" = WeakSet()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Daemon threads, unlike an executor's, so that a hung grader cannot keep a process alive."""

    def __init__(self, grader: Grader) -> None:
        self.grader = grader
        self._most_threads: int = getattr(grader, "concurrency", _DEFAULT_CONCURRENCY)
        self.after_fork()
        reset_after_fork(self)
        _live.add(self)

    def after_fork(self) -> None:
        self._jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self._changed = threading.Condition()
        self._threads = 0
        self._unfinished: set[Future[Grade]] = set()

    @property
    def name(self) -> str:
        return str(getattr(self.grader, "name", type(self.grader).__name__))

    def grade(self, handoff: Handoff) -> Grade:
        future = self._submit(handoff)
        try:
            return future.result(min(handoff.deadline - time.monotonic(), threading.TIMEOUT_MAX))
        finally:
            future.cancel()

    async def agrade(self, handoff: Handoff) -> Grade:
        async with asyncio.timeout(handoff.deadline - time.monotonic()):
            if native := getattr(self.grader, "agrade", None):
                return _checked(await native(handoff))
            return await asyncio.wrap_future(self._submit(handoff))

    def _submit(self, handoff: Handoff) -> Future[Grade]:
        future: Future[Grade] = Future()
        with self._changed:
            if len(self._unfinished) >= MAX_WAITING:
                raise GraderError(f"{MAX_WAITING} handoffs are already waiting for it")
            self._unfinished.add(future)
            self._jobs.put((future, handoff, contextvars.copy_context()))
            if self._threads < min(self._most_threads, len(self._unfinished)):
                threading.Thread(target=self._work, name="handoff-grader", daemon=True).start()
                self._threads += 1
        return future

    def _work(self) -> None:
        while True:
            try:
                self._run(*self._jobs.get(timeout=_IDLE_SECONDS))
            except queue.Empty:
                with self._changed:
                    if self._jobs.empty():
                        self._threads -= 1
                        return

    def _run(self, future: Future[Grade], handoff: Handoff, context: contextvars.Context) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(_checked(context.run(self.grader.grade, handoff)))
            except (StopIteration, SystemExit, asyncio.CancelledError, KeyboardInterrupt) as error:
                # Raised again in the caller, these would be taken for its own control flow.
                future.set_exception(GraderError(f"it raised {type(error).__name__}"))
            except Exception as error:
                future.set_exception(error)
        with self._changed:
            self._unfinished.discard(future)
            self._changed.notify_all()

    def settle(self) -> None:
        with self._changed:
            for future in self._unfinished:
                future.cancel()
            self._changed.wait_for(lambda: not self._unfinished, _SECONDS_AT_EXIT)


def _checked(grade: Any) -> Grade:
    if not isinstance(grade, Grade):
        raise GraderError(f"it answered with {type(grade).__name__}, not a Grade")
    if not 0 <= grade.confidence <= 1:
        raise GraderError("its confidence is not between 0 and 1")
    return grade


@atexit.register
def _settle_all() -> None:
    """The interpreter must not free a model that a thread is still running."""
    for workers in list(_live):
        workers.settle()
