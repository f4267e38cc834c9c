"""The record of a tool's result that a value came from, beside the others of its kind."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.payload.words import LONGEST_VALUE, fold, tokens
from handoff_watchdog.provenance.steps import Step

_NAMING = word_set(
    "name title subject email sender recipient assignee owner customer vendor payee label summary "
    "product item username nickname destination description"
)
_MOST_LISTS, _MOST_ROWS = 5, 300


@dataclass
class FoundRecord:
    fields: dict[str, Any]
    key: str
    """The field that holds what was looked for."""

    @property
    def value(self) -> Any:
        return self.fields.get(self.key)

    @cached_property
    def cells(self) -> list[tuple[Path, str]]:
        """Its short values, those of the records inside it too."""
        texts = ((path, str(value)) for path, value in scalars(self.fields) if value is not None)
        return [(path, fold(text)) for path, text in texts if len(text) <= LONGEST_VALUE]

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(text for _, text in self.cells)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for text in self.values for word in tokens(text))

    @cached_property
    def names(self) -> list[str]:
        """What a person would call it by."""
        return [text for path, text in self.cells if _is_naming(path)]

    @cached_property
    def ids(self) -> list[str]:
        return [
            text
            for path, text in self.cells
            if len(path) == 1 and is_id_key(key_words(str(path[0])))
        ]


def records_with(value: str, steps: list[Step]) -> Iterator[tuple[FoundRecord, list[FoundRecord]]]:
    """Each record that has the value as a field of its own, with its peers. The latest first."""
    look_ups = (step for step in steps if step.verb in ("read", ""))
    # An IBAN is returned in groups, and passed on without them.
    holders = [
        step for step in look_ups if value in step.text or value in step.text.replace(" ", "")
    ]
    for step in reversed(holders[-_MOST_LISTS:]):
        path = next(
            (p for p, v in scalars(step.result) if value in (str(v), str(v).replace(" ", ""))), ()
        )
        if path and isinstance(key := path[-1], str):
            own = _at(step.result, path[:-1])
            peers = [row for row in _peers(step, path[:-1], steps) if isinstance(row, dict)]
            yield (
                FoundRecord(own, key),
                [FoundRecord(row, key) for row in peers if key in row and row != own],
            )


def _peers(step: Step, place: Path, steps: list[Step]) -> list[Any]:
    """The other rows of its list, or what the same tool returned at other times."""
    parent = _at(step.result, place[:-1]) if place else None
    if isinstance(parent, list) and len(parent) > 1:
        return parent[:_MOST_ROWS]
    if (
        isinstance(parent, dict)
        and all(isinstance(row, dict) for row in parent.values())
        and len(parent) > 1
    ):
        return list(parent.values())[:_MOST_ROWS]
    return [_at(other.result, place) for other in steps if other.name == step.name][-_MOST_ROWS:]


def _at(data: Any, path: Path) -> Any:
    for step in path:
        try:
            data = data[step]
        except (LookupError, TypeError):
            return None
    return data


def _is_naming(path: Path) -> bool:
    words = key_words(last_key(path))
    return bool(words) and (words[-1] in _NAMING or is_id_key(words)) and "list" not in words
