"""Read a guarded function: its arguments, its annotations and its docstring."""

import dataclasses
import enum
import inspect
import re
import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel
from typing_extensions import is_typeddict

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.paths import parse_pattern
from handoff_watchdog.gate.conversation_option import named_by

RequestSelector = str | Sequence[str] | Callable[..., Any]
PayloadSelector = str | Callable[[Any], Any]

# Frameworks pass their own machinery to nodes and tools as dataclasses and models.
_FRAMEWORKS = ("langgraph", "langchain", "langchain_core", "pydantic_ai", "agents", "mcp")
_MACHINERY = ("Runtime", "Context", "ContextWrapper", "NodeError")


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

    def passed(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments by name, without defaults. Raises `TypeError` as the call would."""
        named = dict(self._signature.bind(*args, **kwargs).arguments)
        return {**named.pop(self._rest or "", {}), **named}

    def annotation(self, name: str) -> Any:
        if name == "return":
            return self._signature.return_annotation
        parameter = self._signature.parameters.get(name)
        return parameter.annotation if parameter else inspect.Parameter.empty


class StateSignature(Signature):
    """Where the first argument is a graph's state, its keys can be named as arguments are."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.state_keys: list[str] = []
        first, *rest = [name for name in self.names if name not in ("self", "cls")] or [""]
        kind = self.annotation(first)
        kind_name = kind if isinstance(kind, str) else getattr(kind, "__name__", "")
        is_state = (
            first.lower().endswith("state")
            or kind_name.endswith("State")
            or ("runtime" in rest and "ToolRuntime" not in str(self.annotation("runtime")))
            or re.search(r"\bRunnableConfig\b", str(self.annotation("config")))
            or re.search(r"\bCommand\b", str(self.annotation("return")))
        )
        is_scalar = kind_name in ("str", "int", "bool") or isinstance(kind, enum.EnumType)
        self.state = first if is_state and not is_scalar else ""

    def require(self, names: Sequence[str], who_asks: str) -> None:
        keys = [name for name in names if name not in self.names]
        known = _declared_keys(self.annotation(self.state))
        if unknown := [key for key in keys if known and key not in known and not self._rest]:
            raise WatchdogUsageError(
                f"{who_asks} names {unknown[0]!r}, but the function's arguments and the keys of "
                f"its state are: {', '.join([*self.names, *known])}."
            )
        self.state_keys += keys

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any] | None:
        named = super().bind(args, kwargs)
        if named is None or not self.state_keys:
            return named
        state = fields_of(named[self.state]) or {}
        return named | {key: state.get(key) for key in self.state_keys if key not in named}


class NodeSignature(StateSignature):
    """The first argument is the state, whatever its name."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.state = next((name for name in self.names if name not in ("self", "cls")), "")
        if not self.state:
            raise WatchdogUsageError(
                "node=True needs a function whose first argument is the state."
            )


def _declared_keys(kind: Any) -> list[str]:
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return list(kind.model_fields)
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(kind.__annotations__) if is_typeddict(kind) else []


def fields_of(record: Any) -> dict[str, Any] | None:
    """The keys and values of a mapping, a model or a dataclass, and None for anything else."""
    if isinstance(record, Mapping | BaseModel):
        return dict(record)
    if dataclasses.is_dataclass(record):
        return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    return None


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
    named = named_by(selector)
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
