"""The conversation that one call or reply is judged against, and what a log may keep of it."""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from handoff_watchdog.config.settings import Policy
from handoff_watchdog.log.record import Record
from handoff_watchdog.payload.redaction import Redactor, redacted
from handoff_watchdog.payload.withheld import Withheld
from handoff_watchdog.runs.memory import Memory
from handoff_watchdog.trace.chat_messages import as_messages
from handoff_watchdog.trace.events import Call, Event, Result
from handoff_watchdog.trace.scribe import Message
from handoff_watchdog.trace.shelf import Shelf

PolicyOf = Callable[[str], Policy]
"""Gives the settings of a tool that a conversation names."""

# In characters. A short conversation is logged whole each time, which is easier to read.
_LONGEST_REPEATED = 4000
_MOST_LOGGED = 200_000
_OPENING_MESSAGES = 2
_MOST_GRADED = 100


class Transcript:
    """One judgement owns `trace` until it calls `release`. A run's transcript has a `memory`."""

    def __init__(
        self, shelf: Shelf, messages: list[Any], is_whole: bool, memory: Memory | None = None
    ) -> None:
        self._shelf: Shelf | None = shelf
        self._kept, self._memory = shelf.take(messages), memory
        self.messages, self.is_a_runs = messages, memory is not None
        self.trace = self._kept.trace
        self.is_whole = is_whole and self.trace.is_whole
        self._length = len(self.trace.events)

    def release(self) -> None:
        shelf, self._shelf = self._shelf, None
        if shelf:
            shelf.put_back(self._kept)

    def withheld(self, paths: Iterable[str], policy_of: PolicyOf) -> Withheld:
        """What must stay hidden of the messages that a caller gave. Each is searched only once."""
        withheld, count = self._kept.scanned.get(key := tuple(paths)) or (Withheld(), 0)
        if count < self._length:
            secrets = {*Redactor([self._messages(count)], key, frozenset(), ()).secrets}
            for event in self.trace.events[count : self._length]:
                if isinstance(event, Call | Result):
                    data = event.arguments if isinstance(event, Call) else event.content
                    if (policy := policy_of(_tool_of(event))).record == "none":
                        withheld.note(data)
                    if policy.redact:
                        secrets.update(Redactor([data], policy.redact, frozenset(), ()).secrets)
            for secret in (*secrets, *self._kept.copier.secrets):
                withheld.echoes.add(secret)
            self._kept.scanned[key] = withheld, self._length
        return withheld

    def latest(self, may_hold_secrets: bool) -> list[Message]:
        """The end of the conversation, which is what a grader is shown of it."""
        start = max(0, self._length - _MOST_GRADED)
        if may_hold_secrets:
            return list(as_messages(self.trace.events[start : self._length]))
        return self._messages(start)

    def log_in(self, record: Record, redactor: Redactor, policy_of: PolicyOf) -> None:
        """Add the messages that no earlier record holds, so that the log grows in proportion."""
        earlier = self._kept.logged if self._kept.size > _LONGEST_REPEATED else None
        record.conversation_follows, start, is_uncut = earlier or (None, 0, True)
        messages = _shortened(self._messages(start, policy_of))
        record.conversation = redactor.data(messages)
        is_uncut &= len(messages) == self._length - start
        record.is_conversation_whole = None if is_uncut and self.is_whole else False
        self._kept.logged = record.id, self._length, is_uncut

    def _messages(self, start: int, policy_of: PolicyOf | None = None) -> list[Message]:
        events: Iterable[Event] = self.trace.events[start : self._length]
        if self._memory:
            events = filter(None, map(self._memory.for_the_log, events))
        elif policy_of:
            events = filter(None, (_for_the_log(event, policy_of) for event in events))
        return list(as_messages(events))


def _for_the_log(event: Event, policy_of: PolicyOf) -> Event | None:
    """The event as the log may keep it, under the settings of the tool that it belongs to."""
    if not isinstance(event, Call | Result):
        return event
    policy = policy_of(_tool_of(event))
    if policy.record == "none" or not policy.redact:
        return None if policy.record == "none" else event
    if isinstance(event, Call):
        return replace(event, arguments=redacted(event.arguments, policy.redact))
    return replace(event, content=redacted(event.content, policy.redact))


def _tool_of(event: Call | Result) -> str:
    return (event if isinstance(event, Call) else event.call).tool


def _shortened(messages: list[Message]) -> list[Message]:
    opening = range(min(_OPENING_MESSAGES, len(messages)))
    room, kept = _MOST_LOGGED, []
    for position in (*opening, *range(len(messages) - 1, len(opening) - 1, -1)):
        room -= len(json.dumps(messages[position]))
        if room < 0:
            break
        kept.append(position)
    return [messages[position] for position in sorted(kept)]
