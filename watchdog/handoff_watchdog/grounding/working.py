"""Whether a figure that the sources lack follows from those that they and the payload give."""

from collections.abc import Iterable, Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.grounding import arithmetic
from handoff_watchdog.grounding.claim_words import stems_of
from handoff_watchdog.grounding.lexicon import stem
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.stated_figures import Figure
from handoff_watchdog.text.dates import MONTHS
from handoff_watchdog.text.units import PERCENT, UNITS

_COMPUTES = (
    "total sum combined together altogether overall average mean difference change increase "
    "decrease rise rose fall fell drop grow grew growth gain decline more less fewer higher lower "
    "longer shorter cheaper left remaining remainder leaves save net ratio share proportion margin "
    "percentage times minus plus gap extra additional subtotal calculate divide multiply subtract "
    "add equal apiece beat above below exceed outperform shrink portion fraction compare later ago"
)
_OPERATOR = regex(r"[=×÷≈]|[\d)%] ?[*/] ?[$€£(]?\d|[\d)%] [-+x−] [$€£(]?\d")
_PER_PERIOD = regex(
    r"\b(?:(?:a|an|per|each|every|whole|full) (?:year|quarter|month|week|day|hour)"
    r"|annual|yearly|monthly|weekly|daily|hourly|half|double|twice)"
)
_MOST_SHOWN = 10
_FEW_FIGURES = 10
# "Friday next week" is at most so many days away.
_DAYS_NAMED_BY_A_WORD = 13


def has_a_formula(text: str) -> bool:
    """Whether a text shows its working, as "3 * 4 = 12" does."""
    return bool(_OPERATOR.search(text))


def computes(figure: Figure, hearing: Hearing, material: Material) -> bool:
    """Whether the claim, or what it answers, speaks of a sum. Any question on a table may."""
    near = material.sources.figures_of(at for _, at in hearing.nearest[:2])
    is_a_share = figure.unit == PERCENT and all(theirs.unit != PERCENT for theirs, _ in near)
    is_cued = not stems_of(_COMPUTES).isdisjoint((*figure.beside, *material.question))
    text, ends = hearing.claim.text, [f.kind for f in hearing.claim.figures]
    is_a_span = ends.count("date") + ends.count("time") + ends.count("year") > 1
    is_cued |= is_a_span and figure.unit is not None and figure.unit.dimension == "time"
    is_cued |= bool(material.question and material.sources.sums)
    return is_a_share or is_cued or has_a_formula(text)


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
        name = stem(MONTHS[(month - 1) % 12])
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
            if 0 < min(gaps) <= _DAYS_NAMED_BY_A_WORD and material.names_a_day:
                return True
    return False
