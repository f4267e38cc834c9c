"""Which run a piece of code belongs to, in tasks, threads and pools."""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any, Protocol
from weakref import WeakKeyDictionary, WeakSet


class AnyRun(Protocol):
    """All that this module needs to know of a run."""

    has_ended: bool


@dataclass(frozen=True, slots=True)
class _Place:
    run: AnyRun | None
    outer: "_Place | None"
    is_joined: bool
    """The code was given the run by name, and did not come from the block that opened it."""


_place: ContextVar[_Place | None] = ContextVar("handoff_watchdog_run", default=None)
_open: WeakKeyDictionary[AnyRun, WeakSet[threading.Thread]] = WeakKeyDictionary()
"""The open runs of this process, each with the threads that are older than it."""

carried_into_pools: list[ContextVar[Any]] = [_place]
"""What a job of a `ThreadPoolExecutor` takes over from the code that submits it."""


def current_scope() -> AnyRun | None:
    """A task that outlives its run may be a worker, so it leaves once another run is open."""
    place = _place.get()
    if place is None or place.run is None:
        return None
    return None if place.run.has_ended and _open and not place.is_joined else place.run


def is_inherited() -> bool:
    """Whether the context here descends from that of the block which opened its run."""
    place = _place.get()
    return place is not None and not place.is_joined


def has_lost_its_run() -> bool:
    """Whether code that is in no run may be working for one, on a thread or through a queue."""
    return bool(_open) and current_scope() is None


def runs_older_than_this_thread() -> list[AnyRun]:
    """The open runs that may have started this thread."""
    thread, runs = threading.current_thread(), (reference() for reference in _open.keyrefs())
    return [run for run in runs if run and thread not in _open.get(run, (thread,))]


def opened(run: AnyRun) -> None:
    _open[run] = WeakSet(threading.enumerate())


def closed(run: AnyRun) -> None:
    _open.pop(run, None)


def enter(run: AnyRun | None, *, is_joined: bool) -> None:
    _place.set(_Place(run, _place.get(), is_joined))


def leave(run: AnyRun | None) -> None:
    """No token: one run may be open in many threads, and a fixture leaves in another context."""
    place = _place.get()
    if place and place.run is run:
        _place.set(place.outer)


@contextmanager
def within(run: AnyRun | None) -> Iterator[None]:
    enter(run, is_joined=True)
    try:
        yield
    finally:
        leave(run)


def call_within(run: AnyRun, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with within(run):
        return function(*args, **kwargs)


async def await_within(
    run: AnyRun, function: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    with within(run):
        return await function(*args, **kwargs)


@functools.cache
def follow_threads() -> None:
    """Wrap `ThreadPoolExecutor.submit`, whose jobs do not inherit context variables.

    `Thread.start` is left alone: a thread may be a worker that goes on to serve other runs.
    """
    plain_submit: Callable[..., Future[Any]] = ThreadPoolExecutor.submit

    @functools.wraps(plain_submit)
    def submit(self: Any, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        here = copy_context()
        values = {variable: here[variable] for variable in carried_into_pools if here.get(variable)}
        job = functools.partial(_call_with, values, fn) if values else fn
        return plain_submit(self, job, *args, **kwargs)

    ThreadPoolExecutor.submit = submit  # type: ignore[method-assign]


def _call_with(
    values: dict[ContextVar[Any], Any], job: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    tokens = [variable.set(value) for variable, value in values.items()]
    try:
        return job(*args, **kwargs)
    finally:
        for token in tokens:
            token.var.reset(token)


def _after_fork() -> None:
    """A pool's worker outlives the run in which it happened to be forked."""
    _place.set(None)
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
