"""Let code that might run something again know that an action took effect inside it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from weakref import WeakSet

from handoff_watchdog.actions.graph import current_task
from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.runs import context
from handoff_watchdog.runs.run import current_run

_watching: ContextVar[tuple["Effects", ...]] = ContextVar("handoff_watchdog_effects", default=())
context.carried_into_pools.append(_watching)


class Effects:
    """The actions inside one call of a guarded function."""

    def __init__(self) -> None:
        self.has_any = False
        self.may_have_any = False
        """An action has begun inside it, or on a thread that it may have handed work to."""
        self.thread, self.run = threading.get_ident(), current_run()

    @contextmanager
    def watching(self) -> Iterator[None]:
        outer = _watching.get()
        _watching.set((*outer, self))
        try:
            yield
        finally:
            # A reset token would fail when an abandoned coroutine is closed in another context.
            if self in _watching.get():
                _watching.set(outer)

    def watch_other_threads(self) -> None:
        """For a call that may be retried. A thread does not say whose work it does."""
        with _retried.lock:
            _retried.calls.add(self)


class _Retried:
    def __init__(self) -> None:
        self.calls: WeakSet[Effects] = WeakSet()
        self.after_fork()
        reset_after_fork(self)

    def after_fork(self) -> None:
        self.lock = threading.Lock()


_retried = _Retried()


def note_a_beginning() -> None:
    """An action's body is about to run. Each call that may have asked for it must not retry."""
    for effects in _watching.get():
        effects.may_have_any = True
    run, thread = current_run(), threading.get_ident()
    with _retried.lock:
        calls = list(_retried.calls)
    for call in calls:
        is_elsewhere = call.thread != thread
        if not (run and call.run):
            is_ours = is_elsewhere or call.run is not run
        elif context.is_inherited():
            # A graph's node and a task on this thread bring their callers in their context.
            is_ours = (
                run.outermost_id == call.run.outermost_id and is_elsewhere and not current_task()
            )
        else:
            is_ours = run.outermost_id == call.run.outermost_id
        call.may_have_any |= is_ours


def note_an_effect() -> None:
    """An action has run, inside each call that is watching."""
    for effects in _watching.get():
        effects.has_any = effects.may_have_any = True
