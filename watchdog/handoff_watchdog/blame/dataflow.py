"""Traceback over guarded handoffs, where each step's input and output are known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from handoff_watchdog.blame.changes import Change, changes
from handoff_watchdog.blame.complaint import Complaint
from handoff_watchdog.blame.flow import Flow, Origin
from handoff_watchdog.blame.result import Clue, Step
from handoff_watchdog.checks.examine import examine
from handoff_watchdog.core.handoff import FAULTS, Handoff
from handoff_watchdog.core.paths import format_path
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.written import Value

_DAMAGE = {"error_in_success", "placeholder", "refusal", "truncated", "default_fallback"}
_OFF_THE_PATH = 0.25


class Traceback:
    """The last of the steps is the one that failed."""

    def __init__(self, steps: Sequence[Step], task: str) -> None:
        self.flow = flow = Flow(steps, task)
        fields = {field for material in flow.given + flow.passed for field in material.field_names}
        self.complaint = Complaint(steps[-1].findings, flow.passed[-1], fields)
        self.origins: dict[int, list[tuple[Origin, Value]]] = defaultdict(list)
        for offending in self.complaint.offending:
            for origin in flow.origins(offending, flow.last):
                self.origins[origin.step].append((origin, offending))

    def clues(self) -> Iterator[Clue]:
        flow, failed = self.flow, self.flow.steps[-1]
        if failed.outcome == "pass":
            yield Clue(flow.last, 0.15, "It gave the run's last output.")
        else:
            yield Clue(flow.last, 0.15, f"The damage showed here: {failed.reason}")
        yield from (self._origin_clue(*found[0]) for found in self.origins.values())
        yield from self._losses()
        yield from self._empty_lookups()
        yield from self._missing_arguments()
        for index, step in enumerate(flow.steps):
            if index in flow.retried:
                continue
            reach = 1.0 if index in flow.upstream else _OFF_THE_PATH
            if index < flow.last and step.outcome == "reject":
                yield Clue(index, 0.8 * reach, f"It was rejected, yet went on: {step.reason}")
            if step.is_recorded:
                found = changes(flow.given[index], flow.task, flow.passed[index])
                weighed = [(c.weight * self._bearing(c, index), c.evidence) for c in found]
                for options in (weighed, list(self._signs(index))):
                    weight, evidence = max(options, default=(0.0, ""))
                    if weight >= 0.1:
                        yield Clue(index, weight * reach, evidence)

    def _origin_clue(self, origin: Origin, offending: Value) -> Clue:
        value, weight = origin.value, 0.45
        weight *= 0.4 if self.complaint.is_vague else 1
        subject = f"The blank at {format_path(value.path)}" if value.kind == "blank" else str(value)
        if origin.is_in_input:
            words = f"{subject} first appears in its input, and no guarded step produced it."
            return Clue(origin.step, weight / 2, words)
        words = f"{subject} first appears here, with no support in its input"
        if origin.depth:
            # Of the terms of a sum that is out, the largest is the likeliest to have put it out.
            size = abs(float(value.key))
            weight *= 0.9 + 0.1 * size / (size + abs(float(offending.key)) or 1)
            words += f". The offending {offending} was worked out from it"
        elif origin.step != self.flow.last:
            words += ", and reaches the failure"
        return Clue(origin.step, weight, f"{words}.")

    def _empty_lookups(self) -> Iterator[Clue]:
        """A lookup that finds nothing may have been sent the wrong id, and nothing shows which."""
        for index, found in self.origins.items():
            arguments = self.flow.given[index].values
            if len(arguments) <= 3 and any(origin.value.kind == "blank" for origin, _ in found):
                for key in (value for value in arguments if value.is_whole):
                    for origin in self.flow.origins(key, index):
                        if origin.step < index and key.is_distinctive:
                            words = (
                                f"{key} first appears here, and step {index} found nothing by it."
                            )
                            yield Clue(origin.step, 0.35, words)

    def _missing_arguments(self) -> Iterator[Clue]:
        """A step that was called without its id: who last had one?"""
        flow = self.flow
        for index in sorted(flow.upstream):
            arguments = flow.given[index].values
            ids = [value for value in arguments if is_id_key(value.field)]
            # Beside another id, a blank one is most likely optional.
            if len(arguments) <= 3 and len(ids) == 1 and ids[0].kind == "blank":
                words = f"It did not pass on the {'_'.join(ids[0].field)} that step {index} needed."
                if (dropper := flow.dropper(ids[0], index)) is not None:
                    yield Clue(dropper, 0.6, words)

    def _bearing(self, change: Change, index: int) -> float:
        """How much a change has to do with the failure."""
        flow, value = self.flow, change.value
        followed = (origin.value.key for origin, _ in self.origins.get(index, ()))
        is_followed = value and value.key in followed and not self.complaint.is_vague
        is_missed = any(self.complaint.misses(lost) for lost in change.lost)
        if change.is_empty and is_followed:
            # Its origin has been counted already.
            return 0.0 if value and value.kind == "blank" else 0.3
        if is_followed or is_missed or change.field in self.complaint.fields:
            return 1.0
        if index == flow.last:
            return 0.5
        if value is None:
            return 0.8
        users = [flow.given[later] for later in flow.upstream if later > index]
        users = [u for u in users if u.holds(value) or any(v.key == value.key for v in u.values)]
        # A value that a later step took as one of a few arguments steered that step.
        if any(len(user.values) <= 3 for user in users):
            return 0.95
        # Optional fields are blank all the time.
        return 0.75 if users and not change.is_empty else 0.3

    def _losses(self) -> Iterator[Clue]:
        """Who last had what the findings miss."""
        flow, arrived = self.flow, self.flow.passed[-1]
        fields = self.complaint.fields - arrived.field_names
        traced: set[str] = set()
        for index in sorted(flow.upstream, reverse=True):
            given, passed = flow.given[index], flow.passed[index]
            values = [
                value
                for value in (*given.values, *(() if index else flow.task.values))
                if value.key not in traced and self.complaint.quotes(value)
            ]
            traced |= {value.key for value in values}
            # A number that went into a sum is not lost.
            used = {o.key for value in passed.values[:50] for o in given.operands(value)}
            lost = [
                str(value)
                for value in values
                if not (arrived.holds(value) or passed.holds(value) or value.key in used)
            ]
            lost += ["_".join(f) for f in sorted(fields & given.field_names - passed.field_names)]
            fields -= given.field_names
            if lost and flow.steps[index].is_recorded:
                weight = 0.35 if index == flow.last else 0.6
                yield Clue(index, weight, f"It was given {lost[0]}, and did not pass it on.")

    def _signs(self, index: int) -> Iterator[tuple[float, str]]:
        """What the built-in checks notice in a step that passed, unless its input had it too."""
        step, given = self.flow.steps[index], self.flow.given[index]
        # A call or a reply was judged against its whole conversation, which is not here.
        if step.outcome == "reject" or step.kind in ("call", "reply"):
            return
        handoff = Handoff(
            edge=step.edge,
            purpose=step.purpose,
            request=step.request,
            payload=step.payload,
            sources=step.sources,
            task=self.flow.task_text,
            kind=step.kind,
        )
        inherited = {
            v.path for v in self.flow.passed[index].values if v.is_whole and given.holds(v)
        }
        for item in examine(handoff).evidence:
            seen = item.seen.strip('"')[:40]
            is_old = item.path in inherited or (item.code in _DAMAGE and seen in given.view.text)
            if item.code in FAULTS and item.weight in ("proof", "sign") and not is_old:
                weight = 0.7 if item.weight == "proof" else 0.1 if item.is_faint else 0.2
                if item.code in self.complaint.codes & _DAMAGE:
                    weight = max(weight, 0.5)
                place = format_path(item.path)
                yield weight, f"A check notes {item.code} at {place}: {item.message}."
