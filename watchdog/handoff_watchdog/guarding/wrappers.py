"""Wrap a function in one of the same kind, since frameworks check whether it is async."""

import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any

from handoff_watchdog.gate.admissions import Admission
from handoff_watchdog.gate.pace import AWAITING, BLOCKING, Pace, finish
from handoff_watchdog.guarding.guarded import Guard
from handoff_watchdog.guarding.retrying import GuardedCall
from handoff_watchdog.guarding.streaming import Flow, async_relay, relay


def called_by(function: Callable[..., Any]) -> Callable[..., Any]:
    is_routine = inspect.isroutine(getattr(function, "func", function))
    return function if is_routine else type(function).__call__


def wrap(guard: Guard) -> Callable[..., Any]:
    """The guarded function."""
    function, options = guard.function, guard.options

    def plain(*args: Any, **kwargs: Any) -> Any:
        admission = finish(_admitted(guard, args, kwargs, BLOCKING))
        if not options.incoming:
            return GuardedCall(guard, args, kwargs, admission).run()
        with admission.running():
            return function(*args, **kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        admission = await _admitted(guard, args, kwargs, AWAITING)
        if not options.incoming:
            return await GuardedCall(guard, args, kwargs, admission).arun()
        with admission.running():
            return await function(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from relay(Flow(guard, args, kwargs)))

    called, like_it = called_by(function), functools.wraps(function)
    if inspect.isasyncgenfunction(called):
        return like_it(async_relay(functools.partial(Flow, guard)))
    if inspect.iscoroutinefunction(called):
        return like_it(coroutine)
    return like_it(generator if options.stream or inspect.isgeneratorfunction(called) else plain)


async def _admitted(
    guard: Guard, args: tuple[Any, ...], kwargs: dict[str, Any], pace: Pace
) -> Admission:
    """Raises if the incoming argument is rejected, or if the call breaks a rule."""
    gate = guard.find_gate()
    if guard.options.incoming and (incoming := guard.incoming(gate, args, kwargs)):
        (gate.judge(incoming) if pace is BLOCKING else await gate.ajudge(incoming)).enforce()
    if (offer := guard.call(gate, args, kwargs)) is None:
        return Admission()
    (await gate.chain(offer, pace)).enforce()
    return offer.admission
