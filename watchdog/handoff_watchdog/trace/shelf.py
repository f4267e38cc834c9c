"""Keep the traces of recent conversations, so that each message is read once.

A kept trace is used only for a list that begins with the very messages it was read from. It is
taken off the shelf while it is in use, so no other conversation can add to it meanwhile.
"""

import threading
from collections.abc import Hashable, Iterable, Sequence
from enum import Enum
from typing import Any

from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.payload.withheld import Withheld
from handoff_watchdog.trace.events import Call, Event, Result, Said
from handoff_watchdog.trace.reading import MessageReader

_MOST_KEPT = 256
_MOST_CHARACTERS = 5_000_000


class KeptTrace(MessageReader):
    """A reader that can tell whether a list still begins with what it has read."""

    def __init__(self) -> None:
        super().__init__()
        self.size = 0
        self.logged: tuple[str, int, bool] | None = None
        """The latest record that logged it, how many events that covered, and if none was cut."""
        self.scanned: dict[tuple[str, ...], tuple[Withheld, int]] = {}
        """For each `redact` setting, what is hidden among so many of the first events."""
        self._messages: list[Any] = []
        # Each list and dict inside the messages, beside a shallow copy. Comparing the two lists
        # finds an edit at any depth without running a line of Python for each message.
        self._live: list[Any] = []
        self._copies: list[Any] = []
        self._is_watched = True

    def catch_up(self, messages: list[Any]) -> None:
        new, events = messages[self.count :], len(self.trace.events)
        self.read(new)
        self._messages += new
        self._watch(new)
        self.size += sum(map(size_of, self.trace.events[events:]))

    def is_start_of(self, messages: list[Any]) -> bool:
        count, own = self.count, self._messages
        if not (self._is_watched and 0 < count <= len(messages)):
            return False
        try:
            is_likely = own[-1:] == messages[count - 1 : count]
            return is_likely and own == messages[:count] and self._live == self._copies
        except Exception:  # An array, for one, refuses to say whether it equals another.
            return False

    def _watch(self, values: Iterable[Any]) -> None:
        stack, seen = list(values), set[int]()
        while stack:
            value = stack.pop()
            if isinstance(value, str | Enum | type | Event) or id(value) in seen:
                continue
            seen.add(id(value))
            if isinstance(value, dict | list):
                self._live.append(value)
                self._copies.append(value.copy())
                stack += value.values() if isinstance(value, dict) else value
            elif isinstance(value, tuple):
                stack += value
            elif hasattr(value, "__dict__") and not isinstance(value, Hashable):
                stack += (vars(value), getattr(value, "__pydantic_extra__", None))
            elif not isinstance(value, Hashable):
                self._is_watched = False
            elif hasattr(value, "__dict__"):
                # It may be a client, which leads to everything. Only its own fields are read.
                self._live.append(vars(value))
                self._copies.append(vars(value).copy())
                stack += (v for v in vars(value).values() if isinstance(v, dict | list))


class Shelf:
    """The most recently used traces, within a bound on their number and size."""

    def __init__(self) -> None:
        self.after_fork()
        reset_after_fork(self)

    def after_fork(self) -> None:
        self._kept: list[KeptTrace] = []
        self._lock = threading.Lock()

    def take(self, messages: Sequence[Any]) -> KeptTrace:
        """The trace of these messages, for the caller alone until it is put back."""
        messages = list(messages)
        with self._lock:
            longest_first = sorted(self._kept, key=lambda kept: -kept.count)
            kept = next((k for k in longest_first if k.is_start_of(messages)), None)
            if kept:
                self._kept.remove(kept)
        kept = kept or KeptTrace()
        kept.catch_up(messages)
        return kept

    def put_back(self, kept: KeptTrace) -> None:
        with self._lock:
            self._kept.append(kept)
            size = sum(other.size for other in self._kept)
            while len(self._kept) > 1 and (len(self._kept) > _MOST_KEPT or size > _MOST_CHARACTERS):
                size -= self._kept.pop(0).size


def size_of(event: Event) -> int:
    """About how many characters an event holds."""
    match event:
        case Said(text=held) | Result(content=held) | Call(arguments=held):
            return len(str(held))
    return 0
