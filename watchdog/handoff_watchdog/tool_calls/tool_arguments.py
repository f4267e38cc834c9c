"""What a tool really gets of a model's arguments, as far as its JSON Schema tells.

Frameworks and servers convert types, fill in defaults and drop unknown names before a tool runs.
"""

import copy
import datetime
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, reduce
from typing import Any

from pydantic import BaseModel, TypeAdapter

from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import shown, word_set

_LIMITS = word_set(
    """enum const minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
    pattern minItems maxItems minProperties maxProperties"""
)
_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "array": list,
    "object": dict,
    "null": type(None),
}
_FORMATS = {"date-time": datetime.datetime, "date": datetime.date, "uuid": uuid.UUID}
_MOST_BROKEN = 20
_LONGEST_FAILURE = 2000
_A_COMPLAINT = regex(r"valid|\b(?:must|should|required|missing|expected)\b")
# The schema comes from another program, so any part of it may have the wrong shape.
_UNUSABLE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


@dataclass(frozen=True)
class Received:
    """A value as the tool gets it."""

    value: Any
    is_refused: bool = False
    """It does not fit, so a framework that validates would not start the tool."""
    broken: tuple[Evidence, ...] = ()
    """The bounds that it breaks. A wrong type or a missing field is not among them."""
    misfits: tuple[str, ...] = ()
    """The names of its fields that do not fit."""

    def explains(self, failure: Any) -> bool:
        """Whether a failure is about a misfit. A server that does not validate may have acted."""
        said = str(failure)[:_LONGEST_FAILURE].lower()
        is_named = any(re.search(rf"\b{re.escape(name.lower())}\b", said) for name in self.misfits)
        return is_named and bool(_A_COMPLAINT.search(said))


def as_received(parameters: Mapping[str, Any] | None, arguments: Mapping[str, Any]) -> Received:
    """The arguments stay as they are where the schema cannot be read. Nothing is fetched."""
    with suppress(*_UNUSABLE):
        received = _Receiver(parameters or {}).receive(parameters, dict(arguments))
        if isinstance(received.value, dict):
            return received
    return Received(dict(arguments))


def as_validated(model: type[BaseModel], arguments: Mapping[str, Any]) -> dict[str, Any] | None:
    """The arguments as the tool's own model gives them, or None if it refuses them."""
    try:
        parsed = model.model_validate(copy.deepcopy(dict(arguments)))
    except Exception:
        return None
    # A factory may give a new id or time at each call, and the model did not choose that.
    made_up = {name for name, field in model.model_fields.items() if field.default_factory}
    made_up -= parsed.model_fields_set
    return {name: value for name, value in parsed if not (name in made_up and value)}


class _Receiver:
    def __init__(self, root: Mapping[str, Any]) -> None:
        self._root = root

    def receive(self, schema: Any, value: Any) -> Received:
        options = list(self._options(schema))
        kinds = {option.get("type") for option in options}
        # As in Pydantic, a value that fits one option as it is stays so. A number beside a
        # string is how a Decimal is described, though, and "49.90" is then 49.9.
        first = "number" if "number" in kinds and isinstance(value, str) else _type_of(value)
        broken: tuple[Evidence, ...] = ()
        for option in sorted(options, key=lambda option: option.get("type") != first):
            if not (received := self._as_one(option, value)).is_refused:
                return received
            broken = broken or received.broken
        return received if len(options) == 1 else Received(value, bool(options), broken)

    def _options(self, schema: Any) -> Iterator[dict[str, Any]]:
        """The schema's alternatives, each with one type at most."""
        rest = dict(schema) if isinstance(schema, Mapping) else {}
        if str(target := rest.pop("$ref", "")).startswith("#"):
            steps = (step.replace("~1", "/").replace("~0", "~") for step in target.split("/")[1:])
            parts = [reduce(lambda part, step: part[step], steps, self._root)]
        elif isinstance(rest.get("type"), list):
            parts = [{"type": kind} for kind in rest.pop("type")]
        elif len(rest.get("allOf", ())) == 1:
            parts = rest.pop("allOf")
        elif "properties" in rest or not (parts := rest.pop("anyOf", 0) or rest.pop("oneOf", 0)):
            yield rest
            return
        for part in parts:
            yield from self._options({**rest, **part} if isinstance(part, Mapping) else rest)

    def _as_one(self, schema: dict[str, Any], value: Any) -> Received:
        try:
            value = _converted(value, schema.get("type"), schema.get("format"))
        except ValueError:
            return Received(value, is_refused=True)
        broken = _broken_limits(schema, value)
        parts: dict[Any, Received] = {}
        if isinstance(value, list) and "prefixItems" not in schema:
            parts = {n: self.receive(schema.get("items"), item) for n, item in enumerate(value)}
            value = [item.value for item in parts.values()]
        elif isinstance(value, dict):
            parts = self._fields(schema, value)
            value = {name: field.value for name, field in parts.items()}
        for step, part in parts.items():
            broken += [replace(fault, path=(step, *fault.path)) for fault in part.broken]
        misfits = tuple(str(step) for step, part in parts.items() if part.is_refused)
        return Received(value, bool(broken or misfits), tuple(broken[:_MOST_BROKEN]), misfits)

    def _fields(self, schema: dict[str, Any], given: dict[str, Any]) -> dict[str, Received]:
        declared, others = schema.get("properties", {}), schema.get("additionalProperties")
        is_open = others not in (None, False) or not schema.keys().isdisjoint(
            ("patternProperties", "allOf", "anyOf", "oneOf", "if", "dependentSchemas")
        )
        fields = {
            name: self.receive(declared.get(name, others), value)
            for name, value in given.items()
            if name in declared or is_open or not declared
        }
        for name in declared.keys() - given.keys():
            options = list(self._options(declared[name]))
            default = next((option["default"] for option in options if "default" in option), None)
            # A strict schema calls each field required, and drops a default of None.
            is_optional = any("default" in o or o.get("type") == "null" for o in options)
            is_missing = name in schema.get("required", ()) and not is_optional
            filled = None if default is None else self.receive(declared[name], default).value
            fields[name] = Received(filled, is_missing)
        return fields


def _type_of(value: Any) -> str | None:
    return next((name for name, kind in _TYPES.items() if type(value) is kind), "number")


def _converted(value: Any, kind: Any, form: Any) -> Any:
    """Raises ValueError if it is not of that type, and cannot be made so."""
    if kind == "string" and form in _FORMATS:
        parsed = _adapter(_FORMATS[form]).validate_python(value)
        return str(parsed.astimezone(datetime.UTC) if getattr(parsed, "tzinfo", None) else parsed)
    if kind in ("array", "object") and isinstance(value, str):
        value = json.loads(value)
    if kind == "number" and isinstance(value, str):
        # A long id in digits must not be rounded into its neighbour.
        exact = _adapter(Decimal).validate_python(value)
        return float(exact) if Decimal(str(float(exact))) == exact else str(exact)
    return _adapter(_TYPES[kind]).validate_python(value) if kind in _TYPES else value


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _broken_limits(schema: dict[str, Any], value: Any) -> list[Evidence]:
    import jsonschema_rs

    limits = {name: rule for name, rule in schema.items() if name in _LIMITS}
    if isinstance(value, str) and not value.isascii():
        # Python's \w takes in "é", and JavaScript's does not, so the tool may have accepted it.
        limits.pop("pattern", None)
    with suppress(ValueError):
        return [
            Evidence("schema", (), "does not fit the schema", f"{name} {shown(rule)}", shown(value))
            for name, rule in limits.items()
            if not jsonschema_rs.is_valid({name: rule}, value)
        ]
    return []
