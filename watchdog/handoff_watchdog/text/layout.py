"""The layout of plain text or Markdown: its lines, list items, headings, tables and code."""

import csv
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from handoff_watchdog.core.patterns import regex

Part = Literal["prose", "item", "heading", "row", "code"]

# A line break between two lower-case words only wraps a line.
_LINE = regex(r"(?:[^\n]++|(?:(?<=[a-z,])|(?<=[a-z,]\r))\n(?= {0,4}[a-z]+ ))++")
_MARKER = regex(r"(?:> ?)*+(?:(#{1,6}) +|([-*+] +(?:\[[ xX]\] +)?|• *|\d\d?[.)] +))?")
_RULE = regex(r"[\s|:+=-]*")
_A_DIGIT = regex(r"\d")
_BOLD = regex(r"\*\*[^*\d]+\*\*:?")
_LONGEST_HEADING = 100
_LONGEST_ROW = 2000
_LONGEST_CELL = 40


class Line(NamedTuple):
    """A line as a reader sees it: joined where it was wrapped, and without its bullet or `#`."""

    text: str
    start: int
    part: Part
    cells: tuple[str, ...] = ()


def blocks(text: str) -> Iterator[Line | list[Line]]:
    """Each line that says something, and each table as its rows, the header first."""
    for (mark, _), run in groupby(_lines(text), _shape):
        alike = list(run)
        # Two lines with a comma each may be two sums of money, unless the first is a header.
        has_a_header = mark in "|\t" or not _A_DIGIT.search(alike[0].text)
        if mark and len(alike) >= (2 if has_a_header else 3):
            yield [_as_a_row(line, mark) for line in alike]
        else:
            yield from alike


def _lines(text: str) -> Iterator[Line]:
    is_code = False
    for match in _LINE.finditer(text):
        whole = match[0].rstrip(" \r")
        line = whole.lstrip(" \r")
        if line.startswith("```") and line.count("```") == 1:
            is_code = not is_code
        elif not _RULE.fullmatch(line):
            start = match.start() + len(whole) - len(line)
            yield Line(line, start, "code") if is_code else _without_its_marker(line, start)


def _without_its_marker(line: str, start: int) -> Line:
    marker = _MARKER.match(line)
    assert marker, "every part of the pattern is optional"
    part: Part = "item" if marker[2] else "prose"
    if len(line) < _LONGEST_HEADING and (marker[1] or _BOLD.fullmatch(line)):
        part = "heading"
    return Line(line[marker.end() :], start + marker.end(), part)


def _as_a_row(line: Line, mark: str) -> Line:
    part: Part = "code" if line.part == "code" else "row"
    return Line(line.text, line.start, part, _cells(line.text, mark))


def _cells(line: str, mark: str) -> tuple[str, ...]:
    if mark in ",;" and '"' in line and "\n" not in line and "\r" not in line:
        return tuple(map(str.strip, next(csv.reader([line], delimiter=mark))))
    return tuple(map(str.strip, line.removeprefix("|").removesuffix("|").split(mark)))


def _shape(line: Line) -> tuple[str, int]:
    """The mark that would part this line's cells if it were a row, and how many it would have."""
    text = line.text
    if len(text) >= _LONGEST_ROW or line.part in ("item", "heading"):
        return "", 0
    for mark in "|\t;,":
        if mark not in text or (mark in ";," and (f"{mark} " in text or ": " in text)):
            continue
        cells = _cells(text, mark)
        if len(cells) > 1 and (mark in "|\t" or max(map(len, cells)) <= _LONGEST_CELL):
            return mark, len(cells)
    return "", 0
