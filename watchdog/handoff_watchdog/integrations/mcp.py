"""Judge what an MCP server's tools send to a client."""

import functools
from contextlib import suppress
from typing import Any, TypeVar, Unpack

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.guarding.updates import one_or_all
from handoff_watchdog.integrations.adapter import (
    NO_DATA,
    Adapter,
    AdapterOptions,
    OnReject,
    Work,
    decoded,
    needing,
)

with needing("mcp"):
    from mcp import Client, ClientSession, MCPError
    from mcp.types import (
        CallToolResult,
        EmbeddedResource,
        PaginatedRequestParams,
        TextContent,
        TextResourceContents,
    )

__all__ = ["guard_tools"]

AnyClient = TypeVar("AnyClient", bound=Client | ClientSession)

_MOST_PAGES = 100


def guard_tools(
    client: AnyClient, /, *, on_reject: OnReject = "halt", **options: Unpack[AdapterOptions]
) -> AnyClient:
    """Guard the `call_tool` of a client or a session, in place. Each tool is an edge.

    With `on_reject="feedback"` a rejected result becomes an `is_error` one that gives the reason.
    """
    if not isinstance(client, Client | ClientSession):
        raise WatchdogUsageError(
            f"guard_tools takes an MCP Client or ClientSession, not a {type(client).__name__}."
        )
    adapter, call_tool = Adapter(options, on_reject), client.call_tool
    purposes: dict[str, str | None] = {}

    @functools.wraps(call_tool)
    async def guarded(
        name: str, arguments: dict[str, Any] | None = None, *args: Any, **kwargs: Any
    ) -> Any:
        result = await call_tool(name, arguments, *args, **kwargs)
        # Other results, such as a request for input, are steps of the protocol.
        if not isinstance(result, CallToolResult) or not adapter.covers(name):
            return result
        session: ClientSession = client.session if isinstance(client, Client) else client
        if name not in purposes:
            purposes.update({name: None} | await _descriptions(session))
        payload, server = _payload(result), session.server_info
        agent, waiver = server.name if server else None, NO_DATA if payload is None else ""
        work = Work(name, payload, arguments, purposes[name], agent, waiver)
        if objection := adapter.objection(await adapter.ajudge(work)):
            return CallToolResult(content=[TextContent(text=objection)], is_error=True)
        return result

    vars(client)["call_tool"] = guarded
    return client


async def _descriptions(session: ClientSession) -> dict[str, str | None]:
    """A tool's description is its purpose. A server that lists none is judged without."""
    purposes: dict[str, str | None] = {}
    params = None
    with suppress(MCPError):
        for _ in range(_MOST_PAGES):
            page = await session.list_tools(params=params)
            purposes |= {tool.name: tool.description for tool in page.tools}
            if not page.next_cursor:
                break
            params = PaginatedRequestParams(cursor=page.next_cursor)
    return purposes


def _payload(result: CallToolResult) -> Any:
    blocks = [b.resource if isinstance(b, EmbeddedResource) else b for b in result.content]
    texts = [b.text for b in blocks if isinstance(b, TextContent | TextResourceContents)]
    if result.is_error:
        return {"isError": True, "message": "\n".join(texts)}
    data = result.structured_content
    if data is None:
        return one_or_all([decoded(text) for text in texts])
    # Python servers put whatever is not an object under this one key.
    is_wrapped = isinstance(data, dict) and data.keys() == {"result"}
    return decoded(data["result"] if is_wrapped else data)
