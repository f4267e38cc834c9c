"""Recommend each edge's floor for a promised rate of false halts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import tomlkit

from handoff_watchdog.config.configuration import Snapshot
from handoff_watchdog.config.settings import EdgeSettings, Policy
from handoff_watchdog.core.files import read_text, replace_text
from handoff_watchdog.core.odds import upper_bound
from handoff_watchdog.core.text import counted
from handoff_watchdog.tuning.floors import (
    MOST_HALTS_TO_TRUST,
    bounded_floor,
    samples_needed,
    stand_apart,
    with_margin,
)
from handoff_watchdog.tuning.known_faults import KnownFaults, refusal
from handoff_watchdog.tuning.scores import Scores

_CURVE = (0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Point:
    """What one floor would do to the recorded handoffs."""

    floor: float
    halted: int
    false_halts_at_most: float
    caught: int


@dataclass(frozen=True)
class Advice:
    """The floor for one edge, or None with the reasons in `notes` and `refusals`."""

    edge: str
    floor: float | None
    grader: str | None
    good: int
    bad: int
    notes: list[str]
    curve: list[Point]
    refusals: tuple[str, ...] = ()


def advise(edge: str, scores: Scores, rate: float, risk: float) -> Advice:
    """Find a floor that halts at most `rate` of good handoffs, but for a chance of `risk`."""
    notes = []
    doubtful = _doubtful(scores)
    good = scores.good + [score for score in scores.unlabelled if score not in doubtful]
    left_out = len(scores.good) + len(scores.unlabelled) - len(good)
    bound = bounded_floor(good, rate, risk) if scores.grader else None
    floor = None if bound is None else with_margin(bound, scores.bad)
    if left_out > MOST_HALTS_TO_TRUST * (left_out + len(good)):
        floor = None
        notes.append(
            f"This history cannot be trusted: the grader halts {left_out:,} of "
            f"{left_out + len(good):,} handoffs, and they have no label. If they are faults, as in "
            "an outage, leave them out with --since or --until. If not, label them good."
        )
    elif floor is None:
        notes.append(_why_there_is_no_floor(scores, len(good), rate, risk))
    elif left_out:
        floor = min(floor, scores.usual_floor)
        notes.append(
            f"The grader halts {counted(left_out, 'unlabelled handoff')}, far under the rest. The "
            "promise takes those to be bad, and the floor stays until they are labelled."
        )
    elif floor < Policy.floor:
        notes.append("Low scores hold this floor down. If they are faults, label them bad.")
    notes += _what_was_not_counted(scores)
    floors = sorted({*_CURVE, *([] if floor is None else [floor])}) if good else []
    curve = [_point(candidate, good, scores.bad, risk) for candidate in floors]
    return Advice(edge, floor, scores.grader, len(good), len(scores.bad), notes, curve)


def keeping_faults_halted(advice: Advice, today: Snapshot, faults: KnownFaults) -> Advice:
    """The advice without its floor, if writing that would pass a known fault on any edge."""
    if advice.floor is None:
        return advice
    fitted = {"floor": advice.floor, "floor_fitted_for": advice.grader}
    table = today.file.edges.get(advice.edge, EdgeSettings()).model_copy(update=fitted)
    file = today.file.model_copy(update={"edges": {**today.file.edges, advice.edge: table}})
    if passed := faults.passed_by(Snapshot(file, today.profiles)):
        refused = refusal(f"the floor {advice.floor:g} that the promise needs", passed)
        return replace(advice, floor=None, refusals=(refused,))
    return advice


def _doubtful(scores: Scores) -> set[float]:
    """Unlabelled scores that would pull the floor under what are most likely faults."""
    low = [score for score in scores.unlabelled if score < scores.usual_floor]
    traffic = scores.good + scores.unlabelled
    are_many = len(low) > MOST_HALTS_TO_TRUST * len(traffic)
    return set(low) if are_many or stand_apart(traffic, scores.usual_floor) else set()


def _why_there_is_no_floor(scores: Scores, good: int, rate: float, risk: float) -> str:
    if not scores.grader:
        return "No handoff on this edge reached a grader, so there is no floor to set."
    if good < (needed := samples_needed(rate, risk)):
        best = f" They support {upper_bound(0, good, risk):.2%} at best." if good else ""
        return (
            f"The data cannot support this promise: it needs {needed:,} good handoffs, "
            f"and there are {good:,}.{best}"
        )
    return (
        "The data cannot support this promise: checks alone halted too many handoffs that "
        "are labelled good. Run `learn`, and gather new traffic."
    )


def _what_was_not_counted(scores: Scores) -> Iterator[str]:
    if scores.unreviewed_halts:
        yield (
            f"Checks rejected {counted(scores.unreviewed_halts, 'unlabelled handoff')}. "
            "The promise takes those to be bad."
        )
    if scores.exceptions:
        yield (
            f"Left out: {counted(scores.exceptions, 'handoff')} that went to a review. "
            "They count once they are labelled."
        )
    if scores.outdated:
        yield (
            f"Left out: {counted(scores.outdated, 'handoff')} that an earlier grader scored, and "
            'that cannot be scored again. Gather new traffic, or set record = "all".'
        )


def _point(floor: float, good: list[float], bad: list[float], risk: float) -> Point:
    halted = sum(score < floor for score in good)
    caught = sum(score < floor for score in bad)
    return Point(floor, halted, upper_bound(halted, len(good), risk), caught)


def write_floors(path: Path, advice: Iterable[Advice]) -> None:
    """Put the floors in the settings file. Its other lines and comments stay as they are."""
    document = tomlkit.parse(read_text(path) if path.exists() else "version = 1\n")
    for item in advice:
        edges = document.setdefault("edges", tomlkit.table(is_super_table=True))
        fitted = {"floor": item.floor, "floor_fitted_for": item.grader}
        if item.edge in edges:
            edges[item.edge].update(fitted)
        else:
            edges[item.edge] = fitted
    replace_text(path, tomlkit.dumps(document))
