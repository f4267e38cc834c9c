"""Call a guarded function, and again after a rejection if its edge asks for that."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from handoff_watchdog.actions.effects import Effects
from handoff_watchdog.core.holding import holding
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.gate.admissions import Admission
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.offer import Offer, Request
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.guarding.guarded import Guard
from handoff_watchdog.runs.run import current_run, take_feedback

_call: ContextVar["GuardedCall | None"] = ContextVar("handoff_watchdog_call", default=None)


def feedback() -> Verdict | None:
    """Inside a guarded function or its fallback: the last rejection of this call.

    Before there is one, the reflection that `run.reflect()` left for this agent. Else None.
    """
    call = _call.get()
    return call.feedback() if call else None


class GuardedCall:
    """One call of a guarded function. Its own exceptions are never caught or retried."""

    def __init__(
        self, guard: Guard, args: tuple[Any, ...], kwargs: dict[str, Any], admission: Admission
    ) -> None:
        self._guard, self._args, self._kwargs = guard, args, kwargs
        self._gate: Gate = guard.find_gate()
        self._request: Request = guard.request(self._gate, args, kwargs)
        self._outer, self._admission = _call.get(), admission
        self._ruling: Ruling | None = None
        self._result: Any = None
        self._pending: Awaitable[Any] | None = None
        self._retries_left = guard.options.retries
        self._is_falling_back = False
        self._effects = Effects()
        if self._retries_left:
            self._effects.watch_other_threads()

    def feedback(self) -> Verdict | None:
        if self._ruling:
            return self._ruling.verdict
        outer, function = self._outer, self._guard.function
        # Guards may be stacked on one function, and any of them may be the one that retries.
        is_stacked = (
            outer
            and outer._guard.function is not function
            and inspect.unwrap(outer._guard.function) is inspect.unwrap(function)
        )
        return (outer.feedback() if outer and is_stacked else None) or self._reflection

    @cached_property
    def _reflection(self) -> Verdict | None:
        agent = self._guard.edge.agent
        return take_feedback(self._gate.options.log_dir, agent) if current_run() else None

    def run(self) -> Any:
        self._attempt(self._guard.function)
        while self._takes_a_retry():
            self._attempt(self._guard.function)
        if self._pending is not None:
            # An async function under a plain decorator, which hides that it is async.
            return self.arun()
        return self._conclude()

    async def arun(self) -> Any:
        await self._aattempt(self._guard.function)
        while self._takes_a_retry():
            await self._aattempt(self._guard.function)
        return await self._aconclude()

    def _conclude(self) -> Any:
        """The last result, or the fallback's after a rejection. Raises if that halts too."""
        if (fallback := self._guard.options.fallback) and self._is_rejected():
            self._is_falling_back = True
            self._attempt(fallback)
        return self._settle() if self._pending is None else self._settle_later()

    async def _aconclude(self) -> Any:
        if (fallback := self._guard.options.fallback) and self._is_rejected():
            self._is_falling_back = True
            await self._aattempt(fallback)
        return self._settle()

    def _takes_a_retry(self) -> bool:
        is_due = self._is_rejected() and self._may_retry()
        self._retries_left -= is_due
        return is_due

    def _may_retry(self) -> bool:
        """Running the function again would repeat any action inside it."""
        return self._retries_left > 0 and not self._effects.may_have_any

    def _offer(self) -> Offer:
        offer = self._guard.offer(self._result, self._request)
        has_another_way = self._may_retry() or bool(self._guard.options.fallback)
        offer.is_redone = has_another_way and not self._is_falling_back
        offer.has_acted, offer.admission = self._effects.has_any, self._admission
        return offer

    @contextmanager
    def _as_current(self) -> Iterator[None]:
        with holding(_call, self), self._effects.watching():
            yield

    def _is_rejected(self) -> bool:
        """Only a rejection that halts leads to a retry: an unchecked payload may be fine."""
        ruling = None if self._pending is not None else self._ruling
        return ruling is not None and ruling.halts and ruling.is_rejection

    def _attempt(self, function: Callable[..., Any]) -> None:
        with self._as_current(), self._admission.running():
            result = function(*self._args, **self._kwargs)
        if inspect.isawaitable(result):
            self._pending = result
        else:
            self._result = result
            self._ruling = self._gate.judge(self._offer())

    async def _aattempt(self, function: Callable[..., Any]) -> None:
        result: Any
        result, self._pending = self._pending, None
        with self._as_current(), self._admission.running():
            result = function(*self._args, **self._kwargs) if result is None else result
            self._result = await result if inspect.isawaitable(result) else result
        self._ruling = await self._gate.ajudge(self._offer())

    def _settle(self) -> Any:
        assert self._ruling is not None
        self._ruling.enforce()
        return self._result

    async def _settle_later(self) -> Any:
        await self._aattempt(self._guard.function)
        return self._settle()
