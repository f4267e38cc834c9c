"""Read scalars as people write them, and compare them whatever their case or format."""

import datetime
import re
import unicodedata
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from dateutil import parser

from handoff_watchdog.core.plain import REDACTED, UNREAD
from handoff_watchdog.core.text import singular, word_set

Likeness = Literal["same", "alike", "unknown", "different"]

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
WRITTEN_DATE = re.compile(
    rf"\b(?:\d{{4}}[-/]\d\d?[-/]\d\d?(?!\d)|\d\d?[/.]\d\d?[/.]\d{{4}}\b"
    rf"|{MONTH}\.? (?:the )?\d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}}\b)?"
    rf"|\d\d?(?:st|nd|rd|th)?[ -](?:of )?{MONTH}\b(?:,?[ -]\d{{4}}\b)?)",
    re.IGNORECASE,
)
WRITTEN_TIME = re.compile(
    r"(?<![\d:])(\d\d?)(?=:\d\d|\s?[ap]\.?m\b)(?::(\d\d))?(?::\d\d)?(?:\s?([ap])\.?m\b\.?)?",
    re.IGNORECASE,
)
NUMBER_WORDS = {
    word: number
    for number, word in enumerate(
        re.findall(
            r"\w+",
            "zero one two three four five six seven eight nine ten eleven twelve thirteen "
            "fourteen fifteen sixteen seventeen eighteen nineteen twenty",
        )
    )
}
_NUMBER = re.compile(r"[$€£¥]?\s?([-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)\s?(?:%|[A-Z]{3}|€)?")
_TOKEN = re.compile(r"[^\W_]+")
_ID_KEYS = word_set("id uuid guid sku arn isbn iban vin doi identifier ref reference pnr asin")
_NUMBERED = word_set("number no num code")
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_NO_PREFERENCE = word_set("any all * none null auto default dontcare both either me self current")
# Longer text is prose, not a value to line up with another.
LONGEST_VALUE = 120


class Day(NamedTuple):
    year: int | None
    month: int
    day: int


@lru_cache(maxsize=4096)
def _short_tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(fold(text)))


def tokens(text: str) -> tuple[str, ...]:
    return _short_tokens(text) if len(text) <= LONGEST_VALUE else tuple(_TOKEN.findall(fold(text)))


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()


def squashed(value: Any) -> str:
    return "".join(tokens(str(value)))


def as_number(value: Any) -> float | None:
    if isinstance(value, str):
        match = _NUMBER.fullmatch(value.strip()) if len(value) < 30 else None
        return float(match[1].replace(",", "")) if match else None
    return float(value) if type(value) in (int, float) else None


def as_bool(value: Any) -> bool | None:
    return value if isinstance(value, bool) else _BOOLEANS.get(str(value)[:6].lower())


def as_minutes(value: Any) -> int | None:
    """A time of day, in minutes after midnight."""
    match = WRITTEN_TIME.fullmatch(value.strip()) if isinstance(value, str) else None
    if not match:
        return None
    hour = int(match[1]) % 12 + 12 * (match[3].lower() == "p") if match[3] else int(match[1])
    return hour * 60 + int(match[2] or 0)


def as_days(value: Any) -> frozenset[Day]:
    """The days that a value may mean: 03/04/2025 has two readings, and most values none."""
    return _days(value) if isinstance(value, str) and 4 < len(value) < 45 else frozenset()


@lru_cache(maxsize=4096)
def _days(text: str) -> frozenset[Day]:
    if iso := re.match(r"(\d{4})-(\d\d)-(\d\d)(?:$|[T ]\d)", text):
        return frozenset({Day(*map(int, iso.groups()))})
    match = WRITTEN_DATE.search(text)
    if not match or re.search(r"[^\W\d]{2}", _without_date_words(text.replace(match[0], " "))):
        return frozenset()
    has_year, year_first = re.search(r"\d{4}", match[0]), match[0][:4].isdigit()
    days = set()
    for day_first in (False,) if year_first else (False, True):
        try:
            date = parser.parse(
                match[0].replace(" the ", " "),
                dayfirst=day_first,
                default=datetime.datetime(2000, 1, 1),
            )
        except (ValueError, OverflowError):
            continue
        days.add(Day(date.year if has_year else None, date.month, date.day))
    return frozenset(days)


def _without_date_words(text: str) -> str:
    words = r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)\w*|the|at|on|gmt|utc)\b|[ap]m\b"
    return re.sub(words, "", text, flags=re.IGNORECASE)


def as_date(value: Any) -> datetime.date | None:
    """The one full date that a value means."""
    days = as_days(value)
    if len(days) != 1:
        return None
    ((year, month, day),) = days
    try:
        return datetime.date(year or 0, month, day)
    except ValueError:
        return None


def same_day(ours: frozenset[Day], theirs: frozenset[Day]) -> bool:
    return any(
        a[1:] == b[1:] and (a.year == b.year or None in (a.year, b.year))
        for a in ours
        for b in theirs
    )


def has_zone(value: Any) -> bool:
    return bool(re.search(r"\d:\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[+-]\d\d:?\d\d)$", str(value)[-40:]))


def is_id_key(words: tuple[str, ...]) -> bool:
    if not words:
        return False
    if words[-1] in _NUMBERED:
        return len(words) > 1 and words[0] not in ("page", "status", "error", "exit", "max", "min")
    return words[-1] in _ID_KEYS


def id_pattern(value: Any) -> str:
    """Ids of one scheme share this: "ACC-1042" and "acc-77" both give "acc#"."""
    text = fold(str(value))
    prefixed = re.match(r"#?([a-z]{1,12})(?:[-_][a-z]*\d|\d+$)", text)
    if prefixed:
        return f"{prefixed[1]}#"
    return "#" if text.lstrip("#").isdigit() else re.sub(r"[^\W_]+", "x", text)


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
