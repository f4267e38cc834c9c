"""Call a guarded function, and again after a rejection if its edge asks for that."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import tenacity

from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.edge import Request
from handoff_watchdog.gate import Gate, Ruling
from handoff_watchdog.guarded import Guard

_rejection: ContextVar[Verdict | None] = ContextVar("handoff_watchdog_feedback", default=None)

_Attempt = tuple[Any, Ruling]


def feedback() -> Verdict | None:
    """Inside a retried function or a fallback: the last rejection of this call. Else None."""
    return _rejection.get()


@contextmanager
def _offering(rejection: Verdict | None) -> Iterator[None]:
    token = _rejection.set(rejection)
    try:
        yield
    finally:
        _rejection.reset(token)


class Call:
    """One call of a guarded function. Its own exceptions are never caught or retried."""

    def __init__(self, guard: Guard, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._guard, self._args, self._kwargs = guard, args, kwargs
        self._gate: Gate = guard.find_gate()
        self._request: Request = guard.request(self._gate, args, kwargs)
        self._last: Verdict | None = None

    def run(self) -> Any:
        guard = self._guard
        if not (guard.options.retries or guard.options.fallback or _rejection.get()):
            result = guard.function(*self._args, **self._kwargs)
            if inspect.isawaitable(result):
                return self._judged_later(result)
            self._gate.judge(guard.offer(result, self._request)).enforce()
            return result
        attempt: _Attempt = tenacity.Retrying(**self._rules())(self._attempt, guard.function)
        result, ruling = attempt
        if guard.options.fallback and self._is_rejected((result, ruling)):
            result, ruling = self._attempt(guard.options.fallback)
        ruling.enforce()
        return result

    async def arun(self) -> Any:
        guard = self._guard
        if guard.options.retries:
            retrying = tenacity.AsyncRetrying(**self._rules())
            attempt: _Attempt = await retrying(self._aattempt, guard.function)
            result, ruling = attempt
        else:
            result, ruling = await self._aattempt(guard.function)
        if guard.options.fallback and self._is_rejected((result, ruling)):
            result, ruling = await self._aattempt(guard.options.fallback)
        ruling.enforce()
        return result

    def _rules(self) -> dict[str, Any]:
        return {
            "stop": tenacity.stop_after_attempt(self._guard.options.retries + 1),
            "retry": tenacity.retry_if_result(self._is_rejected),
            "retry_error_callback": lambda state: state.outcome.result(),
        }

    @staticmethod
    def _is_rejected(attempt: _Attempt) -> bool:
        """An unchecked payload may be fine, and an observed one goes on, so neither repeats."""
        return attempt[1].halts and attempt[1].verdict.outcome == "reject"

    def _attempt(self, function: Callable[..., Any]) -> _Attempt:
        with _offering(self._last):
            result = function(*self._args, **self._kwargs)
        ruling = self._gate.judge(self._guard.offer(result, self._request))
        self._last = ruling.verdict
        return result, ruling

    async def _aattempt(self, function: Callable[..., Any]) -> _Attempt:
        with _offering(self._last):
            result = function(*self._args, **self._kwargs)
            result = await result if inspect.isawaitable(result) else result
        ruling = await self._gate.ajudge(self._guard.offer(result, self._request))
        self._last = ruling.verdict
        return result, ruling

    async def _judged_later(self, pending: Awaitable[Any]) -> Any:
        """For an async function under a plain decorator, which hides that it is async."""
        result = await pending
        (await self._gate.ajudge(self._guard.offer(result, self._request))).enforce()
        return result
