"""Let code that might run something again know that an action took effect inside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_watching: ContextVar[tuple["Effects", ...]] = ContextVar("handoff_watchdog_effects", default=())


class Effects:
    def __init__(self) -> None:
        self.has_any = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        outer = _watching.get()
        _watching.set((*outer, self))
        try:
            yield
        finally:
            # No token: an abandoned coroutine is closed from whatever context collects it.
            if self in _watching.get():
                _watching.set(outer)


def note_an_effect() -> None:
    for effects in _watching.get():
        effects.has_any = True
