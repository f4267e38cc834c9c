"""A gate that judges as its original does, but leaves no mark and tells nobody."""

from dataclasses import replace

from handoff_watchdog.actions.store import Store
from handoff_watchdog.gate.chain import Gate, Trying, WriteClaim
from handoff_watchdog.gate.offer import Offer
from handoff_watchdog.gate.pace import Pace
from handoff_watchdog.gate.ruling import Ruling, decide
from handoff_watchdog.trace.shelf import Shelf

# Nobody waits on a recording, so a busy machine must not turn a pass into a timeout.
_LEAST_SECONDS_TO_GRADE = 120


class DryGate(Gate):
    """It serves one run. It writes no log, and calls no hook, sink or reviewer."""

    def __init__(self, original: Gate) -> None:
        vars(self).update(vars(original))
        self.options = replace(original.options, review=None)
        self.rulings: list[Ruling] = []
        self._snapshot = original.configuration.current()
        self._shelf = Shelf()
        # Claims need last only as long as the run, so memory is durable enough.
        self.store = Store(None)
        self.store.is_durable = True

    async def chain(
        self,
        offer: Offer,
        pace: Pace,
        trying: Trying | None = None,
        claim: WriteClaim | None = None,
    ) -> Ruling:
        policy = self.policy(offer.edge, offer.kind)
        patient = replace(policy, timeout=max(policy.timeout, _LEAST_SECONDS_TO_GRADE))
        ruling = await super().chain(offer, pace, (self._snapshot, patient))
        if claim and not ruling.halts and not claim(ruling.inspection):
            ruling = decide(ruling.inspection, ruling.grading)
        if policy.mode != "off":
            self.rulings.append(ruling)
        return ruling
