"""Halt agents that go round in a circle, and a rejected payload that comes back unchanged."""

from collections.abc import Iterator

from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import spelled_key
from handoff_watchdog.provenance.loops import Repeats, is_not_ready
from handoff_watchdog.runs.contract import Contract
from handoff_watchdog.runs.trail import Trail
from handoff_watchdog.runs.turn import Footprint, Turn, breach

_FREE_ROUNDS = 3
_POLLS = regex(r"\b(?:poll|wait|heartbeat|ping\b|status|health|progress|watch|monitor)")
# These give the same answer again, or should not be asked until they happen to relent.
_SETTLED_BY = ("checks", "profile", "grader")


class Repetition:
    """The rules that need no contract."""

    def __init__(self, trail: Trail, contract: Contract) -> None:
        self._trail, self._contract = trail, contract
        self._marks = Repeats[int]()

    def learn(self, turn: Turn) -> None:
        """Count a step that flowed. Call it before the step joins the trail."""
        step, last = turn.step, next(reversed(self._trail.flowed), None)
        self._marks.add(step.number if step.mark is None else step.mark)
        step.polls = self._polls(turn)
        if last:
            sentences = tuple(sample for sample in last.samples if sample.count(" ") >= 3)
            # Messages are sent with no request, which a function always has.
            is_a_message = bool(sentences) and turn.handoff.request is None
            step.answers = is_a_message or turn.holds(sentences + last.own_samples)

    def review(self, turn: Turn) -> Iterator[Evidence]:
        mark, most = turn.step.mark, self._contract.max_repeats
        if mark is None:
            return
        if (times := self._marks.times(mark)) >= (most or _FREE_ROUNDS):
            flowed = list(self._trail.flowed)
            start = max((at for at, step in enumerate(flowed) if step.mark == mark), default=0)
            if not any(s.polls for s in flowed[start:]) and (most or _is_a_circle(flowed[start:])):
                message = f"the same step has come {times + 1} times with nothing new in between"
                remedy = f"; if that is polling, list {turn.edge!r} in the contract's polls="
                yield breach("FM-1.3", message + remedy)
        same = (s for s in reversed(self._trail.steps) if s.mark == mark and s.rejected_by != "run")
        last = next(same, None)
        is_settled = last and last.halted and last.rejected_by in _SETTLED_BY
        # A look-up or an action since then may have made the very same call or reply right.
        if (
            last
            and is_settled
            and not (turn.handoff.kind in ("call", "reply") or self._polls(turn))
        ):
            yield breach("FM-2.5", f"it is unchanged since it was rejected at step {last.number}")

    def _polls(self, turn: Turn) -> bool:
        job = f"{spelled_key(turn.edge)} {turn.handoff.purpose[:300].lower()}"
        is_meant_to = turn.edge in self._contract.polls or bool(_POLLS.search(job))
        return is_meant_to or is_not_ready(turn.handoff.payload)


def _is_a_circle(steps: list[Footprint]) -> bool:
    """Agents that answer each other. A look-up that code makes again and again is no loop."""
    return len({step.agent for step in steps}) > 1 and all(step.answers for step in steps)
