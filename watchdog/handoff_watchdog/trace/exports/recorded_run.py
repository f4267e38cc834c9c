"""One run, as a file or a caller hands it over."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from handoff_watchdog.trace.events import Said, Unseen
from handoff_watchdog.trace.exports.agent_steps import as_chat
from handoff_watchdog.trace.reading import MessageReader
from handoff_watchdog.trace.trace import Trace


@dataclass(frozen=True)
class RecordedRun:
    """`messages` are of any format that the trace reads. A step is an index among them."""

    messages: Sequence[Any]
    id: str = ""
    tools: Any = None
    """The tools' definitions, as the model was given them."""
    actions: Collection[str] | None = None
    """The names of the tools that may change something, where someone has said."""
    instructions: str = ""
    """A system prompt that the format keeps apart from its messages."""
    copied_steps: Collection[int] = ()
    """Those that were copied from another run. The model saw them, but did not take them here."""
    is_whole: bool = True
    """False where the model saw more than was recorded."""
    place: str = ""
    """The file, with the line where a file has several runs."""
    task: str = ""
    """What was asked, where the format keeps that apart from its messages."""

    def trace(self) -> Trace:
        """Raises a usage error for a message of no known shape."""
        reader = MessageReader()
        if self.instructions:
            reader.trace.add(Said("system", self.instructions))
        if not self.is_whole:
            reader.trace.add(Unseen("what was not recorded"))
        return reader.read(as_chat(self.messages))


@dataclass(frozen=True)
class Damage:
    """A file, a line or a run that cannot be used, and why."""

    place: str
    problem: str
    is_stray: bool = False
    """It is a file or a trace of some other kind, which merely lay among the runs."""

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}"
