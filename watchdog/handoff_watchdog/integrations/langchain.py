"""Judge the results of a LangChain agent's tools."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Unpack

from handoff_watchdog.integrations.adapter import Adapter, AdapterOptions, OnReject, Work, needing

with needing("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
    from langchain_core.messages import ToolMessage
    from langgraph.types import Command

    from handoff_watchdog.integrations.tool_messages import work_in

__all__ = ["guard_tools"]

_Result = ToolMessage | Command[Any]


def guard_tools(
    *, on_reject: OnReject = "halt", **options: Unpack[AdapterOptions]
) -> AgentMiddleware[Any, Any]:
    """Middleware for `create_agent`. Each tool is an edge, named after it.

    With `on_reject="feedback"` the model gets an error message in place of the result.
    """
    return HandoffWatchdogMiddleware(Adapter(options, on_reject))


class HandoffWatchdogMiddleware(AgentMiddleware[Any, Any]):
    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter

    @property
    def name(self) -> str:
        # An agent refuses two middlewares of one name.
        return f"{type(self).__name__}-{id(self):x}"

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        result = handler(request)
        for work in self._work(request, result):
            if objection := self._adapter.objection(self._adapter.judge(work)):
                return _refusal(request, objection)
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        result = await handler(request)
        for work in self._work(request, result):
            if objection := self._adapter.objection(await self._adapter.ajudge(work)):
                return _refusal(request, objection)
        return result

    def _work(self, request: ToolCallRequest, result: _Result) -> Iterator[Work]:
        if isinstance(result, ToolMessage) and self._adapter.covers(request.tool_call["name"]):
            agent = request.runtime.config.get("metadata", {}).get("lc_agent_name")
            yield from work_in(result, request.tool_call, request.tool, agent)


def _refusal(request: ToolCallRequest, objection: str) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(objection, name=call["name"], tool_call_id=call["id"], status="error")
