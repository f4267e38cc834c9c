"""Which run a piece of code belongs to, in tasks, threads and pools."""

import functools
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol


class Scope(Protocol):
    """All that this module needs to know of a run."""

    has_ended: bool


@dataclass(frozen=True, slots=True)
class _Entered:
    run: Scope | None
    outer: "_Place"


# A thread holds only a weak reference: it may be a worker that goes on to serve other runs.
_Place = _Entered | weakref.ref[Scope] | None

_place: ContextVar[_Place] = ContextVar("handoff_watchdog_run", default=None)


def current_scope() -> Scope | None:
    place = _place.get()
    if place is None or isinstance(place, _Entered):
        return place.run if place else None
    run = place()
    return run if run and not run.has_ended else None


def enter(run: Scope | None) -> None:
    _place.set(_Entered(run, _place.get()))


def leave(run: Scope | None) -> None:
    """No token: one run may be open in many threads, and a fixture leaves in another context."""
    place = _place.get()
    if isinstance(place, _Entered) and place.run is run:
        _place.set(place.outer)


@contextmanager
def within(run: Scope | None) -> Iterator[None]:
    enter(run)
    try:
        yield
    finally:
        leave(run)


def call_within(run: Scope, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with within(run):
        return function(*args, **kwargs)


async def await_within(
    run: Scope, function: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    with within(run):
        return await function(*args, **kwargs)


@functools.cache
def follow_threads() -> None:
    """Threads do not inherit context variables, so wrap the two calls that hand work to one."""
    plain_start = threading.Thread.start
    plain_submit: Callable[..., Future[Any]] = ThreadPoolExecutor.submit

    @functools.wraps(plain_start)
    def start(self: threading.Thread) -> None:
        if run := current_scope():
            _lend(self, weakref.ref(run))
        plain_start(self)

    @functools.wraps(plain_submit)
    def submit(self: Any, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        run = current_scope()
        if run is None:
            return plain_submit(self, fn, *args, **kwargs)
        # The job joins the run. A thread that the pool starts for it does not.
        with within(None):
            return plain_submit(self, functools.partial(call_within, run, fn), *args, **kwargs)

    threading.Thread.start = start  # type: ignore[method-assign]
    ThreadPoolExecutor.submit = submit  # type: ignore[method-assign]


def _lend(thread: threading.Thread, run: weakref.ref[Scope]) -> None:
    body = thread.run

    def joined() -> None:
        # The attribute is a cycle, which would keep the thread alive after its end.
        vars(thread).pop("run", None)
        _place.set(run)
        body()

    vars(thread)["run"] = joined


if hasattr(os, "register_at_fork"):
    # A pool's worker outlives the run in which it happened to be forked.
    os.register_at_fork(after_in_child=lambda: _place.set(None))
