"""What can happen in a run. An event never changes, so several traces may share it."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.text.failure import did_fail

Speaker = Literal["user", "system", "agent", "watchdog"]


class Outcome(StrEnum):
    """What came of a call."""

    SUCCEEDED = "succeeded"
    FAILED = "failed"
    REJECTED = "rejected"
    """The watchdog stopped the call, or withheld its result."""
    PENDING = "pending"
    """No result has come yet."""


@dataclass(frozen=True, eq=False)
class Said:
    """Words that were shown to someone. A model's thinking is never an event."""

    speaker: Speaker
    text: str
    step: int = 0
    """The index of the message that holds the event."""
    agent: str = ""
    """The speaker's name, where the format gives one."""


@dataclass(frozen=True, eq=False)
class Call:
    """An agent asks for a tool to be run."""

    tool: str
    arguments: Any
    step: int = 0
    id: str = ""
    agent: str = ""
    description: str = ""
    function: str = ""
    """The function's own name, where `tool` is an edge that has a longer one, like a method's."""
    is_inferred: bool = False
    """Only its result was recorded, so its arguments are not known."""

    @property
    def name(self) -> str:
        return self.function or self.tool


@dataclass(frozen=True, eq=False)
class Result:
    """What a call was answered with. JSON in a string has been decoded."""

    call: Call
    content: Any
    step: int = 0
    flag: Outcome | None = None
    """What the format or the gate says of it outright. None leaves that to the content."""
    did_run: bool = False
    """It was rejected, but only after the tool had run."""

    @cached_property
    def outcome(self) -> Outcome:
        return self.flag or (Outcome.FAILED if did_fail(self.content) else Outcome.SUCCEEDED)

    @property
    def took_effect(self) -> bool:
        return self.outcome is Outcome.SUCCEEDED or self.did_run

    @cached_property
    def text(self) -> str:
        return "" if self.content is None else as_text(self.content)


@dataclass(frozen=True, eq=False)
class Unseen:
    """Something that the model saw and we cannot, such as an image or what a summary replaced."""

    what: str
    step: int = 0


Event = Said | Call | Result | Unseen
