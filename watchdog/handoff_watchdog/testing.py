"""Helpers for the tests of a guarded pipeline."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.gate.chain import listeners
from handoff_watchdog.graders.protocol import Grade, GraderError

__all__ = ["ScriptedGrader", "capture_verdicts"]


class ScriptedGrader:
    """Gives its answers in order: a confidence, a `Grade`, or an exception to raise.

    One handoff too many is `unchecked`, unless `then` gives the answer for all the rest.
    `handoffs` holds what it was shown.
    """

    def __init__(
        self, *answers: float | Grade | Exception, then: float | Grade | None = None
    ) -> None:
        self.handoffs: list[Handoff] = []
        self._answers, self._then = answers, then
        self._lock = threading.Lock()

    def grade(self, handoff: Handoff) -> Grade:
        with self._lock:
            turn = len(self.handoffs)
            self.handoffs.append(handoff)
        answer = self._answers[turn] if turn < len(self._answers) else self._then
        if answer is None:
            raise GraderError(f"the script has no answer for handoff {turn + 1}")
        if isinstance(answer, Exception):
            raise answer
        return answer if isinstance(answer, Grade) else Grade(answer, "as scripted")


@contextmanager
def capture_verdicts() -> Iterator[list[Verdict]]:
    """A list that fills with the verdicts of every watchdog, from any thread."""
    verdicts: list[Verdict] = []
    listener = verdicts.append
    listeners.append(listener)
    try:
        yield verdicts
    finally:
        listeners.remove(listener)
