"""Recommend each edge's floor for a promised rate of false halts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.files import read_text, replace_text
from handoff_watchdog.core.odds import upper_bound
from handoff_watchdog.core.text import counted
from handoff_watchdog.tuning.floors import bounded_floor, samples_needed
from handoff_watchdog.tuning.rehearsal import Rehearsal
from handoff_watchdog.tuning.samples import Sample

_CURVE = (0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95)
_ALWAYS_HALTED, _NEVER_GRADED = -1.0, 1.0


@dataclass
class Scores:
    """An unlabelled handoff counts as good, which can only lower the floor."""

    good: list[float] = field(default_factory=list)
    bad: list[float] = field(default_factory=list)
    unreviewed_halts: int = 0
    grader: str | None = None


@dataclass(frozen=True)
class Point:
    floor: float
    halted: int
    false_halts_at_most: float
    caught: int


@dataclass(frozen=True)
class Advice:
    edge: str
    floor: float | None
    grader: str | None
    good: int
    bad: int
    notes: list[str]
    curve: list[Point]


def gather(rehearsal: Rehearsal, samples: Iterable[Sample]) -> dict[str, Scores]:
    edges: dict[str, Scores] = defaultdict(Scores)
    for sample in samples:
        if record := sample.record:
            outcome, confidence, grader = record.outcome, record.confidence, record.grader
        else:
            result = rehearsal.judge(sample)
            outcome, confidence = result.verdict.outcome, result.verdict.confidence
            grader = result.grading.grader
        scores = edges[sample.case.edge]
        if grader and scores.grader not in (None, grader):
            # Another grader's confidences say nothing about this one's.
            scores = edges[sample.case.edge] = Scores()
        scores.grader = grader or scores.grader
        if outcome == "unchecked":
            continue
        if not grader:
            confidence = _ALWAYS_HALTED if outcome == "reject" else _NEVER_GRADED
        if confidence == _ALWAYS_HALTED and sample.case.ok is None:
            scores.unreviewed_halts += 1
        else:
            (scores.bad if sample.case.ok is False else scores.good).append(confidence)
    return dict(sorted(edges.items()))


def advise(edge: str, scores: Scores, rate: float, risk: float) -> Advice:
    floor = bounded_floor(scores.good, rate, risk) if scores.grader else None
    notes, needed = [], samples_needed(rate, risk)
    if not scores.grader:
        notes.append("No handoff on this edge reached a grader, so there is no floor to set.")
    elif len(scores.good) < needed:
        best = (
            f" They support {upper_bound(0, len(scores.good), risk):.2%} at best."
            if scores.good
            else ""
        )
        notes.append(
            f"The data cannot support this promise: it needs {needed:,} good handoffs, "
            f"and there are {len(scores.good):,}.{best}"
        )
    elif floor is None:
        notes.append(
            "The data cannot support this promise: checks alone halted too many handoffs that "
            "are labelled good. Run `learn`, and gather new traffic."
        )
    elif floor < Policy.floor:
        notes.append("Low scores hold this floor down. If they are faults, label them bad.")
    if scores.unreviewed_halts:
        notes.append(
            f"Checks rejected {counted(scores.unreviewed_halts, 'unlabelled handoff')}. "
            "The promise takes those to be bad."
        )
    floors = sorted({*_CURVE, *([] if floor is None else [floor])}) if scores.good else []
    curve = [_point(candidate, scores, risk) for candidate in floors]
    return Advice(edge, floor, scores.grader, len(scores.good), len(scores.bad), notes, curve)


def _point(floor: float, scores: Scores, risk: float) -> Point:
    halted = sum(score < floor for score in scores.good)
    caught = sum(score < floor for score in scores.bad)
    return Point(floor, halted, upper_bound(halted, len(scores.good), risk), caught)


def write_floors(path: Path, advice: Iterable[Advice]) -> None:
    """Everything else in the file, comments included, stays as it is."""
    document = tomlkit.parse(read_text(path) if path.exists() else "version = 1\n")
    for item in advice:
        edges = document.setdefault("edges", tomlkit.table(is_super_table=True))
        fitted = {"floor": item.floor, "floor_fitted_for": item.grader}
        if item.edge in edges:
            edges[item.edge].update(fitted)
        else:
            edges[item.edge] = fitted
    replace_text(path, tomlkit.dumps(document))
