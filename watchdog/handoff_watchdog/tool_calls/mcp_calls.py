"""MCP's tools and their results, as they are on the wire."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.guarding.updates import one_or_all
from handoff_watchdog.tool_calls.readings import Reading, data_or_text, loud_failure
from handoff_watchdog.tool_calls.tool_use import ToolCall

Wire = dict[str, Any]

_MOST_PAGES = 100
# JSON-RPC's codes for a bad request, then MCP's for a header, a capability, a version and a login.
_REFUSALS = (-32600, -32601, -32602, -32020, -32021, -32022, -32042)
# The TypeScript SDK also uses -32602 for a result that fails the tool's own output schema.
_ABOUT_THE_OUTPUT = regex(r"(?i)output (?:validation|schema)|structured content")
# How the official SDKs word a call that they did not hand to the tool, in an `isError` result.
_REFUSED_BY_AN_SDK = regex(
    r"(?:MCP error -32602: )?(?:Input validation error|Invalid arguments for tool|Unknown tool)"
    r"|MCP error -32602: Tool \S+ (?:not found|disabled)"
    r"|Error executing tool \S+: \d+ validation errors? for \w+Arguments\n"
)


async def listed_tools(page_at: Callable[[str | None], Awaitable[Wire]]) -> dict[str, Wire]:
    tools: dict[str, Wire] = {}
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await page_at(cursor)
        tools |= tools_in(page)
        if not (cursor := page.get("nextCursor")):
            break
    return tools


def tools_in(page: Wire) -> dict[str, Wire]:
    tools = _objects(page.get("tools"))
    return {tool["name"]: tool for tool in tools if isinstance(tool.get("name"), str)}


def described(call: ToolCall, tool: Wire) -> ToolCall:
    """The call, with what the server lists of its tool."""
    hints, description = _object(tool.get("annotations")), tool.get("description")
    parameters = _object(tool.get("inputSchema"))
    is_usable = parameters and isinstance(parameters.get("properties", {}), dict)
    return replace(
        call,
        is_validated_elsewhere=True,
        description=description if isinstance(description, str) else None,
        parameters=lambda: parameters if is_usable else None,
        is_read_only=hints.get("readOnlyHint") is True,
        is_open_world=hints.get("openWorldHint") is True,
    )


def is_a_refusal(error: Any) -> bool:
    """Whether an error of the protocol says that the tool never began."""
    code, message = _object(error).get("code"), str(_object(error).get("message"))
    return code in _REFUSALS and not _ABOUT_THE_OUTPUT.search(message)


def read_result(result: Mapping[str, Any]) -> Reading:
    if result.get("resultType") == "input_required":
        return Reading(is_judged=False, is_paused=True)
    if result.get("isError"):
        message = "\n".join(_texts(result))
        return replace(loud_failure(message), is_paused=bool(_REFUSED_BY_AN_SDK.match(message)))
    if "content" not in result and "structuredContent" not in result:
        return Reading(is_judged=False)
    texts, data = _texts(result), result.get("structuredContent")
    is_document = any("resource" in block for block in _objects(result.get("content")))
    if data is None or data == {"content": result.get("content")}:
        return Reading(one_or_all([data_or_text(text) for text in texts]), is_document=is_document)
    # A server wraps a result that is not an object under one key, "result" in Python's SDK.
    is_wrapped = isinstance(data, dict) and (
        data.keys() == {"result"} or (len(texts) == 1 and data == {"content": texts[0]})
    )
    payload = data_or_text(next(iter(data.values())) if is_wrapped else data)
    news = [data_or_text(text) for text in _not_in(data, texts)]
    return Reading(payload, one_or_all(news), is_document=is_document)


def read_with_failures(result: Mapping[str, Any]) -> Reading:
    """Like `read_result`, but an error is judged too, since the caller may ignore `isError`."""
    reading = read_result(result)
    if reading.has_failed:
        failure = {"isError": True, "message": reading.payload}
        return replace(reading, payload=failure, is_judged=True)
    return reading


def _texts(result: Mapping[str, Any]) -> list[str]:
    parts = _objects([block.get("resource", block) for block in _objects(result.get("content"))])
    return [part["text"] for part in parts if isinstance(part.get("text"), str)]


def _object(item: Any) -> Wire:
    return item if isinstance(item, dict) else {}


def _objects(items: Any) -> list[Wire]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _not_in(data: Any, texts: list[str]) -> list[str]:
    """The texts that add to the data. Servers repeat it as text, whole or in parts."""
    if not texts or data_or_text(texts[0]) == data:
        return texts[1:]
    fields = list(data.values()) if isinstance(data, dict) else []
    items = [item for field in (data, *fields) if isinstance(field, list) for item in field]
    known = {_spelled(part) for part in (data, *fields, *items)}
    return [text for text in texts if _spelled(text) not in known]


def _spelled(part: Any) -> str:
    part = data_or_text(part)
    return part.strip() if isinstance(part, str) else json.dumps(part, sort_keys=True)
