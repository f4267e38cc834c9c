"""The numbers in a message, sorted into money, rates and counts by their units and their labels."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.text.implied import implied_quantities
from handoff_watchdog.text.layout import blocks
from handoff_watchdog.text.quantities import Quantity, quantities
from handoff_watchdog.text.units import PERCENT, is_a_currency

Denomination = Literal["major", "minor", "money", "percent", "count"]
"""Dollars, cents, money in either of those, a rate, or anything else."""

_MONEY_KEYS = word_set(
    "amount price total cost fee refund payment balance budget salary subtotal tip fare cent usd "
    "eur gbp dollar euro pence amt credit charge deposit monto importe betrag montant tax paid "
    "shipping discount rent premium fund"
)
_PERCENT_KEYS = word_set("percent percentage pct")
_NOT_MONEY = _PERCENT_KEYS | word_set("count number num quantity qty rate id method day month year")
MAY_BE_A_RATE = word_set("rate discount tax vat tip markup commission interest")
_MINOR = word_set("cent pence minor penny paise")
_SAYS_MINOR = regex(r"\bcents\b|pence|minor.unit|(?:small|low)est")
_DENIES_MINOR = regex(r"\bnot (?:in )?(?:cents|pence|minor)")
# A key of JSON or YAML, or a label in a report, written backwards so that it is found at once.
_LABEL_BEFORE = regex(r"""[-"'\[ ]{0,4}[:=][ "'*]{0,3}([\w ]{1,40})""")
_IN_A_NAME = regex(r"(?:[#/]|[a-zA-Z\d]-)$")
_IN_A_CELL = regex(r"\d,\d|[|\t;] *\d")
# An invoice's "2/10 net 30" offers 2% off for paying within ten days.
_EARLY_PAYMENT = regex(r"/\d\d?,? ?(?i:net|n/)")


class Number(NamedTuple):
    """A number that an amount may be copied from or worked out from."""

    value: float
    unit: Denomination

    @property
    def is_money(self) -> bool:
        return self.unit in ("major", "minor", "money")


@lru_cache(maxsize=2048)
def is_money_key(words: tuple[str, ...]) -> bool:
    """As `refund_amount` and `total_due` are, and `total_pages` and `payment_method` are not."""
    if _MONEY_KEYS.isdisjoint(words) or is_id_key(words):
        return False
    if words[-1] in _MONEY_KEYS or "per" in words:
        return True
    if _MONEY_KEYS.intersection(words) == {"total"}:
        return words[-1] in ("due", "owed", "value", "gross", "net")
    return _NOT_MONEY.isdisjoint(words)


def unit_of(words: tuple[str, ...], description: str = "") -> Denomination:
    """Of a field or a parameter that holds money."""
    said = description.lower()
    if _DENIES_MINOR.search(said):
        return "major"
    if _MINOR.intersection(words) or _SAYS_MINOR.search(said):
        return "minor"
    return "major" if any(map(is_a_currency, (*words, *key_words(said)))) else "money"


def figures_in(data: Any, *, in_words: bool = False) -> Iterator[Number]:
    """The numbers of a text or of plain data. A person's also come `in_words`: "half", "ten"."""
    text, end = as_text(data), 0
    label: tuple[str, ...] = ()
    found = quantities(text, in_words=in_words or " percent" in text)
    for quantity in [*found, *implied_quantities(text)] if in_words else found:
        before = text[max(quantity.start - 50, 0) : quantity.start]
        # The numbers of a list share its label.
        if quantity.start - end != 2 or not before.endswith(", "):
            named = _LABEL_BEFORE.match(before[::-1])
            label = key_words(named[1][::-1])[-3:] if named else ()
        end = quantity.end
        if _EARLY_PAYMENT.match(text, end):
            yield Number(quantity.value, "percent")
        elif quantity.unit or not (is_id_key(label) or _IN_A_NAME.search(before[-2:])):
            yield from _readings(quantity, label)
    # Spoken, "twelve fifty" is 12.50 or 1,250.
    for first, second in pairwise(found if in_words else ()):
        if text[first.end : second.start] == " " and second.text[0].isalpha():
            joined = first.value * 100 + second.value
            yield from (Number(joined, "count"), Number(joined / 100, "count"))


def _readings(quantity: Quantity, label: tuple[str, ...]) -> Iterator[Number]:
    unit: Denomination = quantity.money or "count"
    if quantity.unit == PERCENT or _PERCENT_KEYS.intersection(label):
        unit = "percent"
    elif not (quantity.money or quantity.unit):
        if MAY_BE_A_RATE.intersection(label[-1:]) and quantity.value < 100:
            yield Number(quantity.value * (100 if quantity.value < 1 else 1), "percent")
        # Two decimals mean money, unless a program printed them as it prints any fraction.
        has_cents = quantity.step == 0.01 and (not label or quantity.text.endswith("0"))
        if has_cents or is_money_key(label):
            unit = unit_of(label)
            unit = "major" if unit == "money" and quantity.step < 1 else unit
    yield from (Number(value, unit) for value in quantity.values)


def _with_labelled_cells(text: str) -> str:
    """Each cell of a table after its column's name, so that "2,75" is no longer one number."""
    if "\n" not in text or not _IN_A_CELL.search(text):
        return text
    lines = []
    for block in blocks(text):
        if not isinstance(block, list):
            lines.append(block.text)
        elif any(cell[:1].isalpha() for cell in block[0].cells):
            named = (zip(block[0].cells, row.cells, strict=True) for row in block[1:])
            lines += [block[0].text, *(f"{name}: {cell}" for row in named for name, cell in row)]
        else:
            lines += [row.text for row in block]
    return "\n".join(lines)


def indexed_figures(text: str) -> Iterator[tuple[float | str, tuple[Number, int]]]:
    """For `Origins.grouped`: each number under its value, and under "money" or "other".

    It comes with its count so far, since two items at one price are both part of a total.
    """
    seen: Counter[Number] = Counter()
    for number in figures_in(_with_labelled_cells(text)):
        seen[number] += 1
        yield round(number.value, 2), (number, 1)
        yield ("money", (number, seen[number])) if number.is_money else ("other", (number, 1))
