"""What a step did to the values that it was given."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from handoff_watchdog.blame.contents import Contents, Value
from handoff_watchdog.core.paths import format_path
from handoff_watchdog.provenance.likeness import is_a_slip, is_a_swap

_MOST_READ = 1000
_MOST_COMPARED = 60
_STAND_INS = {"", "n a", "none", "null", "unknown", "undefined", "tbd", "todo", "placeholder"}


class Change(NamedTuple):
    """`value` is what the step passed on, and `old` what it was given in its place."""

    weight: float
    value: Value
    old: Value | None = None

    def __str__(self) -> str:
        place = f" at {format_path(self.value.path)}" if self.value.path else ""
        return (
            f"It {f'was given {self.old} and ' if self.old else ''}passed on {self.value}{place}."
        )


def is_garbled(value: Value, original: Value) -> bool:
    """Whether it looks like a slip in copying: two digits swapped, one wrong, the end cut off."""
    ours, theirs = value.key, original.key
    if original.kind == "id" and 3 <= len(ours) < len(theirs) and theirs.startswith(ours):
        return value.kind in ("id", "name")
    if value.kind != original.kind or ours == theirs:
        return False
    if value.kind == "number":
        a, b = float(ours), float(theirs)
        is_scaled = any(math.isclose(a, b * 10**n) for n in (-3, -2, -1, 1, 2, 3))
        is_miscopied = is_a_slip(ours, theirs) and ours.isdigit() and len(ours) >= 5
        is_swapped = len(ours) > 2 and is_a_swap(ours, theirs)
        is_large = value.is_distinctive and original.is_distinctive
        return (is_scaled and is_large) or is_miscopied or is_swapped or a == -b
    return value.kind in ("id", "name") and is_a_slip(ours, theirs)


def changes(given: Contents, task: Contents, passed: Contents) -> Iterator[Change]:
    """Each value that takes the place of another, in the same field or anywhere in prose."""
    known = {v.key: v for v in (*task.values, *given.values) if v.kind not in ("flag", "blank")}
    lost = [v for v in list(known.values())[:_MOST_READ] if not passed.holds(v)][:_MOST_COMPARED]
    own = {v.key: v for v in passed.values[:_MOST_READ]}.values()
    new = {v for v in own if not (given.holds(v) or task.holds(v) or given.operands(v))}
    for value in passed.values[:_MOST_READ]:
        before = given.fields.get(value.field, {}) if value.is_whole else {}
        after = passed.fields.get(value.field, {})
        gone = [v for v in islice(before.values(), _MOST_READ) if v.key and v.key not in after]
        is_replaced = gone and value.key not in before and not given.operands(value)
        rivals = gone if is_replaced else lost if value in new or value.kind == "name" else []
        if old := next(
            (rival for rival in rivals[:_MOST_COMPARED] if is_garbled(value, rival)), None
        ):
            yield Change(0.85, value, old)
        # A look-up by `id` returns rows with ids of their own.
        elif is_replaced and len(after) <= len(before):
            # Honest steps change a status or a total all the time, and hardly ever an id.
            yield Change(
                0.8 if value.kind == "id" or value.key in _STAND_INS else 0.6, value, gone[0]
            )
        elif value in new and value.is_whole and value.key in _STAND_INS:
            yield Change(0.65, value)
        elif value in new and len(new) <= 3 and value.kind != "name":
            # A look-up's argument is not replaced by its answer, but a figure in prose is.
            alike = (
                v for v in lost if v.kind == value.kind and not (v.is_whole and value.is_whole)
            )
            if old := next(filter(given.holds, alike), None):
                yield Change(0.7 if value.kind == "id" else 0.5, value, old)
