"""Copy any Python value into plain JSON data, within fixed limits."""

import dataclasses
import datetime
import enum
import ipaddress
import math
import pathlib
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from typing import Any

import pydantic
from pydantic import BaseModel, Secret, SecretBytes, SecretStr

from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.paths import Path, children
from handoff_watchdog.core.text import shown
from handoff_watchdog.payload.foreign import (
    FailedObject,
    is_mapped,
    json_in,
    mapped_fields,
    reader_of,
)
from handoff_watchdog.payload.json_text import values_inside
from handoff_watchdog.payload.limits import (
    MAX_DEPTH,
    REDACTED,
    UNREAD,
    LimitError,
    limit_characters,
    limit_values,
)

__all__ = [
    "MAX_DEPTH",
    "REDACTED",
    "UNREAD",
    "Copier",
    "LimitError",
    "excluded_fields",
    "leaves",
    "scalars",
]

_NOT_DATA = object()
_WRITTEN_AS_TEXT = (
    uuid.UUID,
    pathlib.PurePath,
    datetime.timedelta,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    complex,
)


class Copier:
    """Makes plain copies, and remembers the secrets that it left out of them."""

    def __init__(self) -> None:
        self.secrets: set[str] = set()
        self.has_skipped = False
        """Whether a copy holds `UNREAD` in place of something."""
        self._failures: dict[int, dict[str, Any]] = {}
        self._values = 0
        self._characters = 0
        self._open: set[int] = set()

    def request(self, value: Any) -> Any:
        """Clients, callbacks and other objects that are not data are left out."""
        plain = self._copy(value, lambda _: _NOT_DATA)
        return None if plain is _NOT_DATA else plain

    def payload(self, value: Any) -> Any:
        """Responses, rows and frames are read. Any other object shows its public attributes."""
        return self._copy(value, self._object)

    def failures(self, plain: Any, path: Path = ()) -> Iterator[Evidence]:
        """The exceptions and failed responses in one of this copier's copies."""
        if id(plain) in self._failures:
            said = ": ".join(str(plain[key]) for key in ("error", "detail") if key in plain)
            what = "a failed response" if "status_code" in plain else "an exception"
            yield Evidence("error_in_success", path, f"is {what}", "a result", shown(said))
        elif self._failures:
            for step, child in children(plain):
                yield from self.failures(child, (*path, step))

    def _object(self, value: Any) -> Any:
        if reader_of(value) or is_mapped(value) or isinstance(value, Iterator):
            return self._known_object(value, self._object)
        attributes = getattr(value, "__dict__", {}).items()
        public = {name: child for name, child in attributes if not name.startswith("_")}
        # Only one level is opened, or a client would lead to everything that it can reach.
        return self._copy(public, self._attribute) if public else self._skip()

    def _attribute(self, value: Any) -> Any:
        return self._known_object(value, self._attribute)

    def _known_object(self, value: Any, opaque: Callable[[Any], Any]) -> Any:
        reader = mapped_fields if is_mapped(value) else reader_of(value)
        if reader is None or id(value) in self._open:
            return self._skip()
        read = reader(value)
        self._open.add(id(value))
        try:
            plain = self._copy(read.record if isinstance(read, FailedObject) else read, opaque)
        finally:
            self._open.discard(id(value))
        if isinstance(read, FailedObject):
            self._failures[id(plain)] = plain
        return plain

    def _skip(self) -> str:
        self.has_skipped = True
        return UNREAD

    def _copy(self, value: Any, opaque: Callable[[Any], Any]) -> Any:
        kind = type(value)
        if kind is str:
            self._characters += len(value)
            limit_characters(self._characters)
            if value[:1] in "{[ \t\r\n`":
                self.has_skipped |= value == UNREAD
                # The checks open such text, so its values count too.
                self._count(values_inside(value))
            return value
        if value is None or kind is bool:
            return value
        if kind is int:
            # Python refuses to print very long integers, and they overflow floats.
            return value if value.bit_length() < 1000 else self._skip()
        if kind is float:
            return value if math.isfinite(value) else str(value).replace("nan", "NaN")
        if kind is not dict and kind is not list:
            simpler = self._simplify(value)
            if simpler is _NOT_DATA:
                return opaque(value)
        else:
            simpler = value
        if not isinstance(simpler, dict | list):
            return self._copy(simpler, opaque)
        if id(value) in self._open:
            return self._skip()
        if len(self._open) >= MAX_DEPTH:
            raise LimitError(f"more than {MAX_DEPTH} levels of nesting")
        self._count(len(simpler))
        self._open.add(id(value))
        try:
            if isinstance(simpler, list):
                return [c for item in simpler if (c := self._copy(item, opaque)) is not _NOT_DATA]
            return {
                key if type(key) is str else str(self.payload(key)): child
                for key, item in simpler.items()
                if (child := self._copy(item, opaque)) is not _NOT_DATA
            }
        finally:
            self._open.discard(id(value))

    def _count(self, values: int) -> None:
        self._values += values
        limit_values(self._values)

    def _simplify(self, value: Any) -> Any:
        """One step toward JSON: the result is built in, but its contents may not be."""
        if isinstance(value, SecretStr | SecretBytes | Secret):
            secret = value.get_secret_value()
            self.secrets.add(
                secret.decode(errors="replace") if isinstance(secret, bytes) else str(secret)
            )
            return REDACTED
        if isinstance(value, BaseModel):
            if value.__pydantic_root_model__:
                return vars(value)["root"]
            fields = mapped_fields(value).items() if is_mapped(value) else value
            return self._less_excluded(value, dict(fields))
        if isinstance(value, enum.Enum):
            return value.value
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            if isinstance(value, BaseException):
                return _NOT_DATA
            if is_mapped(value):
                return mapped_fields(value)
            held = {f.name: getattr(value, f.name, None) for f in dataclasses.fields(value)}
            return self._less_excluded(value, held)
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            return value._asdict()
        if isinstance(value, Set):
            return sorted(value, key=str)
        if isinstance(value, list | tuple | deque):
            return list(value)
        return _scalar(value)

    def _less_excluded(self, model: Any, fields: dict[str, Any]) -> dict[str, Any]:
        for name, info in getattr(type(model), "__pydantic_fields__", {}).items():
            notes = info.json_schema_extra
            if info.exclude or (isinstance(notes, dict) and notes.get("writeOnly")):
                held = fields.pop(name, None) if info.exclude else fields.get(name)
                self.secrets.update(text for _, text in scalars(held) if text and type(text) is str)
        return fields


def excluded_fields(model: Any) -> dict[str, Any]:
    """The fields of a Pydantic model or dataclass that have `exclude=True`, and their defaults."""
    fields = getattr(type(model), "__pydantic_fields__", {})
    return {name: info.default for name, info in fields.items() if info.exclude}


def _scalar(value: Any) -> Any:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, Decimal) and value.is_nan():
        return math.nan
    if isinstance(value, float | Decimal | Fraction):
        return float(value)
    if isinstance(value, _WRITTEN_AS_TEXT):
        return str(value)
    if isinstance(value, bytes | bytearray):
        return (json_in(value) or UNREAD) if value else ""
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        limit_values(value.size)
        listed = value.tolist()
        return float(listed) if type(listed) is type(value) else listed
    return str(value) if isinstance(value, pydantic.AnyUrl) else _NOT_DATA


def leaves(value: Any) -> Iterable[Any]:
    """Every scalar in plain data, in the order of sorted keys."""
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, dict):
            stack.extend(item[key] for key in sorted(item, key=str, reverse=True))
        elif isinstance(item, list):
            stack.extend(reversed(item))
        else:
            yield item


def scalars(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every scalar in plain data, in its own order, with the path to it."""
    if not isinstance(data, dict | list):
        yield path, data
    elif len(path) < MAX_DEPTH:
        for step, child in children(data):
            yield from scalars(child, (*path, step))
