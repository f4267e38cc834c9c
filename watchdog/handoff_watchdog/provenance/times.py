"""Trace a time of day to the one that the user meant."""

import re
from collections.abc import Iterator
from functools import cached_property

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import shown
from handoff_watchdog.payload.words import fold
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.day_origins import ENDS, VAGUE, ZONE
from handoff_watchdog.provenance.doubt import Doubt
from handoff_watchdog.text.clock import DAY, HALF_A_DAY, WRITTEN_TIME, has_zone, times
from handoff_watchdog.text.dates import WRITTEN_DATE
from handoff_watchdog.text.implied import implied_quantities
from handoff_watchdog.text.quantities import quantities
from handoff_watchdog.text.units import UNITS

_OFFSET = regex(
    r"\b(?:before|after|earlier|later|between|ahead|prior|early|following|then|back.to.back|every"
    r"|half|quarter|available|free|around|by \w+ (?:min|hour))"
)
_PART_OF_A_DAY = regex(r"(?<![ap]m in the )\b(?:morning|afternoon|evening)\b")


class Times:
    """Counted in minutes after midnight."""

    def __init__(self, call: TracedCall) -> None:
        self._call, self._asked = call, call.conversation.asked

    def of_argument(self, given: Argument) -> Doubt | None:
        minutes = next((time.minutes for time in times(given.text)), None)
        is_an_end = ENDS.intersection(given.words) and len(self._call.traced("date", "time")) > 1
        if not minutes or minutes == DAY - 1 or is_an_end or self._call.only_reads:
            return None
        expected = self._moved(minutes) or self._stated(minutes)
        if expected and not self._may_be_in_another_zone(given):
            message = "is not the time that was asked for"
            return Doubt("ignored_constraint", given.path, message, expected, shown(given.value))
        return None

    def _moved(self, minutes: int) -> str | None:
        """As in "put it off by 30 minutes", from a time that a look-up showed."""
        request = self._call.conversation.request if self._call.family == "change" else ""
        lengths = [
            length.value * length.unit.size / 60
            for length in (*quantities(request), *implied_quantities(request))
            if length.unit and length.unit in (UNITS["minute"], UNITS["hour"])
            if request.endswith(("by ", "hour and ", "hours and "), 0, length.start)
        ]
        if len(lengths) != 1:
            return None
        (length,) = lengths
        found = (step.text for step in self._call.conversation.answered if step.verb == "read")
        starts = {time.minutes for time in times("\n".join(found))}
        moved = {(minutes + way * length) % HALF_A_DAY for way in (1, -1)}
        is_right = any(start % HALF_A_DAY in moved for start in starts)
        return f"{length:g} minutes from a time in a look-up" if starts and not is_right else None

    def _stated(self, minutes: int) -> str | None:
        said = {time.text: time.minutes for time in times(self._asked)}
        if not said or minutes in self._call.origins.index(_indexed_times):
            return None
        if minutes in self._bare_hours or _OFFSET.search(self._asked):
            return None
        words = min(said, key=lambda words: abs(said[words] - minutes) % HALF_A_DAY)
        # A vague request may hold a second thing to do, at a time of the agent's choice.
        is_flipped = abs(said[words] - minutes) == HALF_A_DAY
        is_open = VAGUE.search(self._asked) or _PART_OF_A_DAY.search(self._asked)
        return shown(words.rstrip(".")) if is_flipped or not is_open else None

    @cached_property
    def _bare_hours(self) -> set[int]:
        """As in "at 3", "from nine" and "2-4", each of which has two readings."""
        rest = WRITTEN_TIME.sub(" ", WRITTEN_DATE.sub(" ", self._asked))
        bare = re.findall(r"\b(?:at|from|to|until|by|till) (\d\d?)\b", rest)
        bare += re.findall(r"\b(\d\d?) ?(?:-|to|and) ?\d", self._asked)
        spelled = (int(number.value) for number in quantities(rest) if number.text.isalpha())
        hours = {*map(int, bare), *spelled, *([12] if "noon" in rest else [])}
        return {hour * 60 + half for hour in hours for half in (0, HALF_A_DAY)}

    def _may_be_in_another_zone(self, given: Argument) -> bool:
        about = f"{self._asked} {given.parameter.description.lower()} {' '.join(given.words)}"
        about = re.sub(r"\b(?:the|start|end|and|or|a|departure|arrival|new) time", "", about)
        rules = fold(self._call.conversation.words_of("system")).replace("current time", "")
        return bool(ZONE.search(about) or (has_zone(given.value) and ZONE.search(rules)))


def _indexed_times(text: str) -> Iterator[tuple[int, None]]:
    """For `Origins.index`: each reading of each time of day."""
    for time in times(text):
        yield from ((time.minutes + half, None) for half in (0, HALF_A_DAY * time.may_be_pm))
