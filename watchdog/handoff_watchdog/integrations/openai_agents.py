"""Judge the handoffs, the tools and the reply of an agent of the OpenAI Agents SDK."""

import copy
import inspect
from typing import Any, TypeVar, Unpack

from handoff_watchdog.core.errors import HandoffRejectedError
from handoff_watchdog.integrations.adapter import Adapter, Objection
from handoff_watchdog.integrations.options import AdapterOptions, OnReject, needing
from handoff_watchdog.tool_calls.readings import data_or_text
from handoff_watchdog.tool_calls.tool_edges import Actions, Once
from handoff_watchdog.tool_calls.tool_judge import offer_of, reply_of

with needing("openai-agents"):
    from agents import (
        Agent,
        FunctionTool,
        GuardrailFunctionOutput,
        Handoff,
        OutputGuardrail,
        RunContextWrapper,
        Tool,
        handoff,
    )

    from handoff_watchdog.integrations.openai_halts import ApprovalRequired, carrying_halts, halting
    from handoff_watchdog.integrations.openai_runs import listen_to, model_input_of, users_words
    from handoff_watchdog.integrations.openai_tools import GuardedTool, watch_server

__all__ = ["ApprovalRequired", "guard_handoffs", "guard_reply", "guard_tools"]

AnyAgent = TypeVar("AnyAgent", bound=Agent[Any])


def guard_handoffs(
    agent: AnyAgent, /, *, on_reject: OnReject = "halt", **options: Unpack[AdapterOptions]
) -> AnyAgent:
    """Guard the handoffs that `agent` has now, in place, before their `on_handoff` runs.

    Each is an edge, named after its tool. Its payload is the data of its `input_type`.
    With `on_reject="feedback"` the agent keeps the conversation and is told the reason.
    """
    adapter = Adapter(options, on_reject)
    handoffs = [h if isinstance(h, Handoff) else handoff(h) for h in agent.handoffs]
    adapter.edges.require_among([h.tool_name for h in handoffs], "handoff")
    agent.handoffs = [
        _guarded_handoff(adapter, h, agent.name) if adapter.edges.covers(h.tool_name) else given
        for h, given in zip(handoffs, agent.handoffs, strict=True)
    ]
    _extend(agent)
    return agent


def guard_tools(
    agent: AnyAgent,
    /,
    *,
    on_reject: OnReject = "halt",
    actions: Actions = False,
    once: Once = False,
    **options: Unpack[AdapterOptions],
) -> AnyAgent:
    """Guard, in place, the function tools that `agent` has now and those of its `mcp_servers`.

    Each is an edge, named after it. The arguments of `actions` are judged before they run. With
    `on_reject="feedback"` the model gets the reason in place of the result.
    """
    adapter = Adapter(options, on_reject, actions, once)
    names = [tool.name for tool in agent.tools if isinstance(tool, FunctionTool)]
    if not agent.mcp_servers:
        adapter.edges.require_among(names, "tool")
    agent.tools = [_guarded_tool(adapter, tool, agent.name, False) for tool in agent.tools]
    if agent.mcp_servers or any(map(adapter.is_action, names)):
        listen_to(agent)
    _extend(agent, adapter)
    return agent


def guard_reply(agent: AnyAgent, /, **options: Unpack[AdapterOptions]) -> AnyAgent:
    """Hold the final output of `agent` to what really happened, on the edge "reply"."""
    adapter = Adapter(options)

    async def handoff_watchdog(
        context: RunContextWrapper[Any], speaker: Agent[Any], output: Any
    ) -> GuardrailFunctionOutput:
        offer = reply_of(adapter.edge("reply", speaker.name), output, model_input_of(context))
        with halting():
            return GuardrailFunctionOutput(await adapter.judge(offer) if output else None, False)

    agent.output_guardrails = [*agent.output_guardrails, OutputGuardrail(handoff_watchdog)]
    listen_to(agent)
    _extend(agent)
    return agent


def _extend(agent: Agent[Any], adapter: Adapter | None = None) -> None:
    """Give the agent a subclass, which `clone()` keeps, to guard each turn's new MCP tools."""
    base: Any = type(agent)

    class Guarded(base):  # type: ignore[misc]
        def as_tool(self, *args: Any, **kwargs: Any) -> FunctionTool:
            return carrying_halts(super().as_tool(*args, **kwargs))

        async def get_mcp_tools(self, run_context: RunContextWrapper[Any]) -> list[Tool]:
            tools: list[Tool] = await super().get_mcp_tools(run_context)
            if adapter is None:
                return tools
            for server in self.mcp_servers:
                watch_server(server)
            adapter.edges.expect_actions_among(tool.name for tool in (*tools, *self.tools))
            return [_guarded_tool(adapter, tool, self.name, True) for tool in tools]

    for name in ("__name__", "__qualname__", "__module__"):
        setattr(Guarded, name, getattr(base, name))
    agent.__class__ = Guarded


def _guarded_tool(adapter: Adapter, tool: Tool, agent: str, is_mcp: bool) -> Tool:
    if not isinstance(tool, FunctionTool):
        return tool
    if not adapter.edges.covers(tool.name):
        return carrying_halts(tool)
    return GuardedTool(adapter, tool, agent, is_mcp).tool


def _guarded_handoff(adapter: Adapter, inner: Handoff[Any, Any], sender: str) -> Handoff[Any, Any]:
    async def invoke(context: RunContextWrapper[Any], arguments: str) -> Any:
        data = data_or_text(arguments) if inner.input_json_schema.get("properties") else None
        edge = adapter.edge(inner.tool_name, sender)
        offer = offer_of(edge, data, users_words(context), inner.tool_description)
        if data is None:
            offer.waiver = "the handoff carries no data"
        with halting():
            await adapter.judge(offer)
        return await inner.on_invoke_handoff(context, arguments)

    async def on_failure(context: RunContextWrapper[Any], error: Exception) -> str:
        if isinstance(error, Objection):
            return str(error)
        if isinstance(error, HandoffRejectedError) or inner.failure_error_function is None:
            raise error
        message = inner.failure_error_function(context, error)
        return await message if inspect.isawaitable(message) else message

    guarded = copy.copy(inner)
    guarded.on_invoke_handoff, guarded.failure_error_function = invoke, on_failure
    return guarded
