"""What a call of a tool needs of whoever guards it, and the offers that they make."""

from abc import ABC, abstractmethod
from typing import Any

from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.offer import Offer, capture, named_parts
from handoff_watchdog.gate.pace import AWAITING, BLOCKING, Pace
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.tool_calls.model_input import ModelInput
from handoff_watchdog.tool_calls.tool_edges import Edges


class ToolJudge(ABC):
    """An adapter, or the audit. They differ in which gate they ask, and in what a halt does."""

    edges: Edges

    @abstractmethod
    def gate(self) -> Gate:
        """The gate that judges now."""

    @abstractmethod
    def enforce(self, ruling: Ruling | None, may_retry: bool) -> None:
        """Act on a ruling that halts."""

    def edge(self, name: str, agent: str | None = None, schema: Any = None) -> Edge:
        """The edge of a tool. The user's options outrank the framework's agent and schema."""
        return Edge(name, {"schema": schema, **self.edges.options(name, agent)})

    def is_action(self, name: str) -> bool:
        """Whether a tool's calls are judged before they run. `once` or a rule is enough."""
        if self.edges.is_action(name) or not self.edges.covers(name):
            return self.edges.is_action(name)
        policy = self.gate().policy(self.edge(name), "call")
        return bool(policy.once or policy.rules)

    def is_only_ruled(self, name: str) -> bool:
        """Whether only its rules judge a tool's calls, because it is not an action."""
        return not (self.edges.is_action(name) or self.gate().policy(self.edge(name), "call").once)

    def needs_conversation(self, edge: Edge) -> bool:
        return self.gate().policy(edge).kind in ("call", "reply")

    async def judge(self, offer: Offer, pace: Pace = AWAITING, may_retry: bool = True) -> Verdict:
        """Raises an `Objection` for the agent, or the error that halts the run."""
        gate = self.gate()
        ruling = gate.judge(offer) if pace is BLOCKING else await gate.ajudge(offer)
        self.enforce(ruling, may_retry)
        return ruling.verdict


def offer_of(edge: Edge, payload: Any, request: Any, description: str | None) -> Offer:
    purpose = " ".join((description or "").strip().split("\n\n")[0].split())
    asked = capture(edge, request, named_parts(request))
    return Offer(edge, payload, asked, edge.schema(), purpose=purpose)


def reply_of(edge: Edge, reply: Any, model_input: ModelInput) -> Offer:
    offer = with_conversation(offer_of(edge, reply, None, None), model_input)
    offer.kind = "reply"
    return offer


def with_conversation(offer: Offer, model_input: ModelInput) -> Offer:
    offer.conversation, offer.is_conversation_whole = model_input.messages, model_input.is_whole
    return offer
