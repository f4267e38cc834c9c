"""A stated total against the amounts that make it up."""

import itertools
from collections.abc import Iterator
from typing import Any

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.plain import leaves
from handoff_watchdog.payload.view import is_status_key
from handoff_watchdog.text.numerals import as_number

_AMOUNT = word_set("amount price cost total subtotal fee charge fare value cent")
_TOTAL = word_set("total subtotal sum")
_QUALIFIER = _AMOUNT | word_set("grand order invoice cart due usd eur gbp net gross bill sum")
_QUANTITY = word_set("quantity qty unit count hour night day")
_PAYMENT = word_set("payment transaction")
_PAGED = word_set("more next page cursor limit offset top recent sample")
_MOST_ADJUSTMENTS = 5
# Each total is tried against every table of its record.
_MOST_TOTALS = 10
# An unlisted tax, tip or discount explains a smaller gap.
_PLAUSIBLE_GAP = 0.3


@check(
    "wrong_total",
    code="contradiction",
    fires={"total": 9.5, "lines": [{"price": 2}]},
    quiet={"total": 2.0, "lines": [{"price": 2}]},
)
def sums(survey: Survey) -> Iterator[Evidence]:
    """A total or a payment that is not the sum of its rows."""
    reported, agreed = 0, False
    for path, record in survey.payload.objects:
        if not any(type(value) is list for value in record.values()) and "subtotal" not in record:
            continue
        for evidence in _totals(path, record):
            if evidence.code or not agreed:
                yield evidence
            agreed |= not evidence.code
            reported += bool(evidence.code)
        if reported > 3:
            return


def _totals(path: Path, record: dict[str, Any]) -> Iterator[Evidence]:
    numbers = {k: n for k in sorted(record) if (n := as_number(record[k])) is not None}
    tables = {
        k: v for k in sorted(record) if type(v := record[k]) is list and v and type(v[0]) is dict
    }
    lengths = [len(value) for value in record.values() if type(value) is list]
    is_paged = any(not _PAGED.isdisjoint(key_words(key)) for key in record)
    for key in [key for key in numbers if not _TOTAL.isdisjoint(key_words(key))][:_MOST_TOTALS]:
        words, total = set(key_words(key)), numbers[key]
        if is_paged or (words == {"total"} and total in lengths):
            continue
        measure = _AMOUNT if words <= _QUALIFIER else words - _TOTAL
        bases = [base for rows in tables.values() for base in _row_sums(rows, measure)]
        if "subtotal" in numbers and key != "subtotal" and measure is _AMOUNT:
            bases.append(numbers["subtotal"])
        others = [n for k, n in numbers.items() if k != key and n and "id" not in key_words(k)]
        is_envelope = all(k in tables or is_status_key(k) for k in record) and len(record) > 2
        if not bases or (is_envelope and words == {"total"} and not total % 1):
            continue
        nested = [value for value in record.values() if isinstance(value, dict)]
        others += [n for leaf in leaves(nested) if (n := as_number(leaf))]
        others += [sum(_row_sums(rows, _AMOUNT)[:1]) for rows in tables.values() if len(tables) > 1]
        if any(_explains(base, others[:_MOST_ADJUSTMENTS], total) for base in bases):
            yield context("the total adds up")
            continue
        closest = min(bases, key=lambda base: abs(base - total))
        is_far = abs(total - closest) > _PLAUSIBLE_GAP * max(abs(closest), abs(total))
        may_count_rows = words == {"total"} and isinstance(record[key], int) and len(record) == 2
        yield Evidence(
            "contradiction",
            (*path, key),
            f"is {'far from' if is_far else 'not'} the sum of its parts",
            f"{closest:.10g}",
            f"{total:.10g}",
            proof_if(
                is_far
                and measure is _AMOUNT
                and len(others) <= _MOST_ADJUSTMENTS
                and not (may_count_rows and "items" not in record)
            ),
        )
    yield from _payments(path, tables, lengths)


def _row_sums(rows: list[Any], measure: frozenset[str] | set[str]) -> list[float]:
    """Each way to add the rows up: by every column of amounts, with and without quantities."""
    keys = sorted(rows[0])
    quantities = [key for key in keys if _QUANTITY.issuperset(key_words(key))]
    found = []
    for key in keys:
        if not measure.isdisjoint(key_words(key)) and as_number(rows[0][key]) is not None:
            for quantity in (*quantities[:2], None):
                products = (
                    (as_number(row.get(key)) or 0)
                    * ((as_number(row.get(quantity)) or 0) if quantity else 1)
                    for row in rows
                    if isinstance(row, dict)
                )
                found.append(sum(products))
    return found


def _explains(base: float, others: list[float], total: float) -> bool:
    """Whether the record's other numbers, as amounts, rates or factors, lead to the total."""
    reachable = {base, base * 100, base / 100}
    for signs in itertools.product((0, 1, -1), repeat=len(others)):
        reachable.add(base + sum(sign * other for sign, other in zip(signs, others, strict=True)))
    for other in others:
        rate = other / 100 if other >= 1 else other
        reachable |= {base * other, base * (1 + rate), base * (1 - rate)}
    return any(abs(value - total) <= max(0.021, abs(total) * 0.002) for value in reachable)


def _payments(path: Path, tables: dict[str, list[Any]], lengths: list[int]) -> Iterator[Evidence]:
    paying = [key for key in tables if not _PAYMENT.isdisjoint(key_words(key))]
    owed = [s for k, rows in tables.items() if k not in paying for s in _row_sums(rows, _AMOUNT)]
    if len(paying) != 1 or not owed:
        return
    rows = tables[paying[0]]
    paid = [*_row_sums(rows[:1], _AMOUNT), *_row_sums(rows, _AMOUNT)]
    # A price may be per person or per night, and another list counts them.
    due = [amount * factor for amount in owed for factor in {1, *lengths} if amount * factor > 0]
    if not paid or not due:
        return
    if any(abs(p - d) <= _PLAUSIBLE_GAP * max(p, d) for p in paid for d in due):
        yield context("the payment fits the items")
    else:
        message = "the payment is far from the sum of the items"
        expected, seen = f"{owed[0]:.10g}", f"{paid[0]:.10g}"
        yield Evidence("contradiction", (*path, paying[0]), message, expected, seen, "sign")
