"""The sources as passages: sentences, fields and cells, each with what it stands under."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any

from handoff_watchdog.core.text import shown, spelled_key, word_set
from handoff_watchdog.grounding.claim_words import Stance, Word, words_in
from handoff_watchdog.grounding.lexicon import stem
from handoff_watchdog.grounding.references import without_references
from handoff_watchdog.grounding.stated_figures import (
    Figure,
    figures_implied,
    figures_in,
    set_beside,
)
from handoff_watchdog.text.dates import MONTHS, WEEKDAYS
from handoff_watchdog.text.layout import Line, blocks
from handoff_watchdog.text.sentences import sentences_of
from handoff_watchdog.text.units import unit_named

Terms = frozenset[str]
_LONGEST_LABEL = 80
_MOST_LABELS = 4
_MOST_INHERITED = 40
_NO = word_set("false no none")
_YES = word_set("true yes")
_EPOCH = datetime.datetime(1970, 1, 1)


@dataclass(slots=True)
class Passage:
    quoted: str
    """As a finding shows it."""
    words: list[Word]
    figures: list[Figure]
    under: Terms = frozenset()
    """The terms of its headings, of its row's labels and of the keys above it."""
    column: str = ""
    """The key or header of a field or cell. A sentence has none."""
    flag: Stance | None = None
    """Of a field that is true, false or null."""
    parent: str = ""
    """The key of a field's record, or the header of a cell's table."""
    terms: Terms = field(init=False)

    def __post_init__(self) -> None:
        own = [word.stem for word in self.words]
        own += [term for figure in self.figures for term in (*figure.terms, *_calendar(figure))]
        self.terms = frozenset(own)

    @property
    def in_context(self) -> str:
        """A sentence as it stands, and a field or a row after its record's key or its header."""
        text = self.quoted[1:-1] if self.quoted.startswith('"') else self.quoted
        return f"{self.parent}: {text}" if self.parent and self.column else text


def _calendar(figure: Figure) -> Iterator[str]:
    """A date also says its month and its day of the week."""
    for year, month, day in figure.days:
        try:
            date = datetime.date(year or 2000, month, day or 1)
        except ValueError:
            continue
        yield stem(MONTHS[month - 1])
        if year and day:
            yield WEEKDAYS[date.weekday()]


def sentence(text: str, under: Terms = frozenset()) -> Passage:
    plain = without_references(text)
    words, figures = words_in(plain), [*figures_in(plain), *figures_implied(plain)]
    set_beside(plain, words, figures)
    return Passage(shown(text), words, figures, under)


@lru_cache(maxsize=4096)
def key_terms(key: str) -> Terms:
    """`takeOut` also gives "takeout"."""
    parts = spelled_key(key).split()
    joined = (stem(first + second) for first, second in pairwise(parts))
    return sentence(" ".join(parts)).terms.union(joined)


def passages_in(value: Any, key: str = "", under: Terms = frozenset()) -> Iterator[Passage]:
    if isinstance(value, dict):
        yield from _record(value, key, _joined(under, key_terms(key)))
    elif isinstance(value, list) and _is_a_table(value):
        rows = [[str(cell) for cell in row] for row in value]
        yield from _table([Line(" | ".join(row), 0, "row", tuple(row)) for row in rows], under)
    elif isinstance(value, list):
        for item in value:
            yield from passages_in(item, key, under)
    elif isinstance(value, str) and (not key or "\n" in value or _is_prose(value)):
        yield from _text(value, _joined(under, key_terms(key)))
    else:
        yield _field(key, value, under)


def _is_prose(text: str) -> bool:
    return len(text) > _LONGEST_LABEL or text.count(" ") > (2 if text.endswith((".", "!")) else 5)


def _joined(outer: Terms, inner: Terms) -> Terms:
    return (outer if len(outer) < _MOST_INHERITED else frozenset()) | inner


def _record(record: dict[str, Any], parent: str, under: Terms) -> Iterator[Passage]:
    fields = {
        key: next(passages_in(value, key), None)
        for key, value in record.items()
        if (isinstance(value, str) and len(value) <= _LONGEST_LABEL) or key.lower() == "year"
    }
    labels = [label for label in fields.values() if label and _names_its_row(label)]
    if len(labels) <= _MOST_LABELS * 2:
        own = (label.terms - key_terms(label.column) for label in labels[:_MOST_LABELS])
        under = _joined(under, frozenset().union(*own))
    for key, value in record.items():
        for passage in passages_in(value, key, under):
            passage.parent = passage.parent or parent
            yield passage


def _names_its_row(label: Passage) -> bool:
    kinds = [figure.kind for figure in label.figures]
    return not kinds or "date" in kinds or kinds == ["year"] or len(label.words) > 2


def _field(key: str, value: Any, under: Terms) -> Passage:
    name, text = spelled_key(key), str(value)
    is_flag = value is None or isinstance(value, bool)
    plain = f"{name}: {'' if is_flag else without_references(text).replace('_', ' ')}"
    passage = Passage(
        f"{key}: {shown(value) if is_flag else text}".removeprefix(": "),
        words_in(plain),
        [figure for figure in figures_in(plain) if figure.start > len(name)] + _moment(value),
        _joined(under, key_terms(key)),
        name or "value",
    )
    unit = next(filter(None, map(unit_named, name.split()[:0:-1])), None)
    for figure in passage.figures:
        figure.unit, figure.beside = figure.unit or unit, passage.terms.difference(figure.terms)
    if value is None:
        passage.flag = Stance.UNKNOWN
    elif text.lower() in _NO | _YES:
        is_denied = (text.lower() in _NO) != any(w.stance == Stance.DENIED for w in passage.words)
        passage.flag = Stance.DENIED if is_denied else Stance.AFFIRMED
    if passage.flag is not None or value in (0, ""):
        for word in passage.words:
            word.stance = Stance.UNCLEAR
    return passage


def _moment(value: Any) -> list[Figure]:
    """The date and time that a Unix timestamp stands for."""
    if type(value) is not int or not (1e9 < value < 3e9 or 1e12 < value < 3e12):
        return []
    seconds = value if value < 3e9 else value // 1000
    return figures_in(str(_EPOCH + datetime.timedelta(seconds=seconds)))


def _is_a_table(rows: list[Any]) -> bool:
    return len(rows) > 1 and all(
        isinstance(row, list) and row and not any(isinstance(cell, list | dict) for cell in row)
        for row in rows
    )


def _table(rows: list[Line], under: Terms) -> Iterator[Passage]:
    # A header may go on in rows that have no label of their own.
    depth = 1 + next((n for n, row in enumerate(rows[1:4]) if row.cells[0]), 0)
    header = [
        " ".join(row.cells[column] for row in rows[:depth] if column < len(row.cells))
        for column in range(max(len(row.cells) for row in rows))
    ]
    titles = [sentence(title[:200]).terms for title in header]
    yield from (sentence(piece.text, under) for row in rows[:depth] for piece in sentences_of(row))
    for row in rows[depth:]:
        cells = [sentence(cell[:2000]) for cell in row.cells]
        labels = [cell.terms for cell in cells[1:] if _names_its_row(cell) and len(cell.words) < 6]
        named = _joined(under, cells[0].terms.union(*labels[:_MOST_LABELS]))
        quoted = shown(row.text)
        for cell, title, terms in zip(cells, header, titles, strict=False):
            cell.quoted, cell.under, cell.column = quoted, named | terms, title or "value"
            cell.parent = rows[0].text[:_LONGEST_LABEL]
            yield cell


def _text(text: str, under: Terms) -> Iterator[Passage]:
    heading: Terms = frozenset()
    for block in blocks(text):
        if isinstance(block, list):
            yield from _table(block, under | heading)
            continue
        found = [sentence(part.text, under | heading) for part in sentences_of(block)]
        yield from found
        if len(found) == 1 and len(block.text) < _LONGEST_LABEL and _is_a_heading(block):
            heading = found[0].terms


def _is_a_heading(line: Line) -> bool:
    """Sources are often plain text, where a heading is any short line with no stop."""
    is_an_item = line.part == "item" or ": " in line.text
    return line.text.endswith(":") or not (is_an_item or line.text.endswith((".", "?", "!", ",")))
