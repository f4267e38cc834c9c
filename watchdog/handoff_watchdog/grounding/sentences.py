"""Text cut into sentences and tables, each a verbatim part of it."""

import csv
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from handoff_watchdog.core.text import word_set

_END = re.compile(r"""[.!?]["'”’)\]*]{0,3}\s|[。！？]|(?<=[a-z]{2})\.(?=[A-Z][a-z])""")
_ABBREVIATIONS = word_set(
    "mr mrs ms dr prof st mt jr sr vs approx inc ltd co corp dept fig gen gov sen rep lt col sgt "
    "capt rev jan feb mar apr jun jul aug sep sept oct nov dec ave blvd rd ca est"
)
_LAST_WORD = re.compile(r"\w*$")
_ENDS_ANYWAY = re.compile(r"°|..\. (?:The|It|This|They|He|She|In|There|However)\b")
_LINE_END = re.compile(r"(?<![a-z,])(?<![a-z,]\r)\n|\n(?![a-z]+ )")
_RULE = re.compile(r"[\s|:+=-]*")
_LONGEST = 700
_LONGEST_CELL = 40


class Row(NamedTuple):
    text: str
    cells: list[str]


def sentences(line: str) -> Iterator[str]:
    start = 0
    for end in _END.finditer(line):
        if not _goes_on(line, start, end):
            yield from _pieces(line[start : end.end()])
            start = end.end()
    yield from _pieces(line[start:])


def _goes_on(line: str, start: int, end: re.Match[str]) -> bool:
    if not end[0].startswith("."):
        return False
    before = line[max(start, end.start() - 12) : end.start()]
    word = _LAST_WORD.findall(before)[0]
    following = line[end.end() : end.end() + 1]
    if before.lower().endswith(("a.m", "p.m")):
        return not following.isupper()
    is_a_numeral = word.isdigit() and (before.strip(" *#") == word or following.islower())
    is_a_number_sign = word.lower() == "no" and following.isdigit()
    is_an_initial = (
        len(word) == 1 and word.isalpha() and not _ENDS_ANYWAY.match(line, end.start() - 2)
    )
    return is_a_numeral or is_a_number_sign or is_an_initial or word.lower() in _ABBREVIATIONS


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _LONGEST:
        cut = text.rfind(" ", start + _LONGEST // 2, start + _LONGEST) + 1 or start + _LONGEST
        yield text[start:cut].strip()
        start = cut
    if rest := text[start:].strip():
        yield rest


def blocks(text: str) -> Iterator[str | list[Row]]:
    """Each line, joined again where it was wrapped, and each table as its rows."""
    lines = [line.strip(" \r") for line in _LINE_END.split(text) if not _RULE.fullmatch(line)]
    for (mark, _), run in groupby(lines, _shape):
        alike = list(run)
        if mark and len(alike) >= (2 if mark in "|\t" else 3):
            yield [Row(line, _cells(line, mark)) for line in alike]
        else:
            yield from alike


def _cells(line: str, mark: str) -> list[str]:
    if mark in ",;" and "\n" not in line and "\r" not in line:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=mark))]
    return [cell.strip() for cell in line.removeprefix("|").removesuffix("|").split(mark)]


def _shape(line: str) -> tuple[str, int]:
    """What parts the cells of a table's row, and how many there are."""
    for mark in "|\t;," if len(line) < 2000 else "":
        if mark not in line:
            continue
        cells = _cells(line, mark)
        is_prose = f"{mark} " in line or ": " in line or max(map(len, cells)) > _LONGEST_CELL
        if len(cells) > 1 and (mark in "|\t" or not is_prose):
            return mark, len(cells)
    return "", 0
