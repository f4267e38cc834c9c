"""A short note for the agent that broke a run, filled in from the evidence. No model writes it."""

import json
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict

from handoff_watchdog.core.text import clip, printable
from handoff_watchdog.core.verdict import Finding, Verdict

if TYPE_CHECKING:
    from handoff_watchdog.blame.result import Blame, TimelineStep

_LONGEST_PART = 400
_MOST_PARTS = 3


class Reflection(BaseModel):
    """It covers the decisive step and those after it, never the ones before."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    version: Literal[1] = 1
    agent: str
    step: int
    edge: str
    record_id: str
    run_id: str | None
    got: str
    passed_on: str
    mistakes: tuple[str, ...]
    """What was wrong, with the value that it should have passed on where that is known."""
    followed: tuple[str, ...]
    findings: tuple[Finding, ...]

    def __str__(self) -> str:
        lines = [
            f"An earlier attempt failed, and the fault was traced to you, {self.agent}.",
            f"You got: {self.got}",
            f"You passed on: {self.passed_on}",
            *(f"What was wrong: {mistake}" for mistake in self.mistakes),
            *(f"What followed: {event}" for event in self.followed),
        ]
        return "\n".join(map(printable, lines))

    def as_verdict(self) -> Verdict:
        return Verdict(
            "reject", 0.0, str(self), self.edge, self.record_id, self.findings, run_id=self.run_id
        )


def reflect_on(blame: "Blame", agent: str | None) -> Reflection:
    culprit, decisive = blame.ranking[0], blame.steps[blame.step]
    end = len(blame.steps) - 1 if blame.failed_step is None else max(blame.failed_step, blame.step)
    failure, later = blame.steps[end], blame.steps[blame.step + 1 : end + 1]
    followed = [_event(step) for step in later[-_MOST_PARTS:]]
    if failure.outcome == "reject":
        followed.append(_short(f"the handoff on {failure.edge!r} was rejected: {failure.reason}"))
    given = decisive.request if decisive.sources is None else [decisive.request, decisive.sources]
    return Reflection(
        agent=agent or decisive.agent,
        step=blame.step,
        edge=decisive.edge,
        record_id=decisive.record_id or "",
        run_id=blame.run_id,
        got=_quoted(given or blame.task, decisive),
        passed_on=_quoted(decisive.payload, decisive),
        mistakes=tuple(map(_short, culprit.evidence[:_MOST_PARTS])),
        followed=tuple(followed),
        findings=failure.findings,
    )


def _event(step: "TimelineStep") -> str:
    return f"{step.agent} passed on {_quoted(step.payload, step)}"


def _quoted(value: Any, step: "TimelineStep") -> str:
    return _short(json.dumps(value, ensure_ascii=False)) if step.is_recorded else "(not recorded)"


def _short(text: str) -> str:
    return printable(clip(text, _LONGEST_PART))
