"""Find the messages in what a span kept of a model's request or response."""

from collections.abc import Iterator
from typing import Any

from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.trace.events import Event, Unseen
from handoff_watchdog.trace.exports.plain_runs import is_a_message
from handoff_watchdog.trace.reading import MessageReader
from handoff_watchdog.trace.scribe import UnknownShapeError

_INSTRUCTIONS = ("system", "instructions", "system_instruction")
_HOLDERS = ("messages", "contents", "input", "prompt", "prompts", "message", "output", "content")
_BLOCKS = ("text", "tool_use", "thinking", "reasoning")
_ALTERNATIVES = ("choices", "generations", "candidates")


def events_in(recorded: Any, role: str) -> list[Event]:
    """`role` is who speaks, where the span holds only a text or some data."""
    reader = MessageReader()
    for message in _messages(recorded, role):
        try:
            reader.read([message])
        except UnknownShapeError:
            reader.trace.add(Unseen("a message of no known shape"))
    return reader.trace.events


def tools_in(request: Any) -> Any:
    return _options(request).get("tools") if isinstance(request, dict) else None


def _options(request: dict[str, Any]) -> dict[str, Any]:
    """Gemini keeps its instructions and tools under `config`."""
    config = request.get("config")
    return config | request if isinstance(config, dict) else request


def _messages(value: Any, role: str) -> Iterator[Any]:
    if isinstance(value, list):
        if len(value) == 2 and value[0] in ("user", "human", "system", "assistant", "ai"):
            yield value
        else:
            for item in value:
                yield from _messages(item, role)
    elif is_a_message(value):
        yield value
    elif isinstance(value, dict) and value.get("type") in _BLOCKS:
        yield {"role": role, "content": [value]}
    elif isinstance(value, dict) and value:
        yield from _held(value, role)
    elif value:
        yield {"role": role, "content": value}


def _held(fields: dict[str, Any], role: str) -> Iterator[Any]:
    options = _options(fields)
    for key in filter(options.get, _INSTRUCTIONS):
        yield {"role": "system", "content": as_text(options[key])}
    if key := next(filter(fields.get, _ALTERNATIVES), ""):
        yield from _messages(fields[key][0], role)
    elif key := next(filter(fields.get, (*_HOLDERS, "text")), ""):
        yield from _messages(fields[key], role)
    elif role == "user":
        yield {"role": role, "content": as_text(fields)}
