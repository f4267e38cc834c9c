"""Tell whether two calls of an action got the same arguments, or that this cannot be told."""

import dataclasses
import datetime
import decimal
import enum
import hashlib
import inspect
import json
import uuid
import weakref
from collections import deque
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words
from handoff_watchdog.payload.foreign import is_mapped, mapped_fields, reader_of
from handoff_watchdog.payload.limits import MAX_DEPTH, LimitError, limit_values
from handoff_watchdog.payload.plain import Copier

_EXACT = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)
_MOST_WRITTEN_ZEROS = 400
_MOST_VALUES_IN_OBJECTS = 50_000
# Set on classes that a `class` statement made, and not on those written in C.
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8

# An object often gets a time or a random id when it is made, yet may mean the same call.
_A_STAMPS_NAME = regex(
    r"\b(created|started|timestamp|now|nonce)\b|\b(request|trace|span|correlation|run|instance) id$"
)
_A_CLOCKS_READING = regex(r"[\d-]{10}.\d\d:\d\d:\d\d\.\d{3}.*")
_EPOCH_SECONDS = regex(r"[12]\d{9}\.\d+")
_RANDOM = regex(r"[\da-f-]{32,36}")

_first_seen: dict[int, "Mark"] = {}
"""The mark of each living object when an action first got it, by the object's `id`."""


@dataclass(frozen=True)
class Mark:
    """What tells one argument from another.

    Two arguments with different digests differ. With one digest they are the same, unless both
    have a `detail` and those differ: then nobody but the user can tell.
    """

    digest: str
    detail: str | None = None


@dataclass(frozen=True)
class Numeral:
    """Text such as "1.10" for a parameter of no type, where it may be an amount or a version."""

    text: str


class _OpaqueError(Exception):
    """The value holds a connection, a lock or the like, whose contents cannot be read."""


def mark_of(
    value: Any, *, is_subject: bool = False, is_named: bool = False, anew: bool = False
) -> Mark:
    """Raises `LimitError` for data that is too large or too deep.

    An object keeps the digest that it first had, unless it is read `anew`. Of the subject, which is
    `self`, and of an object that `once=` names, each attribute that can be read counts.
    """
    if isinstance(value, Numeral):
        return Mark(mark_of(decimal.Decimal(value.text)).digest, value.text)
    if is_subject and _is_an_object(value):
        return _mark_by_attributes(value, is_named, anew)
    reader = _StateReader(is_named)
    mark = Mark(_digest(reader.read(value)), repr(reader.stamps) if reader.stamps else None)
    if reader.opaque and is_named and _is_an_object(value):
        return _mark_by_attributes(value, is_named, anew)
    if reader.opaque:
        return Mark(mark.digest, repr([reader.opaque, reader.stamps]))
    if _is_an_object(value) and not _is_a_record(value):
        # It may have been refilled for another call, or be a client that keeps count.
        first = mark if anew else _remembered(value, mark)
        return Mark(first.digest, _digest([mark.digest, first.detail]))
    return mark


def _mark_by_attributes(value: Any, is_named: bool, anew: bool) -> Mark:
    reader = _StateReader(is_named)
    parts = reader.unstamped(value, is_subject=True)
    if anew or (first := _first_seen.get(id(value))) is None:
        readers = {name: _StateReader(is_named, reader.stamps) for name in parts}
        state = {name: readers[name].whole_or_name(part, part) for name, part in parts.items()}
        first = Mark(_digest([type(value).__name__, state]), repr(reader.stamps))
        first = first if anew else _remembered(value, first)
    # Changed text may name another order. A changed counter or list is more likely bookkeeping.
    texts = {name: part for name, part in parts.items() if isinstance(part, str)}
    return Mark(first.digest, _digest([first.detail, texts]))


def is_opaque(value: Any) -> bool:
    """Whether nothing of the value can be read, so that no other process could know it again."""
    if _is_an_object(value) or isinstance(value, Mapping | list | tuple):
        return False
    reader = _StateReader()
    reader.read(value)
    return bool(reader.opaque)


class _StateReader:
    """Copies a value into JSON that is equal for equal contents, private and secret ones too."""

    def __init__(self, do_stamps_count: bool = True, stamps: list[str] | None = None) -> None:
        self._do_stamps_count, self.stamps = do_stamps_count, [] if stamps is None else stamps
        self.opaque: list[object] = []
        """A token for each part that could not be read."""
        self._open: list[int] = []
        self._values = self._values_in_objects = self._inside_objects = 0

    def unstamped(self, value: Any, is_subject: bool = False) -> dict[str, Any]:
        """An object's attributes. Its times and random ids go to `stamps`, unless they count."""
        parts = _attributes(value)
        for name, part in () if self._do_stamps_count else list(parts.items()):
            if _is_a_stamp(key_words(name), part, is_subject):
                self.stamps.append(str(parts.pop(name)))
        return parts

    def whole_or_name(self, value: Any, contents: Any) -> Any:
        """All of an object or nothing, since the readable half of a client keeps changing."""
        self._inside_objects += 1
        try:
            # A RuntimeError means that another thread is changing it.
            with suppress(_OpaqueError, LimitError, RuntimeError):
                return [type(value).__name__, self.read(contents)]
        finally:
            self._inside_objects -= 1
        return self._name(value)

    def _name(self, value: Any) -> list[str]:
        if self._inside_objects:
            raise _OpaqueError
        self.opaque.append(value.__qualname__ if inspect.isroutine(value) else id(value))
        return ["opaque", type(value).__name__]

    def read(self, value: Any) -> Any:
        self._values += 1
        self._values_in_objects += self._inside_objects > 0
        limit_values(self._values)
        if self._inside_objects and self._values_in_objects > _MOST_VALUES_IN_OBJECTS:
            raise _OpaqueError
        if value is None or type(value) in (bool, str):
            return value
        if id(value) in self._open:
            return ["cycle", self._open.index(id(value))]
        if len(self._open) > 2 * MAX_DEPTH:
            raise LimitError(f"more than {MAX_DEPTH} levels of nesting")
        self._open.append(id(value))
        try:
            return self._contents(value)
        finally:
            self._open.pop()

    def _contents(self, value: Any) -> Any:
        if isinstance(value, enum.Enum):
            return self.read(value.value)
        if isinstance(value, int | float | decimal.Decimal):
            return _number(value)
        if isinstance(value, bytes | bytearray | memoryview):
            return ["bytes", hashlib.sha256(bytes(value)).hexdigest()]
        if isinstance(value, datetime.datetime) and value.tzinfo:
            return value.astimezone(datetime.UTC).isoformat()
        if isinstance(value, type):
            return ["class", value.__qualname__]
        if hasattr(type(value), "get_secret_value"):
            return self.read(value.get_secret_value())
        if isinstance(value, BaseModel) and value.__pydantic_root_model__:
            return self.read(vars(value)["root"])
        if isinstance(value, Mapping):
            return {_text(self.read(key)): self.read(item) for key, item in value.items()}
        if isinstance(value, Set):
            return sorted(map(self.read, value), key=_text)
        if isinstance(value, list | tuple | deque):
            return [self.read(item) for item in value]
        if _is_a_record(value):
            return [type(value).__name__, self.read(_attributes(value))]
        if reader := reader_of(value):
            return self.read(reader(value))
        if (simple := Copier().request(value)) is not None:
            return self.read(simple)
        if _is_an_object(value):
            return self.whole_or_name(value, self.unstamped(value))
        return self._name(value)


def _is_a_stamp(words: tuple[str, ...], value: Any, is_subject: bool) -> bool:
    if not isinstance(value, str | int | float | datetime.datetime | uuid.UUID):
        return False
    reading = _EPOCH_SECONDS if isinstance(value, float) else _A_CLOCKS_READING
    if _A_STAMPS_NAME.search(" ".join(words)) or reading.fullmatch(str(value)):
        return True
    # A random `order_id` names an order, and so does the `id` of an order that is passed.
    is_own_id = words[:1] == ("session",) or (is_subject and words in (("id",), ("uuid",)))
    return is_own_id and bool(_RANDOM.fullmatch(str(value)))


def _is_a_record(value: Any) -> bool:
    is_a_dataclass = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return is_a_dataclass or isinstance(value, BaseModel) or is_mapped(value)


def _is_an_object(value: Any) -> bool:
    """An instance of Python classes alone, so that its attributes are all that it holds."""
    *classes, _ = type(value).__mro__
    is_python = all(c.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE for c in classes)
    is_a_value = isinstance(value, Iterator | enum.Enum | Mapping)
    has_attributes = hasattr(value, "__dict__") or hasattr(value, "__slots__")
    return type(value).__name__ == "SimpleNamespace" or (
        bool(classes) and is_python and has_attributes and not is_a_value
    )


def _attributes(value: Any) -> dict[str, Any]:
    if is_mapped(value):
        # A row that is stored is known by its key, whichever of its columns are loaded.
        key = value._sa_instance_state.identity
        return {"key": key} if key else mapped_fields(value, with_related=False)
    if isinstance(value, BaseModel):
        return dict(value)
    state = object.__getstate__(value)
    in_dict, in_slots = state if isinstance(state, tuple) else (state, None)
    return {**(in_dict or {}), **(in_slots or {})}


def _remembered(value: Any, mark: Mark) -> Mark:
    # An object with __slots__ may allow no weak reference, and is then read anew each time.
    with suppress(TypeError):
        if id(value) not in _first_seen:
            weakref.finalize(value, _first_seen.pop, id(value), None)
        return _first_seen.setdefault(id(value), mark)
    return mark


def _number(value: float | decimal.Decimal) -> str:
    """As text, because a model may write 49, 49.0 or "49" for one amount."""
    number = decimal.Decimal(repr(float(value)) if isinstance(value, float) else value)
    if not number.is_finite():
        return str(number)
    number = _EXACT.normalize(number) or decimal.Decimal(0)
    return format(number, "f" if abs(number.adjusted()) < _MOST_WRITTEN_ZEROS else "e")


def _text(plain: Any) -> str:
    return plain if isinstance(plain, str) else json.dumps(plain, sort_keys=True)


def _digest(plain: Any) -> str:
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()
