"""Calendar dates as people and programs write them."""

import datetime
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from handoff_watchdog.core.patterns import regex

MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
)  # fmt: skip
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
# The look-ahead lets a search pass over most words at their first letter.
WRITTEN_DATE = regex(
    r"\b(?=[\djfmasond])(?:\d{4}[-/]\d\d?[-/]\d\d?(?!\d)|\d\d?[/.]\d\d?[/.]\d{4}\b"
    rf"|{MONTH}\.? (?:the )?\d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}}\b)?"
    rf"|\d\d?(?:st|nd|rd|th)?[ -](?:of )?{MONTH}\b(?:,?[ -]\d{{4}}\b)?)",
    re.IGNORECASE | re.ASCII,
)
_DATE_OR_MONTH = regex(
    rf"{WRITTEN_DATE.pattern}|\b{MONTH}\.?,? (?:of )?\d{{4}}\b", re.IGNORECASE | re.ASCII
)
_MONTH_NAME = regex(MONTH)
_DIGITS = regex(r"[0-9]+")
# A value that is a date may also hold these, and a time.
_BESIDE_A_DATE = regex(r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)\w*|the|at|on|gmt|utc)\b|[ap]m\b")
_A_WORD = regex(r"[^\W\d]{2}")
_ISO = regex(r"(\d{4})-(\d\d)-(\d\d)(?:$|[T ]\d)")
_A_LEAP_YEAR = 2000


class Day(NamedTuple):
    """A day, whose year may not be known. A whole month has the day 0."""

    year: int | None
    month: int
    day: int

    def in_year(self, year: int) -> datetime.date | None:
        """None where the calendar has no such day."""
        try:
            return datetime.date(year, self.month, self.day)
        except ValueError:
            return None


class WrittenDate(NamedTuple):
    """A date in a text, with each day that it may mean: 03/04/2025 has two."""

    text: str
    start: int
    end: int
    days: frozenset[Day]


def dates(text: str, *, months: bool = False) -> Iterator[WrittenDate]:
    """The dates in a text. With `months`, "May 2025" is one too."""
    for match in (_DATE_OR_MONTH if months else WRITTEN_DATE).finditer(text):
        if days := _readings(match[0].lower()):
            yield WrittenDate(match[0], match.start(), match.end(), days)


def _readings(written: str) -> frozenset[Day]:
    digits = _DIGITS.findall(written)
    year = next((int(part) for part in digits if len(part) == 4), None)
    small = [int(part) for part in digits if len(part) < 4]
    if name := _MONTH_NAME.search(written):
        month = next(n for n, full in enumerate(MONTHS, 1) if full.startswith(name[0]))
        if not small:
            return frozenset({Day(year, month, 0)})
        days = [Day(year, month, small[0])]
    else:
        orders = [small] if len(digits[0]) == 4 else [small, small[::-1]]
        days = [Day(year, month, day) for month, day in orders]
    return frozenset(day for day in days if day.in_year(_A_LEAP_YEAR if year is None else year))


def as_days(value: Any) -> frozenset[Day]:
    """The days that a whole value may mean, which for most values is none."""
    return _days(value) if isinstance(value, str) and 4 < len(value) < 45 else frozenset()


@lru_cache(maxsize=4096)
def _days(text: str) -> frozenset[Day]:
    if iso := _ISO.match(text):
        return frozenset({Day(*map(int, iso.groups()))})
    date = next(dates(text), None)
    if not date or _A_WORD.search(_BESIDE_A_DATE.sub("", text.replace(date.text, " ").lower())):
        return frozenset()
    return date.days


def as_date(value: Any) -> datetime.date | None:
    """The one full date that a value means."""
    days = list(as_days(value))
    return days[0].in_year(days[0].year or 0) if len(days) == 1 else None


def same_day(ours: frozenset[Day], theirs: frozenset[Day]) -> bool:
    """Whether any two readings agree. A missing year agrees with every year."""
    return any(
        a[1:] == b[1:] and (a.year == b.year or None in (a.year, b.year))
        for a in ours
        for b in theirs
    )
