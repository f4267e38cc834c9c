"""Text as words, without case or accents."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import word_set

# Longer text is prose, not a value to line up with another.
LONGEST_VALUE = 120
_TOKEN = regex(r"[^\W_]+")
NEVER_LAST = word_set(
    "a an the and or but of to with for from by at that which is are was were has have had will "
    "would can could should be as than its their your our my if because while including such it's"
)


@lru_cache(maxsize=4096)
def _short_tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(fold(text)))


def tokens(text: str) -> tuple[str, ...]:
    return _short_tokens(text) if len(text) <= LONGEST_VALUE else tuple(_TOKEN.findall(fold(text)))


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()


def squashed(value: Any) -> str:
    return "".join(tokens(str(value)))
