"""Copy any Python value into plain JSON data, within fixed limits."""

import dataclasses
import datetime
import enum
import ipaddress
import math
import pathlib
import uuid
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from typing import Any

from pydantic import AnyUrl, BaseModel, RootModel, Secret, SecretBytes, SecretStr

MAX_DEPTH = 100
MAX_VALUES = 1_000_000
MAX_CHARACTERS = 20_000_000

REDACTED = "[redacted]"
UNREAD = "[unread]"

_NOT_DATA = object()
_WRITTEN_AS_TEXT = (
    uuid.UUID,
    pathlib.PurePath,
    datetime.timedelta,
    AnyUrl,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    complex,
)


class LimitError(Exception):
    """A value is too large or too deep to check."""


class Copier:
    """Makes plain copies, and remembers the secrets that it left out of them."""

    def __init__(self) -> None:
        self.secrets: set[str] = set()
        self._values = 0
        self._characters = 0
        self._open: set[int] = set()

    def request(self, value: Any) -> Any:
        """Clients, callbacks and other objects that are not data are left out."""
        plain = self._copy(value, lambda _: _NOT_DATA)
        return None if plain is _NOT_DATA else plain

    def payload(self, value: Any) -> Any:
        """An object that is not data shows its public attributes, if it has any."""
        return self._copy(value, self._attributes)

    def _attributes(self, value: Any) -> Any:
        attributes = getattr(value, "__dict__", {}).items()
        public = {name: child for name, child in attributes if not name.startswith("_")}
        return self.request(public) or UNREAD

    def _copy(self, value: Any, opaque: Callable[[Any], Any]) -> Any:
        kind = type(value)
        if kind is str:
            self._characters += len(value)
            if self._characters > MAX_CHARACTERS:
                raise LimitError(f"more than {MAX_CHARACTERS:,} characters of text")
            return value
        if value is None or kind is bool:
            return value
        if kind is int:
            # Python refuses to print very long integers, and they overflow floats.
            return value if value.bit_length() < 1000 else UNREAD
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
            return UNREAD
        if len(self._open) >= MAX_DEPTH:
            raise LimitError(f"more than {MAX_DEPTH} levels of nesting")
        self._count(simpler)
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

    def _count(self, container: Collection[Any]) -> None:
        self._values += len(container)
        if self._values > MAX_VALUES:
            raise LimitError(f"more than {MAX_VALUES:,} values")

    def _simplify(self, value: Any) -> Any:
        """One step toward JSON: the result is built in, but its contents may not be."""
        if isinstance(value, SecretStr | SecretBytes | Secret):
            secret = value.get_secret_value()
            self.secrets.add(
                secret.decode(errors="replace") if isinstance(secret, bytes) else str(secret)
            )
            return REDACTED
        if isinstance(value, RootModel):
            return value.root
        if isinstance(value, BaseModel):
            hidden = {name for name, info in type(value).model_fields.items() if info.exclude}
            return {name: child for name, child in value if name not in hidden}
        if isinstance(value, enum.Enum):
            return value.value
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return {f.name: getattr(value, f.name, None) for f in dataclasses.fields(value)}
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            return value._asdict()
        if isinstance(value, Set):
            return sorted(value, key=str)
        if isinstance(value, list | tuple | deque):
            return list(value)
        return _scalar(value)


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
        return UNREAD if value else ""
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        if value.size > MAX_VALUES:
            raise LimitError(f"more than {MAX_VALUES:,} values")
        listed = value.tolist()
        return float(listed) if type(listed) is type(value) else listed
    return _NOT_DATA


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
