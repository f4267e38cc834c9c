"""One reader for each format of message. `read_message` chooses among them."""

from typing import Any

from handoff_watchdog.core.text import shown
from handoff_watchdog.trace.formats import (
    chat,
    gemini,
    langchain_messages,
    otel,
    pydantic_ai_messages,
    responses,
)
from handoff_watchdog.trace.scribe import Scribe, UnknownShapeError

_READERS = (
    langchain_messages.read,
    pydantic_ai_messages.read,
    otel.read,
    gemini.read,
    chat.read,
    responses.read,
)
_KNOWN = (
    "OpenAI chat and Responses, Anthropic, Gemini, Bedrock, Ollama, LangChain, Pydantic AI and "
    "OpenTelemetry"
)


def read_message(message: Any, scribe: Scribe) -> None:
    """Each reader says whether the message, as plain data, was of its format."""
    if isinstance(message, list) and len(message) == 2 and isinstance(message[0], str):
        message = {"role": message[0], "content": message[1]}
    if not isinstance(message, dict):
        shape = f"a {type(message).__name__}"
    elif any(read(message, scribe) for read in _READERS):
        return
    else:
        named = [f"{key} {shown(message[key])}" for key in ("role", "type") if key in message]
        keys = ", ".join(list(message)[:12]) or "(none)"
        shape = " and ".join([f"an object with the keys {keys}", *named])
    raise UnknownShapeError(
        f"Message {scribe.step} of the conversation is {shape}, which is no known shape. "
        f'Give messages such as {{"role": "user", "content": "..."}}. The formats are {_KNOWN}.'
    )
