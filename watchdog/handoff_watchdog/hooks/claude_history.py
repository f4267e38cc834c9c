"""What came before an event, from the transcripts of a session and the results that they lack."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from handoff_watchdog.hooks.claude_event import ClaudeEvent
from handoff_watchdog.hooks.late_results import LateResults
from handoff_watchdog.hooks.transcript_file import TranscriptFile
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.trace.events import Call, Event, Result, Said, Unseen
from handoff_watchdog.trace.scribe import failed_if

# Claude Code writes its transcript about ten times a second.
_LOOKS, _SECONDS_BETWEEN_LOOKS = 10, 0.05
_MOST_WORDS = 100


class ClaudeHistory:
    """Gives None where nothing is known, which is not the same as that nothing has happened."""

    def __init__(self, event: ClaudeEvent, late: LateResults) -> None:
        self._event, self._late = event, late
        self._subagents = event.transcript.parent / event.transcript.stem / "subagents"

    @cached_property
    def file(self) -> TranscriptFile:
        """The transcript of the agent that the event is about."""
        event = self._event
        if not event.agent:
            return TranscriptFile(event.transcript)
        if named := event.text("agent_transcript_path"):
            return TranscriptFile(Path(named).expanduser())
        # Older versions keep a sub-agent's lines among the main one's.
        return TranscriptFile(self._files_of_subagents().get(event.agent, event.transcript))

    def wait_for(self, text: str) -> None:
        """Wait briefly until the transcript holds a text, and so all that came before it."""
        for _ in range(_LOOKS):
            if self.file.holds_near_its_end(text):
                return
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            del self.file

    def recent(self) -> list[Event] | None:
        """The agent's latest steps, at a cost that does not grow with the session."""
        events = self.own(whole=False)
        if events is not None and self._event.agent:
            return [Unseen("the main agent's steps"), *events]
        return events

    def mentions_of(self, data: Any) -> list[Event]:
        """What older steps say around the words in some data: where an id or a secret came from."""
        text = " ".join(str(value) for _, value in scalars(data))
        words = dict.fromkeys(re.findall(r"\w[^\s'\"=,;:/]{2,}[^\s'\"=,;:/.)]", text))
        # A word of only letters is the least likely to be an id or a secret.
        likeliest = sorted(words, key=str.isalpha)[:_MOST_WORDS]
        call = Call("earlier steps", {}, is_inferred=True)
        return [call, Result(call, "\n".join(self.file.first_mentions(likeliest)))]

    def own(self, whole: bool = True) -> list[Event] | None:
        """The steps of the event's agent alone."""
        late = {step["id"]: step for step in self._late.missing_from(self.file.has_answered)}
        events = self.file.runs(whole).get(self._event.agent)
        if events is None:
            if not (late or self.file.exists):
                return None
            events = [Unseen("the transcript")]
        calls = {event.id: event for event in events if isinstance(event, Call)}
        for id, step in late.items():
            if id not in calls:
                calls[id] = Call(step["tool"], step["arguments"], len(events) + 1, id)
                events.append(calls[id])
            flag = failed_if(step["has_failed"])
            events.append(Result(calls[id], step["result"], len(events) + 1, flag))
        return events

    def whole(self) -> list[Event] | None:
        """The session with the work of all its agents, so that a count holds across them."""
        agent, own = self._event.agent, self.own()
        runs = self.file.runs(whole=True)
        paths = {"": self._event.transcript, **self._files_of_subagents()}
        for path in (path for id, path in paths.items() if id != agent):
            runs |= TranscriptFile(path).runs(whole=True)
        events = runs.get("") if agent else own
        if events is None:
            return None
        for id, run in runs.items():
            if id not in ("", agent):
                place = _place_of_the_report(id, events)
                events[place:place] = (e for e in run if isinstance(e, Call | Result | Unseen))
        return [*events, *_of_a_subagent(own or [])] if agent else events

    def _files_of_subagents(self) -> dict[str, Path]:
        paths = sorted(self._subagents.rglob("agent-*.jsonl"), key=lambda p: p.stat().st_mtime)
        return {path.stem.removeprefix("agent-"): path for path in paths}


def _place_of_the_report(agent: str, events: list[Event]) -> int:
    """A sub-agent's steps go before the last message that names it, or else at the end."""
    told = (n for n, e in enumerate(events) if isinstance(e, Said | Result) and agent in e.text)
    return max(told, default=len(events))


def _of_a_subagent(events: list[Event]) -> Iterator[Event]:
    """A sub-agent's events. Its user is another agent, whose words must not count as consent."""
    for event in events:
        if not isinstance(event, Said):
            yield event
        elif event.speaker != "agent":
            yield replace(event, speaker="system")
