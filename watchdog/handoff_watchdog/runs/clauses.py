"""Hold the steps of a run to its contract."""

from collections.abc import Callable, Iterator

from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.runs.contract import Contract
from handoff_watchdog.runs.sign_offs import approves
from handoff_watchdog.runs.trail import Trail
from handoff_watchdog.runs.turn import Footprint, Turn, breach


class Clauses:
    """An edge that is switched off leaves no steps, so nothing is held against its absence."""

    def __init__(self, trail: Trail, contract: Contract, is_off: Callable[[str], bool]) -> None:
        self._trail, self._contract, self._is_off = trail, contract, is_off
        routes = contract.routes
        self._routed = {*routes, *(agent for targets in routes.values() for agent in targets)}

    def review(self, turn: Turn) -> Iterator[Evidence]:
        yield from self._route(turn)
        yield from self._limits(turn.edge)
        yield from self._verification(turn.step)
        yield from self._approval(turn)

    def undelivered(self) -> list[Evidence]:
        missing = filter(self._is_missing, self._contract.delivers)
        return [breach("FM-3.1", f"the run ended with nothing passed on {e!r}") for e in missing]

    def _is_missing(self, edge: str) -> bool:
        return edge not in self._trail.edges and not self._is_off(edge)

    def _limits(self, edge: str) -> Iterator[Evidence]:
        trail, contract = self._trail, self._contract
        if contract.max_steps and trail.count >= contract.max_steps:
            yield breach("FM-1.5", f"the run is past its budget of {contract.max_steps} steps")
        # The last edge itself may come again: it may stream, or have a guard on either side.
        elif edge not in contract.ends_with:
            for last in (last for last in contract.ends_with if last in trail.edges):
                yield breach("FM-1.5", f"the run has already ended with {last!r}")

    def _verification(self, step: Footprint) -> Iterator[Evidence]:
        for edge in self._contract.verified_by.get(step.edge, ()):
            if (last := self._trail.concerning(step, edge)) and last.fails:
                yield breach("FM-3.3", f"its verification on {edge!r} failed at step {last.number}")
            elif self._is_missing(edge):
                yield breach("FM-3.2", f"no verification on {edge!r} came before it")

    def _approval(self, turn: Turn) -> Iterator[Evidence]:
        if turn.edge not in self._contract.approvals or not approves(turn.payload):
            return
        before = next((s for s in reversed(self._trail.steps) if s.edge != turn.edge), None)
        failure = self._trail.concerning(turn.step, before.edge) if before else None
        if before and before.fails and failure and failure.fails:
            message = f"it approves straight after {failure.agent} failed at step {failure.number}"
            yield breach("FM-3.3", message)

    def _is_an_agent(self, step: Footprint) -> bool:
        """An edge with no agent= that the routes do not name is a tool, and free."""
        return step.agent in self._routed or step.agent != step.edge

    def _route(self, turn: Turn) -> Iterator[Evidence]:
        routes, trail, step = self._contract.routes, self._trail, turn.step
        if not routes or not self._is_an_agent(step):
            return
        last = next((s for s in reversed(trail.flowed) if self._is_an_agent(s)), None)
        senders = {agent for agent, targets in routes.items() if step.agent in targets}
        if last is None or last.agent in (step.agent, *senders) or any(map(self._is_off, senders)):
            return
        # Branches interleave, so the step before is not always the one that handed over.
        if any(s.agent in senders and turn.holds(s.samples) for s in trail.flowed):
            return
        may_be_parallel = any(last.agent in routes[a] for a in senders if a in trail.agents) or (
            not senders and step.agent in routes and step.agent not in trail.agents
        )
        is_uninvited = senders.isdisjoint(trail.agents) and (senders or step.agent not in routes)
        if (
            is_uninvited
            or turn.holds(last.own_samples)
            or not (step.has_request or may_be_parallel)
        ):
            yield breach("FM-1.2", f"{last.agent} may not hand to {step.agent}")
