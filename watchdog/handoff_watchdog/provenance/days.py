"""The days that words mean: "4 May", "tomorrow", "next Friday", "in two weeks"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from handoff_watchdog.payload.dates import MONTH, WRITTEN_DATE, Day, as_date, as_days
from handoff_watchdog.payload.numbers import SPELLED

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = re.compile(
    r"\b(?:(this|next|coming|last|past|since) (?:week'?s? (?:on )?)?)?"
    rf"({'|'.join(WEEKDAYS)}|tues?|thu(?:rs)?|fri|wed)(s?)\b"
)
_LOOKS_BACK = re.compile(r"\b(?:since|last|previous|was|were|had|back|ago|did)\b")
_NEAR = {
    "day after tomorrow": 2, "day before yesterday": -2, "today": 0, "tonight": 0,
    "this morning": 0, "this afternoon": 0, "this evening": 0, "tomorrow": 1, "yesterday": -1,
    "last night": -1,
}  # fmt: skip
_NEAR_WORDS = re.compile(rf"\b(?:{'|'.join(_NEAR)})\b")
_COUNT = rf"\d{{1,3}}|an?|{'|'.join(SPELLED)}"
_LENGTH = re.compile(
    rf"\b(?:({_COUNT})[ -](?:more |extra |additional )?)?(business |working |work)?"
    r"(hour|day|night|week|fortnight|month|year)s?\b"
)
_RATE = re.compile(r"(?:\d an?|\bper) (?:hour|day|night|week|month|year)\b")
_TODAY = re.compile(
    r"\b(?:today|current.?(?:date|time|day)|now|date and time|^(?:the )?date|^it is)"
    r"(?:[a-z' _/]{0,24}[\s:=,\"*(]{1,5}){0,4}?(?=\d|" + MONTH + ")",
    re.MULTILINE,
)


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
    for cue in _TODAY.finditer(text):
        written = WRITTEN_DATE.match(text, cue.end())
        if written and (day := as_date(written[0])):
            return day
    return None


def days_meant(text: str, today: date | None) -> Iterator[Meant]:
    """`text` is in lower case."""
    for written in WRITTEN_DATE.finditer(text):
        if days := as_days(written[0].replace("sept", "sep").replace("sepember", "sep")):
            yield _written(
                written[0], days, today, text[max(written.start() - 30, 0) : written.start()]
            )
    for near in _NEAR_WORDS.finditer(text):
        yield Meant(near[0], (today + timedelta(_NEAR[near[0]]),) if today else ())
    for named in _WEEKDAY.finditer(text):
        weekday = next(i for i, name in enumerate(WEEKDAYS) if name.startswith(named[2]))
        around = text[max(named.start() - 30, 0) : named.end() + 30]
        is_counted = named[3] or re.search(
            rf"week|month|every|after|{MONTH}\b|\d(?:st|nd|rd|th)", around
        )
        is_open = is_counted or (not named[1] and _LOOKS_BACK.search(around))
        dates = _weekdays(weekday, named[1] or "", today) if today and not is_open else ()
        yield Meant(named[0], dates, weekday)


def shifts(text: str) -> Iterator[relativedelta]:
    """Each length of time that the text states, and what people may count it as."""
    for found in dict.fromkeys(_LENGTH.findall(_RATE.sub(" ", text))):
        written, is_working, unit = found
        count = int(written) if written.isdigit() else SPELLED.get(written, 1)
        if not written and unit not in ("day", "week", "fortnight", "night"):
            continue
        if unit == "hour":
            yield from (relativedelta(days=count // 24 + extra) for extra in (0, 1) if count > 11)
        elif is_working:
            yield from (relativedelta(days=n) for n in range(count, count + count // 5 * 2 + 3))
        elif unit in ("month", "year"):
            months = count * (12 if unit == "year" else 1)
            yield from (relativedelta(months=months), relativedelta(days=months * 30))
        else:
            yield relativedelta(days=count * {"week": 7, "fortnight": 14}.get(unit, 1))


def _written(words: str, days: frozenset[Day], today: date | None, before: str) -> Meant:
    if today is None and any(day.year is None for day in days):
        return Meant(words, day_of_year=days)
    found = []
    for day in sorted(days, key=lambda day: day[1:]):
        if day.year or today is None:
            found += _valid(day.year or 0, day)
            continue
        around = [d for year in (0, 1, -1) for d in _valid(today.year + year, day)]
        # A day that is soon to come is not last year's, unless the words look back.
        is_soon = any(0 <= (other - today).days < 120 for other in around)
        may_be_past = _LOOKS_BACK.search(before) or not is_soon
        earliest = today - timedelta(366 if may_be_past else 0)
        found += [d for d in around if d >= earliest or "year" in before]
    return Meant(words, tuple(found), day_of_year=frozenset() if found else days)


def _valid(year: int, day: Day) -> list[date]:
    try:
        return [date(year, day.month, day.day)]
    except ValueError:
        return []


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
