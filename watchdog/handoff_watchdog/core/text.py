"""Small helpers for keys and for text that people will read."""

import json
import re
from functools import lru_cache

from handoff_watchdog.core.patterns import regex

_WORD_IN_KEY = regex(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_CONTROL = regex("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def stems(alternatives: str) -> re.Pattern[str]:
    """A pattern for words that begin with any of these."""
    return regex(rf"\b(?:{'|'.join(alternatives.split())})")


def singular(word: str) -> str:
    if len(word) < 3 or not word.endswith("s") or word.endswith(("ss", "us", "is", "news")):
        return word
    if word.endswith("ies") and word not in ("movies", "series", "species", "cookies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "uses", "xes", "ches", "shes")) else word[:-1]


@lru_cache(maxsize=8192)
def spelled_key(key: str) -> str:
    """`billingRecords` and `billing_records` both give "billing records"."""
    return " ".join(_WORD_IN_KEY.findall(key[:200])).lower()


@lru_cache(maxsize=8192)
def key_words(key: str) -> tuple[str, ...]:
    """The words of a key, so that case, style and plurals do not matter."""
    return tuple(singular(word) for word in spelled_key(key).split())


def clip(text: str, limit: int) -> str:
    """Shorten the middle: a fault shows as often at the end as at the start."""
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail - 3]} … {text[-tail:]}"


def shown(value: object) -> str:
    """A value as a finding shows it. Not clipped, so that redaction can still find secrets."""
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, dict) and value:
        return f"an object with {counted(len(value), 'key')}"
    if isinstance(value, list) and value:
        return f"a list of {counted(len(value), 'item')}"
    return json.dumps(value)


def last_words(text: str) -> str:
    """Whole words only, so that redaction still recognises a secret among them."""
    return " ".join(text[-400:].split()[-5:])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Escape what a terminal would obey rather than show."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
