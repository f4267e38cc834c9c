"""Judge the handoffs and the tool results of the OpenAI Agents SDK."""

import copy
import inspect
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from handoff_watchdog.core.errors import HandoffRejectedError, HandoffUncheckedError
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.guarding.updates import one_or_all, text_of
from handoff_watchdog.integrations.adapter import (
    NO_DATA,
    Adapter,
    AdapterOptions,
    OnReject,
    Work,
    decoded,
    needing,
)

with needing("openai-agents"):
    from agents import (
        Agent,
        AgentsException,
        FunctionTool,
        Handoff,
        RunContextWrapper,
        ToolGuardrailFunctionOutput,
        ToolOutputFileContent,
        ToolOutputGuardrail,
        ToolOutputGuardrailData,
        ToolOutputImage,
        ToolOutputText,
        handoff,
    )

__all__ = ["guard_handoffs", "guard_tools"]

AnyAgent = TypeVar("AnyAgent", bound=Agent[Any])


class RejectedRunError(HandoffRejectedError, AgentsException):
    """The runner turns any error that is not of its own kind into a UserError."""

    def __reduce__(self) -> Any:
        # The runner attaches its agents, which do not pickle.
        return type(self), (self.verdict,)


class UncheckedRunError(RejectedRunError, HandoffUncheckedError):
    pass


class _Objection(Exception):
    """A rejection on its way to the model."""


def guard_handoffs(
    agent: AnyAgent, /, *, on_reject: OnReject = "halt", **options: Unpack[AdapterOptions]
) -> AnyAgent:
    """Guard the handoffs that `agent` has now, in place, before their `on_handoff` runs.

    Each is an edge, named after its tool. Its payload is the data of its `input_type`.
    With `on_reject="feedback"` the agent keeps the conversation and is told the reason.
    """
    adapter = Adapter(options, on_reject)
    handoffs = [h if isinstance(h, Handoff) else handoff(h) for h in agent.handoffs]
    adapter.require_among([h.tool_name for h in handoffs], "handoff")
    agent.handoffs = [
        _guarded_handoff(adapter, each, agent.name) if adapter.covers(each.tool_name) else given
        for each, given in zip(handoffs, agent.handoffs, strict=True)
    ]
    return agent


def guard_tools(
    agent: AnyAgent, /, *, on_reject: OnReject = "halt", **options: Unpack[AdapterOptions]
) -> AnyAgent:
    """Guard the function tools that `agent` has now, in place. Each is an edge, named after it.

    With `on_reject="feedback"` the model gets the reason in place of the result.
    """
    adapter = Adapter(options, on_reject)
    adapter.require_among([t.name for t in agent.tools if isinstance(t, FunctionTool)], "tool")
    agent.tools = [
        _guarded_tool(adapter, tool)
        if isinstance(tool, FunctionTool) and adapter.covers(tool.name)
        else tool
        for tool in agent.tools
    ]
    return agent


def _guarded_handoff(adapter: Adapter, inner: Handoff[Any, Any], sender: str) -> Handoff[Any, Any]:
    async def invoke(context: RunContextWrapper[Any], arguments: str) -> Any:
        data = decoded(arguments) if inner.input_json_schema.get("properties") else None
        request = _users_words(context)
        work = Work(inner.tool_name, data, request, inner.tool_description, sender)
        if data is None:
            work = replace(work, waiver="the handoff carries no data")
        if objection := _objection(adapter, await adapter.ajudge(work)):
            raise _Objection(objection)
        return await inner.on_invoke_handoff(context, arguments)

    async def on_failure(context: RunContextWrapper[Any], error: Exception) -> str:
        if isinstance(error, _Objection):
            return str(error)
        if isinstance(error, HandoffRejectedError) or inner.failure_error_function is None:
            raise error
        message = inner.failure_error_function(context, error)
        return await message if inspect.isawaitable(message) else message

    guarded = copy.copy(inner)
    guarded.on_invoke_handoff, guarded.failure_error_function = invoke, on_failure
    return guarded


def _guarded_tool(adapter: Adapter, tool: FunctionTool) -> FunctionTool:
    async def handoff_watchdog(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        request = decoded(data.context.tool_arguments)
        work = Work(tool.name, _readable(data.output), request, tool.description, data.agent.name)
        if work.payload is None:
            work = replace(work, waiver=NO_DATA)
        ruling = await adapter.ajudge(work)
        if objection := _objection(adapter, ruling):
            return ToolGuardrailFunctionOutput.reject_content(objection, ruling.verdict)
        return ToolGuardrailFunctionOutput.allow(ruling.verdict)

    guarded = copy.copy(tool)
    guardrail: ToolOutputGuardrail[Any] = ToolOutputGuardrail(handoff_watchdog)
    guarded.tool_output_guardrails = [*(tool.tool_output_guardrails or ()), guardrail]
    return guarded


def _objection(adapter: Adapter, ruling: Ruling) -> str | None:
    try:
        return adapter.objection(ruling)
    except HandoffUncheckedError:
        raise UncheckedRunError(ruling.verdict) from None
    except HandoffRejectedError:
        raise RejectedRunError(ruling.verdict) from None


def _readable(output: Any) -> Any:
    parts = output if isinstance(output, list) and output else [output]
    if not all(
        isinstance(p, ToolOutputText | ToolOutputImage | ToolOutputFileContent) for p in parts
    ):
        return decoded(output)
    return one_or_all([decoded(part.text) for part in parts if isinstance(part, ToolOutputText)])


def _users_words(context: RunContextWrapper[Any]) -> str | None:
    """All that the user said, since a handoff may quote any turn."""
    items: list[Any] = context.turn_input
    said = [text_of(item.get("content")) for item in items if item.get("role") == "user"]
    return "\n".join(filter(None, said)) or None
