"""Text cut into sentences, each a verbatim part of it with its place."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import word_set
from handoff_watchdog.text.layout import Line, Part, blocks

# The last case is a stop with no space after it, which scraped pages often have.
_END = regex(
    r"""[.!?。！？](?:["'”’)\]*_]{0,3}\s|(?<=[。！？])|(?<=[a-z]{2}\.)(?=[A-Z][a-z]+[ ,]))"""
)
_ABBREVIATIONS = word_set(
    "mr mrs ms dr prof st mt jr sr vs approx dept fig gen gov sen rep lt col sgt capt rev ca est "
    "cf incl excl jan feb mar apr jun jul aug sep sept oct nov dec"
)
# These end a sentence as often as not, so the next letter decides.
_MAY_COME_LAST = word_set("inc ltd co corp ave blvd rd etc no nr ref acct ext tel min max vol al")
_LAST_WORD = regex(r"\w*$")
# A single letter is an initial, except in "20 °C." or before a word that opens sentences.
_ENDS_ANYWAY = regex(r"°|..\. (?:The|It|This|They|He|She|We|In|There|However)\b")
LONGEST = 700
"""A longer sentence is cut at a space, which bounds the cost of reading any one."""


class Sentence(NamedTuple):
    """A sentence, a list item's sentence, a heading, a table's row or a line of code."""

    text: str
    start: int
    end: int
    part: Part


def sentences(text: str) -> list[Sentence]:
    """All of a text's sentences in order, so that `text[s.start : s.end] == s.text`."""
    found: list[Sentence] = []
    for block in blocks(text):
        for line in block if isinstance(block, list) else (block,):
            found += sentences_of(line)
    return found


def sentences_of(line: Line) -> Iterator[Sentence]:
    """The sentences of one line. A row or a line of code is never cut at a stop."""
    start = 0
    if line.part not in ("row", "code"):
        for end in _END.finditer(line.text):
            if not _goes_on(line.text, start, end):
                yield from _pieces(line, start, end.end())
                start = end.end()
    yield from _pieces(line, start, len(line.text))


def _goes_on(text: str, start: int, end: re.Match[str]) -> bool:
    stop, following = end.start(), text[end.end() : end.end() + 1]
    if text[stop] != ".":
        # As in: "Is it paid?" she asked.
        return len(end[0]) > 2 and following.islower()
    before = text[max(start, stop - 12) : stop]
    word = _LAST_WORD.findall(before)[0].lower()
    if word in _MAY_COME_LAST or before.lower().endswith(("a.m", "p.m")):
        return not following.isupper()
    if word.isdigit():
        return following.islower() or before.strip(" *#") == word
    if len(word) == 1:
        is_a_unit_or_ending = before[-2:-1] in ("'", "’", "/")
        return not (is_a_unit_or_ending or _ENDS_ANYWAY.match(text, stop - 2))
    return word in _ABBREVIATIONS


def _pieces(line: Line, start: int, end: int) -> Iterator[Sentence]:
    while start < end:
        cut = end
        if end - start > LONGEST:
            cut = line.text.rfind(" ", start + LONGEST // 2, start + LONGEST) + 1 or start + LONGEST
        piece = line.text[start:cut].lstrip()
        if text := piece.rstrip():
            at = line.start + cut - len(piece)
            yield Sentence(text, at, at + len(text), line.part)
        start = cut
