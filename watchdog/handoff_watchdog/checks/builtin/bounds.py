"""Does every row keep within the ranges and limits of the request?"""

import operator
from collections.abc import Iterator
from typing import Any

from handoff_watchdog.checks.asks import Ask, is_echo
from handoff_watchdog.checks.registry import EVEN_CONTENT, check
from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import counted, shown, word_set
from handoff_watchdog.payload.view import Column
from handoff_watchdog.text.clock import as_minutes, has_zone
from handoff_watchdog.text.dates import as_date
from handoff_watchdog.text.numerals import as_number

_MONEY = word_set("price cost fare amount rate fee total rent")
_WHEN = word_set("date time day datetime timestamp at on range period")
_ROW_LIMITS = {("limit",), ("top", "k"), ("k",), ("max", "result"), ("top", "n"), ("page", "size")}
_PRICE_CAP = regex(
    r"\b(?:under|below|less than|at most|no more than|up to|within) "
    r"(?:[$€£]|(?=[\d,]+ (?:euro|dollar|pound|eur|usd|gbp)))(\d[\d,]{0,12})\b(?!k)"
)


@check(
    "out_of_bounds",
    code="ignored_constraint",
    fires=[{"price": 95}],
    quiet=[{"price": 90}],
    request={"max_price": 90},
    kinds=EVEN_CONTENT,
)
def ranges(survey: Survey) -> Iterator[Evidence]:
    """A row outside a range or a limit of the request."""
    columns = [column for column in survey.payload.content if not is_echo(column)]
    columns = [c for c in columns if survey.is_small or not survey.is_nested(c.keys)]
    columns.sort(key=lambda column: column.keys)
    for ask in survey.asks:
        if ask.relation in ("at least", "at most") and len(ask.values) == 1 and not ask.owner:
            yield from _bound(survey, ask, columns)
        if ask.column.words in _ROW_LIMITS and (limit := as_number(ask.values[0])):
            yield from _row_limit(survey, limit)
    if cap := _PRICE_CAP.search(survey.given_folded[:500]):
        prices = [column for column in columns if not _MONEY.isdisjoint(column.words)]
        limit = float(cap[1].replace(",", ""))
        if prices and all(breaches := [_breach(c, limit, as_number, "at most") for c in prices]):
            path, value = breaches[0] or ((), None)
            message = "is above the limit in the request's text"
            yield Evidence("ignored_constraint", path, message, cap[0], shown(value), "sign")


def _bound(survey: Survey, ask: Ask, columns: list[Column]) -> Iterator[Evidence]:
    asked = ask.values[0]
    read = next((r for r in (as_date, as_minutes, as_number) if r(asked) is not None), None)
    if read is None:
        return
    asked_keys = {other.column.words for other in survey.asks if other.relation != "equals"}
    readable = [
        column
        for column in columns
        if column.words not in asked_keys and any(read(v) is not None for v in column.values[:5])
    ]
    subject = set(ask.subject) - (set() if read is as_number else _WHEN)
    named = [column for column in readable if subject and set(column.words) - _WHEN == subject]
    if named:
        targets = named
    elif subject - _MONEY:
        targets = [c for c in readable if subject <= {*c.words, *c.parent_words}]
    elif read is not as_number:
        targets = [column for column in readable if column.in_rows]
    elif subject or "budget" in ask.column.words:
        targets = [column for column in readable if not _MONEY.isdisjoint(column.words)]
    else:
        return
    breaches = [_breach(column, read(asked), read, ask.relation) for column in targets]
    if not targets:
        return
    # With several candidates, the bound is kept if any one of them keeps it.
    if not all(breaches) or not breaches[0]:
        yield context("keeps within", ask.name)
        return
    path, value = breaches[0]
    is_a_date_filter = read is as_date and not subject and _WHEN.issuperset(targets[0].words)
    is_a_date_filter |= read is as_date and not subject and len(targets) == 1
    # A report rounds a moment to its own days or months.
    ours, theirs = (as_date(asked), as_date(value)) if read is as_date else (None, None)
    is_rounded = ours and theirs and has_zone(asked) and abs((theirs - ours).days) < 32
    is_certain = (named or is_a_date_filter) and not (survey.purpose.relates or is_rounded)
    yield Evidence(
        "ignored_constraint",
        path,
        f"is outside the requested {ask.name}",
        f"{ask.relation} {shown(asked)}",
        shown(value),
        proof_if(is_certain and (targets[0].in_rows or read is as_number)),
    )


def _breach(column: Column, bound: Any, read: Any, relation: str) -> tuple[Any, Any] | None:
    beyond = operator.lt if relation == "at least" else operator.gt
    for path, value in zip(column.paths, column.values, strict=True):
        reading = read(value)
        if reading is not None and beyond(reading, bound):
            # A moment in another time zone may fall on the next day.
            if read is as_date and has_zone(value) and abs((reading - bound).days) <= 1:
                continue
            return path, value
    return None


def _row_limit(survey: Survey, limit: float) -> Iterator[Evidence]:
    lists = [(path, rows) for path, rows in survey.payload.lists if len(path) <= 1]
    if len(lists) == 1 and len(lists[0][1]) > limit > 0:
        path, rows = lists[0]
        expected, seen = f"at most {limit:g}", counted(len(rows), "row")
        yield Evidence("ignored_constraint", path, "is over the limit", expected, seen, "sign")
