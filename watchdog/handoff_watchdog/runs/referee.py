"""Apply a run's rules and its contract to each handoff, and keep what they find."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.log.record import Record
from handoff_watchdog.runs.clauses import Clauses
from handoff_watchdog.runs.contract import Contract
from handoff_watchdog.runs.facts import Facts
from handoff_watchdog.runs.history import History
from handoff_watchdog.runs.rules import Rules
from handoff_watchdog.runs.step import Step, Turn

END_EDGE = "run.end"
_MOST_FINDINGS = 100
_MOST_OPEN_REVIEWS = 64


class Referee:
    """Not thread-safe: its run holds the lock."""

    def __init__(self, contract: Contract, is_off: Callable[[str], bool]) -> None:
        self.history = History()
        self.findings: deque[Finding] = deque(maxlen=_MOST_FINDINGS)
        self._rules = Rules(self.history, contract)
        self._clauses = Clauses(self.history, contract, is_off)
        self._facts = Facts(contract.facts)
        self._noted: deque[tuple[str, str]] = deque(maxlen=_MOST_FINDINGS)
        self._reviews: dict[int, tuple[Turn, list[Evidence]]] = {}

    def undelivered(self) -> list[Evidence]:
        return list(self._clauses.undelivered())

    def review(self, turn: Turn) -> list[Evidence]:
        if turn.edge == END_EDGE:
            return self.undelivered()
        found = [*self._clauses.review(turn), *self._facts.review(turn), *self._rules.review(turn)]
        self._reviews[id(turn.handoff)] = turn, found
        # A cancelled handoff is never decided.
        if len(self._reviews) > _MOST_OPEN_REVIEWS:
            del self._reviews[next(iter(self._reviews))]
        return found

    def add(
        self, number: int, record: Record, handoff: Handoff | None, agent: str, counts: bool
    ) -> tuple[Step, tuple[Finding, ...]]:
        """The step as it is remembered, and the notes on it."""
        handoff = handoff or Handoff(
            edge=record.edge, request=record.request, payload=record.payload
        )
        turn, found = self._reviews.pop(id(handoff), (None, []))
        turn = turn or Turn(handoff, agent)
        flowed = self.history.flowed
        follows = bool(flowed) and turn.holds(flowed[-1].own_samples)
        step = replace(turn.step, follows=follows).decided(number, record)
        if counts:
            self.history.add(step)
        if counts and not step.halted:
            self._facts.learn(turn, number, record)
        notes = list(_modes_of(record))
        for item in found:
            is_news = (item.code, step.edge) not in self._noted
            if item.weight != "proof" and is_news and item.code not in handoff.tolerated:
                self._noted.append((item.code, step.edge))
                notes.append(Finding(item.code, "$", item.message))
        proofs = [finding for finding in record.findings if finding.code.startswith("FM-")]
        self.findings += (
            replace(finding, message=f"step {number}, {agent}: {finding.message}")
            for finding in (*proofs, *notes)
        )
        return step, tuple(notes)


def _modes_of(record: Record) -> Iterator[Finding]:
    """The failure modes that a rejected call or reply amounts to."""
    codes = {finding.code for finding in record.findings}
    if "duplicate_action" in codes:
        yield Finding("FM-1.3", "$", "it repeats an action that was already taken")
    if "loop" in codes:
        yield Finding("FM-1.3", "$", "it keeps repeating a step that brings nothing new")
    if record.kind == "reply" and "unsupported_claim" in codes:
        yield Finding("FM-2.6", "$", "it reports something that the run's steps do not show")
