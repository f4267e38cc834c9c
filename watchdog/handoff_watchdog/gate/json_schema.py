"""Validate a payload against a JSON Schema, such as the parameters of a tool."""

import itertools
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.text import clip, shown
from handoff_watchdog.payload.plain import REDACTED, UNREAD, Copier

if TYPE_CHECKING:
    from jsonschema import ValidationError

MOST_ERRORS = 20


def field_notes(document: Mapping[str, Any]) -> tuple[dict[str, str], frozenset[str]]:
    """The descriptions of a schema's fields, and the names of those that hold a secret."""
    descriptions, secret_keys = {}, set()
    for definition in [*document.get("$defs", {}).values(), document]:
        fields = definition.get("properties", {}) if isinstance(definition, dict) else {}
        for name, field in fields.items():
            field = field if isinstance(field, dict) else {}
            if "description" in field:
                descriptions[name] = field["description"]
            options = [field, *field.get("anyOf", ()), field.get("items")]
            if any(isinstance(o, dict) and o.get("writeOnly") for o in options):
                secret_keys.add(name)
    return descriptions, frozenset(secret_keys)


class JsonSchema:
    def __init__(self, document: dict[str, Any]) -> None:
        # The import takes as long as the rest of the package's, and most programs never need it.
        import jsonschema
        import referencing

        kind = jsonschema.validators.validator_for(document, jsonschema.Draft202012Validator)
        try:
            kind.check_schema(document)
        except jsonschema.SchemaError as error:
            raise WatchdogUsageError(
                f"schema= is not a valid JSON Schema at {error.json_path}: {error.message}"
            ) from None
        _refuse_outside_references(document)
        # The default registry would fetch what a $ref names.
        self._validator = kind(document, registry=referencing.Registry())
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
        errors = self._validator.iter_errors(Copier().payload(value))
        found = (item for error in errors for item in _explain(error))
        return list(dict.fromkeys(itertools.islice(found, MOST_ERRORS)))


def _explain(error: "ValidationError") -> Iterator[Evidence]:
    """Not in the library's words, which quote the value where redaction cannot tell it."""
    path = tuple(error.absolute_path)
    value: Any = error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    if value in (REDACTED, UNREAD):
        return
    if error.validator == "required" and isinstance(rule, list):
        for name in (name for name in rule if name not in value):
            message = "a required field is missing"
            yield Evidence("schema", (*path, name), message, "a value", "nothing")
    elif error.validator == "additionalProperties" and "patternProperties" not in schema:
        known = schema.get("properties", {})
        for name in (name for name in value if name not in known):
            expected = clip(f"only {', '.join(known) or 'an empty object'}", 160)
            yield Evidence("schema", (*path, name), "there is no such field", expected, "one more")
    else:
        expected = clip(f"{error.validator} {json.dumps(rule)}", 160)
        yield Evidence("schema", path, "does not fit the schema", expected, shown(value))


def _refuse_outside_references(document: dict[str, Any]) -> None:
    objects: list[dict[str, Any]] = []
    json.loads(json.dumps(document), object_hook=objects.append)
    names = [part["$id"] for part in objects if isinstance(part.get("$id"), str)]
    for target in (part["$ref"] for part in objects if isinstance(part.get("$ref"), str)):
        if not any(name.endswith(target.partition("#")[0]) for name in ("", *names)):
            raise WatchdogUsageError(
                f"schema= refers to {target}, and nothing is fetched. Put that under $defs."
            )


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
