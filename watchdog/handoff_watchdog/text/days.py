"""The days that words mean once today is known: "4 May", "tomorrow", "next Friday", "in a week"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.text.dates import MONTH, WEEKDAYS, WRITTEN_DATE, Day, as_date, dates
from handoff_watchdog.text.implied import implied_quantities
from handoff_watchdog.text.quantities import quantities
from handoff_watchdog.text.units import UNITS

_WEEKDAY = regex(
    r"\b(?:(this|next|coming|last|past|since) (?:week'?s? (?:on )?)?)?"
    rf"({'|'.join(WEEKDAYS)}|tues?|thu(?:rs)?|fri|wed)(s?)\b"
)
# Beside these, a weekday is counted from some other day than today.
_COUNTS_WEEKS = regex(rf"week|month|every|after|{MONTH}\b|\d(?:st|nd|rd|th)")
_LOOKS_BACK = regex(r"\b(?:since|last|previous|was|were|had|back|ago|did)\b")
_NEAR = {
    "day after tomorrow": 2, "day before yesterday": -2, "today": 0, "tonight": 0,
    "this morning": 0, "this afternoon": 0, "this evening": 0, "tomorrow": 1, "yesterday": -1,
    "last night": -1,
}  # fmt: skip
_NEAR_WORDS = regex(rf"\b(?:{'|'.join(_NEAR)})\b")
_NO_LENGTH = regex(r"(?:\d an?|\bper) (?:hour|day|night|week|month|year)\b|\bday after tomorrow")
_ONE_MORE = regex(r"\b(?:the|following|previous|extra|another) (?=(?:day|night|week)\b)")
_TODAY = regex(
    r"\b(?:today|current.?(?:date|time|day)|now|date and time|^(?:the )?date|^it is)"
    r"(?:[a-z' _/]{0,24}[\s:=,\"*(]{1,5}){0,4}?(?=\d|" + MONTH + ")",
    re.MULTILINE,
)
_LONGEST_LENGTH = 3660


@dataclass(frozen=True, slots=True)
class Meant:
    """Words that name a day. Without `days`, only the day of the week is known."""

    words: str
    days: tuple[date, ...] = ()
    weekday: int | None = None
    day_of_year: frozenset[Day] = frozenset()
    """Where neither the words nor the conversation give a year."""

    def covers(self, day: date) -> bool:
        if self.day_of_year:
            return any(known[1:] == (day.month, day.day) for known in self.day_of_year)
        return day in self.days if self.days else self.weekday in (None, day.weekday())

    def __str__(self) -> str:
        return f'{self.days[0]}, for "{self.words}"' if self.days else f'"{self.words}"'


def today_in(text: str) -> date | None:
    """The date that a text in lower case says it is."""
    written = (WRITTEN_DATE.match(text, cue.end()) for cue in _TODAY.finditer(text))
    return next(filter(None, (as_date(match[0]) for match in written if match)), None)


def days_meant(text: str, today: date | None) -> Iterator[Meant]:
    """Each naming of a day in a text in lower case."""
    for written in dates(text):
        before = text[max(written.start - 30, 0) : written.start]
        yield _written(written.text, written.days, today, before)
    for near in _NEAR_WORDS.finditer(text):
        yield Meant(near[0], (today + timedelta(_NEAR[near[0]]),) if today else ())
    for named in _WEEKDAY.finditer(text):
        weekday = next(i for i, name in enumerate(WEEKDAYS) if name.startswith(named[2]))
        around = text[max(named.start() - 30, 0) : named.end() + 30]
        is_counted = named[3] or _COUNTS_WEEKS.search(around)
        is_open = is_counted or (not named[1] and _LOOKS_BACK.search(around))
        days = _weekdays(weekday, named[1] or "", today) if today and not is_open else ()
        yield Meant(named[0], days, weekday)


def lengths_in_days(text: str) -> Iterator[int]:
    """Each number of days that people may count a length of time in the text as."""
    text = _ONE_MORE.sub("1 ", _NO_LENGTH.sub(" ", text))
    for length in (*quantities(text), *implied_quantities(text)):
        if not length.unit or length.unit.dimension != "time":
            continue
        exact = length.value * length.unit.size / UNITS["day"].size
        if not 0.5 <= exact <= _LONGEST_LENGTH:
            continue
        days = int(exact)
        if text.startswith((" business", " working"), length.end):
            yield from range(days, days + days // 5 * 2 + 3)
        elif length.unit.size >= UNITS["month"].size:
            # Months differ in length, and many count each as 30 days.
            yield from (*range(days - 2, days + 3), round(exact / 30.44) * 30)
        else:
            yield from (days, days + 1) if length.unit == UNITS["hour"] else (days,)


def _written(words: str, days: frozenset[Day], today: date | None, before: str) -> Meant:
    found: list[date] = []
    for day in sorted(days, key=lambda day: day[1:]):
        if day.year:
            found += filter(None, [day.in_year(day.year)])
        elif today:
            around = [d for year in (0, 1, -1) if (d := day.in_year(today.year + year))]
            # A day that is soon to come is not last year's, unless the words look back.
            is_soon = any(0 <= (other - today).days < 120 for other in around)
            days_back = 366 if _LOOKS_BACK.search(before) or not is_soon else 0
            found += [d for d in around if (today - d).days <= days_back or "year" in before]
    return Meant(words, tuple(found), day_of_year=frozenset() if found else days)


def _weekdays(weekday: int, qualifier: str, today: date) -> tuple[date, ...]:
    """People disagree on "next Friday", so both readings stand."""
    ahead = (weekday - today.weekday()) % 7
    offsets = {
        "next": [ahead or 7, ahead + 7],
        "coming": [ahead or 7],
        "this": [ahead, ahead or 7, weekday - today.weekday()],
        "last": [ahead - 7, ahead - 14],
        "": [ahead, ahead or 7, ahead - 7],
    }
    return tuple(today + timedelta(n) for n in offsets.get(qualifier, offsets["last"]))
