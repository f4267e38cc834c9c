"""Errors. Misuse and a halted handoff have different base classes."""

import logging
import warnings
from typing import Any, Self

from pydantic import ValidationError

from handoff_watchdog.core.tags import Tag
from handoff_watchdog.core.text import printable
from handoff_watchdog.core.verdict import Verdict


class WatchdogUsageError(ValueError):
    """A guard, setting or file is wrong. The message says how to mend it."""


class WatchdogWarning(UserWarning):
    """The gate carries on, but does less than it was asked to."""


class HandoffRejectedError(RuntimeError):
    """A handoff was halted before the next node could use it.

    `payload` is what was held back. It is in no message, and a pickle leaves it out.
    """

    _what_happened = "was rejected"

    def __init__(self, verdict: Verdict, payload: Any = None) -> None:
        super().__init__(
            printable(
                f"Handoff on edge {verdict.edge!r} {self._what_happened}: {verdict.reason} "
                f"{Tag(verdict.id, verdict.did_run)}"
            )
        )
        self.verdict, self.payload = verdict, payload

    def __reduce__(self) -> tuple[type[Self], tuple[Verdict], dict[str, object]]:
        return type(self), (self.verdict,), {**vars(self), "payload": None}


class HandoffUncheckedError(HandoffRejectedError):
    """The gate itself failed or ran out of time, so the payload may well be fine."""

    _what_happened = "could not be checked"


def warn(message: str) -> None:
    """Where the host turns warnings into errors, a verdict must still stand."""
    try:
        warnings.warn(message, WatchdogWarning, stacklevel=2)
    except WatchdogWarning:
        logging.getLogger("handoff_watchdog").warning(message)


def first_problem(error: ValidationError) -> str:
    """Name the key and the fault, without the input, which may be private."""
    problem = error.errors(include_url=False)[0]
    key = ".".join(str(part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "there is no such key"
    return f"{key}: {message}" if key else message
