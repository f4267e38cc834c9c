"""What `conversation=` may be, and how its messages are got."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError

ConversationSource = Sequence[Any] | Callable[..., Iterable[Any] | None] | str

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


def as_list(messages: Any) -> list[Any]:
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise WatchdogUsageError(f"conversation= must give {_WANTED}.")
    return list(messages)
