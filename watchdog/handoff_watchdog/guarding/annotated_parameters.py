"""What the annotations of an action say of its arguments: their schema, bounds and conversions."""

import inspect
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, get_args, get_origin

from pydantic import BeforeValidator, ConfigDict, PlainValidator, TypeAdapter, WrapValidator
from pydantic.fields import FieldInfo
from typing_extensions import TypedDict

from handoff_watchdog.actions.identity import Numeral
from handoff_watchdog.core.errors import WatchdogUsageError, warn
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.text import word_set
from handoff_watchdog.gate.schema import TypeSchema
from handoff_watchdog.gate.typeddicts import with_portable_typeddicts
from handoff_watchdog.guarding.signatures import resolved

# The keys of a Pydantic core schema that narrow a type.
_BOUNDS = word_set(
    """le lt ge gt multiple_of min_length max_length pattern max_digits decimal_places expected
    members now_op allowed_schemes"""
)
# These expect raw input, and a framework above the action may have applied them already.
_CONVERTERS = (BeforeValidator, WrapValidator, PlainValidator)


class AnnotatedParameters:
    """Make it at the first call, when the classes that the annotations name have been defined."""

    def __init__(self, function: Callable[..., Any], local_names: Mapping[str, Any]) -> None:
        self.json_schema: dict[str, Any] = {"type": "object", "properties": {}}
        """The parameters as a model would be told of them."""
        self._schemas: dict[str, TypeSchema] = {}
        """A schema for each parameter, of an object with that parameter under "value"."""
        self._bounded: set[str] = set()
        self._rest = ""
        for name, parameter in inspect.signature(function).parameters.items():
            if name in ("self", "cls"):
                continue
            annotation: Any = Any
            try:
                annotation = resolved(parameter.annotation, function, local_names)
                self._read(parameter, annotation)
            except Exception as error:
                # An annotation may name what is not imported, and that must not break the call.
                if "Annotated" in str(parameter.annotation):
                    warn(f"No bound on the parameter {name!r} can be enforced: {error}")
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                self._describe(parameter, annotation)

    def broken_bounds(self, passed: Mapping[str, Any]) -> Iterator[Evidence]:
        """Evidence of each broken bound. A bare type is not enforced, as in Python itself."""
        for name, value in passed.items():
            if self._declared_as(name) in self._bounded:
                if isinstance(value, Iterator):
                    raise WatchdogUsageError(f"{name!r} has a bound, so it cannot be an iterator")
                yield from self._parsed(name, value)[1]

    def fit(self, passed: Mapping[str, Any]) -> bool:
        """Whether a validator of the function's own, such as `validate_call`, would accept them."""
        return not any(_is_plain(v) and self._parsed(n, v)[1] for n, v in passed.items())

    def converted(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as their types convert them, so that "49.90" for a float is 49.9."""
        return {name: self._converted(name, value) for name, value in arguments.items()}

    def _converted(self, name: str, value: Any) -> Any:
        if self._declared_as(name) not in self._schemas:
            is_numeral = isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d*)\.\d+", value)
            return Numeral(value) if is_numeral else value
        with suppress(Exception):
            parsed = self._parsed(name, value)[0] if _is_plain(value) else value
            return value if isinstance(parsed, Iterator) else parsed
        return value

    def _declared_as(self, name: str) -> str:
        declared = (*self.json_schema["properties"], *self._schemas, "self", "cls")
        return name if name in declared else self._rest

    def _parsed(self, name: str, value: Any) -> tuple[Any, list[Evidence]]:
        schema = self._schemas.get(self._declared_as(name))
        holder, faults = schema.parse({"value": value}) if schema else ({"value": value}, [])
        return holder["value"], [replace(fault, path=(name, *fault.path[1:])) for fault in faults]

    def _read(self, parameter: inspect.Parameter, annotation: Any) -> None:
        if get_origin(annotation) is Annotated:
            base, *notes = get_args(annotation)
            kept = [note for note in notes if not isinstance(note, _CONVERTERS)]
            annotation = Annotated[(base, *kept)] if kept else base
        if isinstance(parameter.default, FieldInfo):
            annotation = Annotated[annotation, parameter.default]
        if annotation is Any:
            return
        if parameter.default is None:
            annotation = annotation | None
        if parameter.kind is parameter.VAR_POSITIONAL:
            annotation = tuple[annotation, ...]
        elif parameter.kind is parameter.VAR_KEYWORD:
            self._rest = parameter.name
        make: Any = TypedDict
        holder = make("Argument", {"value": with_portable_typeddicts(annotation)})
        holder.__pydantic_config__ = ConfigDict(arbitrary_types_allowed=True)
        with warnings.catch_warnings(action="ignore"):
            self._schemas[parameter.name] = TypeSchema(holder)
            if _has_a_bound(TypeAdapter(holder).core_schema):
                self._bounded.add(parameter.name)

    def _describe(self, parameter: inspect.Parameter, annotation: Any) -> None:
        field: dict[str, Any] = {}
        # A client has no JSON Schema.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            field = TypeAdapter(annotation).json_schema()
        if definitions := field.pop("$defs", None):
            self.json_schema.setdefault("$defs", {}).update(definitions)
        if isinstance(parameter.default, str | int | float):
            field["default"] = parameter.default
        self.json_schema["properties"][parameter.name] = field


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int | float | list | tuple | dict | None)


def _has_a_bound(node: Any) -> bool:
    if isinstance(node, list | tuple):
        return any(map(_has_a_bound, node))
    if not isinstance(node, dict):
        return False
    if isinstance(node.get("type"), str):
        is_validated = node["type"] == "function-after" or node.get("allow_inf_nan") is False
        if is_validated or any(node.get(key) is not None for key in _BOUNDS):
            return True
        node = {k: v for k, v in node.items() if k not in ("metadata", "default", "serialization")}
    return any(map(_has_a_bound, node.values()))
