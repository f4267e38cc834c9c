"""What came before a call or a reply: the messages that were given, or else the run's steps."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.payload.plain import Copier
from handoff_watchdog.runs.transcript import Conversation, Message

ConversationSource = Sequence[Any] | Callable[..., Iterable[Any] | None] | str

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
_MOST_LOGGED = 200_000
_OPENING_MESSAGES = 2
_WANTED = 'a list of chat messages, such as [{"role": "user", "content": "..."}]'


def refuse_unusable(source: Any) -> None:
    if inspect.iscoroutinefunction(source):
        raise WatchdogUsageError("conversation= takes a plain function, not an async one.")
    is_a_name = isinstance(source, str) and source.isidentifier()
    is_a_list = isinstance(source, Sequence) and not isinstance(source, str | bytes)
    if not (source is None or callable(source) or is_a_name or is_a_list):
        raise WatchdogUsageError(
            f"conversation= takes {_WANTED}, a function that returns one, or an argument's name."
        )


def named_by(source: Any) -> list[str]:
    """The arguments that a conversation is made from."""
    if not callable(source):
        return [source] if isinstance(source, str) else []
    parameters = inspect.signature(source).parameters.values()
    return [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def messages_from(source: Any, arguments: Mapping[str, Any]) -> Any:
    """A function gets the arguments that it names, or for want of those the first ones."""
    if isinstance(source, str):
        if source not in arguments:
            raise WatchdogUsageError(f"conversation= names {source!r}, which the request lacks.")
        return arguments[source]
    if not callable(source):
        return source
    parameters = inspect.signature(source).parameters
    if any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
        return source(**arguments)
    required = [n for n in named_by(source) if parameters[n].default is inspect.Parameter.empty]
    if all(name in arguments for name in required):
        return source(**{name: arguments[name] for name in parameters if name in arguments})
    return source(*list(arguments.values())[: len(required)])


def given_conversation(messages: Any, is_whole: bool) -> Conversation:
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise WatchdogUsageError(f"conversation= must give {_WANTED}.")
    copier = Copier()
    plain = [part for m in copier.payload(list(messages)) for part in _unpacked(_as_chat(m))]
    return Conversation(plain, is_whole, plain, plain, copier.secrets)


def _as_chat(message: Any) -> Message:
    if isinstance(message, list) and len(message) == 2 and isinstance(message[0], str):
        return {"role": _LANGCHAIN_ROLES.get(message[0], message[0]), "content": message[1]}
    if not isinstance(message, dict) or not {"role", "type"} & message.keys():
        raise WatchdogUsageError(f"conversation= must give {_WANTED}.")
    if "role" in message or message["type"] not in _LANGCHAIN_ROLES:
        return message
    calls = [
        {"id": call["id"], "function": {"name": call["name"], "arguments": call["args"]}}
        for call in message.get("tool_calls") or ()
    ]
    kept = {k: message[k] for k in ("content", "name", "tool_call_id", "status") if message.get(k)}
    return {
        "role": _LANGCHAIN_ROLES[message["type"]],
        **kept,
        **({"tool_calls": calls} if calls else {}),
    }


def _unpacked(message: Message) -> list[Message]:
    """Anthropic's messages hold calls and results as blocks, and OpenAI's responses as items."""
    content = message.get("content")
    blocks = content if isinstance(content, list) and message.get("role") != "tool" else []
    if "role" not in message:
        return [step] if (step := _as_step(message)) else []
    steps = [step for block in blocks if (step := _as_step(block))]
    if not steps or message.get("tool_calls"):
        return [message]
    rest = [block for block in blocks if not _as_step(block)]
    words = [{**message, "content": rest}] if rest else []
    return [*words, *steps] if message["role"] == "assistant" else [*steps, *words]


def _as_step(block: Any) -> Message | None:
    kind = block.get("type") if isinstance(block, dict) else None
    if kind in ("tool_use", "function_call"):
        function = {
            "name": block.get("name"),
            "arguments": block.get("input") or block.get("arguments"),
        }
        call = {"id": block.get("call_id") or block.get("id"), "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    if kind not in ("tool_result", "function_call_output"):
        return None
    return {
        "role": "tool",
        "tool_call_id": block.get("tool_use_id") or block.get("call_id"),
        "content": block.get("content", block.get("output")),
        "is_error": bool(block.get("is_error")),
    }


def shortened(messages: Sequence[Message]) -> list[Message]:
    """The opening and the end, or each line of a long run's log would hold all before it."""
    opening = range(min(_OPENING_MESSAGES, len(messages)))
    room, kept = _MOST_LOGGED, []
    for position in (*opening, *range(len(messages) - 1, len(opening) - 1, -1)):
        room -= len(json.dumps(messages[position]))
        if room < 0:
            break
        kept.append(position)
    return [messages[position] for position in sorted(kept)]
