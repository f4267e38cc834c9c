"""What the gate says about a handoff."""

from dataclasses import dataclass, fields
from typing import Literal

Outcome = Literal["pass", "reject", "unchecked"]
Mode = Literal["enforce", "observe", "off"]


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that is wrong with a payload, and where."""

    code: str
    path: str
    message: str
    expected: str = ""
    seen: str = ""

    def __str__(self) -> str:
        text = f"{self.code} at {self.path}"
        if self.message:
            text += f": {self.message}"
        if self.expected or self.seen:
            text += f" (expected {self.expected}; saw {self.seen})"
        return text


@dataclass(frozen=True, slots=True)
class Verdict:
    """The decision on one handoff.

    `confidence` is the probability that the handoff is sound: 0 when a check failed or nothing
    could be checked. `graded_in_part` means that the grader could not read all of it.
    `warnings` are doubts too weak to halt on. `did_run` means that an action had taken effect
    by the time of this verdict, so that it must not be repeated.
    """

    outcome: Outcome
    confidence: float
    reason: str
    edge: str
    id: str
    findings: tuple[Finding, ...] = ()
    graded_in_part: bool = False
    mode: Mode = "enforce"
    duration_ms: float = 0.0
    run_id: str | None = None
    warnings: tuple[Finding, ...] = ()
    did_run: bool = False

    def __str__(self) -> str:
        return self.reason

    @property
    def is_plausible(self) -> bool:
        return self.outcome == "pass"


def _restore(verdict: Verdict, state: list[object]) -> None:
    """A pickle from an earlier release lacks the later fields."""
    for position, field in enumerate(fields(Verdict)):
        value = state[position] if position < len(state) else field.default
        object.__setattr__(verdict, field.name, value)


# Set here, since `dataclass` replaces a method of this name on early versions of Python 3.11.
Verdict.__setstate__ = _restore  # type: ignore[attr-defined]
