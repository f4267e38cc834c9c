"""The one way through for every handoff: inspect, grade, decide, record. See `Gate.chain`."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

from handoff_watchdog.actions.store import Store
from handoff_watchdog.config.configuration import Configuration, Snapshot
from handoff_watchdog.config.misfits import misfits
from handoff_watchdog.config.settings import EdgeSettings, Policy, tuned_name
from handoff_watchdog.core.errors import WatchdogUsageError, warn
from handoff_watchdog.core.handoff import Handoff, Kind
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.gate.admissions import Books
from handoff_watchdog.gate.edge import Edge, Review
from handoff_watchdog.gate.grading import (
    NOT_GRADED,
    Grading,
    failed,
    for_grader,
    graded,
    wants_a_grade,
    without_a_grader,
)
from handoff_watchdog.gate.inspection import Inspection, Terms
from handoff_watchdog.gate.inspector import inspect
from handoff_watchdog.gate.offer import Offer
from handoff_watchdog.gate.pace import AWAITING, BLOCKING, Pace, finish
from handoff_watchdog.gate.recording import lines_for
from handoff_watchdog.gate.review import PendingReview
from handoff_watchdog.gate.rule_check import check_rules
from handoff_watchdog.gate.ruling import Ruling, decide, waved_through
from handoff_watchdog.graders.configured import GraderSettings, build_grader
from handoff_watchdog.graders.json_verdict import as_grader
from handoff_watchdog.graders.protocol import Grader
from handoff_watchdog.graders.workers import Workers
from handoff_watchdog.log.announcements import announce
from handoff_watchdog.log.courier import Sink
from handoff_watchdog.log.outlets import Outlets
from handoff_watchdog.runs.context import has_lost_its_run
from handoff_watchdog.runs.run import current_run, miss_a_step_of_a_thread
from handoff_watchdog.runs.visits import Visits
from handoff_watchdog.trace.shelf import Shelf

_UNSET = EdgeSettings.model_construct()
_SECONDS_TO_WARM_UP = 120

Hook = Callable[[Verdict], object]
GraderChoice = Grader | Callable[[str], str] | Literal["configured"] | None
Trying = tuple[Snapshot, Policy]
WriteClaim = Callable[[Inspection], bool]

listeners: list[Hook] = []
"""Hooks on every gate, for `testing.capture_verdicts`."""


@dataclass(frozen=True)
class GateOptions:
    """What a `Watchdog` was given, from which another process can build the same gate."""

    grader: GraderChoice
    settings: Path | None
    log_dir: Path | None
    profiles: Path | None
    builtin_checks: bool
    hooks: Sequence[Hook]
    defaults: EdgeSettings
    sink: Sink | None = None
    review: Review | None = None
    follow_threads: bool = True


@lru_cache(maxsize=8)
def _configured_workers(settings: GraderSettings) -> Workers | None:
    grader = build_grader(settings)
    return Workers(grader) if grader else None


class Gate:
    """Takes handoffs down the chain, with one set of settings, one grader and one log."""

    def __init__(self, options: GateOptions) -> None:
        self.options = options
        self.configuration = Configuration(options.settings, options.profiles, options.defaults)
        self._is_configured = options.grader == "configured"
        is_chosen = options.grader is not None and not self._is_configured
        self._chosen = Workers(as_grader(options.grader)) if is_chosen else None
        self.outlets = Outlets(options.log_dir, options.sink)
        self.store, self.visits = Store(options.log_dir), Visits(options.log_dir)
        self._shelf = Shelf()
        self._books = Books()
        self._hiding_in_code: dict[str, EdgeSettings] = {}
        self._warned: set[str] = set()
        self._judges = options.builtin_checks or options.grader is not None

    def __reduce__(self) -> tuple[object, ...]:
        return Gate, (self.options,)

    def with_store(self, store: Store) -> "Gate":
        """The same gate, log and settings, with another store of actions."""
        twin = object.__new__(Gate)
        vars(twin).update(vars(self), store=store)
        return twin

    @property
    def _is_bare(self) -> bool:
        return not (self._judges or self.outlets.are_open(self.configuration.current().file.log))

    def policy(self, edge: Edge, kind: Kind | None = None) -> Policy:
        return self._in_force(edge, kind)[1]

    def refuse_idle_rules(self, edge: Edge) -> None:
        """Raise if an edge of results has rules, which would silently never be applied."""
        if edge.settings.rules and self.policy(edge).kind != "call":
            raise WatchdogUsageError(
                f'Edge {edge.name!r}: rules= judge a call, so they need kind="call" or @action.'
            )

    def reads_request(self, edge: Edge) -> bool:
        if self._is_bare and not (edge.custom or edge.declarations or current_run()):
            return edge.name in self.configuration.current().profiles
        return self.policy(edge).mode != "off"

    def workers(self, snapshot: Snapshot | None = None) -> Workers | None:
        if not self._is_configured:
            return self._chosen
        return _configured_workers((snapshot or self.configuration.current()).file.grader)

    def warm_up(self) -> None:
        if workers := self.workers():
            deadline = time.monotonic() + _SECONDS_TO_WARM_UP
            # This handoff has no sign, so the encoder runs only because an embedding is asked for.
            hello = Handoff(
                purpose="Say hello.", payload="Hello.", deadline=deadline, wants_embedding=True
            )
            # A cascade would settle this in its first stage, and leave the other untried.
            for stage in getattr(workers.grader, "stages", (workers,)):
                stage.grade(hello)

    def judge(self, offer: Offer) -> Ruling:
        return finish(self.chain(offer, BLOCKING))

    async def ajudge(self, offer: Offer) -> Ruling:
        may_wait = offer.edge.custom or offer.edge.review or self.options.review or current_run()
        is_instant = not may_wait and self._is_bare
        return await self.chain(offer, BLOCKING if is_instant else AWAITING)

    async def chain(
        self,
        offer: Offer,
        pace: Pace,
        trying: Trying | None = None,
        claim: WriteClaim | None = None,
    ) -> Ruling:
        """Judge an offer. With `trying`, rehearse under those settings, with no record or hook."""
        snapshot, policy = trying or self._in_force(offer.edge, offer.kind)
        tuned = tuned_name(offer.edge.name, offer.kind_under(policy.kind))
        workers, profile = self.workers(snapshot), snapshot.profiles.get(tuned)
        run = None if trying else current_run()
        terms = Terms(
            policy,
            profile,
            run,
            self.options.builtin_checks,
            workers is not None,
            self._shelf,
            partial(self._policy_of_a_tool, snapshot),
        )
        if (edge := offer.edge).settings.record == "none" or edge.settings.redact:
            self._hiding_in_code.update({edge.name: edge.settings, edge.function: edge.settings})
        terms.follows_expectations = bool(workers and workers.follows_expectations)
        terms.has_lost_its_run = not trying and has_lost_its_run()
        if terms.has_lost_its_run and offer.kind_under(policy.kind) not in ("call", "reply"):
            miss_a_step_of_a_thread()
        if policy.mode == "off" and not trying:
            if run:
                run.memory.miss_a_step()
            return waved_through(Inspection(offer, terms, offer.payload))

        review = offer.edge.review or self.options.review
        inspection = await pace.do(inspect, offer, terms)
        if policy.rules:
            await pace.do(check_rules, inspection, None if trying else self._books, bool(review))
        grading = await self._grade(inspection, workers, pace)
        ruling = await pace.do(decide, inspection, grading)
        if trying:
            inspection.release()
            return ruling
        try:
            if review:
                await PendingReview(ruling, review, self.store, pace).hold()
            if claim and not ruling.halts and not await pace.do(claim, inspection):
                ruling = await pace.do(decide, inspection, grading)
        finally:
            if ruling.halts and inspection.kind == "call":
                offer.admission.withdraw()
            await pace.do(self._record, ruling, snapshot)
            self._notify(ruling, workers)
            inspection.release()
        return ruling

    def _in_force(self, edge: Edge, kind: Kind | None) -> Trying:
        snapshot = self.configuration.current()
        policy = self.configuration.policy(snapshot, edge.name, edge.settings, kind)
        if policy.kind == "call" and kind != "call":
            policy = self.configuration.policy(snapshot, edge.name, edge.settings, "call")
        return snapshot, policy

    def _policy_of_a_tool(self, snapshot: Snapshot, name: str) -> Policy:
        return self.configuration.policy(snapshot, name, self._hiding_in_code.get(name, _UNSET))

    async def _grade(self, inspection: Inspection, workers: Workers | None, pace: Pace) -> Grading:
        if not workers:
            return without_a_grader(inspection)
        if not wants_a_grade(inspection):
            return NOT_GRADED
        try:
            sees_secrets = getattr(workers.grader, "sees_secrets", False)
            handoff = await pace.do(for_grader, inspection, sees_secrets)
            handoff = replace(handoff, deadline=time.monotonic() + inspection.terms.policy.timeout)
            return graded(await pace.grade(workers, handoff), workers.name, inspection.terms)
        except Exception as error:
            return failed(error, inspection.terms)

    def _record(self, ruling: Ruling, snapshot: Snapshot) -> None:
        if self.outlets.are_open(snapshot.file.log) or ruling.inspection.terms.run:
            self.outlets.write(lines_for(ruling), snapshot.file.log)

    def _notify(self, ruling: Ruling, workers: Workers | None) -> None:
        verdict = ruling.told
        self._warn_of_misfits(ruling, workers)
        self._warn_of_gaps(ruling.inspection)
        events = () if verdict.outcome == "pass" else (announce,)
        for hook in (*events, *self.options.hooks, *listeners):
            try:
                hook(verdict)
            except Exception as error:
                name = getattr(hook, "__name__", type(hook).__name__)
                self._warn_once(f"The hook {name} raised {type(error).__name__}. Verdicts stand.")

    def _warn_of_misfits(self, ruling: Ruling, workers: Workers | None) -> None:
        found, edge = ruling.inspection, ruling.verdict.edge
        policy, profile = found.terms.policy, found.terms.profile
        grader = workers.name if workers and ruling.grading.grader else None
        if stale := misfits(tuned_name(edge, found.kind), policy, profile, grader):
            # An upgrade outdates the tuning of every edge, so one warning covers them all.
            self._warn_once(f"{stale} `handoff-watchdog doctor` lists all such edges.", "misfits")
        if policy.expect and not found.terms.follows_expectations:
            self._warn_once(
                f"Nothing follows expect= on edge {edge!r}, since the built-in grader cannot. "
                "Write it as a check, or use a larger grader."
            )

    def _warn_of_gaps(self, found: Inspection) -> None:
        offer, policy = found.offer, found.terms.policy
        if self._judges and found.handoff and found.lacks_a_conversation:
            self._warn_once(
                "A call or a reply has no conversation to be judged against, so its values cannot "
                "be traced. Pass conversation=, or put it inside `with dog.run(task=...)`."
            )
        is_action = offer.awaits_result or offer.has_run or offer.call_id
        is_general = "[edges" not in policy.origins.get("once", "") or "*" in policy.origins["once"]
        if policy.once and not (is_action or is_general):
            self._warn_once(
                f"once has no effect on edge {offer.edge.name!r}, which is not an action. "
                "Guard its function with @action."
            )

    def _warn_once(self, message: str, subject: str = "") -> None:
        if (subject := subject or message) not in self._warned:
            self._warned.add(subject)
            warn(message)
