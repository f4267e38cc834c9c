"""Rules that need no declaration. Most only take note, since honest runs repeat things too."""

import itertools
from collections.abc import Iterator

from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.provenance.likeness import is_a_slip
from handoff_watchdog.runs.contract import Contract
from handoff_watchdog.runs.history import History
from handoff_watchdog.runs.step import Step, Turn, alarm

_NOTED_AT = 3
_HALTED_AT = 4
_STEPS_BEFORE_A_RESET = 3
# One step after "done" is a farewell or a summary.
_STEPS_AFTER_DONE = 2
_ON_TASK, _OFF_TASK = 0.5, 0.1
_ID = regex(r"(?<![\w-])([A-Za-z]{1,8}[-_]?)(\d{4,20})(?![\w-])")
_MOST_TEXT = 50_000
# These give the same answer again, or should not be asked until they happen to relent.
_SETTLED_BY = ("checks", "profile", "grader")


class Rules:
    def __init__(self, history: History, contract: Contract) -> None:
        self._history, self._contract = history, contract

    def review(self, turn: Turn) -> Iterator[Evidence]:
        yield from self._repetition(turn)
        yield from self._reset(turn.step)
        yield from self._after_done()
        # A look-up or an action since then may have made the very same call or reply right.
        if turn.handoff.kind not in ("call", "reply"):
            yield from self._unchanged(turn.step)
        yield from self._mistyped_id(turn)
        yield from self._drift(turn.step)

    def _repetition(self, turn: Turn) -> Iterator[Evidence]:
        step, polls = turn.step, self._contract.polls
        if step.mark is None:
            return
        times, cycle = _stall(step, list(self._history.flowed))
        if times < 2 or any(s.polls or s.edge in polls for s in cycle):
            return
        most = self._contract.max_repeats
        halts = times > most if most else times >= _HALTED_AT and _feeds_itself(cycle)
        if halts or (times >= _NOTED_AT and not most):
            message = f"the same step has come {times} times with nothing new in between"
            remedy = f"; if that is polling, list {step.edge!r} in the contract's polls="
            yield alarm("FM-1.3", message + remedy, halts=halts)

    def _reset(self, step: Step) -> Iterator[Evidence]:
        history, first = self._history, self._history.first
        if not first or step.mark is None or step.mark != first.mark or step.polls:
            return
        is_a_rerun = any(s.halted for s in history.steps)
        since = itertools.takewhile(lambda s: s.mark != step.mark, reversed(history.flowed))
        has_moved_on = len({s.edge for s in since} - {step.edge}) >= _STEPS_BEFORE_A_RESET - 1
        is_long = history.count > _STEPS_BEFORE_A_RESET
        if has_moved_on and is_long and not is_a_rerun and step.edge not in self._contract.polls:
            yield alarm("FM-2.1", "the run has started over from its first step", halts=False)

    def _after_done(self) -> Iterator[Evidence]:
        flowed = self._history.flowed
        if len(flowed) >= _STEPS_AFTER_DONE and (done := flowed[-_STEPS_AFTER_DONE]).is_done:
            message = f"the run goes on, though {done.agent} ended it at step {done.number}"
            yield alarm("FM-1.5", message, halts=False)

    def _unchanged(self, step: Step) -> Iterator[Evidence]:
        if step.mark is None or step.polls or step.edge in self._contract.polls:
            return
        same = (s for s in reversed(self._history.steps) if s.mark == step.mark)
        last = next((s for s in same if s.rejected_by != "run"), None)
        if last and last.halted and last.rejected_by:
            message = f"it is unchanged since it was rejected at step {last.number}"
            yield alarm("FM-2.5", message, halts=last.rejected_by in _SETTLED_BY)

    def _drift(self, step: Step) -> Iterator[Evidence]:
        if step.on_task is None or step.on_task >= _OFF_TASK:
            return
        if any((earlier.on_task or 0) >= _ON_TASK for earlier in self._history.flowed):
            message = "it has hardly a word in common with the task, unlike earlier steps"
            yield alarm("FM-2.3", message, halts=False)

    def _mistyped_id(self, turn: Turn) -> Iterator[Evidence]:
        in_task = _ID.findall(turn.handoff.task[:_MOST_TEXT])[:20]
        handed_on = set(_ID.findall(turn.payload.text[:_MOST_TEXT])) if in_task else set()
        for prefix, digits in in_task:
            of_the_kind = [other for start, other in handed_on if start == prefix]
            if len(of_the_kind) != 1 or (prefix, of_the_kind[0]) in in_task:
                continue
            if is_a_slip(digits, of_the_kind[0]) and not turn.holds((of_the_kind[0],)):
                message = "it holds an id that differs by a slip from one in the task"
                yield alarm("FM-1.4", message, halts=False)
                return


def _stall(step: Step, earlier: list[Step]) -> tuple[int, list[Step]]:
    """How often a step has come since anything was new, and the steps of the last round."""
    seen: set[int] = set()
    start = 0
    for position, other in enumerate(earlier):
        if other.mark is None or other.mark not in seen:
            start = position
            seen.add(other.mark or 0)
    places = [position for position, other in enumerate(earlier) if other.mark == step.mark]
    if not places:
        return 1, []
    repeated = {step.mark, *(other.mark for other in earlier[start + 1 :])}
    # The first round is new by definition, and counts if all of it has come again.
    while start >= 0 and earlier[start].mark in repeated:
        start -= 1
    return 1 + sum(place > start for place in places), earlier[places[-1] :]


def _feeds_itself(cycle: list[Step]) -> bool:
    """Agents that answer each other. A look-up that code makes again and again is no loop."""
    is_a_conversation = all(step.is_speech for step in cycle)
    is_closed = all(step.follows for step in cycle)
    return len({step.agent for step in cycle}) > 1 and (is_a_conversation or is_closed)
