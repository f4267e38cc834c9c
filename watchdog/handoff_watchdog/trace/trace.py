"""The events of one run, and the views that are kept up to date with them."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeVar

from handoff_watchdog.trace.events import Call, Event, Outcome, Result, Unseen


class TraceView(Protocol):
    """Whatever a check wants to know of a run, built from one event at a time."""

    def read(self, event: Event) -> None: ...


V = TypeVar("V", bound=TraceView)


class Trace:
    """It only grows. One judgement uses it at a time, so neither it nor a view needs a lock."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.calls: list[Call] = []
        self.is_whole = True
        """False where the model saw more than these events."""
        self._results: dict[Call, Result] = {}
        self._views: dict[type, tuple[Any, int]] = {}
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        self.events.append(event)
        if isinstance(event, Call):
            self.calls.append(event)
        elif isinstance(event, Result):
            self._results[event.call] = event
        elif isinstance(event, Unseen):
            self.is_whole = False

    def result_of(self, call: Call) -> Result | None:
        return self._results.get(call)

    def outcome_of(self, call: Call) -> Outcome:
        result = self._results.get(call)
        return result.outcome if result else Outcome.PENDING

    def view(self, kind: type[V]) -> V:
        """This trace's one view of a kind. It reads only the events that it has not seen yet."""
        # It is taken out first, so that a view which raises halfway is made afresh.
        view, seen = self._views.pop(kind, None) or (kind(), 0)
        for event in self.events[seen:]:
            view.read(event)
        self._views[kind] = view, len(self.events)
        return view
