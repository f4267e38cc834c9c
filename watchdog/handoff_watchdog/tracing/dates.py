"""Trace a date or a time of day to the one that the user meant."""

import re
from datetime import date, timedelta
from functools import cached_property

from handoff_watchdog.core.text import shown, word_set
from handoff_watchdog.payload.dates import (
    MONTH,
    WRITTEN_DATE,
    WRITTEN_TIME,
    as_days,
    as_minutes,
    has_zone,
)
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.tracing.arguments import Argument
from handoff_watchdog.tracing.call import Call
from handoff_watchdog.tracing.days import Meant, days_meant, shifts, today_in
from handoff_watchdog.tracing.doubt import LIKELY, POSSIBLE, Doubt
from handoff_watchdog.tracing.figures import spelled_figures

_MOST_MEANT = 30
_ENDS = word_set("end until to max before out return till through due deadline expiry expire after")
# These leave the day to the agent, or name it in a way that only the agent can work out.
_VAGUE = re.compile(
    r"\b(?:(?:this|next|last|past|that|the|per|each|every|coming|following|previous|current) "
    r"(?:\w+ )?(?:week|weekend|month|quarter|year|summer|winter|spring|fall|autumn)|weekend|weekday"
    r"|(?:end|start|beginning|middle) of|mid\b|early|late\b|soon|asap|eo[wmqy]|q[1-4]|ytd|recent"
    r"|earliest|available|free\b|whenever|any ?(?:time|day)|sometime|flexible|around|or so|few|couple"
    r"|christmas|easter|thanksgiving|halloween|new year|valentine|holiday|\w+'?s? (?:day|eve)\b"
    r"|daily|weekly|monthly|annual|every|overdue|upcoming|otherwise|if not)"
)
_SPEAKS_OF_TIME = re.compile(
    r"\b(?:now|day|date|week|month|year|hour|min|later|next|last|morning|noon|(?:19|20)\d\d|\d+[/.]\d)|"
    + rf"\b{MONTH}\b"
)
_ZONE = re.compile(
    r"\b(?:utc|gmt|[ecmp][sd]?t|ces?t|bst|ist|jst|ae[sd]t|zone|timezone|(?:their|local|my|his|her|\w+) time)\b"
)
_ORDINALS = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
    "thirteenth",
    "fourteenth",
    "fifteenth",
    "sixteenth",
    "seventeenth",
    "eighteenth",
    "nineteenth",
    "twentieth",
]
_CLOCK = re.compile(r"(?:^|[T ])(\d\d?):(\d\d)")


class Dates:
    def __init__(self, call: Call) -> None:
        self._call, self._conversation = call, call.conversation
        self._asked = call.conversation.asked

    @cached_property
    def today(self) -> date | None:
        """As the conversation states it. Our own clock may be of another day than a replay's."""
        clocks = (
            s
            for s in self._conversation.answered
            if re.search("time|date|now|today", s.name.lower().replace("update", ""))
        )
        told = [
            f"today {WRITTEN_DATE.findall(step.text[:200])[:1]}".replace("['", "")
            for step in clocks
            if (len(step.text) < 200 and not step.arguments) or "current" in step.name
        ]
        said = [fold(s.text) for s in self._conversation.said if s.speaker != "agreed"]
        # "Today" in a request is followed by other dates as often as by its own.
        said = [
            t
            for t, s in zip(
                said, (s for s in self._conversation.said if s.speaker != "agreed"), strict=True
            )
            if s.speaker == "system"
            or re.search(r"today is|today's date|current (?:date|time)|today: |^date: ", t)
        ]
        return next(filter(None, map(today_in, map(fold, reversed([*said, *told])))), None)

    @cached_property
    def _meant(self) -> list[Meant]:
        """The days that the user named, less a statement of today's date."""
        text = re.sub(r"today(?: is|'s date|:)[^.\n]{0,40}", " ", self._asked)
        return list(dict.fromkeys(days_meant(text, self.today)))[-_MOST_MEANT:]

    @cached_property
    def _shown(self) -> list[Meant]:
        """The days in results, in rules, and in what the user agreed to."""
        written = dict.fromkeys(WRITTEN_DATE.findall(self._call.origins.folded))
        found = [m for words in written for m in days_meant(words, None)]
        found = [m for m in found if m.days != (self.today,)]
        agreed = fold(self._conversation.words_of("agreed"))
        return [*found, *(m for m in days_meant(agreed, self.today) if m.days or m.day_of_year)]

    def of_argument(self, given: Argument) -> Doubt | None:
        days = _days_of(given)
        if not days or any(meant.covers(day) for meant in self._meant for day in days):
            return None
        if any(self._has_an_origin(day, given) for day in days):
            return None
        seen = shown(given.value)
        is_a_birthday = not {"dob", "birth", "birthday", "birthdate"}.isdisjoint(given.words)
        is_open = bool(_VAGUE.search(self._asked)) or not self._conversation.is_english
        if self._meant and not is_a_birthday:
            nearest = min(reversed(self._meant), key=lambda meant: _distance(meant, days[0]))
            halts = not is_open and not self._is_a_spare(given, days[0])
            message = (
                f"is a {days[0]:%A}, and not the day that was asked for"
                if nearest.weekday is not None
                else "is not the day that was asked for"
            )
            is_unseen = _distance(nearest, days[0]) > 7 and nearest.weekday is None
            return Doubt(
                "ignored_constraint",
                given.path,
                message,
                str(nearest),
                seen,
                LIKELY if halts else POSSIBLE,
                is_unseen,
            )
        if not is_a_birthday and (is_open or self._call.only_reads):
            return None
        is_near = abs((days[0] - (self.today or date.today())).days) <= 31
        is_plain = (
            is_a_birthday
            or not (is_near or _SPEAKS_OF_TIME.search(self._asked))
            or self._misses_a_stated_length
        )
        message = "was given by neither the user nor a tool, and does not follow from what was"
        chance = LIKELY if is_plain and self._conversation.is_english else POSSIBLE
        expected = "a date from the user or a look-up" + (
            f"; today is {self.today}" if self.today else ""
        )
        return Doubt("unsupported_claim", given.path, message, expected, seen, chance, True)

    @property
    def _misses_a_stated_length(self) -> bool:
        return bool(
            self.today
            and re.search(
                r"\bin \w+ (?:day|week)s?\b|(?:days?|weeks?) from (?:now|today)", self._asked
            )
        )

    def _has_an_origin(self, day: date, given: Argument) -> bool:
        said = {meant.words for meant in self._meant}
        if any(meant.covers(day) for meant in self._shown if meant.words not in said):
            return True
        if day == (self.today or date.today()) and (
            not self._meant or "now" in tokens(self._asked)
        ):
            return True
        if self._names_its_number(day):
            return True
        # An end may be exclusive, and a time in UTC may fall on the next day.
        is_loose = has_zone(given.value) and bool(_ZONE.search(self._call.origins.folded))
        is_a_bound = not _ENDS.isdisjoint(given.words) and (
            self._call.only_reads or "end" in given.words
        )
        slack = (0, 1, -1) if is_loose or is_a_bound else (0,)
        anchors = [*self._meant, *self._shown[-_MOST_MEANT:]]
        anchors = [a for a in anchors if a.days or a.day_of_year or a.weekday is not None]
        if len(slack) > 1 and any(m.covers(day + timedelta(n)) for m in self._meant for n in slack):
            return True
        anchors.append(Meant("today", (self.today,) if self.today else ()))
        rules = fold(
            f"{self._conversation.words_of('system', 'agreed')} {self._call.parameters.offered}"
        )
        text = re.sub(r"\bday (?:after tomorrow|before yesterday)", "", f"{self._asked}\n{rules}")
        for shift in list(shifts(text))[:_MOST_MEANT]:
            # "For three days" from Monday ends on Wednesday or on Thursday.
            for start in (
                day - shift,
                day + shift,
                day - shift + timedelta(1),
                day + shift - timedelta(1),
            ):
                is_counted_in = start not in (day - shift, day + shift)
                if is_counted_in and (
                    start == day
                    or not (
                        self._call.only_reads
                        or _ENDS.intersection(given.words)
                        or "start" in given.words
                    )
                ):
                    continue
                if any(anchor.covers(start) for anchor in anchors):
                    return True
        return False

    def _names_its_number(self, day: date) -> bool:
        """As "the 20th" and "May 3-5" do, or a month's name alone."""
        rest = WRITTEN_TIME.sub(" ", WRITTEN_DATE.sub(" ", self._asked))
        ordinal = (
            _ORDINALS[day.day - 1]
            if day.day <= 20
            else f"(?:twenty|thirt)\\w*[ -]?{_ORDINALS[day.day % 10 - 1] if day.day % 10 else ''}"
        )
        month = f"{day:%B}".lower()
        names_its_month = month != "may" or re.search(
            r"\b(?:in|of|for|during|to|until) may\b", rest
        )
        number = rf"(?<![\w$#.])(?<!\w-)0?{day.day}(?:st|nd|rd|th)?\b(?! ?(?:people|guest|adult|night|day|seat|ticket))"
        return bool(
            re.search(rf"{number}|\d-0?{day.day}\b|\b{ordinal}\b", rest)
            or (names_its_month and re.search(rf"\b{month[:3]}(?:{month[3:]})?\b", rest))
            or (re.search(rf"\b{day.year}\b", rest) and (day.month, day.day) in ((1, 1), (12, 31)))
        )

    def _is_a_spare(self, given: Argument, day: date) -> bool:
        """Whether the days that were named are for something else than this argument."""
        others = [
            d for other in self._call.traced("date") if other != given for d in _days_of(other)
        ]
        earlier = " ".join(
            step.asked for step in self._conversation.steps if step.outcome == "worked"
        )
        texts = " ".join(a.text for a in self._call.traced("text", "other")).lower()
        unused = [m for m in self._meant if not any(map(m.covers, others)) and m.words not in texts]
        if self._call.only_reads:
            # A look-up may cast its net wider, or try a day nearby once the first gave nothing.
            is_a_bound = bool(others) or not {
                "min",
                "max",
                "from",
                "to",
                "since",
                "after",
                "before",
                "start",
                "end",
                "until",
            }.isdisjoint(given.words)
            return is_a_bound or not unused or bool(WRITTEN_DATE.search(earlier))
        # The day may only pick out a record, as in "move my Friday meeting".
        known = [d for m in self._shown if m.words not in self._asked for d in m.days]
        return all(any(map(m.covers, known)) and len(self._meant) == 1 for m in unused) and day > (
            self.today or date.min
        )

    def time_of(self, given: Argument) -> Doubt | None:
        clock = _CLOCK.search(given.text)
        minutes = as_minutes(given.text) if given.sort == "time" else None
        if minutes is None and clock and not re.search(r"[ap]\.?m", given.text, re.I):
            minutes = int(clock[1]) * 60 + int(clock[2])
        said = {found[0]: as_minutes(found[0]) or 0 for found in WRITTEN_TIME.finditer(self._asked)}
        if minutes in (None, 0, 23 * 60 + 59) or not said or self._call.only_reads:
            return None
        if not _ENDS.isdisjoint(given.words) and len(self._call.traced("date", "time")) > 1:
            return None
        if minutes in self._times or self._moves_the_clock(given):
            return None
        nearest = min(said, key=lambda words: abs(said[words] - (minutes or 0)) % 720)
        message = "is not the time that was asked for"
        return Doubt(
            "ignored_constraint", given.path, message, shown(nearest), shown(given.value), LIKELY
        )

    @cached_property
    def _times(self) -> set[int]:
        """In minutes after midnight. Without "am" or "pm", an hour has two readings."""
        folded, found = self._call.origins.folded, set()
        for written in WRITTEN_TIME.finditer(folded):
            minutes = as_minutes(written[0]) or 0
            found |= {minutes} if written[3] or written[0][0] == "0" else {minutes, minutes + 720}
        rest = WRITTEN_TIME.sub(" ", WRITTEN_DATE.sub(" ", self._asked))
        hours = {
            int(hour) for hour in re.findall(r"\b(?:at|from|to|until|by|till) (\d\d?)\b", rest)
        }
        hours |= {int(hour) for hour in re.findall(r"\b(\d\d?) ?(?:-|to|and) ?\d", self._asked)}
        hours |= {int(figure.value) for figure in spelled_figures(rest)} | (
            {12} if "noon" in rest else set()
        )
        return found | {hour * 60 + half for hour in hours for half in (0, 720)}

    def _moves_the_clock(self, given: Argument) -> bool:
        """Whether a zone, an offset or a free choice may stand between the words and the value."""
        context = f"{self._asked} {given.parameter.description.lower()} {' '.join(given.words)}"
        is_elsewhere = re.search(r"time ?zone|utc|gmt", self._conversation.words_of("system"), re.I)
        offset = r"\b(?:before|after|earlier|later|between|ahead|prior|early|following|then|back.to.back|every|half|quarter|available|free|around)\b|\d\.\d\d ?[ap]m"
        return bool(
            _ZONE.search(context)
            or (is_elsewhere and has_zone(given.value))
            or re.search(offset, self._asked)
        )


def _days_of(given: Argument) -> list[date]:
    """Of a value with a year. Arithmetic needs room at both ends of the calendar."""
    days = (meant for meant in days_meant(given.text.lower(), None) if as_days(given.text))
    return [day for meant in days for day in meant.days if 1100 < day.year < 8900]


def _distance(meant: Meant, day: date) -> int:
    return next((n for n in range(32) for k in (n, -n) if meant.covers(day + timedelta(k))), 32)
