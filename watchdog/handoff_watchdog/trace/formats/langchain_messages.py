"""LangChain's messages and their chunks, as objects or in any of its three dumps."""

from handoff_watchdog.trace.formats import chat
from handoff_watchdog.trace.scribe import Message, Scribe

_TYPES = ("human", "ai", "system", "tool", "function", "chat", "remove")


def read(message: Message, scribe: Scribe) -> bool:
    kind = message.get("type")
    if kind == "constructor" and isinstance(message.get("id"), list) and message["id"]:
        kind, message = message["id"][-1], message.get("kwargs") or {}
    elif isinstance(message.get("data"), dict):
        message = message["data"]
    role = str(kind).removesuffix("Chunk").removesuffix("Message").lower()
    if role not in _TYPES or "content" not in message:
        return False
    role = message.get("role") or role
    return role == "remove" or chat.read({**message, "role": role}, scribe)
