"""The values in a text or a payload, in a form that can be followed from step to step."""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from handoff_watchdog.checks.values import NUMBER_WORDS, WRITTEN_DATE, as_days, tokens
from handoff_watchdog.checks.view import View
from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.plain import REDACTED
from handoff_watchdog.core.text import clip, key_words

Kind = Literal["id", "number", "date", "name", "flag", "blank"]
Field = tuple[str, ...]

_VALUE = re.compile(
    r"(?P<link>https?://[^\s<>\"')\]]{1,500}(?<![.,;:])"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,60}(?:\.[\w-]{1,30}){1,4})"
    rf"|(?P<date>(?i:{WRITTEN_DATE.pattern}))"
    r"|(?P<id>(?<![\w-])(?=[\w-]{0,60}\d)"
    r"(?:[A-Za-z]|\d{1,12}[A-Za-z]{1,12}\d|\d{2,12}-\d{3})[\w-]{1,60}(?<!-))"
    r"|(?P<number>(?<![\w.])-?(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,18})?)"
    r"|(?P<name>(?<=[\w,:] )[A-Z][^\W\d_]{2,30}(?: [A-Z][^\W\d_]{1,30}){0,3}\b(?!-?\d))"
)
_NUMBERING = re.compile(r"^[ #*]{0,9}(?:step )?\d\d?[.):] ", re.MULTILINE | re.IGNORECASE)
_LONGEST_NAME = 60
_LONGEST_TEXT = 100_000
_MOST_VALUES = 20_000
_MOST_OPERANDS = 16


@dataclass(frozen=True, slots=True)
class Value:
    """Equal values have the same `key`, however they are written. `is_whole` fills its field."""

    kind: Kind
    key: str
    text: str
    path: Path = ()
    is_whole: bool = False

    @property
    def field(self) -> Field:
        return key_words(last_key(self.path))

    @property
    def is_distinctive(self) -> bool:
        """Whether two steps are unlikely to hold it by chance."""
        if self.kind == "number":
            return "." in self.key or len(self.key) > 2 or float(self.key) > 12
        return self.kind not in ("flag", "blank")

    def __str__(self) -> str:
        return f'"{clip(self.text, 60)}"' if self.kind in ("id", "name", "date") else self.text


def _number(number: float, text: str, path: Path, is_whole: bool) -> Value:
    key = str(number) if isinstance(number, int) else f"{number:.6f}".rstrip("0").rstrip(".")
    return Value("number", key, text, path, is_whole)


def values_in_text(text: str, path: Path = ()) -> Iterator[Value]:
    text = _NUMBERING.sub(" ", clip(text, _LONGEST_TEXT))
    for match in _VALUE.finditer(text):
        written = match[0]
        is_whole = len(written) >= len(text) - 1
        if match["number"]:
            digits = written.replace(",", "")
            yield _number(float(digits) if "." in digits else int(digits), written, path, is_whole)
        elif match["date"] and (days := as_days(written)):
            year, month, day = min(days, key=lambda day: day[1:])
            yield Value("date", f"{month}/{day}/{year or ''}", written, path, len(text) < 36)
        elif match["name"]:
            yield Value("name", " ".join(tokens(written)), written, path)
        else:
            yield Value("id", "".join(tokens(written)), written, path, is_whole)


def _values_in_field(value: Any, path: Path) -> Iterator[Value]:
    if value is None or value in ([], {}) or (isinstance(value, str) and not value.strip()):
        yield Value("blank", "", "nothing", path, True)
    elif isinstance(value, bool):
        yield Value("flag", str(value), str(value).lower(), path, True)
    elif isinstance(value, int | float):
        if abs(value) < 1e30:
            yield _number(value, str(value), path, True)
    elif isinstance(value, str) and value != REDACTED:
        inner = list(values_in_text(value, path))
        is_short = len(value) <= _LONGEST_NAME and 0 < len(tokens(value)) <= 6
        if is_short and not any(part.is_whole for part in inner):
            yield Value("name", " ".join(tokens(value)), value, path, True)
            inner = [part for part in inner if part.kind != "name"]
        yield from inner


class Material:
    """What a step was given, or what it passed on."""

    def __init__(self, data: Any) -> None:
        self.view = View(data)
        cells = (
            (path, value)
            for column in self.view.columns
            for path, value in zip(column.paths, column.values, strict=True)
        )
        empties = ((p, v) for p, v in (*self.view.lists, *self.view.objects) if not v)
        found = (
            v for p, cell in itertools.chain(empties, cells) for v in _values_in_field(cell, p)
        )
        self.values = list(itertools.islice(found, _MOST_VALUES))
        self.keys = {(value.kind, value.key) for value in self.values}
        self.fields: dict[Field, dict[str, Value]] = defaultdict(dict)
        for value in self.values:
            if value.is_whole and value.field:
                self.fields[value.field].setdefault(value.key, value)
        self.fields = dict(self.fields)

    @cached_property
    def _words(self) -> str:
        return f" {' '.join(tokens(clip(self.view.text, _LONGEST_TEXT)))} "

    @cached_property
    def _days(self) -> set[str]:
        return {key.rstrip("0123456789") for kind, key in self.keys if kind == "date"}

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self._words.split())

    @cached_property
    def field_names(self) -> set[Field]:
        """Those of lists and objects too."""
        keys = {key for _, node in self.view.objects for key in node}
        return {words for key in keys if (words := key_words(key))}

    def holds(self, value: Value) -> bool:
        if value.kind in ("flag", "blank"):
            return value.key in self.fields.get(value.field, ())
        if (value.kind, value.key) in self.keys:
            return True
        if value.kind == "date":
            # The year is often left out.
            day = value.key.rstrip("0123456789")
            return ("date", day) in self.keys or (value.key == day and day in self._days)
        if value.kind == "number":
            return any(
                str(number) == value.key and word in self.vocabulary
                for word, number in NUMBER_WORDS.items()
            ) or (len(value.key) > 3 and value.key in self.vocabulary)
        words = tokens(value.text)
        return self.vocabulary.issuperset(words) and f" {' '.join(words)} " in self._words

    def operands(self, value: Value) -> list[Value]:
        """The numbers here from which simple arithmetic gives `value`."""
        if value.kind != "number":
            return []
        number = float(value.key)
        if found := self._results.get(_cents(number)):
            return found
        # Tax or a discount moves a figure by a round rate that the input need not state.
        for old in itertools.islice(self.fields.get(value.field, {}).values(), _MOST_OPERANDS):
            if old.kind == "number" and abs(before := float(old.key)) >= 20:
                rate = round(number / before * 200) / 200
                if 0.7 <= rate <= 1.3 and abs(before * rate - number) < 0.006:
                    return [old]
        return []

    @cached_property
    def _results(self) -> dict[int, list[Value]]:
        numbers = [value for value in self.values if value.kind == "number"]
        results: dict[int, list[Value]] = {}
        by_field: dict[Field, list[Value]] = defaultdict(list)
        for value in numbers:
            by_field[value.field].append(value)
        columns = [column for column in by_field.values() if len(column) > 1][:_MOST_OPERANDS]
        for column in columns:
            total = math.fsum(float(value.key) for value in column)
            results.setdefault(_cents(total), column)
            results.setdefault(_cents(total / len(column)), column)
        for left, right in itertools.combinations(columns, 2):
            if len(left) == len(right):
                products = (float(a.key) * float(b.key) for a, b in zip(left, right, strict=True))
                results.setdefault(_cents(math.fsum(products)), left + right)
        few = list({value.key: value for value in numbers}.values())[:_MOST_OPERANDS]
        for first, second in itertools.permutations(few, 2):
            a, b = float(first.key), float(second.key)
            if a and b:
                shares = (a * b / 100, a * (1 + b / 100), a * (1 - b / 100), a * (1 + b))
                for result in (a + b, a - b, a * b, a / b, *shares):
                    if abs(result) > 12 or result % 1:
                        results.setdefault(_cents(result), [first, second])
        return results


def _cents(number: float) -> int:
    return round(round(number, 2) * 100)
