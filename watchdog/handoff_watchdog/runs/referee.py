"""Apply a run's rules and its contract to each handoff, and keep what they find."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.log.record import Record
from handoff_watchdog.runs.clauses import Clauses
from handoff_watchdog.runs.contract import Contract
from handoff_watchdog.runs.facts import Facts
from handoff_watchdog.runs.repetition import Repetition
from handoff_watchdog.runs.trail import Trail
from handoff_watchdog.runs.turn import Footprint, Turn

END_EDGE = "run.end"
_MOST_FINDINGS = 100
# The failure modes that the findings of other checks amount to.
_MODES = {
    "duplicate_action": Finding("FM-1.3", "$", "it repeats an action that was already taken"),
    "loop": Finding("FM-1.3", "$", "it keeps repeating a step that brings nothing new"),
}
_FALSE_REPORT = Finding("FM-2.6", "$", "it reports something that the run's steps do not show")


class Referee:
    """Not thread-safe: its run holds the lock."""

    def __init__(self, contract: Contract, is_off: Callable[[str], bool]) -> None:
        self.trail = Trail()
        self.findings: deque[Finding] = deque(maxlen=_MOST_FINDINGS)
        self.clauses = Clauses(self.trail, contract, is_off)
        self._repetition = Repetition(self.trail, contract)
        self._facts = Facts(contract.facts)
        self._reviewed: Turn | None = None

    def review(self, turn: Turn) -> list[Evidence]:
        if turn.edge == END_EDGE:
            return self.clauses.undelivered()
        self._reviewed = turn
        judges = (self.clauses, self._facts, self._repetition)
        return [evidence for judge in judges for evidence in judge.review(turn)]

    def add(
        self, number: int, record: Record, handoff: Handoff | None, agent: str, counts: bool
    ) -> tuple[Footprint, tuple[Finding, ...]]:
        """The step as it is remembered, and the failure modes that its findings amount to."""
        handoff = handoff or Handoff(
            edge=record.edge, request=record.request, payload=record.payload
        )
        # Unless steps run in parallel, this is the handoff that was read last.
        turn, self._reviewed = self._reviewed, None
        turn = turn if turn and turn.handoff is handoff else Turn(handoff, agent)
        step = turn.step
        step.number, step.halted, step.rejected_by = number, record.halted, record.rejected_by
        is_overruled = record.rejected_by == "run" or record.review == "approved"
        step.fails |= record.outcome == "reject" and not is_overruled
        if counts and not step.halted:
            self._facts.learn(turn, number, record)
            self._repetition.learn(turn)
        if counts:
            self.trail.add(step)
        codes = {finding.code for finding in record.findings}
        modes = [mode for code, mode in _MODES.items() if code in codes]
        if record.kind == "reply" and "unsupported_claim" in codes:
            modes.append(_FALSE_REPORT)
        self.findings += (
            replace(finding, message=f"step {number}, {agent}: {finding.message}")
            for finding in (*record.findings, *modes)
            if finding.code.startswith("FM-")
        )
        return step, tuple(modes)
