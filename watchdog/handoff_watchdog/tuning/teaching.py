"""Learn a profile from an edge's samples."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from handoff_watchdog.config.configuration import Snapshot
from handoff_watchdog.config.profile import CHECKS_VERSION, Profile
from handoff_watchdog.config.profile_rules import Subject, pattern_of
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.text import counted
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.tuning.adaptation import LABELS_OF_EACH_KIND, adapt
from handoff_watchdog.tuning.floors import HIGHEST, learned_floor, rounded_down, under_the_lowest
from handoff_watchdog.tuning.known_faults import KnownFaults, refusal
from handoff_watchdog.tuning.mining import mine
from handoff_watchdog.tuning.past_traffic import JudgedSample, PastTraffic
from handoff_watchdog.tuning.rehearsal import Rehearsal
from handoff_watchdog.tuning.replay import ChangedVerdict, replayed
from handoff_watchdog.tuning.samples import Sample

LEAST_TRAFFIC = 30
MOST_TRAFFIC = 2000
_MOST_OTHERS = 10_000
_MOST_ROUNDS = 10
_MOST_SIGNS_SILENCED = 3
_ROOM_UNDER_A_LABEL = 0.8


@dataclass
class Traffic:
    """One edge's latest routine samples, and all of its labelled ones."""

    recent: deque[Sample] = field(default_factory=lambda: deque(maxlen=MOST_TRAFFIC))
    labelled: list[Sample] = field(default_factory=list)
    others: deque[Sample] = field(default_factory=lambda: deque(maxlen=_MOST_OTHERS))
    """Samples with no payload, or with one kept for cause. They are only replayed."""
    labelled_without_data: list[Sample] = field(default_factory=list)
    total: int = 0

    @property
    def samples(self) -> list[Sample]:
        """Those to learn from."""
        return [*self.recent, *self.labelled]

    @property
    def to_replay(self) -> list[Sample]:
        return [*self.samples, *self.others, *self.labelled_without_data]


@dataclass
class Lesson:
    """What `learn` found for one edge. With no profile, nothing is to be written."""

    edge: str
    profile: Profile | None = None
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    changes: list[ChangedVerdict] = field(default_factory=list)


def by_edge(samples: Iterable[Sample]) -> dict[str, Traffic]:
    """Sort samples by the name that they are tuned under."""
    edges: dict[str, Traffic] = defaultdict(Traffic)
    for sample in samples:
        traffic = edges[sample.edge]
        traffic.total += 1
        if sample.case.ok is not None:
            (traffic.labelled if sample.has_data else traffic.labelled_without_data).append(sample)
        else:
            (traffic.recent if sample.is_routine else traffic.others).append(sample)
    return dict(sorted(edges.items()))


class Teacher:
    """Learns one edge's profile: its silences, its rules, and then its floor or head."""

    def __init__(self, rehearsal: Rehearsal, edge: str, traffic: Traffic) -> None:
        self._rehearsal, self._traffic, self._lesson = rehearsal, traffic, Lesson(edge)
        self._vouched = [sample for sample in traffic.labelled if sample.case.ok]
        self._earlier = rehearsal.snapshot.profiles.get(edge)
        self._faults = KnownFaults(rehearsal, traffic.to_replay)
        self._refused: set[str] = set()
        self._lowered_for: str | None = None
        workers = rehearsal.gate.workers(rehearsal.snapshot)
        self._grader = workers.name if workers else None
        self._profile = Profile(edge=edge, checks_version=CHECKS_VERSION)
        self._usual_floor = self._floor_in_force = Policy.floor

    def teach(self) -> Lesson:
        lesson, traffic = self._lesson, self._traffic
        fair = [
            sample
            for sample in traffic.samples
            if sample.is_routine
            and sample.is_replayable
            and sample.case.ok is not False
            and not sample.is_an_exception
        ]
        if not (fair or self._vouched):
            lesson.notes.append(_what_is_needed(0, traffic))
            return lesson
        self._find_floors(traffic.samples[-1])
        self._note_what_labels_cannot_change()
        if len(fair) < LEAST_TRAFFIC:
            lesson.notes.append(_what_is_needed(len(fair), traffic))
        if len(fair) < LEAST_TRAFFIC or not self._learn_from(fair):
            if not self._vouched:
                return lesson
            self._profile = self._what_still_fits() or self._profile
            self._silence_false_findings()
        self._make_room_for_labels()
        wanted_floor = self._profile.floor
        if self._keep_faults_halted():
            if self._lowered_for and self._profile.floor == wanted_floor:
                lesson.notes.append(f"The floor was lowered to let {self._lowered_for} through.")
            lesson.profile = self._profile
            self._replay()
            self._note_a_stronger_floor(traffic.samples[-1])
        return lesson

    def _replay(self) -> None:
        snapshot, samples = self._snapshot, self._traffic.to_replay
        changes = filter(None, (replayed(self._rehearsal, each, snapshot) for each in samples))
        self._lesson.changes = sorted(changes, key=lambda change: not change.is_against_its_label)
        if older := self._traffic.total - len(samples):
            self._lesson.notes.append(
                f"The changes leave out {counted(older, 'older handoff')}. `replay` reads all."
            )

    @property
    def _snapshot(self) -> Snapshot:
        """The settings as they would be with what has been learned so far."""
        return self._rehearsal.with_profile(self._lesson.edge, self._profile)

    @property
    def _floor(self) -> float:
        return self._floor_in_force if self._profile.floor is None else self._profile.floor

    def _update(self, **fields: object) -> None:
        self._profile = self._profile.model_copy(update=fields)

    def _find_floors(self, sample: Sample) -> None:
        def floor_under(profile: Profile | None) -> float:
            snapshot = self._rehearsal.with_profile(self._lesson.edge, profile)
            return self._rehearsal.policy(sample, snapshot).for_grader(self._grader or "").floor

        self._usual_floor = min(floor_under(None), Policy.floor)
        self._floor_in_force = min(floor_under(self._earlier), HIGHEST)

    def _what_still_fits(self) -> Profile | None:
        if self._earlier is None or self._grader is None:
            return self._earlier
        return self._earlier.fitting(self._grader)

    def _judge(self, sample: Sample, embeds: bool = False) -> Ruling:
        result = self._rehearsal.judge(
            sample, self._snapshot, embeds, floor=self._floor, trust_profile=False
        )
        if result.grading.problem:
            raise WatchdogUsageError(f"Nothing was learned, because {result.verdict.reason}.")
        return result

    def _silence(self, entry: str) -> bool:
        """Silence a finding, unless it is all that halts a known fault. Gives whether it did."""
        if entry in self._refused or entry in self._profile.ignore:
            return False
        without, snapshot = self._profile, self._snapshot
        self._update(ignore=tuple(sorted({*without.ignore, entry})))
        if self._earlier and entry in self._earlier.ignore:
            return True
        if passed := self._faults.passed_by(self._snapshot, floor=self._floor_in_force):
            # The rules are not learned yet, so some of these may pass with or without it.
            anyway = set(self._faults.passed_by(snapshot, floor=self._floor_in_force))
            if passed := [fault for fault in passed if fault not in anyway]:
                self._profile = without
                self._refused.add(entry)
                self._refuse(f"to silence {entry}", passed)
        return not passed

    def _note_what_labels_cannot_change(self) -> None:
        for sample in self._vouched:
            if sample.record and not sample.is_replayable:
                self._lesson.notes.append(
                    f"{sample.id} is labelled good, but was rejected by the edge's "
                    f"{sample.record.rejected_by}, which only its code can change."
                )

    def _silence_false_findings(self) -> None:
        for sample in self._vouched:
            for _ in range(_MOST_ROUNDS):
                found = self._judge(sample).inspection
                entries = {f"{proof.code}:{pattern_of(proof.path)}" for proof in found.proofs}
                is_mendable = found.rejected_by != "schema" and self._refused.isdisjoint(entries)
                if not (is_mendable and sum(map(self._silence, sorted(entries)))):
                    break

    def _learn_from(self, fair: list[Sample]) -> bool:
        self._silence_false_findings()
        # What labels show to be good must not count against the history.
        self._make_room_for_labels()
        observed = []
        for sample in dict.fromkeys([*fair, *self._vouched]):
            ruling = self._judge(sample)
            if handoff := ruling.inspection.handoff:
                observed.append(JudgedSample(sample, ruling, Subject(handoff)))
        history = PastTraffic(observed, self._earlier)
        self._lesson.notes += history.doubts
        if len(history.ordinary) < LEAST_TRAFFIC:
            self._lesson.notes.append(_what_is_needed(len(history.ordinary), self._traffic))
            return False
        is_of_calls = fair[-1].case.kind == "call"
        rules = mine(history.witnesses(), is_of_calls)
        self._update(rules=rules, learned_from=len(history.ordinary))
        self._fit_floor(history)
        return True

    def _fit_floor(self, history: PastTraffic) -> None:
        kept = [seen for seen in history.ordinary if not self._profile.breaches(seen.subject)[0]]
        scores = [seen.confidence for seen in kept if seen.confidence is not None]
        floor = None
        if len(scores) >= LEAST_TRAFFIC / 2:
            floor = learned_floor(scores, self._usual_floor)
            floor = floor if history.is_trusted else max(floor, self._floor_in_force)
        self._lowered_for = None
        self._update(floor=floor, floor_fitted_for=None if floor is None else self._grader)
        if floor is not None:
            self._fit_head([seen.sample for seen in kept if seen.confidence is not None], floor)

    def _fit_head(self, ordinary: list[Sample], floor: float) -> None:
        labelled = self._traffic.labelled
        if min(len(self._vouched), len(labelled) - len(self._vouched)) < LABELS_OF_EACH_KIND:
            return
        gradings = {sample: self._judge(sample, embeds=True).grading for sample in labelled}
        grades = {s: grading.unadapted for s, grading in gradings.items() if grading.unadapted}
        labels = [bool(sample.case.ok) for sample in grades]
        if min(labels.count(True), labels.count(False)) < LABELS_OF_EACH_KIND:
            return
        if adapted := adapt(self._grader or "", list(grades.values()), labels):
            without = self._profile
            self._update(adapter=adapted[0])
            # The head was fitted to these labels, so their cross-validated scores are used.
            held_out = dict(zip(grades, adapted[1], strict=True))
            scores = [held_out.get(s) or self._judge(s).verdict.confidence for s in ordinary]
            own_floor = under_the_lowest(scores)
            bad = [sample for sample in grades if not sample.case.ok]
            caught = sum(grades[sample].confidence < floor for sample in bad)
            if sum(held_out[sample] < own_floor for sample in bad) >= caught:
                self._update(floor=own_floor, floor_fitted_for=adapted[0].name)
                return
            self._profile = without
        self._lesson.notes.append("Adapting the grader gained nothing in cross-validation.")

    def _make_room_for_labels(self) -> None:
        """Pass what is labelled good and the grader halts: silence a sign, or lower the floor."""
        for sample in self._vouched:
            result = self._judge(sample)
            if result.rejected_by != "grader" or self._silence_a_sign(sample, result):
                continue
            if result.grading.grade and not result.grading.grade.rejects:
                floor = rounded_down(result.verdict.confidence * _ROOM_UNDER_A_LABEL)
                self._update(floor=floor, floor_fitted_for=result.grading.grader)
                self._lowered_for = sample.id

    def _silence_a_sign(self, sample: Sample, result: Ruling) -> bool:
        """Try to pass a good sample by silencing one field, which costs less than a low floor."""
        handoff, without = result.inspection.handoff, self._profile
        if not handoff or result.verdict.confidence * _ROOM_UNDER_A_LABEL >= self._usual_floor:
            return False
        # A sign with a weight of its own, as in prose, is left to the floor.
        signs = [e for e in handoff.evidence if e.weight == "sign" and e.path and not e.chance]
        for sign in sorted(signs, key=lambda sign: sign.is_faint)[:_MOST_SIGNS_SILENCED]:
            is_silenced = self._silence(f"{sign.code}:{pattern_of(sign.path)}")
            if is_silenced and self._judge(sample).verdict.outcome == "pass":
                return True
        self._profile = without
        return False

    def _keep_faults_halted(self) -> bool:
        """Go back to today's floor, or today's rules, if the new ones pass a known fault."""
        learned, earlier = self._profile, self._what_still_fits() or Profile(edge="")
        if not (passed := self._faults_passed()):
            return True
        floor = {name: getattr(earlier, name) for name in ("floor", "floor_fitted_for", "adapter")}
        rules = {"rules": earlier.rules, "learned_from": earlier.learned_from}
        to_change = "to change the floor" + (f" to {learned.floor:g}" if learned.floor else "")
        for change, kept in (
            (to_change, floor),
            ("to replace the rules", rules),
            (f"{to_change} and replace the rules", floor | rules),
        ):
            self._profile = learned.model_copy(update=kept)
            if not self._faults_passed():
                self._refuse(change, passed)
                return True
        self._refuse("the new profile", passed)
        return False

    def _faults_passed(self) -> list[Sample]:
        floor, earlier = self._profile.floor, self._earlier
        passed = self._faults.passed_by(self._snapshot)
        if passed or floor is None or (earlier and earlier.floor == floor):
            return passed
        # A floor in the settings may hide the learned one, until somebody removes it.
        is_hidden = self._rehearsal.policy(self._traffic.samples[-1], self._snapshot).floor != floor
        return self._faults.passed_by(self._snapshot, floor=floor) if is_hidden else []

    def _refuse(self, change: str, passed: list[Sample]) -> None:
        self._lesson.refusals.append(refusal(change, passed))

    def _note_a_stronger_floor(self, sample: Sample) -> None:
        policy = self._rehearsal.policy(sample, self._snapshot)
        origin = policy.origins.get("floor")
        if self._profile.floor is None or origin == "the learned profile":
            return
        if policy.floor_fitted_for in (None, self._profile.floor_fitted_for):
            advice = "outranks the learned one. Remove it to use this."
        else:
            advice = "was fitted for another grader, and is set aside. Remove it, or `calibrate`."
        self._lesson.notes.append(f"The floor from {origin} {advice}")


def _what_is_needed(usable: int, traffic: Traffic) -> str:
    need = f"Learning needs {LEAST_TRAFFIC} ordinary handoffs, and does best with 200 or more."
    if usable or not (traffic.others or traffic.labelled or traffic.labelled_without_data):
        return f"Too little traffic: {counted(usable, 'handoff')}. {need}"
    return (
        f"Only rejections are on record with their payloads. {need} "
        'Set mode = "observe" or record = "all" on this edge, and let it run.'
    )
