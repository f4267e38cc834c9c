"""Opening hours. "Monday to Friday, 9 to 5" claims something of each of five days."""

import re
from collections.abc import Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.same_figures import says
from handoff_watchdog.grounding.stated_figures import Figure
from handoff_watchdog.text.dates import WEEKDAYS

_DAY = "|".join(WEEKDAYS)
_DAYS = regex(
    rf"\b(?:({_DAY})s?(?: ?(?:to|through|thru|until|[-–]) ?({_DAY})s?)?"
    r"|(weekdays?)|(weekends?)|(daily|every day|(?:seven|7) days a week))\b",
    re.IGNORECASE | re.ASCII,
)
_NAMED_HOUR = regex(r"\b(?:(?P<noon>noon|midday)|midnight)\b", re.IGNORECASE)
_MOST_OF_A_WEEK = 4
_EXCEPTS = regex(r"\b(?:except|closed|vary|varying|most|between|other|extended)", re.IGNORECASE)


def hear_hours(hearing: Hearing, material: Material) -> None:
    """Note a day for which the claim gives other hours than the sources' timetable."""
    claim, index = hearing.claim, material.sources
    times = [figure for figure in claim.figures if figure.kind == "time"]
    if not times or _EXCEPTS.search(claim.text):
        return
    for match in _NAMED_HOUR.finditer(claim.text):
        times.append(Figure("time", match[0], match.start(), 720 * bool(match["noon"])))
    week = {
        day: [p for at in index.holding([day]) if (p := index.passages[at]).column.lower() == day]
        for day in WEEKDAYS
    }
    listed = [rows[0] for rows in week.values() if rows]
    for days, hours in _timetable(claim.text, times):
        for day in days:
            rows = week[day]
            if not rows and len(listed) >= _MOST_OF_A_WEEK:
                hearing.note("hours changed", 1, day, listed[0])
            given = [f for row in rows for f in row.figures if f.kind == "time"]
            wrong = [hour for hour in hours if not any(says(hour, theirs) for theirs in given)]
            if given and wrong:
                hearing.note("hours changed", 1, wrong[0].text, rows[0])


def _timetable(text: str, times: list[Figure]) -> Iterator[tuple[list[str], list[Figure]]]:
    """Runs of days and runs of times take turns, whichever comes first."""
    marks: list[tuple[int, list[str] | Figure]] = [(time.start, time) for time in times]
    marks += [(match.start(), _named(match)) for match in _DAYS.finditer(text)]
    rows: list[tuple[list[str], list[Figure]]] = []
    opening, last = None, None
    for _, mark in sorted(marks, key=lambda pair: pair[0]):
        opening = opening or type(mark)
        if type(mark) is opening and last is not opening:
            rows.append(([], []))
        last = type(mark)
        if isinstance(mark, Figure):
            rows[-1][1].append(mark)
        else:
            rows[-1][0].extend(mark)
    # One time alone is seldom an opening hour: "happy hour runs until 7 on Fridays".
    # A later row overrides an earlier one: "daily until 9, and until 11 on Fridays".
    for at, (days, hours) in enumerate(rows):
        later = {day for others, _ in rows[at + 1 :] for day in others}
        if len(hours) == 2 and all(days and hours for days, hours in rows):
            yield [day for day in days if day not in later], hours


def _named(match: re.Match[str]) -> list[str]:
    if not match[1]:
        return list(WEEKDAYS[:5] if match[3] else WEEKDAYS[5:] if match[4] else WEEKDAYS)
    first, last = (WEEKDAYS.index(day.lower()) for day in (match[1], match[2] or match[1]))
    return [WEEKDAYS[(first + step) % 7] for step in range((last - first) % 7 + 1)]
