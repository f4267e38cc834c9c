"""Times of day, counted in minutes after midnight."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from handoff_watchdog.core.patterns import regex

HALF_A_DAY, DAY = 720, 1440
# "3.30" is a time only before am or pm. Some services write nine o'clock as "9:0".
WRITTEN_TIME = regex(
    r"(?P<hour>\d(?<![\d:]\d)(?<!\d\.\d)(?:(?<=[012])\d)?)"
    r"(?=:(?:[0-5]\d|0)(?!\d)|(?:\.[0-5]\d)?\s?[aApP]\.?[mM]\b)"
    r"(?:[:.](?P<minute>\d\d?))?(?::\d\d(?:\.\d{1,9})?)?"
    r"(?:\s?(?P<half>[aApP])(?:\.[mM]\b\.?|[mM]\b))?"
)
_ZONED = regex(r"\d:\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d)$")


class WrittenTime(NamedTuple):
    """A time of day in a text."""

    text: str
    start: int
    end: int
    minutes: int
    may_be_pm: bool
    """As "3:30" may, and "03:30" and "3:30 am" may not."""


def times(text: str) -> Iterator[WrittenTime]:
    """The times of day in a text."""
    return map(_read, WRITTEN_TIME.finditer(text))


def _read(match: re.Match[str]) -> WrittenTime:
    hour, half = int(match["hour"]), match["half"]
    may_be_pm = not half and hour <= 12 and match["hour"][0] != "0"
    if half:
        hour = hour % 12 + 12 * (half in "pP")
    return WrittenTime(match[0], *match.span(), hour * 60 + int(match["minute"] or 0), may_be_pm)


def as_minutes(value: Any) -> int | None:
    """The time of day that a whole value is."""
    match = WRITTEN_TIME.fullmatch(value.strip()) if isinstance(value, str) else None
    return _read(match).minutes if match else None


def has_zone(value: Any) -> bool:
    """Whether a timestamp ends in a zone or an offset."""
    return bool(_ZONED.search(str(value)[-40:]))
