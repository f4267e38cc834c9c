"""The messages of OpenTelemetry's GenAI conventions: a role, and parts that each have a type."""

from handoff_watchdog.trace.formats.blocks import result_in
from handoff_watchdog.trace.scribe import SPEAKERS, Message, Scribe


def read(message: Message, scribe: Scribe) -> bool:
    parts = message.get("parts")
    if not (isinstance(parts, list) and parts):
        return False
    if not all(isinstance(part, dict) and "type" in part for part in parts):
        return False
    speaker = SPEAKERS.get(str(message.get("role")), "user")
    for part in parts:
        kind = str(part["type"]).removeprefix("server_")
        if kind == "text" and (words := part.get("content", part.get("text"))) is not None:
            scribe.say(speaker, words)
        elif kind == "tool_call":
            scribe.call(part.get("name"), part.get("arguments"), part.get("id"))
        elif kind == "tool_call_response":
            # Pydantic AI's instrumentation calls it the result.
            keys = ("response", "result", "server_tool_call_response")
            content = next((part[key] for key in keys if key in part), None)
            scribe.answer(result_in(content, scribe), part.get("id"), part.get("name"))
        elif kind not in ("reasoning", "thinking"):
            scribe.miss(kind)
    return True
