"""Keep a secret as a keyed hash, so that a later call that holds it can still be traced."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from handoff_watchdog.payload.plain import REDACTED, leaves
from handoff_watchdog.payload.secrets.names import is_opaque

_WORD = re.compile(r"""[^\s"'`\\,;:=&?<>()\[\]{}]+""")
_LONG_PART = re.compile(r"[A-Za-z0-9]{16,}")
_MOST_WORDS = 50
_MOST_TEXT = 50_000


class Sealer:
    """The key never leaves the process, so a hash says nothing outside it."""

    def __init__(self) -> None:
        self._key = os.urandom(16)
        self._hashes: set[str] = set()
        self._prefix = f"[sealed {os.urandom(6).hex()} "
        self.hides_amounts = False
        """What follows from a hidden amount, such as a sum, cannot be traced."""

    def seal(self, plain: Any, redacted: Any) -> Any:
        """The redacted data, with a seal wherever it lacks something."""
        if plain == redacted:
            return redacted
        if isinstance(plain, dict | list) and redacted == REDACTED:
            return [self.seal(leaf, REDACTED) for leaf in leaves(plain)]
        if isinstance(redacted, str):
            self.hides_amounts |= isinstance(plain, float)
            left = set(_words(redacted))
            gone = [word for word in _words(str(plain)) if word not in left][:_MOST_WORDS]
            hashes = dict.fromkeys(map(self._hash, [str(plain), *gone]))
            self._hashes.update(hashes)
            return redacted.replace(REDACTED, f"{self._prefix}{' '.join(hashes)}]", 1)
        if type(plain) is not type(redacted) or len(plain) != len(redacted):
            return redacted
        if isinstance(redacted, list):
            return list(map(self.seal, plain, redacted))
        return dict(zip(redacted, map(self.seal, plain.values(), redacted.values()), strict=True))

    def note(self, secrets: Iterable[str]) -> None:
        """So that a later step that repeats one is recognised, wherever this one held it."""
        pieces = (piece for secret in secrets for piece in (secret, *_opaque_parts(secret)))
        self._hashes.update(map(self._hash, filter(None, pieces)))

    def recognise(self, plain: Any) -> dict[str, str]:
        """The sealed values that are in this data, by their hashes."""
        texts = [str(leaf) for leaf in leaves(plain)] if self._hashes else []
        pieces = {
            piece
            for text in texts
            for piece in (text, *_words(text[:_MOST_TEXT]), *_opaque_parts(text))
        }
        return {mark: piece for piece in pieces if (mark := self._hash(piece)) in self._hashes}

    def unseal(self, json_text: str, known: dict[str, str]) -> str:
        first, *rest = json_text.split(self._prefix)
        pieces = [first]
        for part in rest:
            hashes, _, after = part.partition("]")
            marks = hashes.split()
            found = [known[mark] for mark in marks if mark in known]
            opened = found[0] if marks[0] in known else " ".join(found)
            pieces += [json.dumps(opened or REDACTED)[1:-1], after]
        return "".join(pieces)

    def _hash(self, text: str) -> str:
        data = text.casefold().encode(errors="backslashreplace")
        return hashlib.blake2b(data, key=self._key, digest_size=8).hexdigest()


def _words(text: str) -> Iterator[str]:
    return (word for found in _WORD.findall(text) if (word := found.rstrip(".!")))


def _opaque_parts(text: str) -> Iterator[str]:
    return filter(is_opaque, _LONG_PART.findall(text))
