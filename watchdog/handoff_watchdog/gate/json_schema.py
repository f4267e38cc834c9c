"""Validate a payload against a JSON Schema, such as the parameters of a tool."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.text import clip, shown, word_set
from handoff_watchdog.payload.plain import REDACTED, UNREAD, Copier

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError

MOST_ERRORS = 20

_CONSTRAINING = word_set(
    """$ref $dynamicRef $recursiveRef allOf anyOf oneOf not if type enum const multipleOf maximum
    minimum exclusiveMaximum exclusiveMinimum maxLength minLength pattern items prefixItems contains
    maxItems minItems uniqueItems unevaluatedItems properties patternProperties propertyNames
    additionalProperties unevaluatedProperties maxProperties minProperties required dependencies
    dependentRequired dependentSchemas"""
)
_DESCRIBING = word_set(
    """title description default examples format deprecated readOnly writeOnly definitions
    contentEncoding contentMediaType contentSchema"""
)
_HOLDING_A_SCHEMA = word_set(
    """parameters input_schema inputSchema output_schema outputSchema function toolSpec schema
    json_schema"""
)


def field_notes(document: Mapping[str, Any]) -> tuple[dict[str, str], frozenset[str]]:
    """The descriptions of a schema's fields, and the names of those that hold a secret."""
    descriptions = {}
    for definition in [*document.get("$defs", {}).values(), document]:
        fields = definition.get("properties", {}) if isinstance(definition, dict) else {}
        for name, field in fields.items():
            if isinstance(field, dict) and "description" in field:
                descriptions[name] = field["description"]
    return descriptions, write_only_keys(document)


def write_only_keys(document: Mapping[str, Any]) -> frozenset[str]:
    """The fields, at any depth, that are `writeOnly` or hold nothing but what is."""
    keys, seen = set(), set()
    waiting: list[tuple[str, Any]] = [("", document)]
    for name, part in waiting:
        if isinstance(part, list):
            waiting += [(name, item) for item in part]
        elif isinstance(part, Mapping) and (name, id(part)) not in seen:
            seen.add((name, id(part)))
            if part.get("writeOnly") is True:
                keys.add(name)
            for keyword, inner in part.items():
                if keyword == "properties" and isinstance(inner, Mapping):
                    waiting += inner.items()
                elif keyword == "$ref" and "/" in str(inner):
                    waiting.append((name, _part_at(document, str(inner).split("/")[1:])))
                else:
                    waiting.append((name, inner))
    return frozenset(keys - {""})


class JsonSchema:
    """A `schema=` that was given as a dict. Numbers are decimal, and patterns are ECMA-262."""

    def __init__(self, document: dict[str, Any]) -> None:
        # Most programs never need this library, so it is imported late.
        import jsonschema_rs

        _refuse_what_is_no_schema(document)
        kind: Any = jsonschema_rs.Draft202012Validator
        with suppress(jsonschema_rs.ReferencingError):
            kind = jsonschema_rs.validator_cls_for(document)
        # The class stands for the dialect. One that is unknown is read as 2020-12.
        rules = {key: value for key, value in document.items() if key != "$schema"}
        try:
            self._validator = kind(rules, validate_formats=False, offline=True)
        except jsonschema_rs.ValidationError as error:
            raise WatchdogUsageError(_why_unusable(error)) from None
        self.document = document
        self.purpose: str = document.get("description") or document.get("title", "")
        self.descriptions, self.secret_keys = field_notes(document)
        is_typed = not {"type", "anyOf", "oneOf", "enum"}.isdisjoint(document)
        self.allows_none = is_typed and self._validator.is_valid(None)

    def parse(self, payload: Any) -> tuple[Any, list[Evidence]]:
        """A model writes a call's arguments as JSON text, which is read if data is expected."""
        if isinstance(payload, str) and self.document.get("type") in ("object", "array"):
            with suppress(ValueError, RecursionError):
                payload = json.loads(payload)
        return payload, self.recheck(payload)

    def recheck(self, value: Any) -> list[Evidence]:
        plain = Copier().payload(value)
        try:
            errors = self._validator.iter_errors(plain)
        except UnicodeEncodeError:
            # A lone surrogate is valid JSON but not UTF-8, so it is replaced by one character.
            whole = json.loads(json.dumps(plain, ensure_ascii=False).encode(errors="replace"))
            errors = self._validator.iter_errors(whole)
        found = (item for error in errors for item in self._explain(error))
        return list(dict.fromkeys(itertools.islice(found, MOST_ERRORS)))

    def _explain(self, error: "ValidationError") -> Iterator[Evidence]:
        """Word the error here, because the library's message quotes values that may be secret."""
        path, keyword = tuple(error.instance_path), error.kind.name
        details: dict[str, Any] = error.kind.as_dict()
        if error.instance in (REDACTED, UNREAD):
            return
        schema = _part_at(self.document, error.schema_path[:-1])
        if keyword == "required":
            message = "a required field is missing"
            yield Evidence("schema", (*path, details["property"]), message, "a value", "nothing")
        elif keyword == "additionalProperties" and "patternProperties" not in schema:
            known = ", ".join(schema.get("properties", ())) or "the declared fields"
            for name in details["unexpected"]:
                expected = clip(f"only {known}", 160)
                yield Evidence(
                    "schema", (*path, name), "there is no such field", expected, "one more"
                )
        else:
            rule = f" {json.dumps(schema[keyword])}" if keyword in schema else ""
            expected = "nothing" if keyword == "falseSchema" else clip(keyword + rule, 160)
            yield Evidence(
                "schema", path, "does not fit the schema", expected, shown(error.instance)
            )


def _part_at(document: Any, path: Sequence[str | int]) -> dict[str, Any]:
    """The part at a path, or {} if there is none, as for the validator's paths below an `$id`."""
    with suppress(LookupError, TypeError):
        for step in path:
            document = document[str(step) if isinstance(document, dict) else step]
        return document if isinstance(document, dict) else {}
    return {}


def _refuse_what_is_no_schema(document: dict[str, Any]) -> None:
    """Validators skip unknown keywords, so these dicts would let every payload pass."""
    unknown = [
        key
        for key in document
        if key not in _CONSTRAINING | _DESCRIBING and not key.startswith(("$", "x-"))
    ]
    holders = [k for k in unknown if k in _HOLDING_A_SCHEMA and isinstance(document[k], dict)]
    if holders and "properties" not in document:
        raise WatchdogUsageError(
            "schema= takes a JSON Schema, and this is the whole definition of a tool or a format. "
            f"Pass the schema that is under its {' or '.join(map(repr, holders))}."
        )
    if unknown and _CONSTRAINING.isdisjoint(document):
        raise WatchdogUsageError(
            f"schema= would allow anything, since {unknown[0]!r} is no keyword of JSON Schema. "
            'Describe fields as in {"type": "object", "properties": {"total": {"type": "number"}}}.'
        )


def _why_unusable(error: "ValidationError") -> str:
    if error.kind.name == "$ref":
        return (
            "schema= refers to what it does not hold, and nothing is fetched. "
            f"Put that under $defs. {error.message}"
        )
    place = ".".join(map(str, ("$", *error.instance_path)))
    return f"schema= is not a valid JSON Schema at {place}: {error.message}"


def json_schema(document: Mapping[str, Any]) -> JsonSchema:
    try:
        text = json.dumps(dict(document))
    except (TypeError, ValueError) as error:
        raise WatchdogUsageError(
            f"A dict in schema= is a JSON Schema, and this one is not JSON: {error}. "
            "To give Python types, use a TypedDict or a model."
        ) from None
    return _from_text(text)


@lru_cache(maxsize=512)
def _from_text(text: str) -> JsonSchema:
    return JsonSchema(json.loads(text))
