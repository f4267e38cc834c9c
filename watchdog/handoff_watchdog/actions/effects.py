"""Let code that might run something again know that an action took effect inside it."""

import threading
from contextlib import AbstractContextManager
from contextvars import ContextVar
from weakref import WeakValueDictionary

from handoff_watchdog.actions.graph import current_task
from handoff_watchdog.core.holding import holding
from handoff_watchdog.runs import context
from handoff_watchdog.runs.run import current_run

_watching: ContextVar[tuple["Effects", ...]] = ContextVar("handoff_watchdog_effects", default=())
context.carried_into_pools.append(_watching)
_retried: WeakValueDictionary[int, "Effects"] = WeakValueDictionary()


class Effects:
    """The actions inside one call of a guarded function."""

    def __init__(self) -> None:
        self.has_any = False
        self.may_have_any = False
        """An action has begun inside it, or on a thread that it may have handed work to."""
        self.thread, self.run = threading.get_ident(), current_run()

    def watching(self) -> AbstractContextManager[None]:
        return holding(_watching, (*_watching.get(), self))

    def watch_other_threads(self) -> None:
        """Also count actions on other threads, which may be working for a call that can retry."""
        _retried[id(self)] = self


def note_a_beginning() -> None:
    """An action's body is about to run. Each call that may have asked for it must not retry."""
    for effects in _watching.get():
        effects.may_have_any = True
    run, thread = current_run(), threading.get_ident()
    # The references are copied in one step, so other threads may add to them meanwhile.
    for call in filter(None, (reference() for reference in _retried.valuerefs())):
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
