"""One span of a trace, whichever product exported it."""

import datetime
from dataclasses import dataclass
from typing import Any, Literal

SpanKind = Literal["model", "tool", "other"]


@dataclass
class Span:
    """`input` and `output` are None where they were not captured."""

    trace: str
    id: str
    parent: str | None
    start: float
    kind: SpanKind = "other"
    name: str = ""
    input: Any = None
    output: Any = None
    error: str | None = None
    call_id: str | None = None
    agent: str | None = None
    tools: Any = None
    """The definitions that a model was given."""


def seconds(time: Any) -> float:
    """A time as the exports of Langfuse and LangSmith write it."""
    if isinstance(time, int | float):
        return time
    moment = datetime.datetime.fromisoformat(time)
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
