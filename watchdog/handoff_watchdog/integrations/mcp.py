"""Judge what a client asks of an MCP server's tools, and what they answer."""

import functools
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar, Unpack

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.integrations.adapter import Adapter, Objection
from handoff_watchdog.integrations.options import AdapterOptions, OnReject, needing
from handoff_watchdog.tool_calls.mcp_calls import (
    Wire,
    described,
    is_a_refusal,
    listed_tools,
    read_with_failures,
)
from handoff_watchdog.tool_calls.readings import Reading
from handoff_watchdog.tool_calls.tool_edges import Actions, Once
from handoff_watchdog.tool_calls.tool_use import NeverBeganError, ToolCall, ToolUse

with needing("mcp"):
    from mcp import Client, ClientSession, MCPError
    from mcp.client.oauth import OAuthError
    from mcp.types import (
        INVALID_REQUEST,
        CallToolResult,
        PaginatedRequestParams,
        Result,
        TextContent,
    )

__all__ = ["guard_tools"]

AnyClient = TypeVar("AnyClient", bound=Client | ClientSession)


def guard_tools(
    client: AnyClient,
    /,
    *,
    on_reject: OnReject = "halt",
    actions: Actions = False,
    once: Once = False,
    **options: Unpack[AdapterOptions],
) -> AnyClient:
    """Guard the `call_tool` of a client or a session, in place. Each tool is an edge.

    The arguments of `actions` are judged before they are sent. With `on_reject="feedback"` a
    rejection becomes an `is_error` result that gives the reason.
    """
    if not isinstance(client, Client | ClientSession):
        raise WatchdogUsageError(
            f"guard_tools takes an MCP Client or ClientSession, not a {type(client).__name__}."
        )
    adapter, call_tool = Adapter(options, on_reject, actions, once), client.call_tool
    tools: dict[str, Wire] = {}

    @functools.wraps(call_tool)
    async def guarded(
        name: str, arguments: dict[str, Any] | None = None, *args: Any, **kwargs: Any
    ) -> Any:
        send = functools.partial(call_tool, name, arguments, *args, **kwargs)
        if not adapter.edges.covers(name):
            return await send()
        session: ClientSession = client.session if isinstance(client, Client) else client
        if name not in tools:
            listed = await _tools_of(session)
            adapter.edges.expect_actions_among(listed)
            tools.update(listed)
        call = ToolCall(
            name=name,
            arguments=arguments,
            read=_read,
            is_read_by_a_model=on_reject == "feedback",
            agent=session.server_info.name if session.server_info else None,
            thread=vars(session).setdefault("_handoff_watchdog_thread", uuid.uuid4().hex),
        )
        try:
            use = ToolUse(adapter, described(call, tools.get(name, {})))
            return await use.run(functools.partial(_noting_refusals, send, name in tools))
        except NeverBeganError as refusal:
            raise refusal.args[0] from None
        except Objection as objection:
            return CallToolResult(content=[TextContent(text=str(objection))], is_error=True)

    vars(client)["call_tool"] = guarded
    return client


async def _noting_refusals(send: Callable[[], Awaitable[Any]], is_listed: bool) -> Any:
    try:
        return await send()
    except OAuthError as error:
        raise NeverBeganError(error) from error
    except MCPError as error:
        # Two errors may come after the tool ran: the SDK gives INVALID_REQUEST for an HTTP answer
        # that it cannot read, and it lists the tools after calling one that it does not know.
        is_certain = is_listed and error.error.code != INVALID_REQUEST
        if is_certain and is_a_refusal(error.error.model_dump()):
            raise NeverBeganError(error) from error
        raise


async def _tools_of(session: ClientSession) -> dict[str, Wire]:
    """The server's tools by name. If it lists none, its calls are judged without a purpose."""

    async def page_at(cursor: str | None) -> Wire:
        with suppress(MCPError):
            params = PaginatedRequestParams(cursor=cursor) if cursor else None
            return _wire(await session.list_tools(params=params))
        return {}

    return await listed_tools(page_at)


def _read(result: Result) -> Reading:
    return read_with_failures(_wire(result))


def _wire(result: Result) -> Wire:
    return result.model_dump(by_alias=True, exclude_none=True)
