"""Judge samples as the gate would, but with no record, event or hook."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from handoff_watchdog.config.configuration import Snapshot
from handoff_watchdog.config.profile import Profile
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.offer import Offer, capture
from handoff_watchdog.gate.pace import BLOCKING, Pace, finish
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.graders.protocol import Grade
from handoff_watchdog.graders.workers import Workers
from handoff_watchdog.tuning.samples import Sample

# Nobody is waiting on a rehearsal, and a busy machine should not change its figures.
_PATIENCE = 120.0


class _Remembering(Pace):
    _grade: Grade | None = None

    async def grade(self, workers: Workers, handoff: Handoff) -> Grade:
        self._grade = self._grade or workers.grade(handoff)
        return self._grade


class Rehearsal:
    """With `remembers`, each sample is graded once however often it is judged."""

    def __init__(self, gate: Gate, remembers: bool = False) -> None:
        self.gate = gate
        self.snapshot = gate.configuration.current()
        self._grades = defaultdict[object, Pace](_Remembering) if remembers else None

    def with_profile(self, edge: str, profile: Profile | None) -> Snapshot:
        profiles = {name: p for name, p in self.snapshot.profiles.items() if name != edge}
        return Snapshot(self.snapshot.file, profiles | ({edge: profile} if profile else {}))

    def policy(self, sample: Sample, snapshot: Snapshot | None = None) -> Policy:
        edge = _edge(sample)
        return self.gate.configuration.policy(snapshot or self.snapshot, edge.name, edge.settings)

    def judge(self, sample: Sample, snapshot: Snapshot | None = None, **settings: Any) -> Ruling:
        snapshot, case, edge = snapshot or self.snapshot, sample.case, _edge(sample)
        policy = replace(self.policy(sample, snapshot), timeout=_PATIENCE, **settings)
        offer = Offer(edge, case.payload, capture(edge, case.request, {}), None)
        pace = BLOCKING if self._grades is None else self._grades[sample, policy.ignore]
        return finish(self.gate.chain(offer, pace, (snapshot, policy)))


def _edge(sample: Sample) -> Edge:
    case, in_code = sample.case, sample.record and sample.record.in_code
    return Edge(case.edge, {"purpose": case.purpose, "sources": case.sources, **(in_code or {})})
