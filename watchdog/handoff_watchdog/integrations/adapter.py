"""The flow that all adapters share. Each of them only translates to and from its framework."""

from collections.abc import Mapping
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.tags import Tag
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.integrations.options import OnReject
from handoff_watchdog.tool_calls.tool_edges import Actions, Edges, Once
from handoff_watchdog.tool_calls.tool_judge import ToolJudge
from handoff_watchdog.watchdog import LastingGate, Watchdog

MOST_RETRIES = 3
"""The limit where the framework itself would let an agent try for ever."""


class Objection(Exception):
    """A rejection on its way to the agent."""

    def __init__(self, verdict: Verdict) -> None:
        unchecked = "it could not be checked: " if verdict.outcome == "unchecked" else ""
        told = f"{unchecked}{verdict.reason} {Tag(verdict.id, verdict.did_run)}"
        super().__init__(f"Rejected by a check on {verdict.edge}: {told}")
        self.verdict = verdict


class Adapter(ToolJudge):
    """The options of one call of an adapter, and what a halt does in its framework."""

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

    def enforce(self, ruling: Ruling | None, may_retry: bool) -> None:
        """Raise if the ruling halts. Unchecked work may be fine, so it is not fed back."""
        if ruling and ruling.halts:
            is_fed_back = ruling.is_rejection and self._on_reject == "feedback" and may_retry
            if is_fed_back or not self._can_halt:
                raise Objection(ruling.verdict)
            ruling.enforce()
