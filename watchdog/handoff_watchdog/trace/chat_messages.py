"""Events as chat-completions messages, which is how logs and users' graders get them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from handoff_watchdog.trace.events import Call, Event, Outcome, Result, Said
from handoff_watchdog.trace.scribe import Message
from handoff_watchdog.trace.trace import Trace


class ChatMessages(Sequence[Message]):
    """A trace where messages are expected. They are written out only if someone looks at them."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace

    @cached_property
    def _messages(self) -> list[Message]:
        return list(as_messages(self.trace.events))

    def __getitem__(self, index: Any) -> Any:
        return self._messages[index]

    def __len__(self) -> int:
        return len(self._messages)

    def __bool__(self) -> bool:
        return bool(self.trace.events)


def as_messages(events: Iterable[Event]) -> Iterator[Message]:
    """Reading these gives the same events, less what was unseen."""
    for event in events:
        if isinstance(event, Said):
            role = "assistant" if event.speaker == "agent" else event.speaker
            yield {"role": role, "content": event.text, **_given(name=event.agent)}
        elif isinstance(event, Call):
            described = _given(description=event.description)
            function = {"name": event.tool, **described, "arguments": event.arguments}
            call = {"id": event.id, "type": "function", "function": function}
            yield {"role": "assistant", "content": None, "tool_calls": [call]}
        elif isinstance(event, Result):
            flags = _given(
                is_error=event.flag is Outcome.FAILED,
                rejected=event.flag is Outcome.REJECTED,
                did_run=event.did_run,
            )
            answers = {"tool_call_id": event.call.id, "name": event.call.tool}
            yield {"role": "tool", **answers, "content": event.content, **flags}


def _given(**fields: Any) -> Message:
    return {name: value for name, value in fields.items() if value}
