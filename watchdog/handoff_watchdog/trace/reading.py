"""Read a list of messages into a trace, and later only what has been added to it."""

from collections.abc import Iterable, Sequence
from typing import Any

from handoff_watchdog.payload.plain import Copier
from handoff_watchdog.trace.chat_messages import ChatMessages
from handoff_watchdog.trace.events import Event
from handoff_watchdog.trace.formats import read_message
from handoff_watchdog.trace.scribe import Scribe, UnknownShapeError
from handoff_watchdog.trace.trace import Trace


class MessageReader:
    """Takes messages of any known format, mixed as they come, and ready-made events."""

    def __init__(self) -> None:
        self.trace = Trace()
        self.count = 0
        self.copier = Copier()
        """It holds the conversation to the limits of a payload, and notes each `SecretStr`."""
        self._scribe = Scribe(self.trace)

    def read(self, messages: Iterable[Any]) -> Trace:
        for message in messages:
            self._scribe.begin(self.count)
            if isinstance(message, Event):
                self._scribe.add(message)
            else:
                self._read_plain(self.copier.payload(message))
            self.count += 1
        self._scribe.flush()
        return self.trace

    def _read_plain(self, message: Any) -> None:
        try:
            read_message(message, self._scribe)
        except (AttributeError, TypeError) as error:
            raise UnknownShapeError(
                f"Message {self.count} of the conversation has a part of no known shape ({error})."
            ) from error


def read_trace(messages: Sequence[Any]) -> Trace:
    """The trace of some messages. Raises a usage error for a shape that is not known."""
    return messages.trace if isinstance(messages, ChatMessages) else MessageReader().read(messages)
