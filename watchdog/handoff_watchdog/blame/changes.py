"""What a step did to the values that it was given."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from handoff_watchdog.core.paths import format_path, last_key
from handoff_watchdog.core.text import counted, key_words
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.words import tokens
from handoff_watchdog.payload.written import Field, Value
from handoff_watchdog.provenance.likeness import is_a_slip, is_a_swap
from handoff_watchdog.provenance.material import Material

_MOST_COMPARED = 60
# Honest steps change a status or a total all the time, and hardly ever an id.
_FIELD_CHANGED = {"id": 0.8, "date": 0.65, "number": 0.6, "name": 0.6, "flag": 0.5}
_GARBLED = 0.85
_STAND_INS = {"n a", "na", "none", "null", "unknown", "undefined", "tbd", "todo", "placeholder"}


@dataclass(frozen=True, slots=True)
class Change:
    """`value` is what the step passed on, and `lost` what it was given."""

    weight: float
    evidence: str
    value: Value | None = None
    lost: tuple[Value, ...] = ()
    field: Field = ()
    is_empty: bool = False


def changes(given: Material, task: Material, passed: Material) -> Iterator[Change]:
    yield from _changed_fields(given, passed)
    yield from _garbled_values(given, task, passed)
    yield from _shortened_lists(given, passed)
    yield from _empty_values(given, passed)


def is_garbled(value: Value, original: Value) -> bool:
    """Whether it looks like a slip in copying: two digits swapped, one wrong, the end cut off."""
    ours, theirs = value.key, original.key
    is_cut = 3 <= len(ours) < len(theirs) and theirs.startswith(ours)
    if is_cut and original.kind == "id" and value.kind in ("id", "name"):
        return True
    if value.kind != original.kind or ours == theirs:
        return False
    if value.kind == "number":
        a, b = float(ours), float(theirs)
        if a and b and any(math.isclose(r, 10**n) for r in (a / b, b / a) for n in (1, 2, 3)):
            return value.is_distinctive and original.is_distinctive
        is_long = min(len(ours), len(theirs)) >= 5 and "." not in ours + theirs
        is_swapped = len(ours) > 2 and is_a_swap(ours, theirs)
        return a == -b or is_swapped or (is_long and is_a_slip(ours, theirs))
    if value.kind == "date":
        (*day, year), (*old_day, old_year) = ours.split("/"), theirs.split("/")
        return day == old_day[::-1] != old_day or (day == old_day and bool(year and old_year))
    return is_a_slip(ours, theirs)


def _likeness(value: Value, original: Value) -> float:
    return SequenceMatcher(None, value.key[:80], original.key[:80]).ratio()


def _changed_fields(given: Material, passed: Material) -> Iterator[Change]:
    for field, after in passed.fields.items():
        before = given.fields.get(field, {})
        lost = [v for key, v in before.items() if key not in after and v.kind != "blank"]
        gained = [value for key, value in after.items() if key not in before]
        for value in gained[:_MOST_COMPARED] if lost else ():
            old = next((o for o in lost[:_MOST_COMPARED] if is_garbled(value, o)), None)
            weight = _GARBLED if old else _FIELD_CHANGED.get(value.kind, 0.75)
            old = old or max(lost[:5], key=lambda original: _likeness(value, original))
            is_reworded = value.kind == old.kind == "name" and set(tokens(old.text)) <= set(
                tokens(value.text)
            )
            if weight < _GARBLED and (is_reworded or given.operands(value)):
                continue
            # A lookup by `id` returns rows with ids of their own.
            if weight < _GARBLED and len(after) > len(before):
                weight = 0.2
            evidence = f"It was given {old} and passed on {value} at {format_path(value.path)}."
            yield Change(weight, evidence, value, (old,), field)


def _is_comparable(value: Value) -> bool:
    return value.kind not in ("flag", "blank")


def _shape(value: Value) -> str:
    return re.sub(r"\d", "0", value.key)


def _garbled_values(given: Material, task: Material, passed: Material) -> Iterator[Change]:
    """A new value in the place of a like one, in any field or in prose."""
    known = {v.key: v for v in (*task.values, *given.values) if _is_comparable(v)}
    lost = [value for value in known.values() if not passed.holds(value)][:_MOST_COMPARED]
    own = list({v.key: v for v in passed.values if _is_comparable(v)}.values())
    new = [value for value in own if not given.holds(value) and not task.holds(value)]
    new = [value for value in new if not given.operands(value)]
    # The start of an id occurs in the input too, as part of the whole.
    stubs = (v for v in own if v.is_whole and v.kind == "name" and is_id_key(v.field))
    new += [v for v in stubs if v not in new and any(is_garbled(v, old) for old in lost)]
    # The more that a step only relays, the more a new value stands out.
    relayed = 1 - len(new) / len(own) if own else 0
    for value in new[:_MOST_COMPARED]:
        place = f" at {format_path(value.path)}" if value.path else ""
        old = next((o for o in lost if is_garbled(value, o)), None)
        weight = _GARBLED if relayed or value.kind == "id" or len(new) < 3 else 0.5
        if not old and value.kind == "id":
            old, weight = next((o for o in lost if _shape(o) == _shape(value)), None), 0.7
        if (
            not old
            and len(new) <= 3
            and (value.kind != "name" or (relayed and value.text.istitle()))
        ):
            # A lookup's argument is not replaced by its answer, but a figure read from prose is.
            alike = (o for o in lost if o.kind == value.kind and given.holds(o))
            old = next((o for o in alike if not (o.is_whole and value.is_whole)), None)
            weight = 0.3 if value.kind == "name" and value.is_whole else 0.5
        if old:
            yield Change(weight, f"It was given {old} and passed on {value}{place}.", value, (old,))
        elif value.kind == "id" and given.view.prose and len(new) <= 3:
            yield Change(0.6, f"{value}{place} is not in the text that it was given.", value)
        elif value.key.startswith("-") and not any(key.startswith("-") for _, key in given.keys):
            yield Change(0.3, f"{value}{place} is below zero, as nothing in its input is.", value)
        elif relayed >= 0.5 and value.is_distinctive:
            evidence = f"{value}{place} is not in its input, though most of its output is."
            yield Change(0.15 * relayed, evidence, value)


def _empty_values(given: Material, passed: Material) -> Iterator[Change]:
    had = {value.key for value in given.values}
    for value in passed.values:
        is_empty = value.kind == "blank" or (value.is_whole and value.key in _STAND_INS)
        if (
            is_empty
            and (value.key not in had or value.field in given.fields)
            and not given.holds(value)
        ):
            evidence = f"It passed on {value} at {format_path(value.path)}."
            yield Change(0.65, evidence, value, is_empty=True)


def _shortened_lists(given: Material, passed: Material) -> Iterator[Change]:
    lengths = {key_words(last_key(path)): len(rows) for path, rows in given.view.lists}
    for path, rows in passed.view.lists:
        field = key_words(last_key(path))
        is_nested = any(isinstance(step, int) for step in path)
        if field and not is_nested and len(rows) < (before := lengths.get(field, 0)):
            evidence = (
                f"It was given {counted(before, 'row')} and passed on {len(rows)} "
                f"at {format_path(path)}."
            )
            gone = tuple(v for v in given.values[:500] if v.is_distinctive and not passed.holds(v))
            yield Change(0.5 if rows else 0.8, evidence, lost=gone, field=field)
