"""Numbers as people write them."""

import re
from typing import Any

from handoff_watchdog.core.patterns import regex

NUMBER_WORDS = {
    word: number
    for number, word in enumerate(
        re.findall(
            r"\w+",
            "zero one two three four five six seven eight nine ten eleven twelve thirteen "
            "fourteen fifteen sixteen seventeen eighteen nineteen twenty",
        )
    )
}
_NUMBER = regex(r"[$€£¥]?\s?([-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)\s?(?:%|[A-Z]{3}|€)?")
WRITTEN_NUMBER = regex(
    r"(?<![\w.])(\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(\.\d{1,9})?"
    r"(?: ?(k|m|bn?|thousand|million|billion)\b)?",
    re.IGNORECASE,
)
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
SPELLED = NUMBER_WORDS | {
    "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80,
    "ninety": 90, "hundred": 100, "thousand": 1000, "dozen": 12, "half": 50, "quarter": 25,
}  # fmt: skip
SPELLED_NUMBER = regex(rf"\b({'|'.join(SPELLED)})(?:[- ]({'|'.join(SPELLED)}))?\b")


def value_of(match: re.Match[str]) -> float:
    number = float(match[1].replace(",", "") + (match[2] or ""))
    return number * _SCALES.get((match[3] or "").lower(), 1)


def is_rounded_from(match: re.Match[str], candidates: set[float], loosely: bool) -> bool:
    digits = match[1].replace(",", "")
    if match[2]:
        step = 10.0 ** (1 - len(match[2]))
    else:
        step = 10.0 ** (len(digits) - len(digits.rstrip("0"))) if loosely else 1
    step *= _SCALES.get((match[3] or "").lower(), 1)
    value = value_of(match)
    slack = min(step * (0.99 if loosely else 0.51), abs(value) * 0.1)
    return any(abs(candidate - value) <= slack for candidate in candidates)


def as_number(value: Any) -> float | None:
    if isinstance(value, str):
        match = _NUMBER.fullmatch(value.strip()) if len(value) < 30 else None
        return float(match[1].replace(",", "")) if match else None
    return float(value) if type(value) in (int, float) else None
