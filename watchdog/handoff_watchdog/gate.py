"""Take an offer through its trial, then log and announce the verdict."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from handoff_watchdog.configuration import Configuration, Snapshot
from handoff_watchdog.core.errors import (
    HandoffRejectedError,
    HandoffUncheckedError,
    warn,
)
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.edge import Edge, Offer
from handoff_watchdog.graders.configured import GraderSettings, build_grader
from handoff_watchdog.graders.encoder import EncoderGrader
from handoff_watchdog.graders.json_verdict import as_grader
from handoff_watchdog.graders.protocol import Grade, Grader
from handoff_watchdog.graders.workers import Workers
from handoff_watchdog.log.events import announce
from handoff_watchdog.log.writer import LogWriter
from handoff_watchdog.runs.run import current_run
from handoff_watchdog.settings import EdgeSettings, Policy
from handoff_watchdog.trial import Trial

_SECONDS_TO_WARM_UP = 120

Hook = Callable[[Verdict], object]
GraderChoice = Grader | Callable[[str], str] | Literal["configured"] | None

listeners: list[Hook] = []
"""Hooks on every gate, for `testing.capture_verdicts`."""


@dataclass(frozen=True)
class GateOptions:
    grader: GraderChoice
    settings: Path | None
    log_dir: Path | None
    profiles: Path | None
    builtin_checks: bool
    hooks: Sequence[Hook]
    defaults: EdgeSettings


@dataclass(slots=True)
class Ruling:
    verdict: Verdict
    value: Any
    halts: bool

    def enforce(self) -> None:
        if self.halts:
            is_rejection = self.verdict.outcome == "reject"
            raise (HandoffRejectedError if is_rejection else HandoffUncheckedError)(self.verdict)


@lru_cache(maxsize=8)
def _configured_workers(settings: GraderSettings) -> Workers | None:
    grader = build_grader(settings)
    return Workers(grader) if grader else None


class Gate:
    def __init__(self, options: GateOptions) -> None:
        self.options = options
        self.configuration = Configuration(options.settings, options.profiles, options.defaults)
        self._is_configured = options.grader == "configured"
        is_chosen = options.grader is not None and not self._is_configured
        self._chosen = Workers(as_grader(options.grader)) if is_chosen else None
        self._log = LogWriter(options.log_dir) if options.log_dir else None
        self._warned: set[str] = set()
        self._is_bare = not (options.builtin_checks or self._log or options.grader is not None)

    def __reduce__(self) -> tuple[object, ...]:
        return Gate, (self.options,)

    def policy(self, edge: Edge) -> Policy:
        return self.configuration.policy(self.configuration.current(), edge.name, edge.settings)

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
            # A cascade would settle this in its first stage, and leave the other untried.
            for stage in getattr(workers.grader, "stages", (workers,)):
                stage.grade(Handoff(purpose="Say hello.", payload="Hello.", deadline=deadline))

    def judge(self, offer: Offer) -> Ruling:
        trial, snapshot = self._open(offer)
        if trial.policy.mode == "off":
            return _waved_through(offer)
        workers, handoff = self.inspect(trial, snapshot)
        if workers and handoff:
            try:
                self._accept(trial, workers, workers.grade(handoff))
            except Exception as error:
                trial.give_up(error)
        return self._notify(self._conclude(trial, snapshot))

    async def ajudge(self, offer: Offer) -> Ruling:
        if self._is_bare and not offer.edge.custom:
            return self.judge(offer)
        trial, snapshot = self._open(offer)
        if trial.policy.mode == "off":
            return _waved_through(offer)
        workers, handoff = await asyncio.to_thread(self.inspect, trial, snapshot)
        if workers and handoff:
            try:
                self._accept(trial, workers, await workers.agrade(handoff))
            except Exception as error:
                trial.give_up(error)
        return self._notify(await asyncio.to_thread(self._conclude, trial, snapshot))

    def _open(self, offer: Offer) -> tuple[Trial, Snapshot]:
        snapshot, edge = self.configuration.current(), offer.edge
        policy = self.configuration.policy(snapshot, edge.name, edge.settings)
        return Trial(offer, policy, snapshot.profiles.get(edge.name), current_run()), snapshot

    def inspect(self, trial: Trial, snapshot: Snapshot) -> tuple[Workers | None, Handoff | None]:
        try:
            workers = self.workers(snapshot)
            trial.inspect(self.options.builtin_checks, has_grader=workers is not None)
            if workers and trial.wants_a_grade:
                return workers, trial.for_grader(getattr(workers.grader, "sees_secrets", False))
        except Exception as error:
            trial.give_up(error)
        return None, None

    def _accept(self, trial: Trial, workers: Workers, grade: Grade) -> None:
        trial.accept(grade, workers.name)
        name, policy, edge = trial.grader_name, trial.policy, trial.offer.edge.name
        if policy.floor_fitted_for not in (None, name):
            self._warn_once(
                f"The floor of edge {edge!r} was fitted for the grader {policy.floor_fitted_for}, "
                f"but {name} is in use. Run `handoff-watchdog learn` or `calibrate` again."
            )
        if policy.expect and isinstance(workers.grader, EncoderGrader):
            self._warn_once(
                f"The built-in grader cannot follow expect= on edge {edge!r}. "
                "Write it as a check, or use a larger grader."
            )

    def _conclude(self, trial: Trial, snapshot: Snapshot) -> Ruling:
        verdict = trial.decide()
        if self._log or trial.run:
            record = trial.record(verdict, keep_anyway=trial.run is not None)
            records = [record]
            if trial.run:
                task = trial.redacted(trial.run.task)
                records = trial.run.add(record, trial.handoff, trial.offer.edge.agent, task)
            if self._log:
                for line in records:
                    self._log.write(line, snapshot.file.log)
        return Ruling(verdict, trial.value, trial.halts(verdict))

    def _notify(self, ruling: Ruling) -> Ruling:
        verdict = ruling.verdict
        events = () if verdict.outcome == "pass" else (announce,)
        for hook in (*events, *self.options.hooks, *listeners):
            try:
                hook(verdict)
            except Exception as error:
                name = getattr(hook, "__name__", type(hook).__name__)
                self._warn_once(f"The hook {name} raised {type(error).__name__}. Verdicts stand.")
        return ruling

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn(message)


def _waved_through(offer: Offer) -> Ruling:
    """`send` still gives the validated model, so that switching a gate off breaks no caller."""
    value = offer.payload
    if offer.schema and not offer.is_handed_on_as_is and not offer.select:
        value = offer.schema.parse(value)[0] if not hasattr(value, "__next__") else value
    verdict = Verdict("pass", 1.0, "the edge is off", offer.edge.name, "", mode="off")
    return Ruling(verdict, value, halts=False)
