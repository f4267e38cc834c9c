"""A transcript on disk, which Claude Code may be writing at this moment."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from handoff_watchdog.trace.events import Event, Unseen
from handoff_watchdog.trace.exports.claude_transcripts import runs_of_agents
from handoff_watchdog.trace.formats import read_message
from handoff_watchdog.trace.scribe import Scribe
from handoff_watchdog.trace.trace import Trace

# The end of a transcript is its latest results. Ten are enough to show a loop of one call.
_FEWEST_RESULTS, _MOST_RESULTS = 10, 40
_ENOUGH_BYTES, _MOST_BYTES = 200_000, 2_000_000
_BYTES_AROUND_A_WORD = 120
_EARLIER_REQUESTS = 3


class TranscriptFile:
    """A session's lines. Parsing is slow, so older lines stay bytes until they are needed."""

    def __init__(self, path: Path) -> None:
        self.exists = path.is_file()
        self.data = path.read_bytes() if self.exists else b""
        self.start_of_end = self._find_the_end()
        self.is_cut_in_a_step = False
        """A line with a call or a result is not whole. Known once `runs` has been called."""
        self._runs: dict[int, dict[str, list[Event]]] = {}

    def runs(self, whole: bool) -> dict[str, list[Event]]:
        """The events of each agent by its id, which is "" for the main one."""
        start = 0 if whole else self.start_of_end
        if start not in self._runs:
            self._runs[start] = dict(self._read(start))
        return {agent: list(events) for agent, events in self._runs[start].items()}

    def _read(self, start: int) -> Iterator[tuple[str, list[Event]]]:
        for agent, run in runs_of_agents(list(self._lines(start))):
            scribe = Scribe(Trace())
            scribe.say("system", run.instructions)
            if start or self.is_cut_in_a_step or not run.is_whole:
                scribe.add(Unseen("a part of the transcript"))
            for step, message in enumerate(run.messages, 1):
                scribe.begin(step)
                read_message(message, scribe)
            scribe.flush()
            yield agent, scribe.trace.events

    def has_answered(self, call_id: str) -> bool:
        """Whether it holds the result of a call."""
        mention = re.compile(rb'"tool_use_id": ?"%s"' % re.escape(call_id.encode()))
        return bool(mention.search(self.data, self.start_of_end) or mention.search(self.data))

    def holds_near_its_end(self, text: str) -> bool:
        return self.data.find(_as_stored(text), self.start_of_end) >= 0

    def first_mentions(self, words: Iterable[str]) -> Iterator[str]:
        """The text around each word where it first stands, if that is before the end."""
        for word in words:
            spelling = _as_stored(word)
            if (at := self.data.find(spelling, 0, self.start_of_end)) >= 0:
                start, end = at - _BYTES_AROUND_A_WORD, at + len(spelling) + _BYTES_AROUND_A_WORD
                text = self.data[max(start, 0) : end].decode(errors="replace")
                yield text.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"')

    def _find_the_end(self) -> int:
        size = results = 0
        for line in self._lines_before(len(self.data)):
            size, results = size + len(line), results + (b'"tool_result"' in line)
            most = _ENOUGH_BYTES if results >= _FEWEST_RESULTS else _MOST_BYTES
            if size > most or results == _MOST_RESULTS:
                break
        return len(self.data) - size

    def _lines_before(self, end: int) -> Iterator[bytes]:
        """The latest comes first."""
        while end:
            start = self.data.rfind(b"\n", 0, end - 1) + 1
            yield self.data[start:end]
            end = start

    def _lines(self, start: int) -> Iterator[Any]:
        """Those from `start` on, after what the user last said before it."""
        said = (x for x in self._lines_before(start) if b'"tool_' not in x and b'"user"' in x)
        requests = list(islice(said, _EARLIER_REQUESTS))
        for line in (*reversed(requests), *self.data[start:].split(b"\n")):
            try:
                yield json.loads(line.decode("utf-8-sig", errors="replace"))
            except (ValueError, RecursionError):
                self.is_cut_in_a_step |= b'"tool_' in line


def _as_stored(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace")


def folder_at_the_start(transcript: Path) -> str:
    """Where the session began, or "" if the transcript does not say."""
    with suppress(OSError, ValueError), transcript.open("rb") as file:
        if found := re.search(rb'"cwd": ?("(?:[^"\\]|\\.)*")', file.read(_ENOUGH_BYTES)):
            return str(json.loads(found[1]))
    return ""
