"""The values in a text or a payload, in a form that can be followed from step to step."""

import itertools
import math
from collections import defaultdict
from functools import cached_property
from typing import Any

from handoff_watchdog.core.text import clip, key_words
from handoff_watchdog.payload.view import View
from handoff_watchdog.payload.words import tokens
from handoff_watchdog.payload.written import LONGEST_TEXT, Field, Value, values_in_field
from handoff_watchdog.provenance.origins import Origins
from handoff_watchdog.text.numerals import NUMBER_WORDS

_MOST_VALUES = 20_000
_MOST_OPERANDS = 16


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
        found = (v for p, cell in itertools.chain(empties, cells) for v in values_in_field(cell, p))
        self.values = list(itertools.islice(found, _MOST_VALUES))
        self.keys = {(value.kind, value.key) for value in self.values}
        self.fields: dict[Field, dict[str, Value]] = defaultdict(dict)
        for value in self.values:
            if value.is_whole and value.field:
                self.fields[value.field].setdefault(value.key, value)
        self.fields = dict(self.fields)

    @cached_property
    def _words(self) -> str:
        return f" {' '.join(tokens(clip(self.view.text, LONGEST_TEXT)))} "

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
        if self.vocabulary.issuperset(words) and f" {' '.join(words)} " in self._words:
            return True
        # As for a call, "order 48210" is the origin of ORD-48210.
        is_numbered = value.kind == "id" and words[-1].isdigit() and words[-1] in self.vocabulary
        return is_numbered and self._origins.has_id(value.text)

    @cached_property
    def _origins(self) -> Origins:
        return Origins([clip(self.view.text, LONGEST_TEXT)])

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
