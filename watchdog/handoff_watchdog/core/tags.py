"""The tag at the end of a rejection's text, by which it is known when a conversation repeats it."""

from dataclasses import dataclass
from typing import Any

from handoff_watchdog.core.patterns import regex

_TAG = regex(r"\[record ([0-9a-f]{12})(, ran)?\]")
# A rejection is short, though a framework may wrap it in words of its own.
_LONGEST = 6000


@dataclass(frozen=True, slots=True)
class Tag:
    """Names the record of a rejection, and says whether the action had run by then."""

    record: str
    did_run: bool = False

    def __str__(self) -> str:
        return f"[record {self.record}{', ran' if self.did_run else ''}]"


def tag_in(content: Any) -> Tag | None:
    """The tag of a text, or of a record such as {"error": text}. A log of many is no rejection."""
    texts = list(content.values()) if isinstance(content, dict) and len(content) < 4 else [content]
    found = [
        match
        for text in texts
        if isinstance(text, str) and "[record " in text[:_LONGEST]
        for match in _TAG.findall(text[:_LONGEST])
    ]
    return Tag(found[0][0], bool(found[0][1])) if len(set(found)) == 1 else None
