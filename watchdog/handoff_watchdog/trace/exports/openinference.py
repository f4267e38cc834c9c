"""The attributes of OpenInference, which flattens each list into numbered names."""

from typing import Any

from handoff_watchdog.payload.view import decoded
from handoff_watchdog.trace.exports.span import Span

KIND = "openinference.span.kind"
_HIDDEN = "__REDACTED__"


def describe(span: Span, attributes: dict[str, Any]) -> None:
    kept = {name: value for name, value in attributes.items() if value != _HIDDEN}
    kind, span.agent = str(kept[KIND]).upper(), kept.get("agent.name")
    span.input, span.output = decoded(kept.get("input.value")), decoded(kept.get("output.value"))
    if kind == "TOOL":
        span.kind, span.name = "tool", kept.get("tool.name") or span.name
        span.call_id = kept.get("tool.id") or kept.get("tool_call.id")
    elif kind == "LLM":
        span.kind = "model"
        span.input = _messages(kept, "llm.input_messages") or span.input
        span.output = _messages(kept, "llm.output_messages") or span.output
        span.tools = [tool.get("json_schema") for tool in _list(kept, "llm.tools")]
    elif kind not in ("AGENT", "CHAIN"):
        span.input = span.output = None


def _list(attributes: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """`name.0.message.role` becomes the `role` of the first item."""
    items: dict[int, dict[str, Any]] = {}
    for key, value in attributes.items():
        if key.startswith(f"{name}."):
            number, _, rest = key.removeprefix(f"{name}.").split(".", 2)
            items.setdefault(int(number), {})[rest] = value
    return [items[number] for number in sorted(items)]


def _messages(attributes: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return [
        {
            "role": "tool" if message.get("tool_call_id") else message.get("role", "assistant"),
            "name": message.get("name"),
            "content": message.get("content") or _list(message, "contents") or None,
            "tool_call_id": message.get("tool_call_id"),
            "tool_calls": [_call(call) for call in _list(message, "tool_calls")],
        }
        for message in _list(attributes, name)
    ]


def _call(call: dict[str, Any]) -> dict[str, Any]:
    return {key.removeprefix("function."): value for key, value in call.items()}
