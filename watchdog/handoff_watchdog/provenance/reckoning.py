"""What everyday arithmetic makes of the amounts in a conversation."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations, product

from handoff_watchdog.provenance.figures import Number

_MOST_TERMS, _MOST_FACTORS = 10, 8


def is_close(ours: float, theirs: float) -> bool:
    """Whether two amounts differ by a cent at most, as rounding makes them."""
    return abs(ours - theirs) < 0.0101


def _totals(amounts: Sequence[float]) -> set[float]:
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


def follows_from(value: float, amounts: Sequence[float], others: Iterable[Number]) -> bool:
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
    sums = _totals(amounts) | set(map(sum, combinations(multiples, 2)))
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
