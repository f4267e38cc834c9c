"""Secrets among a function's arguments, which its result may echo."""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import Secret, SecretBytes, SecretStr

from handoff_watchdog.payload.secrets.names import is_secret, secrecy
from handoff_watchdog.payload.secrets.places import placed_secrets
from handoff_watchdog.payload.secrets.shapes import shaped_secrets

_DEEPEST = 4
_MOST_VALUES = 500
_LONGEST_TEXT = 2000


def secrets_among(arguments: Mapping[str, Any]) -> set[str]:
    """A bounded look, nearest first, since an argument may be a client or a whole state.

    It reads stored attributes only, so it runs no property, and it never raises.
    """
    found: set[str] = set()
    waiting = [(name, value, 0) for name, value in arguments.items()]
    for name, value, depth in waiting:
        with suppress(Exception):
            if isinstance(value, str | bytes) or (isinstance(value, int) and value > 1):
                text = value[:_LONGEST_TEXT].decode() if isinstance(value, bytes) else str(value)
                found.update([text] if is_secret(secrecy(name), text) else [])
                if 16 <= len(text) <= _LONGEST_TEXT:
                    spans = (*shaped_secrets(text), *placed_secrets(text))
                    found.update(text[start:end] for start, end in spans)
            elif isinstance(value, SecretStr | SecretBytes | Secret):
                waiting.append(("secret", value.get_secret_value(), depth))
            elif depth < _DEEPEST and (room := _MOST_VALUES - len(waiting)) > 0:
                parts = itertools.islice(_parts(name, value), min(room, 100))
                waiting += [(key, part, depth + 1) for key, part in parts if type(key) is str]
    return found - {""}


def _parts(name: str, value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict):
        for key, part in dict.items(value):
            yield name if key == "value" else key, part
    elif isinstance(value, list | tuple):
        yield from ((name, part) for part in value)
    elif not isinstance(value, type):
        yield from _parts(name, object.__getattribute__(value, "__dict__"))
