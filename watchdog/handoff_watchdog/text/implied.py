"""Quantities that a text gives without a number: "half", "both", "a week", "the third"."""

import re
from collections.abc import Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.text.quantities import Quantity
from handoff_watchdog.text.units import unit_named

ORDINALS = (
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth",
    "eighteenth", "nineteenth", "twentieth",
)  # fmt: skip
_WORDS: dict[str, tuple[float, str]] = {
    **{word: (rank, "") for rank, word in enumerate(ORDINALS, 1)},
    **dict.fromkeys(("both", "twice", "double", "doubled", "pair", "couple"), (2, "")),
    **dict.fromkeys(("annual", "annually", "yearly"), (1, "year")),
    **dict.fromkeys(("half", "halve", "halved"), (50, "%")),
    "single": (1, ""), "once": (1, ""), "triple": (3, ""), "tripled": (3, ""), "dozen": (12, ""),
    "quarter": (25, "%"), "daily": (1, "day"), "weekly": (1, "week"), "fortnight": (2, "week"),
    "monthly": (1, "month"), "quarterly": (3, "month"), "two-thirds": (200 / 3, "%"),
    "one-third": (100 / 3, "%"), "three-quarters": (75, "%"), "century": (100, "year"),
    "noon": (12, ""), "midnight": (12, ""),
}  # fmt: skip
_IMPLIED = regex(
    r"\b(?:(?P<half>half )?(?:an?|per|each|every|last|next) "
    r"(?P<unit>minute|hour|day|night|week|month|year|decade)(?P<more> and a half)?"
    rf"|{'|'.join(_WORDS)})\b",
    re.IGNORECASE | re.ASCII,
)


def implied_quantities(text: str) -> Iterator[Quantity]:
    """What a text says without a number, and another may say with one."""
    for match in _IMPLIED.finditer(text):
        if match["unit"]:
            value, unit = 0.5 if match["half"] else 1.5 if match["more"] else 1, match["unit"]
        else:
            value, unit = _WORDS[match[0].lower()]
        yield Quantity(match[0], *match.span(), value, unit=unit_named(unit.lower()))
