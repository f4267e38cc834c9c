"""Dates and times as people write them."""

import datetime
import re
from functools import lru_cache
from typing import Any, NamedTuple

from handoff_watchdog.core.patterns import regex

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WRITTEN_DATE = regex(
    rf"\b(?:\d{{4}}[-/]\d\d?[-/]\d\d?(?!\d)|\d\d?[/.]\d\d?[/.]\d{{4}}\b"
    rf"|{MONTH}\.? (?:the )?\d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}}\b)?"
    rf"|\d\d?(?:st|nd|rd|th)?[ -](?:of )?{MONTH}\b(?:,?[ -]\d{{4}}\b)?)",
    re.IGNORECASE,
)
WRITTEN_TIME = regex(
    r"(?<![\d:])(\d\d?)(?=:\d\d|\s?[ap]\.?m\b)(?::(\d\d))?(?::\d\d)?(?:\s?([ap])\.?m\b\.?)?",
    re.IGNORECASE,
)


class Day(NamedTuple):
    year: int | None
    month: int
    day: int


def as_minutes(value: Any) -> int | None:
    """A time of day, in minutes after midnight."""
    match = WRITTEN_TIME.fullmatch(value.strip()) if isinstance(value, str) else None
    if not match:
        return None
    hour = int(match[1]) % 12 + 12 * (match[3].lower() == "p") if match[3] else int(match[1])
    return hour * 60 + int(match[2] or 0)


def as_days(value: Any) -> frozenset[Day]:
    """The days that a value may mean: 03/04/2025 has two readings, and most values none."""
    return _days(value) if isinstance(value, str) and 4 < len(value) < 45 else frozenset()


@lru_cache(maxsize=4096)
def _days(text: str) -> frozenset[Day]:
    if iso := re.match(r"(\d{4})-(\d\d)-(\d\d)(?:$|[T ]\d)", text):
        return frozenset({Day(*map(int, iso.groups()))})
    match = WRITTEN_DATE.search(text)
    if not match or re.search(r"[^\W\d]{2}", _without_date_words(text.replace(match[0], " "))):
        return frozenset()
    from dateutil import parser

    has_year, year_first = re.search(r"\d{4}", match[0]), match[0][:4].isdigit()
    days = set()
    for day_first in (False,) if year_first else (False, True):
        try:
            date = parser.parse(
                match[0].replace(" the ", " "),
                dayfirst=day_first,
                default=datetime.datetime(2000, 1, 1),
            )
        except (ValueError, OverflowError):
            continue
        days.add(Day(date.year if has_year else None, date.month, date.day))
    return frozenset(days)


def _without_date_words(text: str) -> str:
    words = r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)\w*|the|at|on|gmt|utc)\b|[ap]m\b"
    return re.sub(words, "", text, flags=re.IGNORECASE)


def as_date(value: Any) -> datetime.date | None:
    """The one full date that a value means."""
    days = as_days(value)
    if len(days) != 1:
        return None
    ((year, month, day),) = days
    try:
        return datetime.date(year or 0, month, day)
    except ValueError:
        return None


def same_day(ours: frozenset[Day], theirs: frozenset[Day]) -> bool:
    return any(
        a[1:] == b[1:] and (a.year == b.year or None in (a.year, b.year))
        for a in ours
        for b in theirs
    )


def has_zone(value: Any) -> bool:
    return bool(re.search(r"\d:\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d)$", str(value)[-40:]))
