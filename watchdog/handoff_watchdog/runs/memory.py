"""What a run remembers for judging its calls and replies, and whether that is everything."""

import os
import threading
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.secrets.echoes import Echoes
from handoff_watchdog.payload.withheld import Withheld
from handoff_watchdog.runs.visits import Visits
from handoff_watchdog.trace.events import Event, Said
from handoff_watchdog.trace.shelf import size_of

MOST_CHARACTERS = 5_000_000
MOST_SECRETS = 40_000
_GENERATED_ID = regex(r"[0-9a-f]{12}")


class _Events:
    """Past `MOST_CHARACTERS`, more than a model can attend to, the older half is forgotten."""

    def __init__(self) -> None:
        self.kept: list[Event] = []
        self.is_whole = True
        self.has_look_up = False
        self._size = 0

    def add(self, events: list[Event], is_a_look_up: bool) -> None:
        self.has_look_up |= is_a_look_up
        self.kept += events
        self._size += sum(map(size_of, events))
        while self._size > MOST_CHARACTERS:
            self.kept, self.is_whole = self.kept[len(self.kept) // 2 + 1 :], False
            self._size = sum(map(size_of, self.kept))


class Memory:
    """A child run hears its parents, and they hear it, but it does not hear other children."""

    def __init__(self, run_id: str, task: str, is_named: bool, visits: Visits) -> None:
        self._run_id, self._visits = run_id, visits
        self._opening: list[Event] = [Said("user", task)] if task else []
        self._visitor = os.urandom(8).hex()
        self._must_sign_in = is_named
        # A run with an id of ours, or with no task, began somewhere else.
        self.is_shared = is_named and (not task or bool(_GENERATED_ID.fullmatch(run_id)))
        self._own, self._with_children = _Events(), _Events()
        self._outer: list[Memory] = []
        self.withheld = Withheld()
        self._for_the_log: WeakKeyDictionary[Event, Event | None] = WeakKeyDictionary()
        self._lock = threading.Lock()

    def after_fork(self) -> None:
        self._lock, self._visitor = threading.Lock(), os.urandom(8).hex()
        self._must_sign_in = self.is_shared = True

    def begin_inside(self, parent: "Memory") -> None:
        self._outer = [*parent._outer, parent]
        self.withheld, self._for_the_log = parent.withheld, parent._for_the_log

    def add(
        self, events: list[Event], redacted: list[Event] | None, is_a_look_up: bool = False
    ) -> None:
        """`redacted` are the same events as a log may hold them, or None if it may not."""
        if self._must_sign_in:
            self._must_sign_in = False
            self._visits.note(self._run_id, self._visitor)
        for place, event in enumerate(events):
            if redacted is None or redacted[place] is not event:
                self._for_the_log[event] = redacted[place] if redacted else None
        with self._lock:
            self._own.add(events, is_a_look_up)
        for memory in (self, *self._outer):
            with memory._lock:
                memory._with_children.add(events, is_a_look_up)

    def miss_a_step(self) -> None:
        self._own.is_whole = False
        for memory in (self, *self._outer):
            memory._with_children.is_whole = False

    def note_secrets(self, secrets: Iterable[str]) -> None:
        """A later step may repeat them, and an earlier one may have."""
        with (*self._outer, self)[0]._lock:
            echoes = self.withheld.echoes
            for secret in secrets:
                echoes.add(secret)
            if len(known := echoes.secrets) > MOST_SECRETS:
                # The first ones are often the keys that the whole run works with.
                kept, quarter = list(known), MOST_SECRETS // 4
                self.withheld.echoes = Echoes(kept[:quarter] + kept[-2 * quarter :])

    def for_the_log(self, event: Event) -> Event | None:
        return self._for_the_log.get(event, event)

    def events(self) -> list[Event]:
        events: list[Event] = []
        for memory, heard in self._heard():
            with memory._lock:
                events += memory._opening + heard.kept
        return events

    def is_whole(self, needs_a_look_up: bool) -> bool:
        """With no guarded look-up at all, a call's values may well come from an unguarded one."""
        heard = self._heard()
        has_looked = not needs_a_look_up or any(events.has_look_up for _, events in heard)
        return has_looked and all(events.is_whole and run._is_alone() for run, events in heard)

    def _heard(self) -> list[tuple["Memory", _Events]]:
        return [*((memory, memory._own) for memory in self._outer), (self, self._with_children)]

    def _is_alone(self) -> bool:
        return not self.is_shared and self._visits.is_alone(self._run_id, self._visitor)
