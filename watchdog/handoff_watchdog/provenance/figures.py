"""The numbers in a conversation, with their units, and what arithmetic makes of them."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import Any, Literal, NamedTuple

from handoff_watchdog.core.paths import last_key
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.dates import WRITTEN_DATE
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.numbers import SPELLED, as_number
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.payload.words import fold

Unit = Literal["major", "minor", "money", "percent", "count"]
"""Dollars, cents, money in either of those, a rate, or anything else."""

_MONEY_KEYS = word_set(
    "amount price total cost fee refund payment balance budget salary subtotal tip fare cent usd "
    "eur gbp dollar euro pence amt credit charge deposit monto importe betrag montant tax paid "
    "shipping discount rent premium fund"
)
_NOT_MONEY = word_set(
    "count number num quantity qty percent percentage pct rate id page baggage bag day score "
    "hour minute year month item result method"
)
_MINOR = word_set("cent pence minor penny paise")
_CURRENCY = r"usd|eur|gbp|cad|aud|chf|jpy|inr|dollars?|bucks|euros?|pounds?|quid|yen|rupees?"
_FIGURE = re.compile(
    rf"(?P<sign>[$€£¥₹] ?|\b(?:{_CURRENCY}) )?(?<![a-z\d_#.:/])(?<![a-z\d]-)"
    r"(?P<digits>\d{1,3}(?:[,.' ]\d{3}){1,4}(?:[.,]\d\d?)?(?!\d)|\d{1,12}(?:[.,]\d{1,6})?)"
    r"(?![\d_]|:\d)(?: ?(?P<scale>k|m|bn?|grand|thousand|million|billion|lakh)\b)?"
    rf"(?: ?(?:(?P<major>[€$£]|(?:{_CURRENCY})\b)|(?P<minor>(?:cents?|pence|p)\b|¢)"
    r"|(?P<percent>%|per ?cent\b)))?"
)
_SCALES = {
    "k": 1e3, "grand": 1e3, "thousand": 1e3, "lakh": 1e5, "m": 1e6, "million": 1e6, "bn": 1e9,
    "b": 1e9, "billion": 1e9,
}  # fmt: skip
_WORD = "|".join(word for word in SPELLED if word not in ("half", "quarter"))
_SPELLED = re.compile(
    rf"\b(?:{_WORD}|million|grand)\b(?:,?[ -](?:and )?(?:{_WORD}|million|grand)\b){{0,8}}"
)
_SHARES = {
    "half": 50, "halve": 50, "third": 100 / 3, "quarter": 25, "fifth": 20, "double": 200,
    "twice": 200, "triple": 300,
}  # fmt: skip
_SHARE = re.compile(rf"\b(?:{'|'.join(_SHARES)})")
_DIGIT = "(?:oh|zero|one|two|three|four|five|six|seven|eight|nine)"
_SPOKEN_DIGITS = re.compile(rf"\b{_DIGIT}(?:[ ,-]{{1,2}}{_DIGIT}\b){{2,20}}")
_MOST_TERMS, _MOST_FACTORS = 10, 8


class Figure(NamedTuple):
    value: float
    unit: Unit

    @property
    def is_money(self) -> bool:
        return self.unit in ("major", "minor", "money")


def is_money_key(words: tuple[str, ...]) -> bool:
    is_money = not _MONEY_KEYS.isdisjoint(words) and not is_id_key(words)
    return is_money and (words[-1] in _MONEY_KEYS or "per" in words or _NOT_MONEY.isdisjoint(words))


def unit_of(words: tuple[str, ...], description: str = "") -> Unit:
    """Of a field or a parameter that holds money."""
    said = description.lower()
    if re.search(r"\bnot (?:in )?(?:cents|pence|minor)", said):
        return "major"
    if _MINOR.intersection(words) or re.search(
        r"\bcents\b|pence|minor.unit|(?:small|low)est", said
    ):
        return "minor"
    return "major" if re.search(rf"\b(?:{_CURRENCY})\b", f"{' '.join(words)} {said}") else "money"


def figures_in_text(text: str) -> Iterator[Figure]:
    text = WRITTEN_DATE.sub(" ", fold(text))
    for found in _FIGURE.finditer(text):
        is_major = found["sign"] or found["major"]
        unit: Unit = "minor" if found["minor"] else "major" if is_major else "count"
        unit = "percent" if found["percent"] else unit
        for number in _readings(found["digits"]):
            yield Figure(number * _SCALES.get(found["scale"], 1), unit)
            if found["scale"] == "m" and not is_major:
                yield Figure(number, unit)


def spelled_figures(text: str) -> Iterator[Figure]:
    """Those that a person writes in words."""
    for found in _SPELLED.finditer(text):
        total = part = 0.0
        for word in re.findall(r"\w+", found[0].replace(" and ", " ")):
            if word in _SCALES:
                total, part = total + (part or 1) * _SCALES[word], 0
                yield Figure(total, "count")
            else:
                number = SPELLED[word]
                part = (part or 1) * number if word in ("hundred", "dozen") else part + number
                yield Figure(number, "count")
        after = text[found.end() : found.end() + 12]
        is_major = re.match(rf" (?:{_CURRENCY})\b", after)
        unit: Unit = "major" if is_major else "minor" if after.startswith(" cents") else "count"
        yield Figure(total + part, "percent" if after.startswith(" per") else unit)
    yield from (Figure(_SHARES[word], "percent") for word in _SHARE.findall(text))


def spoken_digits(text: str) -> Iterator[str]:
    """As a transcript has an id: "one zero four two"."""
    for found in _SPOKEN_DIGITS.findall(text):
        yield "".join(str(SPELLED.get(word, 0)) for word in re.findall(r"\w+", found))


def figures_in(data: Any) -> Iterator[Figure]:
    for path, value in scalars(data):
        words = key_words(last_key(path))
        if is_id_key(words):
            continue
        if (number := as_number(value)) is None or "%" in str(value):
            yield from figures_in_text(value) if isinstance(value, str) else ()
        elif is_money_key(words) or str(value)[0] in "$€£¥":
            unit = unit_of(words)
            is_plain = unit == "money" and (number % 1 or type(value) is not int)
            yield Figure(abs(number), "major" if is_plain else unit)
        elif math.isfinite(number):
            is_a_rate = not {"percent", "percentage", "pct"}.isdisjoint(words)
            yield Figure(abs(number), "percent" if is_a_rate else "count")


def _readings(digits: str) -> set[float]:
    """ "1.250" is one and a quarter in London, and over a thousand in Berlin."""
    *groups, last = re.split(r"[,.' ]", digits)
    if not groups:
        return {float(last)}
    decimal, whole = float(f"{''.join(groups)}.{last}"), float("".join([*groups, last]))
    if " " in digits:
        return {whole if len(last) == 3 else decimal, float(groups[0])}
    if len(last) != 3:
        return {decimal}
    return {whole, decimal} if len(groups) == 1 and "." in digits else {whole}


def is_close(ours: float, theirs: float) -> bool:
    return abs(ours - theirs) < 0.0101


def totals(amounts: Sequence[float]) -> set[float]:
    """What the latest amounts come to: any of them added up, less at most two others."""
    terms = amounts[-_MOST_TERMS:]
    sums = {0.0}
    for term in terms:
        sums |= {round(total + term, 2) for total in sums}
    few = list(dict.fromkeys(amounts))[-40:]
    less = [*terms, *map(sum, combinations(terms, 2))] if len(terms) <= 6 else terms
    small = {*few, *map(sum, combinations(few, 2)), math.fsum(amounts)}
    base = sums if len(terms) <= 6 else small
    differences = {abs(a - b) for a, b in [*product(base, less), *combinations(few, 2)]}
    return (sums | small | differences) - {0.0}


def follows_from(value: float, amounts: Sequence[float], others: Iterable[Figure]) -> bool:
    """By sums, quantities, shares and rates: three of 19.90, plus shipping, less a tenth."""
    distinct = list(dict.fromkeys(figure for figure in others if figure.value))
    counts = [f.value for f in distinct if f.unit == "count"][-_MOST_FACTORS:]
    rates = [f.value / 100 for f in distinct if f.unit == "percent"][-_MOST_FACTORS:]
    rates += [count for count in counts if count < 1]
    shares = {1.0, *rates, *(1 + rate for rate in rates), *(1 - rate for rate in rates)}
    times = {1.0, *counts, *(1 / count for count in counts)}
    times |= {f for a, b in combinations(counts[-4:], 2) for f in (a * b, a / b, b / a, abs(a - b))}
    few = list(dict.fromkeys(amounts))[-6:]
    multiples = [amount * count for amount in few for count in counts[-4:]]
    sums = totals(amounts) | set(map(sum, combinations(multiples, 2)))
    known = {round(total * 100) for total in sums}
    for extra in (0.0, *few, *(-amount for amount in few)):
        for factor in {share * time for share in shares for time in times if share * time > 0}:
            cents = round((value - extra) / factor * 100)
            near = range(cents - 2, cents + 3) if factor < 1 else (cents,)
            if any(c in known and is_close(c * factor / 100, value - extra) for c in near):
                return True
    # A share or a conversion is often rounded.
    shared = (amount * share for amount in few for share in shares - {1.0})
    if value % 0.5 == 0 and any(abs(value - exact) <= 0.5 for exact in shared):
        return True
    scaled = (amount * factor for amount in few for factor in shares | times)
    return value % 1 == 0 and any(abs(value - exact) < 1 and exact > 5 for exact in scaled)
