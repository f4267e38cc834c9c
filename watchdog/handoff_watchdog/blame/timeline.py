"""What the terminal and the report draw of a blamed run."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from handoff_watchdog.blame.result import Blame, TimelineStep

_SUSPECTS = 3
_DRAWN_WHOLE = 24


class Moment(NamedTuple):
    """`skipped` steps are left out before this one."""

    position: int
    step: TimelineStep
    kind: Literal["origin", "failed", "suspect", "plain"] = "plain"
    notes: tuple[str, ...] = ()
    skipped: int = 0


def timeline(blame: Blame, whole: bool = False) -> Iterator[Moment]:
    """Of a long run, only its ends and the steps around the suspects and the failure."""
    ranking = [s for s in blame.ranking[:_SUSPECTS] if s.score or s.step == blame.step]
    suspects = {s.step: (place, s) for place, s in enumerate(ranking, 1)}
    centres = {0, len(blame.steps) - 1, blame.failed_step or 0, *suspects}
    skipped = 0
    for position, step in enumerate(blame.steps):
        is_near = any(abs(position - centre) <= 1 for centre in centres)
        if not (whole or is_near or len(blame.steps) <= _DRAWN_WHOLE):
            skipped += 1
            continue
        notes: tuple[str, ...] = ()
        moment = Moment(position, step, skipped=skipped)
        if position in suspects:
            place, suspect = suspects[position]
            notes = (f"Suspect {place}, score {suspect.score:.2f}", *suspect.evidence)
            moment = moment._replace(kind="suspect")
        if step.outcome not in (None, "pass"):
            is_said = any(step.reason in note for note in notes)
            notes += () if is_said else (f"{step.outcome}: {step.reason}",)
            moment = moment._replace(kind="failed")
        kind = "origin" if position == blame.step else moment.kind
        yield moment._replace(kind=kind, notes=notes)
        skipped = 0
