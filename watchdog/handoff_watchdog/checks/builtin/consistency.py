"""Fields of one record that cannot both be right."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.text import key_words, shown, spelled_key, word_set
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.values import likeness
from handoff_watchdog.text.dates import as_date
from handoff_watchdog.text.numerals import as_number

_FIRST_THEN = (
    ("start", "end"),
    ("started", "ended"),
    ("started", "finished"),
    ("started", "completed"),
    ("from", "to"),
    ("in", "out"),
    ("checkin", "checkout"),
    ("departure", "return"),
    ("pickup", "dropoff"),
    ("pickup", "return"),
    ("opened", "closed"),
    ("shipped", "delivered"),
    ("ordered", "delivered"),
    ("issued", "expire"),
    ("issue", "due"),
    ("created", "closed"),
    ("created", "resolved"),
    ("min", "max"),
    ("minimum", "maximum"),
    ("low", "high"),
)
_OF_NUMBERS = word_set("min minimum low")
_ROLES = {
    "min": "min|minimum",
    "max": "max|maximum",
    "mean": "mean|average|avg|median",
    "sold out": "(?:is )?(?:sold out|out of stock|fully booked)",
    "in stock": "(?:is )?in stock",
    "left": r"(?:seat|ticket|room|unit|item)s (?:left|remaining|available)|stock(?: count| level)?",
    "all passed": "all (?:tests |checks )?(?:passed|succeeded)",
    "failed": "failed|failures|failed count|(?:tests|checks) failed",
}
# A flag, a figure, and whether the flag means that the figure is above zero.
_FLAGS = (("sold out", "left", False), ("in stock", "left", True), ("all passed", "failed", False))
_SHARED_WITH_ROWS = word_set("origin destination from to currency")


@lru_cache(maxsize=1024)
def _ordered_pairs(keys: tuple[str, ...]) -> list[tuple[str, str, bool]]:
    by_words = {key_words(key): key for key in sorted(keys)}
    return [
        (key, by_words[later], first in _OF_NUMBERS)
        for words, key in by_words.items()
        for first, then in _FIRST_THEN
        if first in words
        and (later := tuple(then if word == first else word for word in words)) in by_words
    ]


@check(
    "end_before_start",
    code="contradiction",
    fires={"start": "2026-05-09", "end": "2026-05-01"},
    quiet={"start": "2026-05-09", "end": "2026-05-09"},
)
def order_of_fields(survey: Survey) -> Iterator[Evidence]:
    """An end before its start, or a maximum under its minimum."""
    for path, record in survey.payload.objects:
        for first, then, of_numbers in _ordered_pairs(tuple(record)) if len(record) < 200 else ():
            read: Any = as_number if of_numbers else as_date
            low, high = read(record[first]), read(record[then])
            # Zero, -1 and dates of long ago stand for "no limit" or "not yet".
            if (
                low is None
                or high is None
                or low <= high
                or (high <= 0 if of_numbers else high.year <= 1970)
            ):
                continue
            yield Evidence(
                "contradiction",
                (*path, then),
                f"is {'below' if of_numbers else 'before'} its {' '.join(key_words(first))}",
                f"at least {shown(record[first])}",
                shown(record[then]),
                proof_if(
                    not of_numbers and (low - high).days > 1 and "from" not in key_words(first)
                ),
            )
            return


@check(
    "denied_by_figure",
    code="contradiction",
    fires={"sold_out": True, "seats_left": 58},
    quiet={"sold_out": True, "seats_left": 0},
)
def figures_of_a_record(survey: Survey) -> Iterator[Evidence]:
    """An average outside its own range, or a flag that a figure beside it denies."""
    for path, record in survey.payload.objects:
        roles = _roles(tuple(record)) if len(record) < 200 else {}
        if len(roles) < 2:
            continue
        figures = {role: as_number(record[key]) for role, key in roles.items()}
        low, middle, high = (figures.get(role) for role in ("min", "mean", "max"))
        if (
            middle
            and low is not None
            and high is not None
            and low <= high
            and not low - 0.5 <= middle <= high + 0.5
        ):
            place, expected = (*path, roles["mean"]), f"{low:g} to {high:g}"
            message = "is outside its own minimum and maximum"
            yield Evidence("contradiction", place, message, expected, f"{middle:g}")
            return
        for flag, figure, with_some in _FLAGS:
            number = figures.get(figure)
            is_set = flag in roles and record[roles[flag]] is True
            if is_set and number is not None and number >= 0 and (number > 0) != with_some:
                message = f"is true, though {spelled_key(roles[figure])} says otherwise"
                place, seen = (*path, roles[flag]), f"{number:g}"
                expected = "more than 0" if with_some else "0"
                yield Evidence("contradiction", place, message, expected, seen)
                return


@lru_cache(maxsize=1024)
def _roles(keys: tuple[str, ...]) -> dict[str, str]:
    return {
        role: key
        for key in sorted(keys)
        for role, pattern in _ROLES.items()
        if re.fullmatch(pattern, spelled_key(key))
    }


@check(
    "record_against_rows",
    code="contradiction",
    fires={"origin": "JFK", "legs": [{"origin": "LAX"}]},
    quiet={"origin": "JFK", "legs": [{"origin": "JFK"}]},
)
def record_against_its_rows(survey: Survey) -> Iterator[Evidence]:
    """A trip's origin should be the origin of one of its legs; an order's currency, its items'."""
    for path, record in survey.payload.objects:
        for name, rows in record.items():
            if type(rows) is not list or not rows or type(rows[0]) is not dict:
                continue
            for key in sorted(record.keys() & rows[0].keys()):
                words, value = key_words(key), record[key]
                if not isinstance(value, str) or _SHARED_WITH_ROWS.isdisjoint(words):
                    continue
                if is_id_key(words) or as_number(value) is not None or as_date(value):
                    continue
                cells = (cell for row in rows if type(row) is dict for cell in row.values())
                if value not in cells and likeness(value, rows[0][key]) == "different":
                    message = f"appears in none of its own {' '.join(key_words(name))} rows"
                    expected, seen = shown(rows[0][key]), shown(value)
                    yield Evidence("contradiction", (*path, key), message, expected, seen, "sign")
                    return
