"""The numbers in a text, each with its place, its precision and its unit."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import word_set
from handoff_watchdog.text.clock import WRITTEN_TIME
from handoff_watchdog.text.dates import WRITTEN_DATE
from handoff_watchdog.text.numerals import (
    IN_DIGITS,
    IN_WORDS,
    SCALE,
    SCALES,
    value_of_digits,
    value_of_words,
)
from handoff_watchdog.text.units import CURRENCY_CODES, UNITS, Unit, unit_named

Money = Literal["major", "minor", ""]
"""Dollars or euros, their cents, or not said to be money."""

_FLAGS = re.IGNORECASE | re.ASCII
_CODE = "|".join(CURRENCY_CODES)
# Digits after a letter are part of a name, as in "A320" or "ORD-7", unless it is a currency's.
_IN_DIGITS = regex(
    rf"(?=[\d.])(?:(?<![a-z\d_.])(?<!(?-i:[A-Z]{{2}})-)|(?<={_CODE})|(?<=fy))"
    rf"(?P<digits>{IN_DIGITS})(?![\d_])(?:[ -]?(?P<scale>(?a:{SCALE})))?",
    re.IGNORECASE,
)
_IN_WORDS = regex(IN_WORDS, _FLAGS)
_DATE_OR_TIME = regex(f"{WRITTEN_DATE.pattern}|{WRITTEN_TIME.pattern}", _FLAGS)
_CURRENCY_BEFORE = regex(rf"([$€£¥₹]|\b(?:{_CODE})) ?\(?-?$", _FLAGS)
_UNIT_AFTER = regex(
    r"\+?[ -]?(?:(?:degrees?|business|working|calendar|more|extra|additional|full|us) )?"
    r"([%¢]|[$€£¥₹](?! ?\d)|° ?[cf]\b|per cent\b|km/h|m/s|[^\W\d_]+)",
    re.IGNORECASE,
)
_GROUP = regex(r"[^ ]+")
JOINS_A_RANGE = regex(r" ?(?:[-–]|to|or|and) ?[$€£]?")
_MINOR = word_set("cent cents pence p paise ¢")
# Without a unit, since these may also be weights.
_POUNDS = word_set("pound pounds")


class Quantity(NamedTuple):
    """A number in a text. Its span leaves out the unit, and its value leaves out a minus sign."""

    text: str
    start: int
    end: int
    value: float
    step: float = 1.0
    """The worth of its last written digit, which says how it may have been rounded."""
    scale: float = 1.0
    """1e6 for "3 million". The value and the step include it."""
    unit: Unit | None = None
    money: Money = ""
    other: float | None = None
    """A second reading: "1.250" is over a thousand in Berlin, and "5m" may be metres."""

    @property
    def values(self) -> tuple[float, ...]:
        """Every reading, the likelier first."""
        return (self.value,) if self.other is None else (self.value, self.other)


def quantities(text: str, *, in_words: bool = True) -> list[Quantity]:
    """A text's numbers in order, less those in dates, times and names.

    Looking for numbers in words doubles the cost, and a program's output seldom has one.
    """
    found = []
    if _IN_DIGITS.search(text):
        plain = _DATE_OR_TIME.sub(lambda match: "\0" * len(match[0]), text)
        found = [one for match in _IN_DIGITS.finditer(plain) for one in _from_digits(match)]
    if in_words:
        for match in _IN_WORDS.finditer(text):
            spelled = Quantity(match[0], *match.span(), *value_of_words(match[0].lower()))
            # "3 hundred" is one number, which has been read already.
            if not (match[0].lower() in SCALES and text[match.start() - 2].isdigit()):
                found.append(_with_its_unit(spelled, text))
        found.sort(key=lambda quantity: quantity.start)
    # In "5 to 7 euros" and "$5-7" the two ends share a unit.
    for at in range(len(found) - 1, 0, -1):
        low, high = found[at - 1], found[at]
        if bool(low.unit) != bool(high.unit) and JOINS_A_RANGE.fullmatch(text, low.end, high.start):
            shared = low if low.unit else high
            found[at - 1] = low._replace(unit=shared.unit, money=shared.money)
            found[at] = high._replace(unit=shared.unit, money=shared.money)
    return found


def _from_digits(match: re.Match[str]) -> Iterator[Quantity]:
    digits, word, text = match["digits"], (match["scale"] or "").lower(), match.string
    (value, step), scale = value_of_digits(digits), SCALES.get(word, 1)
    is_grouped_by_a_dot = digits[-4:-3] == "." and step < 1 and 1 <= value < 1000
    other = round(value * 1000) * scale if is_grouped_by_a_dot else None
    whole = Quantity(match[0], *match.span(), round(value * scale, 12), step * scale, scale)
    whole = _with_its_unit(whole._replace(other=other) if other else whole, text)
    if word == "m" and not whole.money and match[0][-2] == " ":
        yield Quantity(digits, *match.span("digits"), value, step, 1, UNITS["m"], "", whole.value)
    elif word == "m" and not whole.money:
        yield whole._replace(other=value)
    elif " " in digits and not (whole.money or "," in digits or digits.endswith(" 000")):
        # "Seats 12 104" are two numbers more often than one.
        for at, part in enumerate(_GROUP.finditer(text, *match.span("digits"))):
            one = Quantity(part[0], *part.span(), *value_of_digits(part[0]))
            yield _with_its_unit(one, text) if at else one._replace(other=whole.value)
    else:
        yield whole


def _with_its_unit(number: Quantity, text: str) -> Quantity:
    before = _CURRENCY_BEFORE.search(text, max(number.start - 6, 0), number.start)
    named = before or _UNIT_AFTER.match(text, number.end)
    if not named:
        return number
    word = named[1].lower().replace(" ", "")
    # The "s" of "the 1990s" is not seconds.
    unit = None if word == "s" and number.value % 10 == 0 else unit_named(word)
    is_major = word in _POUNDS or (unit and unit.dimension == "money")
    money: Money = "major" if is_major else "minor" if word in _MINOR else ""
    return number._replace(unit=unit, money=money) if unit or money else number
