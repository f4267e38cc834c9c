"""Traceback over guarded handoffs, where each step's input and output are known."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from handoff_watchdog.blame.changes import Change, changes
from handoff_watchdog.blame.result import Step
from handoff_watchdog.blame.values import Field, Material, Value, values_in_text
from handoff_watchdog.checks.builtin import examine
from handoff_watchdog.checks.values import tokens
from handoff_watchdog.core.handoff import FAULTS, Handoff
from handoff_watchdog.core.paths import format_path
from handoff_watchdog.core.text import key_words

Clue = tuple[int, float, str]
"""A step, how strongly this points at it (0 to 1), and the evidence in words."""

_MOST_FOLLOWED = 40
_DAMAGE = ("error_in_success", "placeholder", "refusal", "truncated", "default_fallback")


class Flow:
    """The steps up to the failed one, which is the last."""

    def __init__(self, steps: Sequence[Step], task: str) -> None:
        self.steps, self.task_text, self.task = steps, task, Material(task)
        self.last = len(steps) - 1
        self.passed = [Material(step.payload) for step in steps]
        self.given = [Material(self._input(index)) for index in range(len(steps))]

    def _input(self, index: int) -> list[object]:
        step = self.steps[index]
        given = [part for part in (step.request, step.sources) if part not in (None, {})]
        # With no request on record, the step before is the best guess at what it was given.
        return given or [earlier.payload for earlier in self.steps[max(index - 1, 0) : index]]

    def supplier(self, value: Value, index: int) -> int | None:
        """The latest earlier step that passed the value on."""
        for earlier in reversed(range(index)):
            passed = self.passed[earlier]
            is_in_field = value.key in passed.fields.get(value.field, ())
            was_stopped = self.steps[earlier].outcome == "reject" and self._was_retried(earlier)
            if not was_stopped and (is_in_field or (value.is_distinctive and passed.holds(value))):
                return earlier
        return None

    def _was_retried(self, index: int) -> bool:
        step = self.steps[index]
        later = self.steps[index + 1 :]
        return any((other.edge, other.request) == (step.edge, step.request) for other in later)

    @cached_property
    def upstream(self) -> set[int]:
        """The failed step, and those whose output reached it."""
        found = {self.last}
        for index in reversed(range(self.last + 1)):
            for value in self.given[index].values[:200] if index in found else ():
                if (supplier := self.supplier(value, index)) is not None:
                    found.add(supplier)
        return found

    @cached_property
    def _complaint(self) -> str:
        findings = self.steps[-1].findings
        return "\n".join(f"{f.message}\n{f.expected}\n{f.seen}" for f in findings)

    @cached_property
    def named_fields(self) -> set[Field]:
        """The fields that the findings point at, or speak of."""
        paths = (re.findall(r"[^\W\d]\w*", finding.path) for finding in self.steps[-1].findings)
        said = f" {' '.join(word for t in tokens(self._complaint) for word in key_words(t))} "
        fields = {field for material in self.given + self.passed for field in material.field_names}
        return {key_words(keys[-1]) for keys in paths if keys} | {
            field for field in fields if f" {' '.join(field)} " in said
        }

    @cached_property
    def offending(self) -> list[Value]:
        """The values of the failed payload that its findings are about."""
        values, findings = self.passed[-1].values, self.steps[-1].findings
        paths = tuple(finding.path for finding in findings if finding.path != "$")
        quoted = Material(self._complaint)
        placed = [v for v in values if any(_is_inside(format_path(v.path), p) for p in paths)]
        found = (
            [v for v in placed or values if v.is_distinctive and quoted.holds(v)]
            or placed
            or [value for value in values if value.field in self.named_fields]
        )
        return found[:_MOST_FOLLOWED]

    def origins(self, value: Value, index: int, depth: int = 0) -> Iterator[tuple[int, Value, int]]:
        """Where the value, or what it was worked out from, first stands without support."""
        while True:
            given = self.given[index]
            field = given.fields.get(value.field, {})
            is_changed = value.is_whole and bool(field) and value.key not in field
            is_given = given.holds(value) and not is_changed
            if not is_given and (operands := given.operands(value)) and depth < 4:
                for operand in operands[:8]:
                    if (supplier := self.supplier(operand, index)) is not None:
                        yield from self.origins(operand, supplier, depth + 1)
                return
            if not is_changed and value.is_distinctive and self.task.holds(value):
                return
            if is_given and value.key not in field:
                # It may have had another name there.
                value = next((v for v in given.values if v.key == value.key), value)
            may_be_older = is_given or (value.is_distinctive and not is_changed)
            supplier = self.supplier(value, index) if may_be_older else None
            if supplier is None:
                if not is_given or index:
                    yield index, value, depth
                return
            index = supplier

    def clues(self) -> Iterator[Clue]:
        failed = self.steps[-1]
        if failed.outcome == "pass":
            yield self.last, 0.2, "It gave the run's last output."
        else:
            yield self.last, 0.3, f"The damage showed here: {failed.reason}"
        followed: dict[int, set[str]] = defaultdict(set)
        for offending in self.offending:
            for index, value, depth in self.origins(offending, self.last):
                if not followed[index]:
                    yield index, 0.45 * 0.9**depth, self._origin_words(index, value, offending)
                followed[index].add(value.key)
        yield from self._losses()
        for index, step in enumerate(self.steps):
            reach = 1.0 if index in self.upstream else 0.25
            if index < self.last and step.outcome == "reject" and not self._was_retried(index):
                yield index, 0.8 * reach, f"It was rejected, and the run went on: {step.reason}"
            if step.is_recorded and not self._was_retried_after_rejection(index):
                found = changes(self.given[index], self.task, self.passed[index])
                weighed = [(c.weight * self._bearing(c, index, followed[index]), c) for c in found]
                for weight, change in sorted(weighed, key=lambda pair: -pair[0])[:1]:
                    yield index, weight * reach, change.evidence
                yield from ((index, w * reach, words) for w, words in self._signs(index))

    def _was_retried_after_rejection(self, index: int) -> bool:
        return self.steps[index].outcome == "reject" and self._was_retried(index)

    def _origin_words(self, index: int, value: Value, offending: Value) -> str:
        subject = f"The blank at {format_path(value.path)}" if value.kind == "blank" else str(value)
        if self.given[index].holds(value) and value.key in self.given[index].fields.get(
            value.field, (value.key,)
        ):
            return f"{subject} first appears in its input, which no guarded step produced."
        words = f"{subject} first appears here, with no support in its input"
        if value.key != offending.key:
            return f"{words}. The offending {offending} was worked out from it."
        return f"{words}." if index == self.last else f"{words}, and reaches the failure."

    def _bearing(self, change: Change, index: int, followed: set[str]) -> float:
        """How much a change has to do with the failure."""
        value, lost = change.value, change.lost
        is_missed = lost and lost.is_distinctive and self._quoted.holds(lost)
        if (value and value.key in followed) or is_missed or change.field in self.named_fields:
            return 1.0
        if index == self.last:
            return 0.5
        users = [self.given[later] for later in self.upstream if later > index]
        if value is None:
            return 0.8
        # A value that a later step took as an argument of its own steered that step.
        if any(len(user.values) <= 4 and user.holds(value) for user in users):
            return 0.95
        return 0.7 if any(user.holds(value) for user in users) else 0.3

    @cached_property
    def _quoted(self) -> Material:
        return Material(self._complaint)

    def _losses(self) -> Iterator[Clue]:
        """Who last had what the findings miss."""
        arrived = self.passed[-1]
        wanted = [v for v in values_in_text(self._complaint) if v.is_distinctive]
        wanted = [value for value in wanted if not arrived.holds(value)][:_MOST_FOLLOWED]
        fields = sorted(self.named_fields - arrived.field_names)
        for index in sorted(self.upstream, reverse=True):
            given = self.given[index]
            lost = [str(value) for value in wanted if given.holds(value)]
            lost += ["_".join(field) for field in fields if field in given.field_names]
            if lost:
                # A value that the failed step was asked about need not be in its answer.
                weight = 0.25 if index == self.last else 0.55
                yield index, weight, f"It was given {lost[0]}, and did not pass it on."
                wanted = [value for value in wanted if not given.holds(value)]
                fields = [field for field in fields if field not in given.field_names]

    def _signs(self, index: int) -> Iterator[tuple[float, str]]:
        """What the built-in checks notice in a step that passed, unless it came in with the input."""
        step, given = self.steps[index], self.given[index]
        if step.outcome == "reject":
            return
        handoff = Handoff(
            edge=step.edge,
            purpose=step.purpose,
            request=step.request,
            payload=step.payload,
            sources=step.sources,
            task=self.task_text,
        )
        codes = {finding.code for finding in self.steps[-1].findings}
        weighed = []
        for item in examine(handoff).evidence:
            seen = item.seen.strip('"')
            is_inherited = item.code in _DAMAGE and seen and seen[:40] in given.view.text
            if item.code in FAULTS and item.weight != "context" and not is_inherited:
                weight = 0.7 if item.weight == "proof" else 0.1 if item.is_faint else 0.2
                weight = max(weight, 0.45) if item.code in codes & set(_DAMAGE) else weight
                words = f"A check notes {item.code} at {format_path(item.path)}: {item.message}."
                weighed.append((weight, words))
        yield from sorted(weighed, reverse=True)[:1]


def _is_inside(path: str, outer: str) -> bool:
    return path == outer or path.startswith((f"{outer}.", f"{outer}["))
