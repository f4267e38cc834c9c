"""An action's result as JSON, from which a replay gets an object of the same type.

Unlike a pickle, reading it imports nothing and builds only records and simple values.
"""

import dataclasses
import datetime
import enum
import json
import pathlib
import sys
import uuid
from decimal import Decimal
from functools import reduce
from typing import Any, cast
from weakref import WeakValueDictionary

import pydantic
from pydantic import BaseModel, ConfigDict, TypeAdapter

from handoff_watchdog.payload.plain import Copier, excluded_fields
from handoff_watchdog.payload.redaction import Redactor

MOST_CHARACTERS = 1_000_000
_TYPE = "$type"
_SIMPLE = (
    enum.Enum,
    datetime.date,
    datetime.time,
    datetime.timedelta,
    Decimal,
    uuid.UUID,
    pathlib.PurePath,
    bytes,
)
_COLLECTIONS = (tuple, set, frozenset)
_HOLDS_A_SECRET = "it holds a secret, and none is stored"

# A class that was defined inside a function cannot be found by its name.
_known: WeakValueDictionary[str, type] = WeakValueDictionary()


class NotKeptError(Exception):
    """The message says why a result cannot be given again."""


def encode(result: Any, redactor: Redactor) -> str:
    try:
        binary: list[bytes] = []
        data = _encoded(result, binary)
        text = json.dumps(data)
    except (ValueError, RecursionError):
        raise NotKeptError("it cannot be written as JSON") from None
    if len(text) > MOST_CHARACTERS:
        raise NotKeptError(f"it is longer than {MOST_CHARACTERS:,} characters")
    # The stored form wraps objects and encodes bytes, which would keep rules from matching.
    decoded = [part.replace(b"\0", b"").decode(errors="replace") for part in binary]
    if any(redactor.data(form) != form for form in (data, Copier().payload(result), *decoded)):
        raise NotKeptError(_HOLDS_A_SECRET)
    return text


def decode(text: str) -> Any:
    try:
        return json.loads(text, object_hook=_decoded)
    except (ValueError, TypeError, LookupError, AttributeError):
        raise NotKeptError("its class has changed, or is not imported") from None


def _encoded(value: Any, binary: list[bytes]) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return [_encoded(item, binary) for item in value]
    if kind is dict and _TYPE not in value and all(type(key) is str for key in value):
        return {key: _encoded(item, binary) for key, item in value.items()}
    excluded = excluded_fields(value).items()
    is_secret = any(getattr(value, name, default) is not default for name, default in excluded)
    if is_secret or hasattr(kind, "get_secret_value"):
        raise NotKeptError(_HOLDS_A_SECRET)
    if isinstance(value, bytes):
        binary.append(value)
    name = f"{kind.__module__}:{kind.__qualname__}"
    _known[name] = kind
    return {_TYPE: name, "value": _encoded(_contents(value), binary)}


def _contents(value: Any) -> Any:
    if isinstance(value, (*_SIMPLE, pydantic.AnyUrl)):
        return _adapter(type(value)).dump_python(value, mode="json")
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return dict(value._asdict())
    if type(value) in _COLLECTIONS:
        return list(value)
    if type(value) is dict:
        return [list(pair) for pair in value.items()]
    raise NotKeptError(f"a {type(value).__name__} is not data that can be stored")


def _decoded(record: dict[str, Any]) -> Any:
    if _TYPE not in record:
        return record
    kind, contents = _class_named(record[_TYPE]), record["value"]
    if issubclass(kind, (*_SIMPLE, pydantic.AnyUrl)):
        return _adapter(kind).validate_json(json.dumps(contents))
    if issubclass(kind, BaseModel):
        return kind.model_construct(**contents)
    if dataclasses.is_dataclass(kind):
        instance: Any = object.__new__(cast(type, kind))
        for field in dataclasses.fields(kind):
            object.__setattr__(instance, field.name, contents[field.name])
        return instance
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return tuple.__new__(kind, (contents[name] for name in kind._fields))
    if kind in (*_COLLECTIONS, dict):
        return kind(contents)
    raise TypeError(kind)


def _class_named(name: str) -> Any:
    module, _, path = name.partition(":")
    return _known.get(name) or reduce(getattr, path.split("."), sys.modules[module])


def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
