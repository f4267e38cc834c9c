"""Stand between an MCP client and a stdio server. Only the calls of tools are looked at."""

import asyncio
import logging
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.integrations.adapter import Adapter, Objection
from handoff_watchdog.integrations.mcp_calls import (
    Wire,
    described,
    listed_tools,
    read_result,
    tools_in,
)
from handoff_watchdog.integrations.options import needing
from handoff_watchdog.integrations.tool_use import ToolCall, ToolUse
from handoff_watchdog.integrations.transcript import Transcript

with needing("mcp"):
    from mcp import types

Message = types.JSONRPCMessage
Answer = types.JSONRPCResponse | types.JSONRPCError
Send = Callable[[Message], Awaitable[None]]

_CANCELLED = "notifications/cancelled"
_SECONDS_TO_LIST = 10
_SERVER_GONE = types.ErrorData(
    code=types.CONNECTION_CLOSED, message="The MCP server has stopped, and gave no answer."
)
_ENVELOPE = (
    types.PROTOCOL_VERSION_META_KEY,
    types.CLIENT_INFO_META_KEY,
    types.CLIENT_CAPABILITIES_META_KEY,
)


class _Failed(Exception):
    """The server answered with an error of the protocol."""

    def __init__(self, answer: types.JSONRPCError) -> None:
        self.answer = answer


class _Refused(_Failed):
    """Such an error, which says that the tool never began."""


class Proxy:
    def __init__(self, adapter: Adapter, to_client: Send, to_server: Send) -> None:
        self._adapter, self._to_client, self._to_server = adapter, to_client, to_server
        self._session = uuid.uuid4().hex
        self._tools: dict[str, Wire] = {}
        self._passed_on: dict[types.RequestId, str] = {}
        self._awaited: dict[types.RequestId, asyncio.Future[Answer]] = {}
        self._calls: dict[types.RequestId, asyncio.Task[None]] = {}
        self.has_lost_server = False

    @property
    def is_busy(self) -> bool:
        return bool(self._passed_on or self._calls)

    async def from_client(self, message: Message) -> None:
        if isinstance(message, types.JSONRPCRequest):
            name = (message.params or {}).get("name")
            if message.method == "tools/call" and name and isinstance(name, str):
                return await self._take_call(name, message)
            if self.has_lost_server:
                return await self._to_client(_gone(message.id))
            self._passed_on[message.id] = message.method
        elif isinstance(message, types.JSONRPCNotification) and message.method == _CANCELLED:
            self._cancel((message.params or {}).get("requestId"))
        await self._to_server(message)

    async def from_server(self, message: Message) -> None:
        if isinstance(message, Answer) and message.id is not None:
            if awaited := self._awaited.pop(message.id, None):
                if not awaited.done():
                    awaited.set_result(message)
                return
            method = self._passed_on.pop(message.id, None)
            if method == "tools/list" and isinstance(message, types.JSONRPCResponse):
                self._tools |= tools_in(message.result)
        elif getattr(message, "method", None) == "notifications/tools/list_changed":
            self._tools.clear()
        await self._to_client(message)

    async def lose_server(self) -> None:
        """Answer all that it still owed."""
        self.has_lost_server = True
        for owed in [*self._awaited, *self._passed_on]:
            await self.from_server(_gone(owed))
        if self._calls:
            await asyncio.wait(self._calls.values())

    async def _take_call(self, name: str, request: types.JSONRPCRequest) -> None:
        # Any other call goes out at once, so that the server gets the requests in their order.
        answer = None if self._adapter.is_action(name) else await self._ask(request)
        task = self._calls[request.id] = asyncio.create_task(self._serve(name, request, answer))
        task.add_done_callback(lambda _: self._calls.pop(request.id, None))

    def _cancel(self, request: Any) -> None:
        """An answer that comes all the same is still awaited, and so never goes out unjudged."""
        if isinstance(request, int | str):
            self._passed_on.pop(request, None)
            if call := self._calls.get(request):
                call.cancel()

    async def _ask(self, request: types.JSONRPCRequest) -> asyncio.Future[Answer]:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        if self.has_lost_server:
            answer.set_result(_gone(request.id))
        else:
            self._awaited[request.id] = answer
            await self._to_server(request)
        return answer

    async def _serve(
        self, name: str, request: types.JSONRPCRequest, answer: asyncio.Future[Answer] | None
    ) -> None:
        async def result() -> Wire:
            return _result_of(await (answer or await self._ask(request)))

        try:
            use = ToolUse(self._adapter, await self._call_in(name, request))
            judged = await use.run(result)
        except _Failed as failure:
            return await self._to_client(failure.answer)
        except (Objection, WatchdogUsageError) as rejection:
            judged = _error_result(str(rejection))
        except Exception as error:
            logging.getLogger("handoff_watchdog").exception("A call of %r was not judged.", name)
            judged = _error_result(
                f"handoff-watchdog failed ({type(error).__name__}). The tool may have run."
            )
        await self._to_client(types.JSONRPCResponse(jsonrpc="2.0", id=request.id, result=judged))

    async def _call_in(self, name: str, request: types.JSONRPCRequest) -> ToolCall:
        params = request.params or {}
        if name not in self._tools:
            listed = await listed_tools(partial(self._page_at, params.get("_meta")))
            self._tools |= {name: {}} | listed
        bare = ToolCall(
            name=name,
            arguments=params.get("arguments"),
            read=read_result,
            thread=self._session,
            # What tools said is left out too: the user may well have named a near miss of it.
            transcript=lambda: Transcript(None, is_whole=False),
            pauses=(_Refused,),
        )
        call = described(bare, self._tools[name])
        self._adapter.edges.expect_actions_among(self._tools)
        return replace(call, has_effects=not call.is_read_only)

    async def _page_at(self, meta: Any, cursor: str | None) -> Wire:
        """A client may call a tool that it knows from an earlier session."""
        envelope = {k: meta[k] for k in _ENVELOPE if isinstance(meta, dict) and k in meta}
        params = {k: v for k, v in {"_meta": envelope, "cursor": cursor}.items() if v}
        own = f"handoff-watchdog-{uuid.uuid4().hex}"
        request = types.JSONRPCRequest(jsonrpc="2.0", id=own, method="tools/list", params=params)
        with suppress(_Failed, TimeoutError):
            return _result_of(await asyncio.wait_for(await self._ask(request), _SECONDS_TO_LIST))
        return {}


def _result_of(answer: Answer) -> Wire:
    if isinstance(answer, types.JSONRPCResponse):
        return answer.result
    refusals = (types.INVALID_REQUEST, types.METHOD_NOT_FOUND, types.INVALID_PARAMS)
    raise (_Refused if answer.error.code in refusals else _Failed)(answer)


def _gone(request: types.RequestId) -> types.JSONRPCError:
    return types.JSONRPCError(jsonrpc="2.0", id=request, error=_SERVER_GONE)


def _error_result(text: str) -> Wire:
    result = types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
    return result.model_dump(by_alias=True, exclude_none=True, mode="json")
