"""The calls of a proxy's session, which are all the history that its rules can have."""

from dataclasses import replace
from typing import Any

from handoff_watchdog.payload.limits import MAX_CHARACTERS
from handoff_watchdog.tool_calls.readings import Reading
from handoff_watchdog.trace.events import Call, Event, Result, Unseen
from handoff_watchdog.trace.scribe import failed_if
from handoff_watchdog.trace.shelf import size_of


class SessionHistory:
    """Past the size limit of a conversation it forgets older results, but never a call."""

    def __init__(self) -> None:
        self.events: list[Event] = [Unseen("the conversation")]
        self._size = 0

    def add(self, tool: str, arguments: Any, reading: Reading) -> None:
        if reading.is_paused:
            return
        call = Call(tool, arguments or {}, len(self.events))
        result = Result(call, reading.payload, call.step, failed_if(reading.has_failed))
        self._size += size_of(result)
        if self._size > MAX_CHARACTERS:
            half = len(self.events) // 2
            self.events[:half] = map(_without_content, self.events[:half])
            self._size = sum(size_of(e) for e in (*self.events, result) if isinstance(e, Result))
        self.events += [call, result]


def _without_content(event: Event) -> Event:
    return replace(event, content=None, flag=event.outcome) if isinstance(event, Result) else event
