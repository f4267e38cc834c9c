"""Trace a date to the day that the user meant."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, shown, word_set
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.doubt import FROM_NOWHERE, LIKELY, POSSIBLE, Doubt
from handoff_watchdog.text.clock import WRITTEN_TIME, has_zone
from handoff_watchdog.text.dates import (
    MONTH,
    WRITTEN_DATE,
    as_date,
    as_days,
    dates,
)
from handoff_watchdog.text.days import Meant, days_meant, lengths_in_days, today_in
from handoff_watchdog.text.implied import ORDINALS
from handoff_watchdog.trace.events import Outcome

ENDS = word_set("end until to max before out return till through due deadline expiry expire after")
ZONE = regex(
    r"\b(?:utc|gmt|[ecmp][sd]?t|ces?t|bst|ist|jst|ae[sd]t|zone|timezone|\w+ time"
    r"|(?:america|europe|asia|africa|australia|pacific)/\w+)\b"
)
# These leave the day to the agent, or name it in a way that only the agent can work out.
VAGUE = regex(
    r"\b(?:(?:this|next|last|past|that|the|per|each|every|coming|following|previous|current) "
    r"(?:\w+ )?(?:week|weekend|month|quarter|year|summer|winter|spring|fall|autumn)|weekend|weekday"
    r"|(?:end|start|beginning|middle) of|mid\b|early|late\b|soon|asap|eo[wmqy]|q[1-4]|ytd|recent"
    r"|earliest|available|free\b|whenever|any ?(?:time|day)|sometime|flexible|around|or so|few"
    r"|couple|christmas|easter|thanksgiving|halloween|new year|valentine|holiday"
    r"|\w+'s (?:day|eve)\b|(?:labou?r|memorial|independence|boxing|next|same|following) day"
    r"|daily|weekly|monthly|annual|every|overdue|upcoming|otherwise|if not)"
)
_BOUNDS = word_set("min max from to since after before start end until")
_BIRTH = word_set("dob birth birthday birthdate")
_SPEAKS_OF_TIME = regex(
    r"\b(?:now|day|date|week|month|year|hour|min|later|next|last|morning|noon|(?:19|20)\d\d"
    rf"|\d+[/.]\d|{MONTH}\b)"
)
_STATES_TODAY = regex(r"today(?: is|'s date|:)|current (?:date|time)|^date: ")
_STATES_A_LENGTH = regex(
    r"\b(?:in|for) \w+ (?:day|night|week|month)s?\b|(?:day|week|month)s? from (?:now|today)"
)
_HAPPENED = r"\b(?:\w{2,20}(?<!e)ed|was|were|bought|made|got|paid|came) (?:\w+ ){0,2}(?:on |last )"
_MOST_MEANT = 30


class Dates:
    def __init__(self, call: TracedCall) -> None:
        self._call, self._conversation = call, call.conversation

    def of_argument(self, given: Argument) -> Doubt | None:
        days = _days_of(given)
        if not days or any(meant.covers(day) for meant in self._meant for day in days):
            return None
        if any(self._has_an_origin(day, given) for day in days):
            return None
        if self._meant and _BIRTH.isdisjoint(given.words):
            return self._another_day(given, days[0])
        return self._from_nowhere(given, days[0])

    def _another_day(self, given: Argument, day: date) -> Doubt:
        nearest = min(reversed(self._meant), key=lambda meant: _distance(meant, day))
        message = "is not the day that was asked for"
        if nearest.weekday not in (None, day.weekday()):
            message = f"is a {day:%A}, and not the day that was asked for"
        chance = POSSIBLE if self._is_left_open or self._is_a_spare(given, day) else LIKELY
        is_far = _distance(nearest, day) > 7 and nearest.weekday is None
        counted = ", or the stated time from it" if _STATES_A_LENGTH.search(self._asked) else ""
        values = f"{nearest}{counted}", shown(given.value)
        return Doubt("ignored_constraint", given.path, message, *values, chance, is_far)

    def _from_nowhere(self, given: Argument, day: date) -> Doubt | None:
        is_a_birthday = not _BIRTH.isdisjoint(given.words)
        if not is_a_birthday and (self._is_left_open or self._call.only_reads):
            return None
        # A payment or a note is fairly dated by the agent. A booking is not.
        is_a_booking = self._call.verb in ("book", "reserve", "schedule", "reschedule", "rebook")
        is_a_booking &= not self._call.traced("amount")
        is_near = abs((day - (self._today or date.today())).days) <= 31
        is_unasked = is_a_booking and not (is_near or _SPEAKS_OF_TIME.search(self._asked))
        is_miscounted = self._today and _STATES_A_LENGTH.search(self._asked)
        is_plain = (is_a_birthday or is_unasked or is_miscounted) and self._conversation.is_english
        expected = "a date from the user or a look-up"
        expected += f"; today is {self._today}" if self._today else ""
        message = f"{FROM_NOWHERE}, and does not follow from what was"
        chance = LIKELY if is_plain else POSSIBLE
        values = expected, shown(given.value)
        return Doubt("unsupported_claim", given.path, message, *values, chance, True)

    @cached_property
    def _asked(self) -> str:
        """Less a statement of today's date, which asks for nothing."""
        return re.sub(r"today(?: is|'s date|:)[^.\n]{0,40}", " ", self._conversation.asked)

    @cached_property
    def _is_left_open(self) -> bool:
        return bool(VAGUE.search(self._asked)) or not self._conversation.is_english

    @cached_property
    def _today(self) -> date | None:
        """As the conversation states it. Our own clock may be of another day than a replay's."""
        for step in reversed(self._conversation.answered):
            words = set(key_words(step.name))
            is_a_clock = words & {"time", "date", "datetime", "now", "today"}
            is_a_clock = is_a_clock if "current" in words or not step.arguments else set()
            if is_a_clock and (written := WRITTEN_DATE.search(step.text[:200])):
                return as_date(written[0])
        for source in reversed(self._conversation.said):
            text = fold(source.text)
            # "Today" in a request is followed by other dates as often as by its own.
            may_state_it = source.speaker == "system" or _STATES_TODAY.search(text)
            if may_state_it and (today := today_in(text)):
                return today
        return None

    @cached_property
    def _meant(self) -> list[Meant]:
        """The days that the user named."""
        return list(dict.fromkeys(days_meant(self._asked, self._today)))[-_MOST_MEANT:]

    @cached_property
    def _agreed(self) -> list[Meant]:
        agreed = days_meant(fold(self._conversation.words_of("agreed")), self._today)
        return [meant for meant in agreed if meant.days or meant.day_of_year]

    def _shown(self, on: date | None = None) -> list[Meant]:
        """The latest days in results, rules and agreed proposals, or only those `on` a day."""
        said = {meant.words for meant in self._meant}
        written = self._call.origins.grouped(_indexed_dates, on and (on.month, on.day))
        found = (m for w in written[-_MOST_MEANT:] if w not in said for m in days_meant(w, None))
        return [*(meant for meant in found if meant.days != (self._today,)), *self._agreed]

    def _has_an_origin(self, day: date, given: Argument) -> bool:
        if any(meant.covers(day) for meant in self._shown(day)) or self._names_its_number(day):
            return True
        may_be_today = not self._meant or "now" in tokens(self._asked)
        if may_be_today and day == (self._today or date.today()):
            return True
        # An end may be exclusive, and a time in UTC may fall on the next day.
        is_elsewhere = has_zone(given.value) and ZONE.search(self._call.origins.recent)
        is_an_end = ENDS.intersection(given.words) and (
            self._call.only_reads or "end" in given.words
        )
        around = (day + timedelta(1), day - timedelta(1)) if is_elsewhere or is_an_end else ()
        if any(meant.covers(other) for meant in self._meant for other in around):
            return True
        anchors = list(self._anchors(given)) if self._shifts else []
        return any(a.covers(start) for start in self._starts(day, given) for a in anchors)

    def _anchors(self, given: Argument) -> Iterator[Meant]:
        """The days that a length of time may be counted from."""
        named = [*self._meant, *self._shown()]
        yield from (a for a in named if a.days or a.day_of_year or a.weekday is not None)
        yield Meant("another argument", tuple(self._other_days(given)) or (date.min,))
        # Where today is unknown, any day may be.
        yield Meant("today", (self._today,) if self._today else ())

    def _starts(self, day: date, given: Argument) -> Iterator[date]:
        """The days from which a stated length of time leads to this one."""
        is_a_bound = self._call.only_reads or ENDS.union(["start"]).intersection(given.words)
        for shift in self._shifts:
            yield from (day - shift, day + shift)
            # "For three days" from Monday ends on Wednesday or on Thursday.
            inclusive = (day - shift + timedelta(1), day + shift - timedelta(1))
            yield from (start for start in inclusive if is_a_bound and start != day)

    @cached_property
    def _shifts(self) -> list[timedelta]:
        rules = f"{self._conversation.words_of('system', 'agreed')} {self._call.parameters.offered}"
        lengths = lengths_in_days(f"{self._asked}\n{fold(rules)}")
        return [timedelta(days) for days in dict.fromkeys(lengths)][: 2 * _MOST_MEANT]

    def _names_its_number(self, day: date) -> bool:
        """As "the 20th" and "May 3-5" do, or a month's name or a year alone."""
        rest = WRITTEN_TIME.sub(" ", WRITTEN_DATE.sub(" ", self._asked))
        ones = ORDINALS[day.day % 10 - 1] if day.day % 10 else ""
        ordinal = ORDINALS[day.day - 1] if day.day <= 20 else rf"(?:twenty|thirt)\w*[ -]?{ones}"
        number = rf"(?<![\w$#.])(?<!\w-)0?{day.day}(?:st|nd|rd|th)?\b"
        uncounted = r"(?! ?(?:people|guest|adult|night|day|seat|ticket))"
        month = f"{day:%B}".lower()
        lead = r"\b(?:in|of|for|during|to|until) " if month == "may" else r"\b"
        patterns = [number + uncounted, rf"\d-0?{day.day}\b", rf"\b{ordinal}\b"]
        patterns.append(rf"{lead}{month[:3]}(?:{month[3:]})?\b")
        patterns += [rf"\b{day.year}\b"] if (day.month, day.day) in ((1, 1), (12, 31)) else []
        return any(re.search(pattern, rest) for pattern in patterns)

    def _other_days(self, given: Argument) -> list[date]:
        others = (other for other in self._call.traced("date")[:_MOST_MEANT] if other != given)
        return [day for other in others for day in _days_of(other)]

    def _is_a_spare(self, given: Argument, day: date) -> bool:
        """Whether the days that were named are for something else than this argument."""
        others = self._other_days(given)
        texts = fold(" ".join(a.text for a in self._call.traced("text", "other")))
        unused = [m for m in self._meant if not any(map(m.covers, others)) and m.words not in texts]
        if not self._call.only_reads and day >= (self._today or date.min):
            unused = [meant for meant in unused if not self._is_history(meant)]
        if not unused:
            return not (ENDS.intersection(given.words) and _STATES_A_LENGTH.search(self._asked))
        if self._call.only_reads:
            # A look-up may cast its net wider, or try a day nearby once the first gave nothing.
            tried = (s.asked for s in self._conversation.answered if s.outcome is Outcome.SUCCEEDED)
            is_a_bound = _BOUNDS.intersection(given.words)
            return bool(is_a_bound or any(map(WRITTEN_DATE.search, tried)))
        # The day may only pick out a record, as in "move my Friday meeting".
        known = [day for meant in self._shown() for day in meant.days]
        return len(self._meant) == 1 and any(map(unused[0].covers, known))

    def _is_history(self, meant: Meant) -> bool:
        """As in "the parcel that I ordered on 4 May", which says nothing of when to fetch it."""
        has_passed = self._today and meant.days and max(meant.days) < self._today
        return bool(has_passed or re.search(_HAPPENED + re.escape(meant.words), self._asked))


def _days_of(given: Argument) -> list[date]:
    """Of a value with a year. Arithmetic needs room at both ends of the calendar."""
    days = sorted(as_days(given.text), key=lambda day: day[1:]) if given.sort == "date" else []
    return [
        found for d in days if 1100 < (d.year or 0) < 8900 and (found := d.in_year(d.year or 0))
    ]


def _indexed_dates(text: str) -> Iterator[tuple[tuple[int, int] | None, str]]:
    """For `Origins.grouped`: each written date under its month and day, and under None."""
    for written in dates(text.lower()):
        yield from ((key, written.text) for key in (None, *(day[1:] for day in written.days)))


def _distance(meant: Meant, day: date) -> int:
    return next((n for n in range(32) for k in (n, -n) if meant.covers(day + timedelta(k))), 32)
