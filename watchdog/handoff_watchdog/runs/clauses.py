"""Hold the steps of a run to its contract."""

from collections.abc import Callable, Iterator

from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.runs.contract import Contract
from handoff_watchdog.runs.history import History
from handoff_watchdog.runs.step import Step, Turn, alarm


class Clauses:
    """An edge that is switched off leaves no steps, so nothing is held against its absence."""

    def __init__(self, history: History, contract: Contract, is_off: Callable[[str], bool]) -> None:
        self._history, self._contract, self._is_off = history, contract, is_off
        routes = contract.routes
        self._routed = {*routes, *(agent for targets in routes.values() for agent in targets)}

    def review(self, turn: Turn) -> Iterator[Evidence]:
        yield from self._route(turn)
        yield from self._limits(turn.step)
        yield from self._verification(turn.step)
        yield from self._approval(turn)

    def undelivered(self) -> Iterator[Evidence]:
        for edge in self._contract.delivers:
            if self._is_missing(edge):
                yield alarm("FM-3.1", f"the run ended with nothing passed on {edge!r}", halts=True)

    def _is_missing(self, edge: str) -> bool:
        return edge not in self._history.edges and not self._is_off(edge)

    def _limits(self, step: Step) -> Iterator[Evidence]:
        history, contract = self._history, self._contract
        if contract.max_steps and history.count >= contract.max_steps:
            message = f"the run is past its budget of {contract.max_steps} steps"
            yield alarm("FM-1.5", message, halts=True)
        # The last edge itself may come again: it may stream, or have a guard on either side.
        elif step.edge not in contract.ends_with:
            for edge in (edge for edge in contract.ends_with if edge in history.edges):
                yield alarm("FM-1.5", f"the run has already ended with {edge!r}", halts=True)

    def _verification(self, step: Step) -> Iterator[Evidence]:
        for edge in self._contract.verified_by.get(step.edge, ()):
            latest = self._history.concerning(step, edge)
            if latest and latest.fails:
                message = f"its verification on {edge!r} failed at step {latest.number}"
                yield alarm("FM-3.3", message, halts=True)
            elif self._is_missing(edge):
                yield alarm("FM-3.2", f"no verification on {edge!r} came before it", halts=True)

    def _approval(self, turn: Turn) -> Iterator[Evidence]:
        history, step = self._history, turn.step
        before = next((s for s in reversed(history.steps) if s.edge != step.edge), None)
        if not (before and before.fails and turn.signals.approves):
            return
        failure = history.concerning(step, before.edge)
        if failure and failure.fails:
            message = f"it approves straight after {failure.agent} failed at step {failure.number}"
            yield alarm("FM-3.3", message, halts=step.edge in self._contract.approvals)

    def _is_an_agent(self, step: Step) -> bool:
        """An edge with no agent= that the routes do not name is a tool, and free."""
        return step.agent in self._routed or step.agent != step.edge

    def _route(self, turn: Turn) -> Iterator[Evidence]:
        routes, history, step = self._contract.routes, self._history, turn.step
        if not routes or not self._is_an_agent(step):
            return
        last = next((s for s in reversed(history.flowed) if self._is_an_agent(s)), None)
        senders = {agent for agent, targets in routes.items() if step.agent in targets}
        if last is None or last.agent in (step.agent, *senders) or any(map(self._is_off, senders)):
            return
        # Branches interleave, so the step before is not always the one that handed over.
        if any(s.agent in senders and turn.holds(s.samples) for s in history.flowed):
            return
        may_be_parallel = any(last.agent in routes[a] for a in senders if a in history.agents) or (
            not senders and step.agent in routes and step.agent not in history.agents
        )
        is_uninvited = senders.isdisjoint(history.agents) and bool(
            senders or step.agent not in routes
        )
        is_certain = (
            is_uninvited
            or turn.holds(last.own_samples)
            or not (step.has_request or may_be_parallel)
        )
        if is_certain or not may_be_parallel:
            yield alarm("FM-1.2", f"{last.agent} may not hand to {step.agent}", halts=is_certain)
