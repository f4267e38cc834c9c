"""Whether a number can be worked out from others."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, chain, combinations, groupby, permutations

from handoff_watchdog.grounding.index import Index
from handoff_watchdog.grounding.stated_figures import Figure
from handoff_watchdog.text.units import PERCENT, UNITS, Unit, converted

MOST_OPERANDS = 20
_USUAL_YEARS = 30
_FEW = 4
_MOST_COLUMNS = 12
_LONGEST_RUN = 12
# From a day to a week, a month to a year, a minute to an hour, and so on.
_PERIODS = (2, 4, 7, 12, 24, 30, 52, 60, 365)


def tolerance(figure: Figure) -> float:
    """How far a value may lie from a figure that rounds it."""
    step = figure.step
    if figure.is_rough or figure.bound or (figure.value >= 1000 and figure.kind == "number"):
        while figure.value and step < figure.value and round(figure.value / step, 6) % 10 == 0:
            step *= 10
    if figure.is_rough or figure.bound:
        return max(min(step, 0.15 * figure.value), figure.step, 0.02 * figure.value)
    return max(min(step / 2, 0.03 * figure.value), figure.step / 2) * 1.0001


def coincidence(figure: Figure, results: Iterable[float], scales: set[float]) -> float:
    """0 if no result is the figure, and else about the chance that one would be by luck alone."""
    value, slack = figure.value, tolerance(figure)
    # People cut decimals off as often as they round them.
    slack = max(slack, figure.step) if figure.step < 1 else slack
    scaled = (abs(result) * scale for result in results for scale in scales)
    alike = {round(result, 9) for result in scaled if value / 2 <= result <= value * 2}
    if not any(abs(result - value) <= slack for result in alike):
        return 0
    # Years crowd together.
    spread = _USUAL_YEARS if figure.kind == "year" else 1.5 * value or 1
    return min(len(alike) * 2 * slack / spread, 1)


def results(wanted: Figure, operands: Sequence[Figure], by_period: bool) -> Iterator[float]:
    """What one or two steps make of the operands, as far as their units allow."""
    numbers = [f for f in operands if f.kind in ("number", "year")]
    years = {day.year for figure in operands for day in figure.days if day.year}
    numbers += [Figure("year", "", 0, year) for year in sorted(years)[:4]]
    yield from chain.from_iterable(_readings(wanted, numbers, by_period))
    yield from _spans(wanted, operands)


def _readings(
    wanted: Figure, numbers: list[Figure], by_period: bool
) -> Iterator[tuple[float, ...]]:
    is_a_share = wanted.unit == PERCENT
    for a in numbers:
        if is_a_share:
            yield (100 - a.value, 100 * a.value) if a.unit in (PERCENT, None) else ()
        elif by_period and a.kind == "number" and _dimension(wanted) != "time":
            yield tuple(x for n in _PERIODS for x in (a.value * n, a.value / n))
    for a, b in permutations(numbers, 2):
        x, y = _worth(a, wanted), _worth(b, wanted)
        if "year" in (a.kind, b.kind, wanted.kind):
            if all(f.unit in (None, UNITS["year"]) for f in (a, b, wanted)):
                yield (a.value - b.value, a.value + b.value, abs(a.value - b.value) + 1)
            continue
        if x is not None and y is not None:
            yield (x + y, x - y, (x + y) / 2)
        if _dimension(a) == _dimension(b) or not (a.unit and b.unit):
            if b.value and is_a_share:
                ratio = 100 * a.value / b.value
                yield (ratio, ratio - 100, 100 * a.value / (a.value + b.value))
            elif b.value and not wanted.unit:
                yield (a.value / b.value, a.value / b.value - 1)
        if x is not None and b.unit == PERCENT:
            share = b.value / 100
            yield (x * share, x * (1 + share), x * (1 - share), x / (1 + share))
        elif x is not None and b.value and not (b.unit and _dimension(a) == _dimension(b)):
            yield (x * b.value, x / b.value)
        elif b.value and not is_a_share and (a.unit or b.unit):
            yield (a.value / b.value,)
    if wanted.kind == "year":
        return
    alike = [x for f in numbers if f.kind == "number" and (x := _worth(f, wanted)) is not None]
    yield tuple(_runs(alike))
    for x, y, z in combinations(alike[:8], 3):
        yield (x + y + z, x + y - z, x - y + z, x - y - z, (x + y + z) / 3)
    if len(numbers) <= _FEW:
        values = [f.value for f in numbers]
        for x, y, z in permutations(values, 3):
            yield (x * y * z, x * y + z, x * y - z, x * y / (z or 1), (x + y) / (z or 1))


def _dimension(figure: Figure) -> str:
    return figure.unit.dimension if figure.unit else ""


def _worth(figure: Figure, wanted: Figure) -> float | None:
    """In the unit of the wanted figure. Tables often give theirs without one."""
    if figure.unit is None or figure.unit == wanted.unit:
        return figure.value
    if wanted.unit is None:
        return None if figure.unit == PERCENT else figure.value
    return converted(figure.value, figure.unit, wanted.unit)


def _runs(values: Sequence[float]) -> Iterator[float]:
    """The sum and the mean of values that follow each other."""
    for start in range(len(values)):
        for count, total in enumerate(accumulate(values[start : start + _LONGEST_RUN]), 1):
            if count > 1:
                yield from (total, total / count)


def _spans(wanted: Figure, operands: Sequence[Figure]) -> Iterator[float]:
    """The time between two dates, or two times of day."""
    if wanted.unit is None or wanted.unit.dimension != "time":
        return
    for a, b in combinations(dates_of(operands), 2):
        days = abs((a - b).days)
        for seconds in (days * 86_400, (days + 1) * 86_400):
            yield from (seconds / wanted.unit.size, seconds // wanted.unit.size)
    for x, y in permutations([f.value for f in operands if f.kind == "time"], 2):
        yield (x - y) % 1440 * 60 / wanted.unit.size


def dates_of(figures: Iterable[Figure]) -> Iterator[datetime.date]:
    """Each day that these figures may mean. One with no year is put in 2001."""
    for figure in figures:
        for year, month, day in sorted(figure.days, key=str):
            with suppress(ValueError):
                yield datetime.date(year or 2001, month, day or 1)


def durations(figures: Iterable[Figure], unit: Unit) -> list[float]:
    """The spans of time among these figures, in one unit."""
    spans = (converted(f.value, f.unit, unit) for f in figures if f.unit and not f.is_implied)
    return [span for span in spans if span]


def totals(index: Index) -> Iterator[Figure]:
    """The sum and the mean of each column, and the sum of two columns' products."""
    for total, count in index.sums[:_MOST_COLUMNS]:
        yield from (_total(total), _total(total / count))
    for first, second in combinations(list(index.columns.values())[:4], 2):
        if 1 < len(first) == len(second) <= 100:
            yield _total(sum(a * b for a, b in zip(first, second, strict=True)))


def subtotals(index: Index, terms: Iterable[str]) -> Iterator[Figure]:
    """Of the cells that stand under one word of the claim, as a row's or a region's do."""
    for term in terms:
        cells = [index.passages[at] for at in index.holding([term])]
        cells = [cell for cell in cells if cell.column and len(cell.figures) == 1]
        cells = [cell for cell in cells if cell.figures[0].kind == "number"]
        by_column = groupby(sorted(cells, key=lambda cell: cell.column), lambda cell: cell.column)
        for group in (cells, *(list(run) for _, run in by_column)):
            if len(values := [cell.figures[0].value for cell in group]) > 1:
                yield from (_total(sum(values)), _total(sum(values) / len(values)))


def _total(value: float) -> Figure:
    return Figure("number", "", 0, value)
