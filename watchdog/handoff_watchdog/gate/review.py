"""Ask `review=` before a halt, and hold its answer to the payload that it was shown."""

import contextvars
import inspect
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import Any

from handoff_watchdog.actions.fingerprints import fingerprint
from handoff_watchdog.actions.graph import current_task, is_a_pause
from handoff_watchdog.actions.store import Shown, Store, new_id
from handoff_watchdog.core.errors import WatchdogUsageError, warn
from handoff_watchdog.core.verdict import Finding, Verdict
from handoff_watchdog.gate.edge import Review
from handoff_watchdog.gate.pace import BLOCKING, Pace
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.runs.database import StoreError

_NOTHING = Shown("", {})


class PendingReview:
    """The review of one ruling, which it changes in place.

    A resumed LangGraph task gets back its answers in the order of its pauses, whatever it asks
    this time. So the store keeps what each pause showed, and answers to other payloads are skipped.
    """

    def __init__(self, ruling: Ruling, review: Review, store: Store, pace: Pace) -> None:
        self._ruling, self._review, self._store, self._pace = ruling, review, store, pace
        self._offer, self._task = ruling.inspection.offer, current_task()
        self._place = self._task.id if self._task else self._offer.call_id
        self._shown: list[Shown] = []
        self._mark = ""

    async def hold(self) -> None:
        ruling, task = self._ruling, self._task
        is_due = ruling.halts and not (self._offer.is_redone and ruling.is_rejection)
        is_final = ruling.rejected_by == "once" or ruling.inspection.is_denied
        if ruling.policy.mode != "enforce" or is_final:
            return
        may_resume = task or (self._offer.is_approved and not self._offer.is_replay)
        if not (is_due or may_resume):
            return
        try:
            position = await self._pace.do(self._recall)
        except StoreError as error:
            warn(f"review= is not asked, since what it was shown cannot be read from {error}.")
            return
        if position is not None and may_resume and not (ruling.halts or self._offer.is_replay):
            # After a restart the gate may find no fault, but the person's answer must still count.
            ruling.verdict, ruling.halts = _restored(ruling.verdict, self._shown[position]), True
        elif position is None and not is_due:
            return
        if self._offer.is_replay:
            # The action has run. Its answer is read anyway, so that no later review receives it.
            await self._answer(position)
            return
        ruling.answer = "unanswered"
        is_settled = self._offer.is_approved and not task and position is not None
        ruling.answer = "approved" if is_settled or await self._answer(position) else "refused"
        ruling.halts = ruling.answer != "approved"

    def _recall(self) -> int | None:
        """The position of the earlier pause that showed this same payload, if there is one."""
        self._mark = self._marked() or new_id()
        if self._place is None:
            return None
        self._shown, stored = self._store.shown(self._place, self._mark)
        start = self._task.answers_used if self._task else 0
        marks = [entry.mark for entry in self._shown]
        return marks.index(stored, start) if stored in marks[start:] else None

    def _marked(self) -> str | None:
        offer = self._offer
        try:
            return fingerprint([offer.edge.name, offer.kind, offer.payload])
        except Exception:
            return None

    async def _answer(self, position: int | None) -> bool:
        task, last = self._task, len(self._shown) if position is None else position
        first = min(task.answers_used, last) if task else last
        for turn in range(first, last + 1):
            try:
                answer = await self._ask()
            except Exception as error:
                if self._place and (not task or is_a_pause(error)):
                    await self._keep(self._shown[:turn] if task else [])
                raise
        if task and position is not None:
            task.answers_used = position + 1
        if answer is not None and not isinstance(answer, bool):
            if task and position is not None:
                # LangGraph keeps the unusable answer, so the next resume must skip it.
                await self._keep([*self._shown[:position], _NOTHING])
            raise self._misuse(f"returns True or False, not a {type(answer).__name__}")
        if answer and await self._pace.do(self._marked) not in (None, self._mark):
            raise self._misuse("must not change the payload, since it approves what it was shown")
        return answer is True

    async def _ask(self) -> Any:
        answer = await self._pace.ask(self._review, self._ruling.verdict, self._offer.payload)
        if not inspect.isawaitable(answer):
            return answer
        return _wait_for(answer) if self._pace is BLOCKING else await answer

    async def _keep(self, earlier: list[Shown]) -> None:
        assert self._place is not None
        now = Shown(self._mark, _stored(self._ruling))
        try:
            await self._pace.do(self._store.pause, self._place, earlier, now)
        except StoreError as error:
            warn(f"A review cannot pause, since what it shows cannot be written to {error}.")
            self._ruling.enforce()

    def _misuse(self, rule: str) -> WatchdogUsageError:
        return WatchdogUsageError(
            f"Edge {self._offer.edge.name!r}: review= {rule}. Nothing passed."
        )


def _wait_for(answer: Awaitable[Any]) -> Any:
    """Wait for an async reviewer on a new thread, since this one may be running a loop."""
    import asyncio

    async def wait() -> Any:
        return await answer

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(contextvars.copy_context().run, asyncio.run, wait()).result()


def _stored(ruling: Ruling) -> dict[str, object]:
    verdict = ruling.verdict
    if ruling.policy.record == "none":
        return {"outcome": verdict.outcome, "reason": "it was held for review", "findings": []}
    findings = [asdict(finding) for finding in verdict.findings]
    return {"outcome": verdict.outcome, "reason": verdict.reason, "findings": findings}


def _restored(verdict: Verdict, shown: Shown) -> Verdict:
    stored: dict[str, Any] = dict(shown.verdict)
    stored["findings"] = tuple(Finding(**finding) for finding in stored["findings"])
    return replace(verdict, confidence=0.0, **stored)
