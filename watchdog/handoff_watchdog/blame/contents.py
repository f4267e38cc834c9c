"""The values in a text or a payload, in a form that can be followed from step to step."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import clip, key_words
from handoff_watchdog.payload.ids import LINK
from handoff_watchdog.payload.plain import REDACTED
from handoff_watchdog.payload.view import View
from handoff_watchdog.payload.words import tokens
from handoff_watchdog.text.dates import WRITTEN_DATE, dates
from handoff_watchdog.text.quantities import quantities

Field = tuple[str, ...]
_ID = regex(
    rf"{LINK.pattern}|\b(?=[\w-]{{0,60}}\d)(?:[A-Za-z]|\d+[A-Za-z]+\d|\d\d+-\d{{3}})[\w-]+\b"
)
_NAME = regex(r"(?<=[\w,:] )[A-Z][^\W\d_]{2,30}(?: [A-Z][^\W\d_]{1,30}){0,3}\b")
_LONGEST_TEXT = 100_000
_MOST_VALUES = 20_000
_MOST_OPERANDS = 16


class Value(NamedTuple):
    """Equal values have the same `key`, however they are written. `is_whole` fills its field."""

    kind: Literal["id", "number", "date", "name", "flag", "blank"]
    key: str
    text: str
    path: Path
    is_whole: bool = True

    @property
    def field(self) -> Field:
        return key_words(last_key(self.path))

    @property
    def is_distinctive(self) -> bool:
        """Whether two steps are unlikely to hold it by chance."""
        is_small = self.kind == "number" and self.key.isdigit() and int(self.key) <= 12
        return not is_small and self.kind not in ("flag", "blank")

    def __str__(self) -> str:
        return f'"{clip(self.text, 60)}"' if self.kind in ("id", "name", "date") else self.text


class Contents:
    """What a step was given, or what it passed on."""

    def __init__(self, data: Any) -> None:
        self.view = view = View(data)
        cells = (cell for c in view.columns for cell in zip(c.paths, c.values, strict=True))
        empties = ((path, None) for path, node in (*view.lists, *view.objects) if not node)
        found = (value for cell in itertools.chain(empties, cells) for value in _values_at(*cell))
        self.values = list(itertools.islice(found, _MOST_VALUES))
        self.keys = {value.key for value in self.values}
        self._days = {value.key[:6] for value in self.values if value.kind == "date"}
        self.is_small = len({value.path for value in self.values}) <= 3
        self.field_names = {key_words(key) for _, node in view.objects for key in node} - {()}
        self.fields: dict[Field, dict[str, Value]] = {}
        for value in self.values:
            if value.is_whole and value.field:
                self.fields.setdefault(value.field, {}).setdefault(value.key, value)

    @cached_property
    def _words(self) -> str:
        return f" {' '.join(tokens(clip(self.view.text, _LONGEST_TEXT)))} "

    def holds(self, value: Value) -> bool:
        if value.kind in ("flag", "blank"):
            return value.key in self.fields.get(value.field, ())
        # The year is often left out, on one side or the other.
        if value.kind == "date" and (value.key[:6] in self.keys or value.key in self._days):
            return True
        is_worded = value.kind != "number" and f" {' '.join(tokens(value.text))} " in self._words
        return value.key in self.keys or is_worded

    def operands(self, value: Value) -> list[Value]:
        """The numbers here from which simple arithmetic gives `value`."""
        if value.kind != "number":
            return []
        number = float(value.key)
        # Tax or a discount moves a figure by a round rate that the input need not state.
        for old in itertools.islice(self.fields.get(value.field, {}).values(), _MOST_OPERANDS):
            if old.kind == "number" and abs(before := float(old.key)) >= 20:
                rate = round(number / before * 200) / 200
                if rate != 1 and 0.7 <= rate <= 1.3 and abs(before * rate - number) < 0.006:
                    return [old]
        return self._results.get(round(number, 2), [])

    @cached_property
    def _results(self) -> dict[float, list[Value]]:
        by_field: dict[Field, list[Value]] = defaultdict(list)
        for value in (value for value in self.values if value.kind == "number"):
            by_field[value.field].append(value)
        columns = [column for column in by_field.values() if len(column) > 1][:_MOST_OPERANDS]
        results = [(math.fsum(float(value.key) for value in column), column) for column in columns]
        for left, right in itertools.combinations(columns, 2):
            products = (float(a.key) * float(b.key) for a, b in zip(left, right, strict=False))
            results.append((math.fsum(products), left + right))
        few = list({v.key: v for v in self.values if v.kind == "number"}.values())
        for first, second in itertools.permutations(few[:_MOST_OPERANDS], 2):
            if (a := float(first.key)) and (b := float(second.key)):
                worked = (a + b, a - b, a * b, a / b, a * b / 100, a + a * b / 100, a - a * b / 100)
                results += [(n, [first, second]) for n in worked if abs(n) > 12 or n % 1]
        return {round(number, 2): operands for number, operands in reversed(results)}


def _values_at(path: Path, cell: Any) -> Iterator[Value]:
    if cell is None or (isinstance(cell, str) and not cell.strip()):
        yield Value("blank", "", "nothing", path)
    elif isinstance(cell, bool):
        yield Value("flag", str(cell), str(cell).lower(), path)
    elif isinstance(cell, int | float):
        yield from _number(cell, str(cell), path)
    elif cell != REDACTED:
        text = clip(cell.strip(), _LONGEST_TEXT)
        inner = [v._replace(is_whole=len(v.text) >= len(text) - 1) for v in _values_in(text, path)]
        if len(text) <= 60 and 0 < len(tokens(text)) <= 6 and not any(v.is_whole for v in inner):
            yield Value("name", " ".join(tokens(text)), text, path)
            inner = [value for value in inner if value.kind != "name"]
        yield from inner


def _values_in(text: str, path: Path) -> Iterator[Value]:
    for date in dates(text):
        year, month, day = min(date.days, key=lambda day: day[1:])
        yield Value("date", f"{month:02}/{day:02}/{year or ''}", date.text, path)
    text = WRITTEN_DATE.sub(";", text)
    yield from (Value("id", "".join(tokens(id)), id, path) for id in _ID.findall(text))
    text = _ID.sub(";", text)
    yield from (Value("name", " ".join(tokens(name)), name, path) for name in _NAME.findall(text))
    for number in (q for q in quantities(text, in_words=len(text) < 1000) if q.text != "one"):
        sign = -1 if text[max(number.start - 2, 0) : number.start].strip() == "-" else 1
        # "3 million" may be passed on as 3 or as 3000000.
        for size in {number.value, number.value / number.scale}:
            yield from _number(sign * size, "-" * (sign < 0) + number.text, path)


def _number(number: float, text: str, path: Path) -> Iterator[Value]:
    if abs(number) < 1e30:
        key = str(int(number)) if number == int(number) else f"{number:.6f}".rstrip("0")
        yield Value("number", key, text, path)
