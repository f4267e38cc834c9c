"""One run, as a file or a caller hands it over."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class RecordedRun:
    """`messages` are of any format that the trace reads, or ready-made events."""

    messages: Sequence[Any]
    id: str = ""
    tools: Any = None
    """The tools' definitions, as the model was given them."""
    actions: Collection[str] | None = None
    """The names of the tools that may change something, where someone has said."""
    place: str = ""
    """The file, and the line where the run begins."""
