"""A hash of plain data, by which a replay and a reviewed payload are known again.

Stored claims and pauses hold these hashes, so what goes into one must never change.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from handoff_watchdog.payload.foreign import is_mapped, reader_of
from handoff_watchdog.payload.plain import Copier


def fingerprint(value: Any) -> str:
    """Equal for equal data, secrets included. The store keeps only a keyed hash of it."""
    copier = _ExactCopier()
    text = json.dumps(_canonical(copier.payload(value)), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def data_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Without clients and callbacks, which say nothing of what a call does."""
    return {name: value for name, value in arguments.items() if _is_data(value)}


def _is_data(value: Any) -> bool:
    if value is None or isinstance(value, dict | list | tuple):
        return True
    return is_mapped(value) or bool(reader_of(value)) or Copier().request(value) is not None


class _ExactCopier(Copier):
    """Two secrets, or two files, would otherwise look alike."""

    def _simplify(self, value: Any) -> Any:
        if hasattr(type(value), "get_secret_value"):
            return [value.get_secret_value()]
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(value).hexdigest()
        return super()._simplify(value)


def _canonical(plain: Any) -> Any:
    """A model may write 49, 49.0 or "49", and the tool gets the same number."""
    if isinstance(plain, dict):
        return {key: _canonical(item) for key, item in plain.items()}
    if isinstance(plain, list):
        return [_canonical(item) for item in plain]
    if isinstance(plain, float) and plain.is_integer():
        return str(int(plain))
    return str(plain) if type(plain) in (int, float) else plain
