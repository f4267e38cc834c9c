"""What is news in the update of a graph's state. It works on plain copies of both."""

from collections.abc import Container
from typing import Any

from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.values import is_empty

_SPEAKERS = {"human": "user", "user": "user", "ai": "model", "assistant": "model", "tool": "tool"}
_SILENT = ("system", "developer", "remove")
_COMPLAINTS = word_set("error err exception failure warning issue problem feedback")
_CONTROLS = word_set(
    "next goto route step stage phase status state sender turn iteration attempt retry loop "
    "count counter index cursor round revision"
)
_CONTROL_FILLERS = word_set("current last active num number n node agent")


def speaker(message: Any) -> str | None:
    """Who wrote a chat message, in any of LangChain's forms. None if it is not one."""
    if isinstance(message, list) and len(message) == 2:
        role = message[0]
    elif isinstance(message, dict) and "content" in message:
        role = message.get("role") or message.get("type")
    else:
        return None
    if not isinstance(role, str):
        return None
    role = role.removesuffix("MessageChunk").lower()
    return "system" if role in _SILENT else _SPEAKERS.get(role)


def text_of(content: Any) -> str | None:
    """The text in a message's content, or None where it holds only images and the like."""
    if not isinstance(content, list) or not content:
        return content if isinstance(content, str) else ""
    texts = [block.get("text") if isinstance(block, dict) else block for block in content]
    found = [text for text in texts if isinstance(text, str)]
    return "\n".join(found) if found else None


def last_user_text(messages: list[Any]) -> str | None:
    return next((_said(m) for m in reversed(messages) if speaker(m) == "user"), None)


def one_or_all(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items or None


def _said(message: Any) -> str | None:
    return text_of(message["content"] if isinstance(message, dict) else message[1])


def _conversation(value: Any) -> list[Any]:
    if isinstance(value, dict) and speaker(value):
        return [value]
    return value if isinstance(value, list) and any(map(speaker, value)) else []


def _is_work(message: Any) -> bool:
    """Whether a message is output to judge. A call of a tool and a flagged error are not."""
    details = message if isinstance(message, dict) else {}
    is_aside = details.get("tool_calls") or details.get("status") == "error"
    return speaker(message) not in (None, "system") and not is_aside


def _unwrapped(value: Any) -> Any:
    if isinstance(value, dict) and value.get("type") == "__overwrite__":
        return value.get("value")
    return value.get("__overwrite__", value) if isinstance(value, dict) else value


def _identity(message: Any) -> str:
    id = message.get("id") if isinstance(message, dict) else None
    return repr((speaker(message), id, _said(message)))


def _added(messages: list[Any], before: Any) -> list[Any]:
    """The messages that the state's earlier value did not hold."""
    old = {_identity(message) for message in _conversation(before) if speaker(message)}
    return [message for message in messages if speaker(message) and _identity(message) not in old]


def news(state: dict[str, Any], update: dict[str, Any], kept: Container[str]) -> dict[str, Any]:
    """The update less what it carries over or clears, with new messages as their text."""
    is_whole_state = state.keys() <= update.keys()
    found = {}
    for key, wrapped in update.items():
        value, before = _unwrapped(wrapped), state.get(key)
        is_repeat = key in state and value == before and (is_whole_state or not is_empty(value))
        is_cleared = is_empty(value) and not is_empty(before)
        if messages := _conversation(value):
            fresh = [message for message in _added(messages, before) if _is_work(message)]
            if texts := [text for text in map(_said, fresh) if text is not None]:
                found[key] = one_or_all(texts)
        elif key in kept or not (is_repeat or is_cleared or _is_quiet(key, value, before, wrapped)):
            found[key] = value
    return found


def chat_and_replies(
    state: dict[str, Any], update: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """A node's conversation, and by key what it says last. A node may hold a whole agent."""
    chat, replies = [], {}
    for key in {**state, **update}:
        before = [m for m in _conversation(state.get(key)) if speaker(m)]
        written = _conversation(_unwrapped(update.get(key)))
        fresh = _added(written, before)
        if written:
            is_said = fresh and speaker(fresh[-1]) == "model" and _is_work(fresh[-1])
            replies[key] = _said(fresh.pop()) if is_said else None
        chat += before + fresh
    rest = {key: value for key, value in state.items() if value and not _conversation(value)}
    return [{"role": "system", "content": rest}, *chat] if chat and rest else chat, replies


def _is_quiet(key: str, value: Any, before: Any, wrapped: Any) -> bool:
    """Whether an empty value is harmless: no errors, no new messages, or a list that was reset."""
    is_reset = wrapped is not value or _conversation(before)
    return is_empty(value) and bool(is_reset or _COMPLAINTS.intersection(key_words(key)))


def is_bookkeeping(found: dict[str, Any]) -> bool:
    """Whether the news is only flags, counters and routes, which no grader can judge."""
    return all(isinstance(value, bool) or _is_control(key, value) for key, value in found.items())


def _is_control(key: str, value: Any) -> bool:
    words = set(key_words(key)) - _CONTROL_FILLERS
    if isinstance(value, int):
        return not words or not words.isdisjoint(_CONTROLS)
    return isinstance(value, str) and len(value.split()) == 1 and words <= _CONTROLS


def asked(state: dict[str, Any], replaced: Container[str]) -> dict[str, Any]:
    """The state as a request: no blanks, nothing that is being replaced, and no chat history."""
    request = {}
    for key, value in state.items():
        if messages := _conversation(value):
            value = last_user_text(messages)
        elif key in replaced or _is_control(key, value):
            continue
        if not is_empty(value):
            request[key] = value
    return request


def tool_arguments(state: dict[str, Any], update: dict[str, Any]) -> Any:
    """If the update answers calls of tools, their arguments, and otherwise None."""
    answered = [
        message.get("tool_call_id")
        for value in update.values()
        for message in _conversation(value)[-1:]
        if isinstance(message, dict) and speaker(message) == "tool"
    ]
    for value in state.values() if answered else ():
        for message in reversed(_conversation(value)):
            calls = message.get("tool_calls") if isinstance(message, dict) else None
            calls = [c for c in calls if isinstance(c, dict)] if isinstance(calls, list) else []
            if any(call.get("id") in answered for call in calls):
                return one_or_all([call.get("args") for call in calls])
    return None
