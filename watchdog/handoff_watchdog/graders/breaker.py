"""Stop calling a server that keeps failing, so that handoffs do not each wait out a timeout."""

import math
import time

from handoff_watchdog.graders.protocol import GraderError

FAILURES_TO_OPEN = 5
SECONDS_OPEN = 10.0


class Breaker:
    """It has no lock, because only the background loop uses it."""

    def __init__(self) -> None:
        self._failures = 0
        self._next_try = 0.0
        self._last_problem = ""

    def admit(self) -> None:
        """Raises `GraderError` while the server is being left alone."""
        if self._failures < FAILURES_TO_OPEN:
            return
        if (wait := self._next_try - time.monotonic()) > 0:
            raise GraderError(
                f"{self._last_problem} ({self._failures} failures in a row, "
                f"so the next try is in {math.ceil(wait)} s)"
            )
        # This call tries the server; the others are refused until it succeeds.
        self._next_try = time.monotonic() + SECONDS_OPEN

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self, problem: str) -> None:
        self._failures += 1
        self._last_problem = problem
        self._next_try = time.monotonic() + SECONDS_OPEN
