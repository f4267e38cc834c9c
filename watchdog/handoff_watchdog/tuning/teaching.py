"""Learn a profile from an edge's samples."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from handoff_watchdog.config.profile import Profile
from handoff_watchdog.config.profile_rules import Subject, pattern_of
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.text import counted
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.tuning.adaptation import LABELS_OF_EACH_KIND, adapt
from handoff_watchdog.tuning.floors import learned_floor, low_outliers, rounded_down
from handoff_watchdog.tuning.mining import Witness, mine
from handoff_watchdog.tuning.rehearsal import Rehearsal
from handoff_watchdog.tuning.replay import NOT_REPLAYABLE, Change, replayed
from handoff_watchdog.tuning.samples import Sample

LEAST_TRAFFIC = 30
MOST_TRAFFIC = 2000
_MOST_ROUNDS = 10
# A floor under this would stop hardly anything, so one sign is silenced instead if that will do.
_LOWEST_USEFUL_FLOOR = 0.05
_ROOM_UNDER_A_LABEL = 0.8


@dataclass
class Traffic:
    """One edge's latest routine samples, and all of its labelled ones."""

    recent: deque[Sample] = field(default_factory=lambda: deque(maxlen=MOST_TRAFFIC))
    labelled: list[Sample] = field(default_factory=list)
    unusable: int = 0

    @property
    def samples(self) -> list[Sample]:
        return [*self.recent, *self.labelled]


@dataclass
class Lesson:
    edge: str
    profile: Profile | None = None
    notes: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


def by_edge(samples: Iterable[Sample]) -> dict[str, Traffic]:
    edges: dict[str, Traffic] = defaultdict(Traffic)
    for sample in samples:
        traffic = edges[sample.case.edge]
        if sample.has_data and sample.case.ok is not None:
            traffic.labelled.append(sample)
        elif sample.is_routine:
            traffic.recent.append(sample)
        else:
            traffic.unusable += 1
    return dict(sorted(edges.items()))


class Teacher:
    def __init__(self, rehearsal: Rehearsal, edge: str, traffic: Traffic) -> None:
        self._rehearsal, self._traffic, self._lesson = rehearsal, traffic, Lesson(edge)
        self._vouched = [sample for sample in traffic.labelled if sample.case.ok]
        self._profile = Profile(edge=edge)

    def teach(self) -> Lesson:
        lesson, traffic = self._lesson, self._traffic
        fair = [
            sample
            for sample in traffic.samples
            if sample.is_routine
            and sample.case.ok is not False
            and not (sample.record and sample.record.rejected_by in NOT_REPLAYABLE)
        ]
        self._silence_false_findings()
        if len(fair) >= LEAST_TRAFFIC:
            self._learn_from(list(dict.fromkeys([*fair, *self._vouched])))
        else:
            lesson.notes.append(_what_is_needed(len(fair), traffic))
            if not self._vouched:
                return lesson
            self._profile = self._rehearsal.snapshot.profiles.get(lesson.edge, self._profile)
            self._silence_false_findings()
        self._make_room_for_labels()
        lesson.profile = self._profile
        snapshot = self._rehearsal.with_profile(lesson.edge, self._profile)
        changes = (replayed(self._rehearsal, sample, snapshot) for sample in traffic.samples)
        lesson.changes = [change for change in changes if change]
        origin = self._rehearsal.policy(traffic.samples[-1], snapshot).origins.get("floor")
        if self._profile.floor is not None and origin != "the learned profile":
            lesson.notes.append(
                f"The floor from {origin} outranks the learned one. Remove it to use this."
            )
        return lesson

    def _update(self, **fields: object) -> None:
        self._profile = self._profile.model_copy(update=fields)

    def _judge(self, sample: Sample) -> Ruling:
        snapshot = self._rehearsal.with_profile(self._profile.edge, self._profile)
        floor = Policy.floor if self._profile.floor is None else self._profile.floor
        result = self._rehearsal.judge(sample, snapshot, floor=floor, trust_profile=False)
        if result.verdict.outcome == "unchecked" and "grader" in result.verdict.reason:
            raise WatchdogUsageError(f"Nothing was learned, because {result.verdict.reason}.")
        return result

    def _silence(self, entries: Iterable[str]) -> None:
        self._update(ignore=tuple(sorted({*self._profile.ignore, *entries})))

    def _silence_false_findings(self) -> None:
        for sample in self._vouched:
            if sample.record and sample.record.rejected_by in NOT_REPLAYABLE:
                self._lesson.notes.append(
                    f"{sample.id} is labelled good, but was rejected by the edge's "
                    f"{sample.record.rejected_by}, which only its code can change."
                )
            for _ in range(_MOST_ROUNDS):
                proofs = self._judge(sample).inspection.proofs
                if not proofs:
                    break
                self._silence(f"{proof.code}:{pattern_of(proof.path)}" for proof in proofs)

    def _learn_from(self, samples: list[Sample]) -> None:
        results = {sample: self._judge(sample) for sample in samples}
        scores = [
            result.grading.unadapted.confidence
            for result in results.values()
            if result.grading.unadapted
        ]
        cut = low_outliers(scores) if scores else 0.0
        witnesses = [
            Witness(
                Subject(result.inspection.handoff),
                is_suspect=not sample.case.ok
                and bool(
                    result.inspection.proofs
                    or (result.grading.unadapted and result.grading.unadapted.confidence < cut)
                ),
                is_vouched_for=bool(sample.case.ok),
            )
            for sample, result in results.items()
            if result.inspection.handoff
        ]
        self._update(rules=mine(witnesses), learned_from=len(witnesses))
        if sum(bool(result.inspection.proofs) for result in results.values()) > 0.1 * len(results):
            self._lesson.notes.append(
                "The built-in checks reject over a tenth of this traffic. If they are wrong, "
                "label one such record good and learn again."
            )
        self._fit_floor(samples)

    def _fit_floor(self, samples: list[Sample]) -> None:
        labelled = [(s, self._judge(s)) for s in self._traffic.labelled]
        graded = [
            (s, result.grading.unadapted, result.grading.grader)
            for s, result in labelled
            if result.grading.unadapted
        ]
        held_out: dict[Sample, float] = {}
        labels = [bool(sample.case.ok) for sample, _, _ in graded]
        if graded and (adapted := adapt(graded[0][2] or "", [g for _, g, _ in graded], labels)):
            self._update(adapter=adapted[0])
            # The adapter has seen these labels, so its own scores for them are too kind.
            held_out = dict(zip((sample for sample, _, _ in graded), adapted[1], strict=True))
        elif min(labels.count(True), labels.count(False)) >= LABELS_OF_EACH_KIND:
            self._lesson.notes.append("Adapting the grader gained nothing in cross-validation.")
        results = [(sample, self._judge(sample).grading) for sample in samples]
        gradings = [(sample, grading) for sample, grading in results if grading.grade]
        scores = [
            held_out.get(s, grading.grade.confidence) for s, grading in gradings if grading.grade
        ]
        if len(scores) >= LEAST_TRAFFIC / 2:
            self._update(floor=learned_floor(scores), floor_fitted_for=gradings[0][1].grader)

    def _make_room_for_labels(self) -> None:
        for sample in self._vouched:
            result = self._judge(sample)
            if result.rejected_by != "grader" or not result.inspection.handoff:
                continue
            if result.verdict.confidence < _LOWEST_USEFUL_FLOOR:
                signs = [
                    e for e in result.inspection.handoff.evidence if e.weight == "sign" and e.path
                ]
                self._silence(f"{sign.code}:{pattern_of(sign.path)}" for sign in signs[:1])
                result = self._judge(sample)
            if result.verdict.outcome != "pass":
                floor = rounded_down(result.verdict.confidence * _ROOM_UNDER_A_LABEL)
                self._update(floor=floor, floor_fitted_for=result.grading.grader)
                self._lesson.notes.append(f"The floor was lowered to let {sample.id} through.")


def _what_is_needed(usable: int, traffic: Traffic) -> str:
    need = f"Learning needs {LEAST_TRAFFIC} ordinary handoffs, and does best with 200 or more."
    if usable or not (traffic.unusable or traffic.labelled):
        return f"Too little traffic: {counted(usable, 'handoff')}. {need}"
    return (
        f"Only rejections are on record with their payloads. {need} "
        'Set mode = "observe" or record = "all" on this edge, and let it run.'
    )
