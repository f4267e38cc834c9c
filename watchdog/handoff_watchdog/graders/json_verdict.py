"""Any function from a prompt to a JSON verdict, as a grader."""

import inspect
from collections.abc import Callable
from dataclasses import replace

from pydantic import BaseModel, Field, StrictBool, ValidationError

from handoff_watchdog.core.errors import WatchdogUsageError, first_problem
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.graders.prompt import ASK_FOR_JSON, INSTRUCTIONS, describe
from handoff_watchdog.graders.protocol import Grade, Grader, GraderError

_FENCE = regex(r"\A```(?:json)?|```\Z")


class JsonVerdict(BaseModel, defer_build=True):
    is_plausible: StrictBool
    reason: str
    confidence: float = Field(ge=0, le=1, strict=True)


def read_verdict(answer: object) -> Grade:
    """The whole answer must be the verdict: one found inside it may be quoted from the payload."""
    if not isinstance(answer, str):
        raise GraderError(f"it answered with {type(answer).__name__}, not a string of JSON")
    try:
        verdict = JsonVerdict.model_validate_json(_FENCE.sub("", answer.strip()))
    except ValidationError as error:
        raise GraderError(f"its answer is not a JSON verdict ({first_problem(error)})") from None
    if verdict.is_plausible:
        return Grade(verdict.confidence, verdict.reason)
    return Grade(1 - verdict.confidence, verdict.reason, rejects=True)


class CallableGrader:
    def __init__(self, complete: Callable[[str], str]) -> None:
        self._complete = complete
        self.name = getattr(complete, "__qualname__", type(complete).__name__)

    def grade(self, handoff: Handoff) -> Grade:
        description, was_cut = describe(handoff)
        answer = self._complete(f"{INSTRUCTIONS}\n\n{description}\n\n{ASK_FOR_JSON}")
        return replace(read_verdict(answer), in_part=was_cut)


def as_grader(choice: object) -> Grader:
    if isinstance(choice, Grader) and not isinstance(choice, type):
        return choice
    if isinstance(choice, type) or not callable(choice) or inspect.iscoroutinefunction(choice):
        raise WatchdogUsageError(
            "A grader is an object with a grade(handoff) method, or a plain function from a "
            f"prompt to a JSON verdict. {choice!r} is neither."
        )
    return CallableGrader(choice)
