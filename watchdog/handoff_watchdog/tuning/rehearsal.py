"""Judge samples as the gate would, but with no record, event or hook."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from handoff_watchdog.config.configuration import Snapshot
from handoff_watchdog.config.profile import Profile
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.offer import Offer, capture
from handoff_watchdog.gate.pace import Pace, finish
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.graders.protocol import Grade
from handoff_watchdog.graders.workers import Workers
from handoff_watchdog.tuning.samples import Sample

# Seconds for a grade. It is long, so that a busy machine does not change the figures.
_PATIENCE = 120.0
BUILT_IN_GRADER = regex(r"minilm-[\w-]+(?:\+\w+)?")


class _Remembering(Pace):
    def __init__(self, grades: dict[bool, Grade], embeds: bool) -> None:
        self._grades, self._embeds = grades, embeds

    async def grade(self, workers: Workers, handoff: Handoff) -> Grade:
        embeds = self._embeds or handoff.wants_embedding
        known = self._grades.get(embeds) or self._grades.get(not embeds)
        if known is None or (embeds and not known.embedding and embeds not in self._grades):
            handoff = replace(handoff, wants_embedding=embeds)
            known = self._grades[embeds] = await super().grade(workers, handoff)
        return known


class Rehearsal:
    """Judges samples under any settings. With `remembers`, each is graded only once."""

    def __init__(self, gate: Gate, remembers: bool = False) -> None:
        self.gate = gate
        self.snapshot = gate.configuration.current()
        self._grades = defaultdict[object, dict[bool, Grade]](dict) if remembers else None

    def with_profile(self, edge: str, profile: Profile | None) -> Snapshot:
        """Today's settings, with one edge's profile replaced or removed."""
        profiles = {name: p for name, p in self.snapshot.profiles.items() if name != edge}
        return Snapshot(self.snapshot.file, profiles | ({edge: profile} if profile else {}))

    def grader_of(self, edge: str) -> str | None:
        """The name of what grades an edge now, with its head if it has one."""
        workers, profile = self.gate.workers(self.snapshot), self.snapshot.profiles.get(edge)
        if workers is None:
            return None
        return profile.name_with(workers.name) if profile else workers.name

    def stands_in_for(self, recorded: str) -> bool:
        """Whether today's grader is the one that a record names, or has replaced it."""
        workers = self.gate.workers(self.snapshot)
        is_the_same = workers and recorded.partition("+")[0] == workers.name.partition("+")[0]
        return bool(is_the_same or BUILT_IN_GRADER.fullmatch(recorded))

    def policy(self, sample: Sample, snapshot: Snapshot | None = None) -> Policy:
        return self._policy(_edge(sample), sample, snapshot or self.snapshot)

    def judge(
        self,
        sample: Sample,
        snapshot: Snapshot | None = None,
        embeds: bool = False,
        **settings: Any,
    ) -> Ruling:
        """`embeds` asks the grader for its embedding even where the case is clear."""
        snapshot, edge = snapshot or self.snapshot, _edge(sample)
        policy = replace(self._policy(edge, sample, snapshot), timeout=_PATIENCE, **settings)
        if "floor" in settings:
            policy = replace(policy, floor_fitted_for=None)
        grades = {} if self._grades is None else self._grades[sample, policy.ignore]
        pace = _Remembering(grades, embeds)
        return finish(self.gate.chain(_offer(edge, sample), pace, (snapshot, policy)))

    def _policy(self, edge: Edge, sample: Sample, snapshot: Snapshot) -> Policy:
        return self.gate.configuration.policy(snapshot, edge.name, edge.settings, sample.case.kind)


def _edge(sample: Sample) -> Edge:
    """The sample's edge. A record's schema is left out, since the record has passed it."""
    case, record = sample.case, sample.record
    options = {"purpose": case.purpose, "sources": case.sources}
    if record:
        return Edge(case.edge, options | (record.in_code or {}))
    stated = {"kind": case.kind, "schema": case.json_schema}
    try:
        return Edge(case.edge, options | {k: v for k, v in stated.items() if v is not None})
    except WatchdogUsageError as error:
        raise WatchdogUsageError(f"{sample.id}: {error}") from error


def _offer(edge: Edge, sample: Sample) -> Offer:
    case, record = sample.case, sample.record
    return Offer(
        edge,
        case.payload,
        capture(edge, case.request, {}),
        edge.schema(),
        kind=case.kind or "result",
        conversation=case.conversation,
        is_conversation_whole=not (record and record.is_conversation_whole is False),
        parameters=record.parameters if record else None,
        is_look_up=record.is_look_up if record else None,
    )
