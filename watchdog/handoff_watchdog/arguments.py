"""Read a guarded function: its arguments, its annotations and its docstring."""

import inspect
import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.paths import parse_pattern

RequestSelector = str | Sequence[str] | Callable[..., Any]
PayloadSelector = str | Callable[[Any], Any]

# Frameworks pass their own machinery to nodes and tools as dataclasses and models.
_FRAMEWORKS = ("langgraph", "langchain", "langchain_core", "pydantic_ai", "agents", "mcp")
_MACHINERY = ("Runtime", "Context", "ContextWrapper")


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters
        self.names = list(parameters)
        self._rest = next((n for n, p in parameters.items() if p.kind is p.VAR_KEYWORD), None)

    def require(self, names: Sequence[str], who_asks: str) -> None:
        missing = [name for name in names if name not in self.names]
        if missing and not self._rest:
            raise WatchdogUsageError(
                f"{who_asks} names {missing[0]!r}, but the function's arguments are: "
                f"{', '.join(self.names) or 'none'}."
            )

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any] | None:
        """The arguments by name, or None for a call that Python itself is about to refuse."""
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError:
            return None
        bound.apply_defaults()
        named = dict(bound.arguments)
        return {**named.pop(self._rest), **named} if self._rest else named

    def annotation(self, name: str) -> Any:
        if name == "return":
            return self._signature.return_annotation
        parameter = self._signature.parameters.get(name)
        return parameter.annotation if parameter else inspect.Parameter.empty


def _is_machinery(name: str, value: Any) -> bool:
    kind = type(value)
    if name == "config" and isinstance(value, dict):
        return "configurable" in value or "callbacks" in value
    return kind.__module__.partition(".")[0] in _FRAMEWORKS and kind.__name__.endswith(_MACHINERY)


def select_request(selector: RequestSelector | None, arguments: dict[str, Any]) -> Any:
    if selector is None:
        return {
            name: value
            for position, (name, value) in enumerate(arguments.items())
            if not (position == 0 and name in ("self", "cls")) and not _is_machinery(name, value)
        }
    if not callable(selector):
        names = [selector] if isinstance(selector, str) else selector
        return {name: arguments.get(name) for name in names}
    parameters = inspect.signature(selector).parameters.values()
    named = [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return selector(**arguments)
    if named and all(name in arguments for name in named):
        return selector(**{name: arguments[name] for name in named})
    values = list(arguments.values())
    return selector(*values[: len(named) or None])


def select_by_path(path: str, result: Any) -> Any:
    for step in parse_pattern(path).steps:
        is_attribute = isinstance(step, str) and not isinstance(result, Mapping)
        result = getattr(result, str(step)) if is_attribute else result[step]
    return result


def resolved(annotation: Any, function: Callable[..., Any], local_names: Mapping[str, Any]) -> Any:
    """One annotation with its strings evaluated. The others may name what is not imported."""
    if annotation is inspect.Parameter.empty:
        return Any
    target = inspect.unwrap(getattr(function, "func", function))
    names = getattr(target, "__globals__", None) or vars(sys.modules[target.__module__])
    holder = SimpleNamespace(__annotations__={"it": annotation})
    return typing.get_type_hints(holder, names, dict(local_names), include_extras=True)["it"]


def first_paragraph(function: Callable[..., Any]) -> str:
    documented = getattr(function, "func", function)
    return " ".join((inspect.getdoc(documented) or "").split("\n\n")[0].split())
