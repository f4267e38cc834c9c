"""Judge the tools and the reply of a LangChain agent."""

from collections.abc import Awaitable, Callable
from typing import Any, Unpack

from handoff_watchdog.gate.pace import AWAITING, BLOCKING, Pace, finish
from handoff_watchdog.integrations.adapter import MOST_RETRIES, Adapter, Objection
from handoff_watchdog.integrations.options import AdapterOptions, OnReject, needing
from handoff_watchdog.tool_calls.model_input import ModelInput
from handoff_watchdog.tool_calls.tool_edges import Actions, Once
from handoff_watchdog.tool_calls.tool_judge import reply_of
from handoff_watchdog.tool_calls.tool_use import ToolUse

with needing("langchain"):
    from langchain.agents.middleware import (
        AgentMiddleware,
        ModelRequest,
        ModelResponse,
        ToolCallRequest,
    )
    from langchain_core.messages import AIMessage, HumanMessage
    from langchain_core.runnables import RunnableConfig
    from langchain_core.tools import BaseTool
    from langgraph.config import get_config

    from handoff_watchdog.integrations.langchain_calls import (
        Prompts,
        refusal,
        tool_call,
    )
    from handoff_watchdog.integrations.tool_messages import (
        single_use,
        watched,
        watching,
        with_watched_tool,
    )

__all__ = ["guard_reply", "guard_tools"]

_Handler = Callable[[Any], Any]


def guard_tools(
    *,
    on_reject: OnReject = "halt",
    actions: Actions = False,
    once: Once = False,
    **options: Unpack[AdapterOptions],
) -> AgentMiddleware[Any, Any]:
    """Middleware for `create_agent`. Each tool is an edge, named after it.

    The arguments of `actions` are judged before they run. With `on_reject="feedback"` the model
    gets an error message in place of the result, up to three turns in a row.
    """
    return HandoffWatchdogMiddleware(Adapter(options, on_reject, actions, once))


def guard_reply(
    *, on_reject: OnReject = "halt", **options: Unpack[AdapterOptions]
) -> AgentMiddleware[Any, Any]:
    """Middleware that holds the final reply to what really happened, on the edge "reply".

    With `on_reject="feedback"` the model is told the reason and asked again, up to three times.
    """
    return ReplyMiddleware(Adapter(options, on_reject))


class _Middleware(AgentMiddleware[Any, Any]):
    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter

    @property
    def name(self) -> str:
        # An agent refuses two middlewares of one name.
        return f"{type(self).__name__}-{id(self):x}"

    def wrap_model_call(self, request: ModelRequest[Any], handler: _Handler) -> Any:
        return finish(self._ask_model(request, _awaitable(handler), BLOCKING))

    async def awrap_model_call(self, request: ModelRequest[Any], handler: _Handler) -> Any:
        return await self._ask_model(request, handler, AWAITING)

    async def _ask_model(self, request: ModelRequest[Any], handler: _Handler, pace: Pace) -> Any:
        raise NotImplementedError


class HandoffWatchdogMiddleware(_Middleware):
    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter)
        self._prompts = Prompts()

    def wrap_tool_call(self, request: ToolCallRequest, handler: _Handler) -> Any:
        return finish(self._use_tool(request, _awaitable(handler), BLOCKING))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: _Handler) -> Any:
        return await self._use_tool(request, handler, AWAITING)

    async def _ask_model(self, request: ModelRequest[Any], handler: _Handler, pace: Pace) -> Any:
        names = [tool.name for tool in request.tools if isinstance(tool, BaseTool)]
        self._adapter.edges.expect_actions_among(names)
        with self._prompts.listening(get_config()):
            return await handler(request)

    async def _use_tool(self, request: ToolCallRequest, handler: _Handler, pace: Pace) -> Any:
        asked, tool, config = request.tool_call, request.tool, request.runtime.config
        if not self._adapter.edges.covers(asked["name"]):
            return await handler(request)
        with watching() as returned:
            agent = _agent_name(config)
            call = tool_call(asked, tool, request.state, config, agent, self._prompts, returned)
            use = ToolUse(self._adapter, with_watched_tool(call, tool), pace)
            if tool:
                twin = watched(single_use(tool) if use.once == "enforce" else tool)
                request = request.override(tool=twin)
            try:
                return await use.run(lambda: handler(request))
            except Objection as objection:
                return refusal(asked, objection)


class ReplyMiddleware(_Middleware):
    async def _ask_model(self, request: ModelRequest[Any], handler: _Handler, pace: Pace) -> Any:
        edge = self._adapter.edge("reply", _agent_name(get_config()))
        system = [request.system_message] if request.system_message else []
        model_input, retries = ModelInput([*system, *request.messages]), 0
        while True:
            response: ModelResponse[Any] = await handler(request)
            said = next((m for m in response.result if isinstance(m, AIMessage)), AIMessage(""))
            reply = response.structured_response or (None if said.tool_calls else str(said.text))
            try:
                if reply:
                    offer = reply_of(edge, reply, model_input)
                    await self._adapter.judge(offer, pace, retries < MOST_RETRIES)
                return response
            except Objection as objection:
                retries += 1
                told = [*request.messages, *response.result, HumanMessage(str(objection))]
                request = request.override(messages=told)  # type: ignore[arg-type]


def _agent_name(config: RunnableConfig) -> str | None:
    return config.get("metadata", {}).get("lc_agent_name")


def _awaitable(handler: _Handler) -> Callable[[Any], Awaitable[Any]]:
    async def call(request: Any) -> Any:
        return handler(request)

    return call
