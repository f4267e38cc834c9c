"""JSON-RPC messages, each kept as the text that it came in, so that no value is altered."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.tool_calls.mcp_calls import Wire

RequestId = str | int | float

PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR, CONNECTION_CLOSED = -32700, -32600, -32603, -32000

# Python refuses to read an integer of thousands of digits, which JSON allows.
_DECODER = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 4000 else digits)
_BETWEEN_ITEMS = regex(r"[\s,]*")
_AN_ID = regex(r'"id"\s*:\s*(-?\d{1,30}|"[^"\\\x00-\x1f]*")')


@dataclass(frozen=True)
class RpcMessage:
    """`text` is what is passed on. `body` is only for reading, and is empty for a non-object."""

    text: str
    body: Wire

    @property
    def id(self) -> RequestId | None:
        return as_id(self.body.get("id"))

    @property
    def method(self) -> str | None:
        return method if isinstance(method := self.body.get("method"), str) else None

    @property
    def params(self) -> Wire:
        return params if isinstance(params := self.body.get("params"), dict) else {}

    @property
    def is_answer(self) -> bool:
        return "method" not in self.body and not self.body.keys().isdisjoint(("result", "error"))

    @property
    def is_well_formed(self) -> bool:
        """Whether it is a valid request or notification. Servers silently drop anything else."""
        has_usable_id = "id" not in self.body or self.id is not None
        has_usable_params = isinstance(self.body.get("params"), dict | None)
        is_rpc = self.body.get("jsonrpc") == "2.0" and self.method is not None
        return is_rpc and has_usable_id and has_usable_params


def as_id(value: Any) -> RequestId | None:
    return value if type(value) in (str, int, float) else None


def messages_in(line: str) -> list[RpcMessage] | None:
    """The one message of a line, or each of a batch. None if it cannot be read."""
    with suppress(ValueError, RecursionError):
        whole = _DECODER.decode(line)
        if not (whole and isinstance(whole, list)):
            return [RpcMessage(line, whole if isinstance(whole, dict) else {})]
        messages, end = [], 1
        for _ in whole:
            start = _BETWEEN_ITEMS.match(line, end).end()  # type: ignore[union-attr]
            item, end = _DECODER.raw_decode(line, start)
            messages.append(RpcMessage(line[start:end], item if isinstance(item, dict) else {}))
        return messages
    return None


def ids_in(unreadable: str) -> list[RequestId]:
    """What a message that is cut off, or is nested too deeply, may have had as its id."""
    is_a_message = unreadable.startswith(("{", "[")) and '"jsonrpc"' in unreadable
    return [json.loads(id) for id in _AN_ID.findall(unreadable)] if is_a_message else []


def composed(id: RequestId | None, **fields: Any) -> RpcMessage:
    """A message of the proxy's own."""
    body = {"jsonrpc": "2.0", "id": id, **fields}
    return RpcMessage(json.dumps(body), body)


def error_answer(id: RequestId | None, code: int, message: str) -> RpcMessage:
    return composed(id, error={"code": code, "message": message})
