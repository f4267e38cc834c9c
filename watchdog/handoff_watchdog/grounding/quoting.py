"""The part of a long sentence that a finding should show."""

import re

from handoff_watchdog.core.patterns import regex

# A finding shows 160 characters, and would cut the middle out of more.
_ROOM = 158
_WORD = regex(r"\w{2,}|\d")


def excerpt(quoted: str, about: str, room: int = _ROOM) -> str:
    """The run of whole words that has most of the words of `about`."""
    if len(quoted) <= room + 2 or not quoted.startswith('"'):
        return quoted
    text, wanted = quoted[1:-1], set(_WORD.findall(about.lower()))
    words = list(re.finditer(r"\S+", text))
    held = [wanted.intersection(_WORD.findall(word[0].lower())) for word in words]

    def run(first: int) -> range:
        ends = (
            at for at in range(first, len(words)) if words[at].end() > words[first].start() + room
        )
        return range(first, max(next(ends, len(words)), first + 1))

    runs = [run(first) for first in range(len(words))]
    runs = runs[: next(at for at, span in enumerate(runs) if span.stop == len(words)) + 1]
    sizes = [sum(map(len, set().union(*held[span.start : span.stop]))) for span in runs]
    best = [span for span, size in zip(runs, sizes, strict=True) if size == max(sizes)]
    span = best[0] if best[0].start == 0 else best[len(best) // 2]
    return f'"{text[words[span.start].start() : words[span.stop - 1].end()]}"'
