"""What a rule that is a function gets: the names of an expression, as attributes."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from handoff_watchdog.rules.operands import CannotEvaluateError
from handoff_watchdog.rules.rule import NAMES


class RuledCall:
    """Everything is a copy, so a function cannot change the call or its history."""

    def __init__(self, lookup: Callable[[str], Any], seen: dict[str, Any]) -> None:
        self._lookup, self._seen = lookup, seen

    def __getattr__(self, name: str) -> Any:
        if name not in NAMES:
            raise AttributeError(f"a call has no {name!r}; it has {', '.join(NAMES)}")
        value = self._lookup(name)
        if name == "calls":
            value = [_EarlierCall(record) for record in value]
        elif name in ("args", "last"):
            value = _copied(value, name, self._seen)
        else:
            value = self._seen[name] = _copied(value)
        setattr(self, name, value)
        return value


class _EarlierCall:
    """Its arguments and result are copied only if they are read."""

    __slots__ = ("_record", "ok", "tool")

    def __init__(self, record: dict[str, Any]) -> None:
        self._record, self.tool, self.ok = record, record["tool"], record["ok"]

    def __getitem__(self, name: str) -> Any:
        return _copied(self._record[name])

    args = property(lambda self: self["args"])
    result = property(lambda self: self["result"])


class _MissingFieldError(CannotEvaluateError, KeyError, AttributeError):
    """It is also what `hasattr` and a `try` around a look-up expect."""


class _Fields(dict[str, Any]):
    """`args.amount` and `args["amount"]` both work, and a value that is read is noted."""

    _name = "a record"
    _seen: dict[str, Any] | None = None

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise _MissingFieldError(f"{self._name} has no {key!r}")
        value = super().__getitem__(key)
        if self._seen is not None and not isinstance(value, dict):
            self._seen[f"{self._name}.{key}"] = value
        return value

    __getattr__ = __getitem__

    def get(self, key: str, default: Any = None) -> Any:
        with suppress(_MissingFieldError):
            return self[key]
        return default


def _copied(value: Any, name: str = "", seen: dict[str, Any] | None = None) -> Any:
    if isinstance(value, list):
        return [_copied(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = _Fields(value)
    for key, inner in value.items():
        if isinstance(inner, dict | list):
            fields[key] = _copied(inner, name and f"{name}.{key}", seen)
    if name:
        fields._name, fields._seen = name, seen
    return fields
