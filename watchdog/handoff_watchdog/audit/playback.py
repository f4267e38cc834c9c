"""Play a recorded run back through the code that adapters use, so that the verdicts are theirs."""

from collections.abc import Iterator, Sequence
from typing import Any

from handoff_watchdog.audit.definitions import tools_by_name
from handoff_watchdog.audit.dry_gate import DryGate
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.pace import BLOCKING, finish
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.tool_calls.mcp_calls import described
from handoff_watchdog.tool_calls.model_input import ModelInput
from handoff_watchdog.tool_calls.readings import Reading, loud_failure
from handoff_watchdog.tool_calls.tool_edges import Edges
from handoff_watchdog.tool_calls.tool_judge import ToolJudge, reply_of
from handoff_watchdog.tool_calls.tool_use import ToolCall, ToolUse
from handoff_watchdog.trace.events import Call, Event, Outcome, Result, Said, Unseen
from handoff_watchdog.trace.exports.recorded_run import RecordedRun
from handoff_watchdog.trace.trace import Trace

_UNNAMED = "tool"


class Playback(ToolJudge):
    """An adapter whose framework is a recording. The run goes on past a halt, as it really did."""

    def __init__(self, gate: Gate, run: RecordedRun, trace: Trace) -> None:
        self.edges = Edges({}, True if run.actions is None else run.actions, once=False)
        self._gate, self._trace, self._tools = DryGate(gate), trace, tools_by_name(run.tools)
        self._copied = run.copied_steps

    def gate(self) -> Gate:
        return self._gate

    def enforce(self, ruling: Ruling | None, may_retry: bool) -> None:
        pass

    def rulings(self) -> Iterator[tuple[Event, Ruling]]:
        """Each judgement, with the call, result or reply that it is of."""
        events = self._trace.events
        for position, event in enumerate(events):
            if event.step in self._copied:
                continue
            if isinstance(event, Call):
                result = self._trace.result_of(event)
                self._use(event, result, ModelInput(events[: position + 1]))
                for ruling in self._gate.rulings:
                    is_of_the_call = result is None or ruling.inspection.offer.kind == "call"
                    yield (event if is_of_the_call else result or event), ruling
            elif isinstance(event, Said) and _is_a_reply(event, events, position):
                edge = self.edge("reply", event.agent or None)
                self._gate.judge(reply_of(edge, event.text, ModelInput(events[:position])))
                yield from ((event, ruling) for ruling in self._gate.rulings)
            self._gate.rulings.clear()

    def _use(self, call: Call, result: Result | None, model_input: ModelInput) -> None:
        asked = ToolCall(
            name=call.tool or _UNNAMED,
            arguments=call.arguments
            if isinstance(call.arguments, dict)
            else {"input": call.arguments},
            read=_reading,
            agent=call.agent or None,
            id=call.id or None,
            thread="audit",
            model_input=lambda: model_input,
        )
        tool = self._tools.get(call.tool) or {"description": call.description}
        use = ToolUse(self, described(asked, tool), BLOCKING)

        async def recorded_result() -> Any:
            return result

        finish(use.judge_result(result) if call.is_inferred else use.run(recorded_result))


def _reading(result: Result | None) -> Reading:
    if result is None:
        return Reading(is_judged=False)
    if result.flag is Outcome.REJECTED:
        return Reading(is_judged=False, is_paused=not result.did_run)
    return (loud_failure if result.flag is Outcome.FAILED else Reading)(result.content)


def _is_a_reply(said: Said, events: Sequence[Event], position: int) -> bool:
    """What an agent says along with a call is not yet its answer."""
    if said.speaker != "agent" or not said.text.strip():
        return False
    before = events[position - 1] if position else None
    later = (events[n] for n in range(position + 1, len(events)))
    after = next((event for event in later if not isinstance(event, Unseen)), None)
    is_before_a_call = isinstance(after, Call) and after.agent in ("", said.agent)
    return not (is_before_a_call or (isinstance(before, Call) and before.step == said.step))
