"""Traceback over guarded handoffs, where each step's input and output are known."""

import itertools
from collections.abc import Iterator, Sequence

from handoff_watchdog.blame.changes import Change, changes
from handoff_watchdog.blame.contents import Contents, Value
from handoff_watchdog.blame.result import Clue, TimelineStep
from handoff_watchdog.core.paths import format_path
from handoff_watchdog.core.text import key_words
from handoff_watchdog.payload.ids import is_id_key

_MOST_FOLLOWED = 40
_MOST_LINKS = 200
_DEEPEST_SUM = 4
_OFF_THE_PATH = 0.25


class Traceback:
    """The last of the steps is the one that failed."""

    def __init__(self, steps: Sequence[TimelineStep], task: str) -> None:
        self._steps, self._task, self._last = steps, Contents(task), len(steps) - 1
        self._passed = [Contents(step.payload) for step in steps]
        self._given = [Contents(self._input(index)) for index in range(len(steps))]
        self._flowed = [i for i, step in enumerate(steps) if step.is_recorded]
        self._flowed = [index for index in self._flowed if not is_retried(steps, index)]
        self._findings = steps[-1].findings
        said = "\n".join(f"{f.path} {f.message}\n{f.expected}\n{f.seen}" for f in self._findings)
        self._complaint, words = Contents(f"It says:\n{said}"), f" {' '.join(key_words(said))} "
        fields = {field for data in self._given + self._passed for field in data.field_names}
        self._named_fields = {field for field in fields if f" {' '.join(field)} " in words}
        self._followed: set[tuple[int, Value]] = set()
        self._upstream = {self._last}
        for index in reversed(range(1, len(steps))):
            if index in self._upstream:
                found = {self._supplier(v, index) for v in self._given[index].values[:_MOST_LINKS]}
                self._upstream |= {step for step in found if step is not None} or {index - 1}

    def clues(self) -> Iterator[Clue]:
        failed = self._steps[-1]
        shows = f"The damage showed here: {failed.reason}"
        yield Clue(self._last, 0.15, "It came last." if failed.outcome == "pass" else shows)
        offending, is_vague = self._offending()
        origins = [origin for value in offending for origin in self._origins(value, self._last)]
        firsts = {index: rest for index, *rest in reversed(origins)}
        for place, (index, (value, result)) in enumerate(sorted(firsts.items(), key=_by_size)):
            words = f"{value if value.key else 'The blank'} first appears here, with no support"
            if result != value and result.key:
                words += f". The offending {result} was worked out from it"
            elif result != value:
                words += ", and a later step found nothing by it"
            yield Clue(index, (0.18 if is_vague else 0.45) * 0.98**place, f"{words}.")
        yield from self._losses(offending)
        for index in self._flowed:
            followed = {value.key for at, value, _ in origins if at == index and not is_vague}
            step, reach = self._steps[index], 1.0 if index in self._upstream else _OFF_THE_PATH
            if index < self._last and step.outcome == "reject":
                yield Clue(index, 0.8 * reach, f"It was rejected, yet went on: {step.reason}")
            found = changes(self._given[index], self._task, self._passed[index])
            weighed = [(c.weight * self._bearing(c, index, followed), str(c)) for c in found]
            weight, evidence = max(weighed, default=(0.0, ""))
            if weight:
                yield Clue(index, weight * reach, evidence)

    def _input(self, index: int) -> list[object]:
        step = self._steps[index]
        given = [part for part in (step.request, step.sources) if part not in (None, {})]
        # With no request on record, the step before is the best guess at what it was given.
        before = self._steps[max(index - 1, 0) : index]
        return given or [earlier.payload for earlier in before if earlier.is_recorded] or [True]

    def _offending(self) -> tuple[list[Value], bool]:
        """The failed payload's values that its findings are about, and whether that is a guess."""
        payload = self._passed[-1]
        paths = tuple(f.path + end for f in self._findings if f.path != "$" for end in ".[")
        placed = [v for v in payload.values if f"{format_path(v.path)}.".startswith(paths)]
        quoted = [value for value in placed or payload.values if self._is_quoted(value)]
        named = quoted or placed or [v for v in payload.values if v.field in self._named_fields]
        if named or paths or self._named_fields:
            return named[:_MOST_FOLLOWED], False
        # "The books say 410" is about the payload's numbers, though it names none of them.
        kinds = {value.kind for value in self._complaint.values} - {"name"}
        alike = [value for value in payload.values if value.kind in kinds]
        return (alike or payload.values)[:_MOST_FOLLOWED], len(alike) != 1

    def _is_quoted(self, value: Value) -> bool:
        return value.is_distinctive and self._complaint.holds(value)

    def _supplier(self, value: Value, index: int) -> int | None:
        """The latest earlier step that passed the value on, under the same name if any did."""
        earlier = [(i, self._passed[i]) for i in reversed(self._flowed) if i < index]
        named = (i for i, passed in earlier if value.key in passed.fields.get(value.field, ()))
        # A blank, or a small number that is all of an output, may have been given another name.
        renamed = (i for i, p in earlier if p.keys == {value.key} or value.key in p.keys & {""})
        anywhere = (i for i, passed in earlier if value.is_distinctive and passed.holds(value))
        return next(itertools.chain(named, anywhere, renamed), None)

    def _origins(
        self, value: Value, index: int, sums: tuple[Value, ...] = ()
    ) -> Iterator[tuple[int, Value, Value]]:
        """Where the value, or a term of it, first stands without support, and what came of it."""
        if (index, value) in self._followed:
            return
        self._followed.add((index, value))
        given = self._given[index]
        field = given.fields.get(value.field, {})
        is_changed = value.is_whole and bool(field) and value.key not in field
        is_given = given.holds(value) and not is_changed
        terms = [] if is_given or len(sums) == _DEEPEST_SUM else given.operands(value)
        if not (terms or is_changed) and value.is_distinctive and self._task.holds(value):
            return
        may_be_older = is_given or (value.is_distinctive and not is_changed)
        # A look-up that finds nothing may have been sent the wrong key.
        is_a_miss = not (value.key or is_given or sums) and given.is_small
        keys = [key for key in given.values if key.is_distinctive] if is_a_miss else []
        for term in keys or terms[:_MOST_FOLLOWED]:
            if (supplier := self._supplier(term, index)) is not None:
                yield from self._origins(term, supplier, (*sums, value))
        if not terms and may_be_older and (supplier := self._supplier(value, index)) is not None:
            yield from self._origins(value, supplier, sums)
        elif not (terms or is_given):
            yield index, value, (*sums, value)[0]

    def _bearing(self, change: Change, index: int, followed: set[str]) -> float:
        """How much a change has to do with the failure."""
        value = change.value
        if index == self._last and not change.old and value.key in followed:
            # It has been counted as an origin already.
            return 0.0
        is_missed = change.old and self._is_quoted(change.old)
        if is_missed or value.key in followed or value.field in self._named_fields:
            return 1.0
        users = [self._given[i] for i in self._upstream if i > index]
        users = [user for user in users if user.holds(value) or value.key in user.keys]
        # A value that a later step took as one of a few arguments steered that step.
        return 0.95 if any(u.is_small for u in users) else 0.6 if users and change.old else 0.3

    def _losses(self, offending: list[Value]) -> Iterator[Clue]:
        """Who last had a value that the findings miss, or the id that a later step lacked."""
        numbers = [float(v.key) for v in self._complaint.values + offending if v.kind == "number"]
        gaps = {round(abs(a - b), 2) for a, b in itertools.combinations(numbers[:8], 2)} - {0}
        arrived = self._passed[-1]
        fields, traced = self._named_fields - arrived.field_names, set[str]()
        for index in sorted(self._upstream.intersection(self._flowed), reverse=True):
            given, passed = self._given[index], self._passed[index]
            # A number that went into a sum is not lost.
            used = {term.key for value in passed.values[:50] for term in given.operands(value)}
            missed = [
                value
                for value in (*given.values, *(() if index else self._task.values))
                if self._is_quoted(value) or (value.kind == "number" and float(value.key) in gaps)
                if value.key not in traced and value.key not in used
            ]
            lost = [str(v) for v in missed if not (arrived.holds(v) or passed.holds(v))]
            lost += ["_".join(f) for f in sorted(fields & given.field_names - passed.field_names)]
            traced |= {value.key for value in missed}
            fields -= given.field_names
            if lost:
                weight = 0.35 if index == self._last else 0.6
                yield Clue(index, weight, f"It was given {lost[0]}, and did not pass it on.")
            ids = [value for value in given.values if is_id_key(value.field)]
            # Beside another id, a blank one is most likely optional.
            if index and given.is_small and [value.kind for value in ids] == ["blank"]:
                had_one = [i for i in range(index) for v in self._given[i].values if v.kind == "id"]
                words = f"It did not pass on the {'_'.join(ids[0].field)} that step {index} needed."
                yield Clue(max(had_one, default=index - 1), 0.6, words)


def _by_size(origin: tuple[int, list[Value]]) -> float:
    """Of the terms of a sum that is out, the largest is the likeliest to have put it out."""
    value = origin[1][0]
    return -abs(float(value.key)) if value.kind == "number" else 0.0


def is_retried(steps: Sequence[TimelineStep], index: int) -> bool:
    """Whether a step failed and was tried again, so that its output went nowhere."""
    step = steps[index]
    return step.outcome != "pass" and any(
        (later.edge, later.request) == (step.edge, step.request) for later in steps[index + 1 :]
    )
