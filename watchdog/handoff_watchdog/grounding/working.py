"""Whether a figure that the sources lack follows from those that they and the payload give."""

import datetime
import re
from collections.abc import Iterable, Iterator

from handoff_watchdog.grounding import arithmetic
from handoff_watchdog.grounding.figures import Figure
from handoff_watchdog.grounding.lexicon import stem
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.passages import MONTH_NAMES, WEEKDAYS
from handoff_watchdog.grounding.units import PERCENT, UNITS

_COMPUTES = frozenset(
    stem(word)
    for word in re.findall(
        r"\w+",
        "total sum combined together altogether overall average mean difference change increase "
        "decrease rise fall drop grow growth gain decline more less fewer higher lower longer "
        "shorter cheaper left remaining remainder leaves save net ratio share proportion margin "
        "percentage times minus plus gap extra additional subtotal calculate divide multiply "
        "subtract add equal each apiece per beat above below exceed outperform shrink "
        "portion fraction compare later ago",
    )
)
_OPERATOR = re.compile(r"[=×÷≈]|[\d)%] ?[*/] ?[$€£(]?\d|[\d)%] [-+x−] [$€£(]?\d")
_SUMS = re.compile(
    r"\b(?:(?:comes?|came|adds? up|amounts?|works? out) to|makes|brings|leav(?:es|ing)|in all)\b"
    r"|\b(?:up|down|by) (?!to )(?:\w+ )?[$€£]?\d|\d \w+ (?:short|away)\b"
)
_PER_PERIOD = re.compile(
    r"\b(?:(?:a|an|per|each|every|whole|full) (?:year|quarter|month|week|day|hour)"
    r"|annual|yearly|monthly|weekly|daily|hourly|half|double|twice)"
)
_MOST_SHOWN = 10
_FEW_FIGURES = 10


def has_a_formula(text: str) -> bool:
    return bool(_OPERATOR.search(text))


def computes(figure: Figure, hearing: Hearing, material: Material) -> bool:
    """Whether the claim, or what it answers, speaks of a sum. Any question on a table may."""
    near = material.sources.figures_of(at for _, at in hearing.nearest[:2])
    is_a_share = figure.unit == PERCENT and all(theirs.unit != PERCENT for theirs, _ in near)
    is_cued = not _COMPUTES.isdisjoint((*figure.beside, *material.question))
    text, ends = hearing.claim.text, [f.kind for f in hearing.claim.figures]
    is_a_span = ends.count("date") + ends.count("time") + ends.count("year") > 1
    is_cued |= is_a_span and figure.unit is not None and figure.unit.dimension == "time"
    is_cued |= bool(material.question and material.sources.sums)
    return is_a_share or is_cued or has_a_formula(text) or bool(_SUMS.search(text))


def is_searched_whole(material: Material) -> bool:
    """With few figures in the sources, a result that was not reached is probably wrong."""
    return sum(not figure.is_implied for figure, _ in material.sources.places[:99]) <= _FEW_FIGURES


def _given(hearing: Hearing, material: Material) -> list[Figure]:
    """The figures of the request and of the evidence, or all of the sources' if they are few."""
    index, near = material.sources, [at for _, at in hearing.nearest]
    places = index.places
    if len(places) > arithmetic.MOST_OPERANDS:
        beside = (at + step for step in (0, 1, -1) for at in near)
        near = [at for at in dict.fromkeys(beside) if 0 <= at < len(index.passages)]
        places = sorted(index.figures_of(near)[: arithmetic.MOST_OPERANDS], key=lambda p: p.at)
    figures = (figure for figure, _ in (*places, *material.request.places[:4]))
    return [f for f in figures if not f.is_implied or f.unit == PERCENT]


def luck(figure: Figure, hearing: Hearing, material: Material, stated: list[Figure]) -> float:
    """0 if the figure cannot be worked out, and else how easily it could be by coincidence.

    `stated` are the payload's own figures that it may rest on, the closest first.
    """
    index, by_period = material.sources, bool(_PER_PERIOD.search(hearing.claim.text))
    asked = [f for f, _ in material.request.places[:4] if not f.is_implied]
    distinct = {(f.value, f.unit, f.days): f for f in (*stated, *asked)}.values()
    shown = [f for f in distinct if f.value != figure.value or f.kind == "date"]
    scales = {1, figure.scale, *((1e3, 1e6) if index.is_scaled and figure.scale > 1 else ())}

    def attempts() -> Iterator[Iterable[float]]:
        """The fewer the operands, the less is left to luck."""
        yield arithmetic.results(figure, shown[:3], by_period)
        yield arithmetic.results(figure, shown[:_MOST_SHOWN], by_period)
        sums = [*arithmetic.subtotals(index, hearing.claim.terms[:20]), *arithmetic.totals(index)]
        yield (f.value for f in sums)
        best = index.figures_of(at for _, at in hearing.nearest[:1])
        yield arithmetic.results(figure, [f for f, _ in best[:6]], by_period)
        given = _given(hearing, material)
        yield arithmetic.results(figure, given, by_period)
        yield arithmetic.results(figure, [*shown[:4], *sums[:12:2], *given[:8]], by_period)

    chances = (arithmetic.coincidence(figure, values, scales) for values in attempts())
    return next(filter(None, chances), 0)


def follows(figure: Figure, hearing: Hearing, material: Material, stated: list[Figure]) -> bool:
    """A date or time that is given in parts, or lies a stated span from a given one."""
    index, operands = material.sources, [*_given(hearing, material), *stated[:3]]
    if figure.kind == "time":
        spans = arithmetic.durations(operands, UNITS["minute"])
        times = [f.value for f in operands if f.kind == "time"]
        shifts = (figure.value - t + way * span for t in times for span in spans for way in (1, -1))
        return any(shift % 720 == 0 for shift in shifts)
    for year, month, day in figure.days:
        name = stem(MONTH_NAMES[(month - 1) % 12])
        is_year_given = not year or material.has(f"#{year}")
        for at in index.holding([f"#{day}"] if day else [name]) if is_year_given else ():
            if name in index.passages[at].terms or not index.is_english:
                return True
    spans = arithmetic.durations(operands, UNITS["day"])
    for ours in arithmetic.dates_of([figure]):
        for theirs in arithmetic.dates_of(operands):
            gap = abs((ours - theirs).days)
            gaps = (gap, gap % 365, -gap % 365) if 2001 in (ours.year, theirs.year) else (gap,)
            if any(abs(g - span) <= 1 + span / 100 for g in gaps for span in spans):
                return True
            if 0 < min(gaps) <= 13 and _is_named(ours, theirs, material):
                return True
    return False


def _is_named(ours: datetime.date, theirs: datetime.date, material: Material) -> bool:
    """As "next Friday" and "tomorrow" name a day near a given one."""
    step = {1: "tomorrow", -1: "yesterday"}.get((ours - theirs).days, "")
    first = ours.replace(day=1, year=theirs.year if ours.year == 2001 else ours.year)
    said = {step, WEEKDAYS[(first.weekday() + ours.day - 1) % 7]}
    written = material.sources.written | material.request.written
    is_its_own_weekday = (ours.day - theirs.day) % 7 == 0 and ours.month == theirs.month
    return not said.isdisjoint(written) and ("next" in written or not is_its_own_weekday)
