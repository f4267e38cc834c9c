"""Turn what a format's reader finds into events, joining each result to its call."""

from collections import deque
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.tags import tag_in
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.view import decoded
from handoff_watchdog.trace.events import Call, Event, Outcome, Result, Said, Speaker, Unseen
from handoff_watchdog.trace.trace import Trace

Message = dict[str, Any]

SPEAKERS: dict[str, Speaker] = {
    "user": "user",
    "human": "user",
    "system": "system",
    "developer": "system",
    "assistant": "agent",
    "ai": "agent",
    "model": "agent",
    "agent": "agent",
    "watchdog": "watchdog",
}
# Calls that are never answered must not make each later result dearer to place.
_MOST_WAITING = 1000


class UnknownShapeError(WatchdogUsageError):
    """A message is of no format that can be read."""


class Scribe:
    """Readers call it in the order of a message's parts. Adjacent texts become one event."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.step = -1
        self.agent = ""
        self._waiting: deque[Call] = deque(maxlen=_MOST_WAITING)
        self._instructions: set[str] = set()
        self._speaker: Speaker = "user"
        self._words: list[str] = []

    def begin(self, step: int) -> None:
        """Start on the next message."""
        self.flush()
        self.step, self.agent = step, ""

    def say(self, speaker: Speaker, words: Any) -> None:
        if speaker != self._speaker:
            self.flush()
        if words not in (None, "", []):
            self._speaker = speaker
            self._words.append(as_text(words))

    def call(self, tool: Any, arguments: Any, id: Any = "", description: Any = "") -> None:
        given = {} if arguments in (None, "") else decoded(arguments)
        call = Call(
            str(tool or ""), given, self.step, str(id or ""), self.agent, str(description or "")
        )
        self._waiting.append(call)
        self.add(call)

    def answer(
        self,
        content: Any,
        id: Any = "",
        tool: Any = "",
        flag: Outcome | None = None,
        did_run: bool = False,
    ) -> None:
        call, content = self._answered(str(id or ""), str(tool or "")), decoded(content)
        if tag := tag_in(content):
            flag, did_run = Outcome.REJECTED, tag.did_run
        self.add(Result(call, content, self.step, flag, did_run))

    def instruct(self, instructions: Any) -> None:
        """Say a system prompt that each request repeats, but only the first time."""
        if instructions and str(instructions) not in self._instructions:
            self._instructions.add(str(instructions))
            self.say("system", instructions)

    def has_called(self, id: Any) -> bool:
        """Whether this very message holds a call of that id."""
        return any(call.id == id and call.step == self.step for call in self._waiting)

    def awaits(self, id: Any) -> bool:
        return any(call.id == id for call in self._waiting)

    def miss(self, what: Any) -> None:
        # No flush, so that the words on either side of an image stay one message.
        self.trace.add(Unseen(str(what), self.step))

    def add(self, event: Event) -> None:
        self.flush()
        self.trace.add(event)

    def flush(self) -> None:
        if self._words:
            text, self._words = "\n".join(self._words), []
            is_ours = self._speaker != "system" and tag_in(text)
            speaker: Speaker = "watchdog" if is_ours else self._speaker
            self.trace.add(Said(speaker, text, self.step, self.agent))

    def _answered(self, id: str, tool: str) -> Call:
        """By its id. Without ids, results come in the order of the latest calls of their tool."""
        fitting = [call for call in self._waiting if id and call.id == id] or [
            call
            for call in self._waiting
            if not (id and call.id) and (not tool or call.tool == tool)
        ]
        if not fitting:
            self.add(call := Call(tool, {}, self.step, id, is_inferred=True))
            return call
        call = next((call for call in fitting if call.step == fitting[-1].step), fitting[0])
        self._waiting.remove(call)
        return call


def failed_if(flagged: object) -> Outcome | None:
    return Outcome.FAILED if flagged else None
