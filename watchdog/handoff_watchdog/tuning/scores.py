"""Each edge's confidences by its latest grader, for `calibrate`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.verdict import Outcome
from handoff_watchdog.tuning.rehearsal import BUILT_IN_GRADER, Rehearsal
from handoff_watchdog.tuning.samples import Sample

_ALWAYS_HALTED, _NEVER_GRADED = -1.0, 1.0
_MOST_JUDGED_AGAIN = 2000


@dataclass
class Scores:
    """One edge's confidences by label, and counts of the handoffs that were left out."""

    grader: str | None = None
    good: list[float] = field(default_factory=list)
    bad: list[float] = field(default_factory=list)
    unlabelled: list[float] = field(default_factory=list)
    usual_floor: float = Policy.floor
    """The default, or the edge's own floor where that is lower."""
    unreviewed_halts: int = 0
    exceptions: int = 0
    outdated: int = 0

    def add(self, sample: Sample, outcome: Outcome, confidence: float | None) -> None:
        """`confidence` is None where no grader answered."""
        label = sample.case.ok
        if sample.is_an_exception:
            self.exceptions += 1
        elif confidence is None and outcome == "reject" and label is None:
            self.unreviewed_halts += 1
        elif outcome != "unchecked":
            ungraded = _ALWAYS_HALTED if outcome == "reject" else _NEVER_GRADED
            scores = {True: self.good, False: self.bad, None: self.unlabelled}[label]
            # Rounded as in the log, so that equal scores tie.
            scores.append(ungraded if confidence is None else round(confidence, 6))


class _Edge:
    """Keeps each grader's scores apart, since they are not comparable and two may run at once."""

    def __init__(self) -> None:
        self.latest = Scores()
        self._by_grader: dict[str, Scores] = {}
        self.stopped_by_checks: list[Sample] = []

    def scores_by(self, grader: str | None) -> Scores:
        if grader:
            fresh = Scores() if self.latest.grader else self.latest
            self.latest = self._by_grader.setdefault(grader, fresh)
            self.latest.grader = grader
        return self.latest


def gather(rehearsal: Rehearsal, samples: Iterable[Sample]) -> dict[str, Scores]:
    """The scores of each edge. A record is judged again only where its score may be outdated."""
    edges: dict[str, _Edge] = defaultdict(_Edge)
    for sample in samples:
        edge, record = edges[sample.edge], sample.record
        if _may_pass_now(sample) and len(edge.stopped_by_checks) < _MOST_JUDGED_AGAIN:
            edge.stopped_by_checks.append(sample)
            continue
        successor = _successor(rehearsal, sample)
        if record and not successor and not _has_a_stale_score(rehearsal, sample):
            outcome, confidence = record.outcome, record.confidence
            grader, floor = record.grader, record.floor
        elif sample.is_routine or (sample.has_data and sample.case.ok is not None):
            result = rehearsal.judge(sample)
            outcome, confidence = result.verdict.outcome, result.verdict.confidence
            grader, floor = result.grading.grader, result.policy.floor
        else:
            edge.scores_by(successor).outdated += 1
            continue
        scores = edge.scores_by(grader)
        scores.usual_floor = min(floor, Policy.floor) if grader else scores.usual_floor
        scores.add(sample, outcome, confidence if grader else None)
    for name, edge in edges.items():
        _add_stopped(rehearsal, name, edge)
    return {name: edge.latest for name, edge in sorted(edges.items())}


def _has_a_stale_score(rehearsal: Rehearsal, sample: Sample) -> bool:
    """Whether to judge a labelled or rejected record again, since tuning may have changed."""
    record = sample.record
    if not (record and sample.has_data and record.grader and sample.is_replayable):
        return False
    matters = sample.case.ok is not None or (sample.is_routine and record.outcome == "reject")
    return matters and record.grader == rehearsal.grader_of(sample.edge)


def _may_pass_now(sample: Sample) -> bool:
    """Whether a check or a rule halted it, which `learn` may since have silenced."""
    is_stopped = sample.record and sample.record.rejected_by in ("checks", "profile")
    return bool(
        is_stopped and sample.has_data and (sample.is_routine or sample.case.ok is not None)
    )


def _add_stopped(rehearsal: Rehearsal, name: str, edge: _Edge) -> None:
    scores = edge.latest
    is_comparable = scores.grader and scores.grader == rehearsal.grader_of(name)
    for sample in edge.stopped_by_checks:
        result = rehearsal.judge(sample) if is_comparable else None
        confidence = result.verdict.confidence if result and result.grading.grader else None
        scores.add(sample, result.verdict.outcome if result else "reject", confidence)


def _successor(rehearsal: Rehearsal, sample: Sample) -> str | None:
    """Today's grader, where other weights or another head scored the record.

    A floor for those would be set aside at once. A grader given in code cannot be known here.
    """
    recorded = sample.record and sample.record.grader
    if not (recorded and BUILT_IN_GRADER.fullmatch(recorded)):
        return None
    current = rehearsal.grader_of(sample.edge)
    return None if current == recorded else current
