"""The flow that all adapters share. Each of them only translates to and from its framework."""

from collections.abc import Mapping
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.tags import Tag
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.offer import Offer, capture, named_parts
from handoff_watchdog.gate.pace import AWAITING, BLOCKING, Pace
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.integrations.options import Actions, Edges, Once, OnReject
from handoff_watchdog.integrations.transcript import Transcript
from handoff_watchdog.watchdog import LastingGate, Watchdog

MOST_RETRIES = 3
"""Where the framework itself would let an agent try for ever."""


class Objection(Exception):
    """A rejection on its way to the agent."""

    def __init__(self, verdict: Verdict) -> None:
        unchecked = "it could not be checked: " if verdict.outcome == "unchecked" else ""
        told = f"{unchecked}{verdict.reason} {Tag(verdict.id, verdict.did_run)}"
        super().__init__(f"Rejected by a check on {verdict.edge}: {told}")
        self.verdict = verdict


class Adapter:
    def __init__(
        self,
        options: Mapping[str, Any],
        on_reject: OnReject = "halt",
        actions: Actions = False,
        once: Once = False,
        can_halt: bool = True,
    ) -> None:
        rest, self._can_halt = dict(options), can_halt
        self._watchdog, self._on_reject = rest.pop("watchdog", None), on_reject
        if on_reject not in ("halt", "feedback"):
            raise WatchdogUsageError(f'on_reject= is "halt" or "feedback", not {on_reject!r}.')
        if not isinstance(self._watchdog, Watchdog | None):
            raise WatchdogUsageError(f"watchdog= takes a Watchdog, not {self._watchdog!r}.")
        self.edges = Edges(rest, actions, once)
        self._default_gate = LastingGate()

    def gate(self) -> Gate:
        return self._watchdog._find_gate() if self._watchdog else self._default_gate()

    def edge(self, name: str, agent: str | None = None, schema: Any = None) -> Edge:
        """The user's options outrank what the framework says."""
        return Edge(name, {"schema": schema, **self.edges.options(name, agent)})

    def is_action(self, name: str) -> bool:
        """Whether a tool's calls are judged before they run. `once` or a rule is enough."""
        if self.edges.is_action(name) or not self.edges.covers(name):
            return self.edges.is_action(name)
        policy = self.gate().policy(self.edge(name), "call")
        return bool(policy.once or policy.rules)

    def is_only_ruled(self, name: str) -> bool:
        """A rule alone does not make a look-up an action, with the checks that those get."""
        return not (self.edges.is_action(name) or self.gate().policy(self.edge(name), "call").once)

    def needs_conversation(self, edge: Edge) -> bool:
        return self.gate().policy(edge).kind in ("call", "reply")

    async def judge(self, offer: Offer, pace: Pace = AWAITING, may_retry: bool = True) -> Verdict:
        """Raises an `Objection` for the agent, or the error that halts the run."""
        gate = self.gate()
        ruling = gate.judge(offer) if pace is BLOCKING else await gate.ajudge(offer)
        self.enforce(ruling, may_retry)
        return ruling.verdict

    def enforce(self, ruling: Ruling | None, may_retry: bool) -> None:
        """An unchecked payload may be fine, so no agent is asked to redo it."""
        if ruling and ruling.halts:
            is_rejected = ruling.verdict.outcome == "reject"
            is_fed_back = is_rejected and self._on_reject == "feedback" and may_retry
            if is_fed_back or not self._can_halt:
                raise Objection(ruling.verdict)
            ruling.enforce()


def offer_of(edge: Edge, payload: Any, request: Any, description: str | None) -> Offer:
    purpose = " ".join((description or "").strip().split("\n\n")[0].split())
    asked = capture(edge, request, named_parts(request))
    return Offer(edge, payload, asked, edge.schema(), purpose=purpose)


def reply_of(edge: Edge, reply: Any, transcript: Transcript) -> Offer:
    offer = with_conversation(offer_of(edge, reply, None, None), transcript)
    offer.kind = "reply"
    return offer


def with_conversation(offer: Offer, transcript: Transcript) -> Offer:
    offer.conversation, offer.is_conversation_whole = transcript.messages, transcript.is_whole
    return offer
