"""Fields that must keep their first value through a run, and reach the edges that need them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.text import key_words, shown
from handoff_watchdog.log.record import Record
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.plain import REDACTED, UNREAD, leaves
from handoff_watchdog.payload.values import likeness
from handoff_watchdog.payload.view import Column, View
from handoff_watchdog.payload.words import LONGEST_VALUE, tokens
from handoff_watchdog.runs.contract import Names
from handoff_watchdog.runs.turn import Turn, breach
from handoff_watchdog.text.numerals import as_number
from handoff_watchdog.text.quantities import quantities


@dataclass(frozen=True, slots=True)
class _Fact:
    value: Any
    described: str
    """The value only where its own record shows it: a later handoff cannot know it as secret."""


class Facts:
    """The first value of each field in a contract's `facts`."""

    def __init__(self, carriers: Mapping[str, Names]) -> None:
        self._carriers = carriers
        self._known: dict[str, _Fact] = {}

    def learn(self, turn: Turn, step: int, record: Record) -> None:
        for name in self._carriers.keys() - self._known.keys():
            if (value := _first_value(name, turn)) is not None:
                is_public = value in leaves([record.request, record.sources, record.payload])
                origin = f"as at step {step}"
                described = f"{shown(value)}, {origin}" if is_public else f"the same {origin}"
                self._known[name] = _Fact(value, described)

    def review(self, turn: Turn) -> Iterator[Evidence]:
        for name, carriers in self._carriers.items():
            fact = self._known.get(name)
            if fact is None and (value := _first_value(name, turn)) is not None:
                fact = _Fact(value, "the value in the request")
            if fact is None:
                continue
            if altered := _altered(name, fact, turn):
                yield altered
            elif turn.edge in carriers and not _mentions(name, turn.payload, fact.value):
                yield breach("FM-2.4", f"it does not pass on {name}", (), fact.described, "nothing")


def _columns(name: str, view: View) -> list[Column]:
    """Rows of a list describe other things, so they neither set a fact nor alter it."""
    words = key_words(name)
    return [
        column
        for column in view.columns
        if words in (column.words, column.parent_words + column.words)
        and not column.in_rows
        and column.values[0] not in (None, "", REDACTED, UNREAD)
        and len(str(column.values[0])) <= 4 * LONGEST_VALUE
    ]


def _first_value(name: str, turn: Turn) -> Any:
    columns = _columns(name, turn.given) or _columns(name, turn.payload)
    return min(columns, key=lambda column: len(column.keys)).values[0] if columns else None


def _likenesses(name: str, value: Any, columns: list[Column]) -> set[str]:
    return {likeness(value, c.values[0], is_id=is_id_key(key_words(name))) for c in columns}


def _altered(name: str, fact: _Fact, turn: Turn) -> Evidence | None:
    for view in (turn.given, turn.payload):
        columns = _columns(name, view)
        if _likenesses(name, fact.value, columns) != {"different"}:
            continue
        if view is turn.given:
            return breach(
                "FM-1.4", f"it was asked with another {name}", (), fact.described, "another"
            )
        path, seen = columns[0].paths[0], shown(columns[0].values[0])
        return breach("FM-1.4", f"{name} has changed", path, fact.described, seen)
    return None


def _mentions(name: str, payload: View, value: Any) -> bool:
    if _columns(name, payload):
        return True
    number = as_number(value)
    if number is not None and any(abs(number) in q.values for q in quantities(payload.text)):
        return True
    wanted = tokens(name.replace("_", " ") if isinstance(value, bool) else str(value))
    if not "".join(wanted).isascii():
        # Some scripts put no spaces between words.
        return "".join(wanted) in "".join(tokens(payload.text))
    return f" {' '.join(wanted)} " in f" {' '.join(tokens(payload.text))} "
