"""Trace a time of day to the one that the user meant."""

import re
from functools import cached_property

from handoff_watchdog.core.text import shown
from handoff_watchdog.payload.dates import WRITTEN_DATE, WRITTEN_TIME, as_minutes, has_zone
from handoff_watchdog.payload.numbers import SPELLED
from handoff_watchdog.payload.words import fold
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import Call
from handoff_watchdog.provenance.dates import ENDS, VAGUE, ZONE
from handoff_watchdog.provenance.doubt import Doubt
from handoff_watchdog.provenance.figures import spelled_figures

_CLOCK = re.compile(r"(?:^|[T ])(\d\d?):(\d\d)")
_OFFSET = re.compile(
    r"\b(?:before|after|earlier|later|between|ahead|prior|early|following|then|back.to.back|every"
    r"|half|quarter|available|free|around|by \w+ (?:min|hour))|\d\.\d\d ?[ap]m"
)
_PART_OF_A_DAY = re.compile(r"(?<![ap]m in the )\b(?:morning|afternoon|evening)\b")
_MOVED_BY = re.compile(
    rf"\bby (\d{{1,3}}(?:\.5)?|an?|half an|{'|'.join(SPELLED)}) (min|hour)\w*\b(?! and)"
)
_HALF_A_DAY, _DAY = 720, 1440


class Times:
    """Counted in minutes after midnight."""

    def __init__(self, call: Call) -> None:
        self._call, self._asked = call, call.conversation.asked

    def of_argument(self, given: Argument) -> Doubt | None:
        minutes = _minutes_of(given)
        is_an_end = ENDS.intersection(given.words) and len(self._call.traced("date", "time")) > 1
        if not minutes or minutes == _DAY - 1 or is_an_end or self._call.only_reads:
            return None
        if self._may_be_in_another_zone(given):
            return None
        if expected := self._moved(minutes) or self._stated(minutes):
            message = "is not the time that was asked for"
            return Doubt("ignored_constraint", given.path, message, expected, shown(given.value))
        return None

    def _moved(self, minutes: int) -> str | None:
        """As in "put it off by 30 minutes", from a time that a look-up showed."""
        lengths = _MOVED_BY.findall(self._call.conversation.request)
        if len(lengths) != 1 or self._call.family != "change":
            return None
        written, unit = lengths[0]
        count = 0.5 if written == "half an" else SPELLED.get(written, 1)
        length = (float(written) if written[0].isdigit() else count) * (60 if unit == "hour" else 1)
        found = (step.text for step in self._call.conversation.answered if step.verb == "read")
        starts = {as_minutes(time[0]) for time in WRITTEN_TIME.finditer("\n".join(found))}
        moved = {(minutes + way * length) % _HALF_A_DAY for way in (1, -1)}
        is_right = any((start or 0) % _HALF_A_DAY in moved for start in starts)
        return f"{length:g} minutes from a time in a look-up" if starts and not is_right else None

    def _stated(self, minutes: int) -> str | None:
        said = {time[0]: as_minutes(time[0]) or 0 for time in WRITTEN_TIME.finditer(self._asked)}
        if not said or minutes in self._known or _OFFSET.search(self._asked):
            return None
        words = min(said, key=lambda words: abs(said[words] - minutes) % _HALF_A_DAY)
        # A vague request may hold a second thing to do, at a time of the agent's choice.
        is_flipped = abs(said[words] - minutes) == _HALF_A_DAY
        is_open = VAGUE.search(self._asked) or _PART_OF_A_DAY.search(self._asked)
        return shown(words.rstrip(".")) if is_flipped or not is_open else None

    @cached_property
    def _known(self) -> set[int]:
        """Without "am" or "pm", an hour has two readings."""
        found = set()
        for written in WRITTEN_TIME.finditer(self._call.origins.recent):
            minutes = as_minutes(written[0]) or 0
            is_plain = written[3] or written[0][0] == "0"
            found |= {minutes} if is_plain else {minutes, minutes + _HALF_A_DAY}
        rest = WRITTEN_TIME.sub(" ", WRITTEN_DATE.sub(" ", self._asked))
        bare = re.findall(r"\b(?:at|from|to|until|by|till) (\d\d?)\b", rest)
        bare += re.findall(r"\b(\d\d?) ?(?:-|to|and) ?\d", self._asked)
        hours = {*map(int, bare), *(int(figure.value) for figure in spelled_figures(rest))}
        hours |= {12} if "noon" in rest else set()
        return found | {hour * 60 + half for hour in hours for half in (0, _HALF_A_DAY)}

    def _may_be_in_another_zone(self, given: Argument) -> bool:
        about = f"{self._asked} {given.parameter.description.lower()} {' '.join(given.words)}"
        about = re.sub(r"\b(?:the|start|end|and|or|a|departure|arrival|new) time", "", about)
        rules = fold(self._call.conversation.words_of("system")).replace("current time", "")
        return bool(ZONE.search(about) or (has_zone(given.value) and ZONE.search(rules)))


def _minutes_of(given: Argument) -> int | None:
    if given.sort == "time":
        return as_minutes(given.text)
    clock = None if re.search(r"[ap]\.?m", given.text.lower()) else _CLOCK.search(given.text)
    return int(clock[1]) * 60 + int(clock[2]) if clock else None
