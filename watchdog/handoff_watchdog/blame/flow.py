"""How values travel between the guarded handoffs of a run."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from handoff_watchdog.blame.result import Step
from handoff_watchdog.payload.written import Value
from handoff_watchdog.provenance.material import Material

_MOST_LINKS = 200
_MOST_OPERANDS = 12
_DEEPEST = 4


class Origin(NamedTuple):
    """`depth` counts the sums between this value and the offending one."""

    step: int
    value: Value
    depth: int
    is_in_input: bool


class Flow:
    """The steps up to the failed one, which is the last."""

    def __init__(self, steps: Sequence[Step], task: str) -> None:
        self.steps, self.task_text, self.task = steps, task, Material(task)
        self.last = len(steps) - 1
        self.passed = [Material(step.payload) for step in steps]
        self.given = [Material(self._input(index)) for index in range(len(steps))]
        self.retried = {index for index in range(len(steps)) if self._was_retried(index)}
        """Attempts whose output went nowhere."""
        self._followed: set[tuple[int, Value]] = set()

    def _input(self, index: int) -> list[object]:
        step = self.steps[index]
        given = [part for part in (step.request, step.sources) if part not in (None, {})]
        # With no request on record, the step before is the best guess at what it was given.
        before = self.steps[max(index - 1, 0) : index]
        return given or [earlier.payload for earlier in before if earlier.is_recorded] or [True]

    def _was_retried(self, index: int) -> bool:
        step = self.steps[index]
        return step.outcome != "pass" and any(
            (later.edge, later.request) == (step.edge, step.request)
            for later in self.steps[index + 1 :]
        )

    def supplier(self, value: Value, index: int) -> int | None:
        """The latest earlier step that passed the value on, under the same name if any did."""
        earlier = self._earlier(index)
        for other in earlier:
            if value.key in self.passed[other].fields.get(value.field, ()):
                return other
        for other in earlier:
            passed = self.passed[other]
            is_all_of_it = [v.key for v in passed.values] == [value.key]
            if is_all_of_it or (value.is_distinctive and passed.holds(value)):
                return other
        if value.kind == "blank" and value.field:
            # An argument of None often comes of a field that an earlier step left out,
            # or left blank under another name.
            had_it = (i for i in earlier if value.field in self.given[i].field_names)
            dropped = (i for i in had_it if value.field not in self.passed[i].field_names)
            renamed = (i for i in earlier if ("blank", "") in self.passed[i].keys)
            return next(itertools.chain(dropped, renamed if len(value.path) <= 2 else ()), None)
        return None

    def dropper(self, blank: Value, index: int) -> int | None:
        """The step that left out a field, or read an id and passed on none, or else came last."""
        earlier = self._earlier(index)
        for other in earlier:
            given, passed = self.given[other], self.passed[other]
            if blank.field in passed.field_names:
                return None
            ids = [value for value in given.values if value.kind == "id" and not value.is_whole]
            if blank.field in given.field_names or (ids and not any(map(passed.holds, ids))):
                return other
        return next(iter(earlier), None)

    def _earlier(self, index: int) -> list[int]:
        return [
            i for i in reversed(range(index)) if i not in self.retried and self.steps[i].is_recorded
        ]

    @cached_property
    def upstream(self) -> set[int]:
        """The failed step, and those whose output reached it."""
        found = {self.last}
        for index in reversed(range(1, self.last + 1)):
            if index in found:
                values = self.given[index].values[:_MOST_LINKS]
                suppliers = {self.supplier(value, index) for value in values} - {None}
                found |= {s for s in suppliers if s is not None} or {index - 1}
        return found

    def origins(self, value: Value, index: int, depth: int = 0) -> Iterator[Origin]:
        """Where the value, or what it was worked out from, first stands without support."""
        while (index, value) not in self._followed:
            self._followed.add((index, value))
            given = self.given[index]
            field = given.fields.get(value.field, {})
            is_changed = value.is_whole and bool(field) and value.key not in field
            is_given = given.holds(value) and not is_changed
            if not is_given and depth < _DEEPEST and (operands := given.operands(value)):
                for operand in operands[:_MOST_OPERANDS]:
                    if (supplier := self.supplier(operand, index)) is not None:
                        yield from self.origins(operand, supplier, depth + 1)
                return
            if not is_changed and value.is_distinctive and self.task.holds(value):
                return
            if is_given and value.key not in field:
                # It may have had another name there.
                value = next(
                    (v for v in given.values if (v.kind, v.key) == (value.kind, value.key)), value
                )
            may_be_older = is_given or (value.is_distinctive and not is_changed)
            supplier = self.supplier(value, index) if may_be_older else None
            if supplier is None:
                if not is_given or (index and not depth):
                    yield Origin(index, value, depth, is_given)
                return
            index = supplier
