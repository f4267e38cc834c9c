"""A quick grader for the clear cases, and a larger one for the rest."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.encoder import shipped_grader
from handoff_watchdog.graders.json_verdict import as_grader
from handoff_watchdog.graders.protocol import ChatModel, Grade, Grader
from handoff_watchdog.graders.workers import Workers


class CascadeGrader:
    """`larger` decides when the confidence of `first`, by default the built-in grader, is `unsure`.

    It also gets whatever `first` would pass on an edge with `expect=`. If it fails, the handoff is
    unchecked. `graded`, `escalated` and `share_escalated` count the handoffs of this process.
    """

    has_own_queues = True

    def __init__(
        self,
        larger: Grader | Callable[[str], str],
        *,
        first: Grader | None = None,
        unsure: tuple[float, float] = (0.1, 0.9),
    ) -> None:
        match unsure:
            case (int() | float() as low, int() | float() as high) if 0 <= low < high <= 1:
                self._unsure = (low, high)
            case _:
                raise WatchdogUsageError("unsure takes a low and a higher confidence, from 0 to 1.")
        graders = (shipped_grader() if first is None else as_grader(first), as_grader(larger))
        self.stages = (Workers(graders[0]), Workers(graders[1]))
        # Both get the same handoff, so one that must not see secrets hides them from both.
        self.sees_secrets = all(getattr(grader, "sees_secrets", False) for grader in graders)
        self.follows_expectations = any(stage.follows_expectations for stage in self.stages)
        # Callers that wait for the larger grader must not hold up the clear cases.
        self.concurrency = 256
        if isinstance(larger, ChatModel):
            self.prompt_characters = larger.prompt_characters
            self.complete, self.yes_probability = larger.complete, larger.yes_probability
        self.after_fork()
        reset_after_fork(self)

    def __reduce__(self) -> tuple[object, ...]:
        first, larger = (stage.grader for stage in self.stages)
        return partial(type(self), first=first, unsure=self._unsure), (larger,)

    def after_fork(self) -> None:
        self.graded = self.escalated = 0
        self._counting = threading.Lock()

    @property
    def name(self) -> str:
        return " then ".join(stage.name for stage in self.stages)

    @property
    def share_escalated(self) -> float:
        with self._counting:
            return self.escalated / max(1, self.graded)

    def grade(self, handoff: Handoff) -> Grade:
        (first, larger), seconds = self.stages, handoff.deadline - time.monotonic()
        grade = first.grade(handoff)
        if escalates := self._escalates(grade, handoff):
            grade = larger.grade(replace(handoff, deadline=time.monotonic() + seconds))
        return replace(grade, escalated=escalates)

    async def agrade(self, handoff: Handoff) -> Grade:
        (first, larger), seconds = self.stages, handoff.deadline - time.monotonic()
        grade = await first.agrade(handoff)
        if escalates := self._escalates(grade, handoff):
            grade = await larger.agrade(replace(handoff, deadline=time.monotonic() + seconds))
        return replace(grade, escalated=escalates)

    def _escalates(self, grade: Grade, handoff: Handoff) -> bool:
        low, high = self._unsure
        is_clearly_bad = grade.rejects or grade.confidence < low
        escalates = not is_clearly_bad and (grade.confidence <= high or bool(handoff.expect))
        with self._counting:
            self.graded += 1
            self.escalated += escalates
        return escalates
