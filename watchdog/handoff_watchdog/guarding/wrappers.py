"""A wrapper of the same kind as the function: frameworks choose sync or async by looking."""

import functools
import inspect
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from handoff_watchdog.gate.pace import AWAITING, BLOCKING, Pace, finish
from handoff_watchdog.guarding.guarded import Guard
from handoff_watchdog.guarding.retrying import Call
from handoff_watchdog.guarding.streaming import Flow, async_relay, relay


def called_by(function: Callable[..., Any]) -> Callable[..., Any]:
    is_routine = inspect.isroutine(getattr(function, "func", function))
    return function if is_routine else type(function).__call__


def wrap(guard: Guard) -> Callable[..., Any]:
    function, options = guard.function, guard.options
    called = called_by(function)
    wrapper: Callable[..., Any]
    if inspect.isasyncgenfunction(called):
        wrapper = async_relay(functools.partial(Flow, guard))
    elif inspect.iscoroutinefunction(called):
        wrapper = _before_async(guard) if options.incoming else _after_async(guard)
    elif options.stream or inspect.isgeneratorfunction(called):
        wrapper = _generator(guard)
    else:
        wrapper = _before(guard) if options.incoming else _after(guard)
    return functools.wraps(function)(wrapper)


async def _admitted(
    guard: Guard, args: tuple[Any, ...], kwargs: dict[str, Any], pace: Pace
) -> AbstractContextManager[None]:
    """Raises if the call breaks a rule. Else the function is to run inside what this gives."""
    gate = guard.find_gate()
    if (offer := guard.call(gate, args, kwargs)) is None:
        return nullcontext()
    (await gate.chain(offer, pace)).enforce()
    return offer.admission.running()


def _after(guard: Guard) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        with finish(_admitted(guard, args, kwargs, BLOCKING)):
            return Call(guard, args, kwargs).run()

    return wrapper


def _after_async(guard: Guard) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        with await _admitted(guard, args, kwargs, AWAITING):
            return await Call(guard, args, kwargs).arun()

    return wrapper


def _before(guard: Guard) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        gate = guard.find_gate()
        if offer := guard.incoming(gate, args, kwargs):
            gate.judge(offer).enforce()
        with finish(_admitted(guard, args, kwargs, BLOCKING)):
            return guard.function(*args, **kwargs)

    return wrapper


def _before_async(guard: Guard) -> Callable[..., Any]:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        gate = guard.find_gate()
        if offer := guard.incoming(gate, args, kwargs):
            (await gate.ajudge(offer)).enforce()
        with await _admitted(guard, args, kwargs, AWAITING):
            return await guard.function(*args, **kwargs)

    return wrapper


def _generator(guard: Guard) -> Callable[..., Any]:
    def wrapper(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from relay(Flow(guard, args, kwargs)))

    return wrapper
