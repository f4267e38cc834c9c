"""Run a grader off the caller's thread, so that the caller can stop waiting."""

import asyncio
import threading
import time
from concurrent.futures import Future
from typing import Any

from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.threads import Threads, usable_cores
from handoff_watchdog.graders.protocol import Grade, Grader, GraderError

__all__ = ["MAX_WAITING", "Workers", "usable_cores"]

MAX_WAITING = 2048
_DEFAULT_CONCURRENCY = 32


class Workers:
    def __init__(self, grader: Grader) -> None:
        self.grader = grader
        most: int = getattr(grader, "concurrency", _DEFAULT_CONCURRENCY)
        self._threads = Threads("handoff-grader", most)
        # A class that overrides `grade`, or wraps another grader, is always asked.
        owner = next((kind for kind in type(grader).__mro__ if "grade" in vars(kind)), object)
        self._at_once = vars(owner).get("grade_at_once")

    @property
    def name(self) -> str:
        return str(getattr(self.grader, "name", type(self.grader).__name__))

    def grade_at_once(self, handoff: Handoff) -> Grade | None:
        """The grade of a case that needs no model, which is quicker than a change of threads."""
        grade = self._at_once(self.grader, handoff) if self._at_once else None
        return None if grade is None else _checked(grade)

    def grade(self, handoff: Handoff) -> Grade:
        if grade := self.grade_at_once(handoff):
            return grade
        future = self._submit(handoff)
        try:
            return future.result(min(handoff.deadline - time.monotonic(), threading.TIMEOUT_MAX))
        finally:
            future.cancel()

    async def agrade(self, handoff: Handoff) -> Grade:
        if grade := self.grade_at_once(handoff):
            return grade
        async with asyncio.timeout(handoff.deadline - time.monotonic()):
            if native := getattr(self.grader, "agrade", None):
                return _checked(await native(handoff))
            return await asyncio.wrap_future(self._submit(handoff))

    def _submit(self, handoff: Handoff) -> Future[Grade]:
        if self._threads.unfinished >= MAX_WAITING:
            raise GraderError(f"{MAX_WAITING} handoffs are already waiting for it")
        return self._threads.submit(self._ask, handoff)

    def _ask(self, handoff: Handoff) -> Grade:
        try:
            return _checked(self.grader.grade(handoff))
        except (StopIteration, SystemExit, asyncio.CancelledError, KeyboardInterrupt) as error:
            # Raised again in the caller, these would be taken for its own control flow.
            raise GraderError(f"it raised {type(error).__name__}") from None


def _checked(grade: Any) -> Grade:
    if not isinstance(grade, Grade):
        raise GraderError(f"it answered with {type(grade).__name__}, not a Grade")
    if not 0 <= grade.confidence <= 1:
        raise GraderError("its confidence is not between 0 and 1")
    return grade
