"""A run's timeline, and who is blamed for its failure."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

from handoff_watchdog.core.text import clip, printable
from handoff_watchdog.core.verdict import Finding, Outcome

Role = Literal["agent", "user", "tool"]

_SUSPECTS_PRINTED = 3


@dataclass(frozen=True, slots=True)
class TimelineStep:
    """One handoff of a guarded run, or one message of a conversation.

    `content` is what the step said, as text. Only handoffs have an `edge`, and the fields after
    it. `is_recorded` is false where the log holds no request and payload.
    """

    agent: str
    content: str
    role: Role = "agent"
    edge: str = ""
    request: Any = None
    payload: Any = None
    sources: Any = None
    outcome: Outcome | None = None
    findings: tuple[Finding, ...] = ()
    reason: str = ""
    record_id: str | None = None
    is_recorded: bool = True

    @property
    def preview(self) -> str:
        """The content on one short line that is safe to print."""
        return printable(clip(" ".join(clip(self.content, 2000).split()), 160))


class Clue(NamedTuple):
    """A reason to suspect a step. `weight` is its strength, from 0 to 1."""

    step: int
    weight: float
    evidence: str


@dataclass(frozen=True, slots=True)
class Suspect:
    """`step` counts from zero. `score` is from 0 to 1: it ranks, and is no probability."""

    agent: str
    step: int
    score: float
    evidence: tuple[str, ...]


@dataclass(frozen=True, slots=True, repr=False)
class Blame:
    """`ranking` starts with the likeliest origin. `failed_step` is where a gate saw the damage.

    `was_cut` means that a chat model read only part of the run. `notes` says what else limits
    the result.
    """

    ranking: tuple[Suspect, ...]
    steps: tuple[TimelineStep, ...]
    method: str = "traceback"
    task: str = ""
    failed_step: int | None = None
    run_id: str | None = None
    was_cut: bool = False
    notes: tuple[str, ...] = ()

    @property
    def agent(self) -> str:
        return self.ranking[0].agent

    @property
    def step(self) -> int:
        return self.ranking[0].step

    @property
    def headline(self) -> str:
        text = f"Blame: {self.agent} at step {self.step}, by {self.method}."
        if self.failed_step not in (None, self.step):
            text += f" The damage showed at step {self.failed_step}."
        return printable(text)

    def __repr__(self) -> str:
        return f"Blame(agent={self.agent!r}, step={self.step}, method={self.method!r})"

    def __str__(self) -> str:
        lines = [self.headline]
        for place, suspect in enumerate(self.ranking[:_SUSPECTS_PRINTED], 1):
            lines.append(f"{place}. {suspect.agent}, step {suspect.step} ({suspect.score:.2f})")
            lines += [f"     {evidence}" for evidence in suspect.evidence]
        return "\n".join(map(printable, [*lines, *self.notes]))

    def as_json(self) -> dict[str, Any]:
        return {
            "version": 1,
            "agent": self.agent,
            "step": self.step,
            "method": self.method,
            "run": self.run_id,
            "failed_step": self.failed_step,
            "was_cut": self.was_cut,
            "notes": list(self.notes),
            "ranking": [asdict(s) | {"evidence": list(s.evidence)} for s in self.ranking],
        }
