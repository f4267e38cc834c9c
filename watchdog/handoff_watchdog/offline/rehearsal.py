"""Judge samples as the gate would, but with no record, event or hook."""

from dataclasses import dataclass, replace
from typing import Any

from handoff_watchdog.configuration import Snapshot
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.edge import Edge, Offer, capture
from handoff_watchdog.gate import Gate
from handoff_watchdog.graders.protocol import Grade
from handoff_watchdog.learning.profile import Profile
from handoff_watchdog.offline.samples import Sample
from handoff_watchdog.settings import Policy
from handoff_watchdog.trial import Trial

# Nobody is waiting on a rehearsal, and a busy machine should not change its figures.
_PATIENCE = 120.0


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    trial: Trial
    unadapted: Grade | None

    @property
    def is_halted(self) -> bool:
        return self.verdict.outcome != "pass"


class Rehearsal:
    """With `remembers`, each sample is graded once however often it is judged."""

    def __init__(self, gate: Gate, remembers: bool = False) -> None:
        self.gate = gate
        self.snapshot = gate.configuration.current()
        self._grades: dict[tuple[Sample, tuple[str, ...]], Grade] | None = {} if remembers else None

    def with_profile(self, edge: str, profile: Profile | None) -> Snapshot:
        profiles = {name: p for name, p in self.snapshot.profiles.items() if name != edge}
        return Snapshot(self.snapshot.file, profiles | ({edge: profile} if profile else {}))

    def policy(self, sample: Sample, snapshot: Snapshot | None = None) -> Policy:
        edge = _edge(sample)
        return self.gate.configuration.policy(snapshot or self.snapshot, edge.name, edge.settings)

    def judge(self, sample: Sample, snapshot: Snapshot | None = None, **settings: Any) -> Result:
        snapshot, case, edge = snapshot or self.snapshot, sample.case, _edge(sample)
        policy = replace(self.policy(sample, snapshot), timeout=_PATIENCE, **settings)
        offer = Offer(edge, case.payload, capture(edge, case.request, {}), None)
        trial = Trial(offer, policy, snapshot.profiles.get(edge.name), None)
        workers, handoff = self.gate.inspect(trial, snapshot)
        grade = None
        if workers and handoff:
            grades, key = {} if self._grades is None else self._grades, (sample, policy.ignore)
            try:
                grade = grades[key] = grades.get(key) or workers.grade(handoff)
                trial.accept(grade, workers.name)
            except Exception as error:
                trial.give_up(error)
        return Result(trial.decide(), trial, grade)


def _edge(sample: Sample) -> Edge:
    case, in_code = sample.case, sample.record and sample.record.in_code
    return Edge(case.edge, {"purpose": case.purpose, "sources": case.sources, **(in_code or {})})
