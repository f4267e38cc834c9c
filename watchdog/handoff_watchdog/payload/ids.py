"""Ids, links and addresses, in keys and in text."""

import re
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import word_set
from handoff_watchdog.payload.words import fold

_ID_KEYS = word_set("id uuid guid sku arn isbn iban vin doi identifier ref reference pnr asin")
_NUMBERED = word_set("number no num code")
ID_IN_TEXT = regex(r"(?<![\w-])(?=[A-Za-z_-]{0,40}\d)[A-Za-z\d][\w-]{2,60}(?<![_-])")
LINK = regex(r"https?://[^\s<>\"')\]]{1,500}|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,60}\.[\w.]{2,60}")
PREFIXED_ID = regex(
    r"(?<![\w-])(?:[A-Z]{1,8}[-_]?\d{3}[\w-]{0,40}|[a-z]{2,8}_[a-z]{0,9}\d\w{2,40})"
)


def is_id_key(words: tuple[str, ...]) -> bool:
    if not words:
        return False
    if words[-1] in _NUMBERED:
        return len(words) > 1 and words[0] not in ("page", "status", "error", "exit", "max", "min")
    return words[-1] in _ID_KEYS


def id_pattern(value: Any) -> str:
    """Ids of one scheme share this: "ACC-1042" and "acc-77" both give "acc#"."""
    text = fold(str(value))
    prefixed = re.match(r"#?([a-z]{1,12})(?:[-_][a-z]*\d|\d+$)", text)
    if prefixed:
        return f"{prefixed[1]}#"
    return "#" if text.lstrip("#").isdigit() else re.sub(r"[^\W_]+", "x", text)
