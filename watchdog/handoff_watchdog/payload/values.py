"""Compare values whatever their case or format."""

import re
from typing import Any, Literal

from handoff_watchdog.core.text import singular, word_set
from handoff_watchdog.payload.plain import REDACTED, UNREAD
from handoff_watchdog.payload.words import LONGEST_VALUE, tokens
from handoff_watchdog.text.clock import as_minutes
from handoff_watchdog.text.dates import as_days, same_day
from handoff_watchdog.text.numerals import NUMBER_WORDS, as_number

Likeness = Literal["same", "alike", "unknown", "different"]

_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_NO_PREFERENCE = word_set("any all * none null auto default both either me self current")


def as_bool(value: Any) -> bool | None:
    return value if isinstance(value, bool) else _BOOLEANS.get(str(value)[:6].lower())


def is_open_ended(value: Any) -> bool:
    """Whether an argument leaves the choice to the node."""
    return value in (None, "", REDACTED, UNREAD) or str(value)[:12].lower() in _NO_PREFERENCE


def likeness(asked: Any, got: Any, *, is_id: bool = False) -> Likeness:
    """ "alike" may be an alias or a longer form; "unknown" cannot be compared."""
    if asked == got:
        return "same"
    if got in (None, "", REDACTED, UNREAD) or len(str(got)) > 4 * LONGEST_VALUE:
        return "unknown"
    if is_id:
        return _id_likeness(asked, got)
    if ours := as_days(asked):
        theirs = as_days(got)
        return _verdict(same_day(ours, theirs)) if theirs else "unknown"
    for read in (as_minutes, as_number, as_bool):
        if (left := read(asked)) is not None:
            right = read(got)
            if right is not None:
                return _verdict(abs(left - right) < 0.0051)
            return "same" if NUMBER_WORDS.get(str(got).lower()) == left else "unknown"
    if not isinstance(got, str) or as_days(got) or as_minutes(got) is not None:
        return "unknown"
    if as_number(got) is not None:
        return "same" if NUMBER_WORDS.get(str(asked).lower()) == as_number(got) else "unknown"
    return _text_likeness(tokens(str(asked)), tokens(got))


def _verdict(same: bool) -> Likeness:
    return "same" if same else "different"


def _id_likeness(asked: Any, got: Any) -> Likeness:
    ours, theirs = tokens(str(asked)), tokens(str(got))
    if "".join(ours).lstrip("0") == "".join(theirs).lstrip("0"):
        return "same"
    if type(asked) is float or type(got) is float:
        return _verdict(as_number(asked) == as_number(got))
    # A prefix, a path or zero padding may come and go: 42, ORD-0042, orders/42.
    parts = [re.findall(r"[^\W\d]+|[1-9]\d*|0$", " ".join(side)) for side in (ours, theirs)]
    short, long = sorted(parts, key=len)
    if short and f" {' '.join(short)} " in f" {' '.join(long)} ":
        return "alike" if len(short) < len(long) else "same"
    shorter, longer = sorted(("".join(ours), "".join(theirs)), key=len)
    is_short_hash = len(shorter) >= 7 and len(longer) >= 32 and longer.startswith(shorter)
    return "alike" if is_short_hash else "different"


def _text_likeness(ours: tuple[str, ...], theirs: tuple[str, ...]) -> Likeness:
    if "".join(map(singular, ours)) == "".join(map(singular, theirs)):
        return "same"
    if not ours or not theirs or "".join(ours).isascii() != "".join(theirs).isascii():
        return "unknown"
    short, long = sorted((ours, theirs), key=lambda words: len("".join(words)))
    if set(map(singular, short)) <= set(map(singular, long)):
        return "alike"
    initials = "".join(word[0] for word in long)
    abbreviation = "".join(short)
    if len(abbreviation) > 1 and "".join(long).startswith(abbreviation):
        return "alike"
    spells_initials = len(long) > 1 and initials in (*short, abbreviation[:-1])
    return "alike" if spells_initials else "different"


def is_empty(value: Any) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())
