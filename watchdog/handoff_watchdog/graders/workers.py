"""Run a grader off the caller's thread, in turn, so that the caller can stop waiting.

A handoff's time starts when its turn comes. The queue has bounds of its own.
"""

import threading
import time
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.threads import Threads, usable_cores
from handoff_watchdog.graders.protocol import Grade, Grader, GraderError

if TYPE_CHECKING:
    import asyncio

__all__ = ["MAX_WAITING", "Workers", "usable_cores"]

MAX_WAITING = 2048
MOST_SECONDS_WAITING = 300.0
_DEFAULT_CONCURRENCY = 32
# How long past its timeout a call may hold its turn before the grader counts as stuck.
_LEAST_SECONDS_OVERDUE = 1.0


@dataclass(eq=False)
class _Job:
    handoff: Handoff
    seconds: float
    queued: float
    deadline: float | None = None
    """Set when its turn comes."""

    def start(self) -> Handoff:
        self.deadline = time.monotonic() + self.seconds
        return replace(self.handoff, deadline=self.deadline)


class Workers:
    """A grader with its queue. The time left to a handoff's deadline is what the grader gets."""

    def __init__(self, grader: Grader) -> None:
        self.grader = grader
        self._most: int = getattr(grader, "concurrency", _DEFAULT_CONCURRENCY)
        self._threads = Threads("handoff-grader", self._most)
        # A class that overrides `grade`, or wraps another grader, gets neither shortcut.
        owner = next((kind for kind in type(grader).__mro__ if "grade" in vars(kind)), object)
        self._at_once = vars(owner).get("grade_at_once")
        self._has_own_queues = vars(owner).get("has_own_queues", False)
        self.after_fork()
        reset_after_fork(self)

    def after_fork(self) -> None:
        self._running: set[_Job] = set()
        self._awaiting: set[_Job] = set()
        self._turns: WeakValueDictionary[object, asyncio.Semaphore] = WeakValueDictionary()

    @property
    def name(self) -> str:
        return str(getattr(self.grader, "name", type(self.grader).__name__))

    @property
    def follows_expectations(self) -> bool:
        """Whether the grader reads `expect=`."""
        return bool(getattr(self.grader, "follows_expectations", True))

    def grade_at_once(self, handoff: Handoff) -> Grade | None:
        """The grade of a case that needs no model, which is quicker than a change of threads."""
        grade = self._at_once(self.grader, handoff) if self._at_once else None
        return None if grade is None else _checked(grade)

    def grade(self, handoff: Handoff) -> Grade:
        job = _job_for(handoff)
        if grade := self.grade_at_once(handoff):
            return grade
        if self._has_own_queues:
            return self.grader.grade(handoff)
        future = self._submit(job)
        try:
            for seconds in self._waits(job, future):
                wait([future], seconds)
            return future.result()
        finally:
            future.cancel()

    async def agrade(self, handoff: Handoff) -> Grade:
        import asyncio

        job = _job_for(handoff)
        if grade := self.grade_at_once(handoff):
            return grade
        if native := getattr(self.grader, "agrade", None):
            if self._has_own_queues:
                return _checked(await native(handoff))
            async with self._turn_on_this_loop(job), asyncio.timeout(job.seconds):
                return _checked(await native(job.start()))
        future = self._submit(job)
        waiter = asyncio.wrap_future(future)
        try:
            for seconds in self._waits(job, future):
                await asyncio.wait([waiter], timeout=seconds)
            return await waiter
        finally:
            waiter.cancel()

    def _waits(self, job: _Job, future: Future[Grade]) -> Iterator[float]:
        """How long to wait before looking again, until the grade is there or it is too late."""
        while not future.done():
            now = time.monotonic()
            end = job.deadline or min(job.queued + MOST_SECONDS_WAITING, self._stuck_from())
            if now < end:
                # Its turn may come meanwhile, and its time must then not be overslept.
                yield min(end - now, job.seconds, threading.TIMEOUT_MAX)
            elif job.deadline or now < job.queued + MOST_SECONDS_WAITING:
                raise TimeoutError
            else:
                raise _waited_too_long()

    def _stuck_from(self) -> float:
        """When every thread is long overdue, so that no turn is likely to come."""
        running = self._running.copy()
        if len(running) < self._most:
            return float("inf")
        return max((j.deadline or 0) + max(j.seconds, _LEAST_SECONDS_OVERDUE) for j in running)

    @asynccontextmanager
    async def _turn_on_this_loop(self, job: _Job) -> AsyncIterator[None]:
        """An `agrade` needs no thread, so only a grader that states a `concurrency` has a queue."""
        import asyncio

        if not hasattr(self.grader, "concurrency"):
            yield
            return
        _refuse_a_crowd(len(self._awaiting))
        turns = self._turns.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(self._most))
        self._awaiting.add(job)
        try:
            async with asyncio.timeout(MOST_SECONDS_WAITING):
                await turns.acquire()
        except TimeoutError:
            raise _waited_too_long() from None
        finally:
            self._awaiting.discard(job)
        try:
            yield
        finally:
            turns.release()

    def _submit(self, job: _Job) -> Future[Grade]:
        _refuse_a_crowd(self._threads.unfinished)
        return self._threads.submit(self._ask, job)

    def _ask(self, job: _Job) -> Grade:
        handoff = job.start()
        self._running.add(job)
        try:
            return _checked(self.grader.grade(handoff))
        except BaseException as error:
            if isinstance(error, Exception) and not isinstance(error, StopIteration):
                raise
            # Raised again in the caller, an exit or a cancellation would be taken for its own.
            raise GraderError(f"it raised {type(error).__name__}") from None
        finally:
            self._running.discard(job)


def _job_for(handoff: Handoff) -> _Job:
    now = time.monotonic()
    return _Job(handoff, max(handoff.deadline - now, 0.001), now)


def _refuse_a_crowd(waiting: int) -> None:
    if waiting >= MAX_WAITING:
        raise GraderError(
            f"{MAX_WAITING} handoffs are already waiting for it, which is as many as its queue "
            "holds. Check fewer at once"
        )


def _waited_too_long() -> GraderError:
    return GraderError(
        f"this handoff waited {MOST_SECONDS_WAITING:g} s for its turn. Check fewer at once, "
        "or use a faster grader"
    )


def _checked(grade: Any) -> Grade:
    if not isinstance(grade, Grade):
        raise GraderError(f"it answered with {type(grade).__name__}, not a Grade")
    if not 0 <= grade.confidence <= 1:
        raise GraderError("its confidence is not between 0 and 1")
    return grade
