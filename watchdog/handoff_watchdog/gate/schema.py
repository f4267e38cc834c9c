"""Validate a payload against anything that Pydantic can validate."""

import copy
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, Protocol

from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, SchemaError, SchemaValidator, core_schema

from handoff_watchdog.core.errors import WatchdogUsageError, warn
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.paths import Path, children
from handoff_watchdog.core.text import shown
from handoff_watchdog.gate.json_schema import MOST_ERRORS, field_notes, json_schema
from handoff_watchdog.gate.typeddicts import with_portable_typeddicts
from handoff_watchdog.payload.plain import Copier

_UNUSABLE = (PydanticUserError, PydanticUndefinedAnnotation, SchemaError, TypeError, NameError)
_NOT_SCHEMAS = ("metadata", "serialization", "default", "config", "expected", "members")
_MISSING = object()


class Schema(Protocol):
    document: dict[str, Any]
    """As a JSON Schema. Empty where the type has none."""
    purpose: str
    descriptions: dict[str, str]
    secret_keys: frozenset[str]
    allows_none: bool

    def parse(self, payload: Any) -> tuple[Any, list[Evidence]]:
        """The validated value, or the payload itself and what is wrong with it."""

    def recheck(self, value: Any) -> list[Evidence]:
        """What is wrong with an object that will be handed on as it is."""


class TypeSchema:
    """One type, as a judge both of raw data and of objects that claim to be of it."""

    def __init__(self, annotation: Any) -> None:
        adapter: TypeAdapter[Any] = TypeAdapter(with_portable_typeddicts(annotation))
        adapter.rebuild(raise_errors=True)
        self._parse = adapter.validator.validate_python
        self._has_classes = False
        self._classes: set[str] = set()
        self._recheck = SchemaValidator(self._for_objects(adapter.core_schema)).validate_python
        self._read_json_schema(adapter)
        self.secret_keys |= frozenset(_excluded_keys(adapter.core_schema))
        self.allows_none = adapter.core_schema["type"] in ("none", "nullable")

    def parse(self, payload: Any) -> tuple[Any, list[Evidence]]:
        try:
            value = self._parse(payload)
        except ValidationError as error:
            return payload, self._evidence(error, payload)
        # Pydantic trusts instances, though they may have been mutated or built unvalidated.
        problems = self.recheck(value) if self._has_classes else []
        return (payload if problems else value), problems

    def recheck(self, value: Any) -> list[Evidence]:
        try:
            self._recheck(value)
        except ValidationError as error:
            return self._evidence(error, value)
        return []

    def _for_objects(self, node: Any, in_class: bool = False) -> Any:
        """Rewrite a core schema so that it checks stored values rather than input."""
        if isinstance(node, list | tuple):
            return type(node)(self._for_objects(item, in_class) for item in node)
        if not isinstance(node, dict):
            return node
        kind = node.get("type")
        if not isinstance(kind, str):
            return {name: self._for_objects(child, in_class) for name, child in node.items()}
        if kind in ("model", "dataclass"):
            return self._for_class(node)
        converts = kind == "json" or (
            kind in ("function-before", "function-wrap", "function-plain")
            and not _is_pydantics_own(node["function"]["function"])
        )
        inner = node.get("schema", core_schema.any_schema())
        if converts and (in_class or inner["type"] in ("model", "dataclass")):
            # A converter expects raw input, and may fail on its own output.
            stored = self._for_objects(inner, in_class)
            return {**stored, "ref": node["ref"]} if "ref" in node else stored
        rewritten = {
            name: child if name in _NOT_SCHEMAS else self._for_objects(child, in_class)
            for name, child in node.items()
        }
        if kind == "function-after" and inner["type"] in ("model", "dataclass"):
            # A model's validator may assign to it, and the user's object must stay as it is.
            rewritten["schema"] = core_schema.no_info_after_validator_function(
                copy.copy, rewritten["schema"]
            )
        return rewritten

    def _for_class(self, node: dict[str, Any]) -> Any:
        self._has_classes = True
        self._classes.add(node["cls"].__name__)
        body = node["schema"]
        if node.get("root_model"):
            fields = {"root": body}
        else:
            while "fields" not in body:
                body = body["schema"]
            declared = body["fields"]
            if isinstance(declared, list):
                declared = {f["name"]: f for f in declared if not f.get("init_only")}
            fields = {name: field["schema"] for name, field in declared.items()}
        defaults = {name: f["default"] for name, f in fields.items() if "default" in f}
        contents = core_schema.typed_dict_schema(
            {
                name: core_schema.typed_dict_field(
                    self._for_objects(field, in_class=True), required=field["type"] != "default"
                )
                for name, field in fields.items()
            },
            config=node.get("config", {}) | {"extra_fields_behavior": "ignore"},
        )

        def check_fields(instance: Any, validate: Callable[[Any], Any]) -> Any:
            stored = {}
            for name in fields:
                value = getattr(instance, name, _MISSING)
                # Pydantic does not validate defaults either.
                if value is not _MISSING and value is not defaults.get(name, _MISSING):
                    stored[name] = value
            validate(stored)
            return instance

        return core_schema.chain_schema(
            [
                core_schema.is_instance_schema(node["cls"]),
                core_schema.no_info_wrap_validator_function(check_fields, contents),
            ],
            ref=node.get("ref"),
        )

    def _read_json_schema(self, adapter: TypeAdapter[Any]) -> None:
        document: dict[str, Any] = {}
        # Callables and arbitrary classes validate, but have no JSON Schema.
        with suppress(PydanticUserError), warnings.catch_warnings(action="ignore"):
            document = adapter.json_schema()
        definitions = list(document.get("$defs", {}).values())
        described = document if "title" in document or not definitions else definitions[0]
        self.purpose: str = described.get("description") or described.get("title", "")
        self.descriptions, self.secret_keys = field_notes(document)
        self.document = document

    def _evidence(self, error: ValidationError, payload: Any) -> list[Evidence]:
        details = error.errors(include_url=False)[:MOST_ERRORS]
        return [self._explain(detail, _data_path(detail, payload)) for detail in details]

    def _explain(self, detail: ErrorDetails, path: Path) -> Evidence:
        if detail["type"] == "missing":
            return Evidence("schema", path, "a required field is missing", "a value", "nothing")
        promised = detail.get("ctx", {}).get("class")
        if promised in self._classes and isinstance(detail["input"], dict):
            remedy = (
                f"the next node would crash on a dict; build a {promised} from it, "
                f"for example with {promised}(**data)"
            )
            return Evidence("schema", path, remedy, f"an instance of {promised}", "a dict")
        expected = detail["msg"].removeprefix("Input should be ").removeprefix("Value error, ")
        seen = shown(Copier().payload(detail["input"]))
        return Evidence("schema", path, "does not fit the schema", expected, seen)


def _excluded_keys(node: Any, name: str = "") -> Iterator[str]:
    """The names and aliases of a core schema's fields that have `exclude=True`."""
    if isinstance(node, dict) and node.get("serialization_exclude") is True:
        names = (node.get("name", name), node.get("validation_alias"))
        yield from (key for key in names if isinstance(key, str))
    for step, child in children(node):
        yield from _excluded_keys(child, str(step))


def _is_pydantics_own(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("pydantic.")


def _data_path(detail: ErrorDetails, payload: Any) -> Path:
    """Pydantic's location, less the labels of union members, which are not in the data."""
    path: list[str | int] = []
    for position, step in enumerate(detail["loc"], 1):
        if isinstance(payload, dict):
            child = payload.get(step, _MISSING)
        elif isinstance(step, int):
            fits = isinstance(payload, list | tuple) and step < len(payload)
            child = payload[step] if fits else None
        else:
            is_record = hasattr(payload, "__dict__") or hasattr(payload, "__slots__")
            child = getattr(payload, step, _MISSING) if is_record else _MISSING
        if child is not _MISSING or (
            detail["type"] == "missing" and position == len(detail["loc"])
        ):
            path.append(step)
            payload = child
    return tuple(path)


@lru_cache(maxsize=512)
def _cached(annotation: Any) -> Schema:
    return TypeSchema(annotation)


def declared_schema(annotation: Any) -> Schema:
    """The schema for `schema=`, where an unusable type is the caller's mistake."""
    if isinstance(annotation, Mapping):
        return json_schema(annotation)
    try:
        try:
            hash(annotation)
        except TypeError:
            return TypeSchema(annotation)
        return _cached(annotation)
    except _UNUSABLE as error:
        raise WatchdogUsageError(
            f"Pydantic cannot use {annotation!r} as a schema: {str(error).splitlines()[0]}"
        ) from error


def annotated_schema(resolve: Callable[[], Any], edge: str) -> Schema | None:
    """The schema for an annotation. One that Pydantic cannot use only draws a warning."""
    try:
        annotation = resolve()
        return None if annotation is Any else declared_schema(annotation)
    except (WatchdogUsageError, NameError, AttributeError, SyntaxError, TypeError) as error:
        warn(
            f"Edge {edge!r} has no schema, but the other stages still run. Pass schema= to give "
            f"it one. Its annotation could not be used: {error}"
        )
        return None
