"""What a grader is."""

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from handoff_watchdog.core.handoff import Evidence, Handoff


@dataclass(frozen=True, slots=True)
class Grade:
    """`confidence` is the probability that the handoff is sound.

    `fault` is the likeliest kind of fault. `rejects` halts the handoff whatever the floor.
    `embedding` lets `learn` adapt the grader to one edge. A cascade sets `escalated`.
    `evidence` replaces the handoff's in the findings, where the grader has weighed it anew.
    """

    confidence: float
    reason: str = ""
    fault: str | None = None
    rejects: bool = False
    in_part: bool = False
    embedding: tuple[float, ...] = field(default=(), repr=False)
    escalated: bool | None = None
    evidence: tuple[Evidence, ...] = field(default=(), repr=False)


@runtime_checkable
class Grader(Protocol):
    def grade(self, handoff: Handoff) -> Grade:
        """May be called from several threads at once. An exception means `unchecked`."""


@runtime_checkable
class ChatModel(Protocol):
    """A grader that can also be asked other questions, as `blame` and runs do."""

    @property
    def prompt_characters(self) -> int:
        """About how long a prompt it can read, instructions included."""

    def complete(self, instructions: str, prompt: str, max_tokens: int) -> str: ...

    def yes_probability(self, instructions: str, prompt: str) -> float:
        """How likely its answer is Yes rather than No."""


class GraderError(Exception):
    """A grader could not answer. The message holds nothing of the handoff."""
