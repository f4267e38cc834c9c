"""The numbers, dates and times of a sentence, each with the words that say what it counts."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.grounding.claim_words import FUNCTION_WORDS, Word
from handoff_watchdog.grounding.lexicon import stem
from handoff_watchdog.text.clock import DAY, HALF_A_DAY, times
from handoff_watchdog.text.dates import Day, dates
from handoff_watchdog.text.hedges import bound_of, is_rough
from handoff_watchdog.text.implied import implied_quantities
from handoff_watchdog.text.quantities import JOINS_A_RANGE, Quantity, quantities
from handoff_watchdog.text.units import Unit

_YEAR = regex(r"(?:1\d|20)\d\d")
_DECADE = regex(r"['’]?s\b")
_NEXT_WORDS = regex(r"(?:st|nd|rd|th)?\+?[ -]?([^\W\d_]+)(?:[ -]([^\W\d_]+))?")
_CLAUSE_END = regex(r"[,;] | (?:and|but|while|whereas|versus|vs|against|compared|plus) ")


@dataclass(slots=True)
class Figure:
    """A number, a date or a time of day, with what its sentence says about it."""

    kind: Literal["number", "year", "date", "time"]
    text: str
    start: int
    value: float = 0.0
    """Without its sign, which prose often gives in words. Of a time, minutes after midnight."""
    step: float = 1.0
    """The worth of its last written digit. A time without am or pm has 720."""
    scale: float = 1.0
    days: frozenset[Day] = frozenset()
    """The readings of a date. A whole month has the day 0."""
    unit: Unit | None = None
    counts: tuple[str, ...] = ()
    """The stems of the words after it."""
    bound: int = 0
    """1 for "at least", -1 for "at most"."""
    is_rough: bool = False
    is_implied: bool = False
    beside: frozenset[str] = frozenset()
    """The terms of its own clause, which say what it is a figure of."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def digits(self) -> int:
        """How many are significant, which says how easily it could match by chance."""
        return len(f"{self.value:.12g}".partition("e")[0].replace(".", "").strip("0"))

    @property
    def terms(self) -> list[str]:
        """What the index knows it by."""
        if self.kind != "date":
            return [f"{'@' if self.kind == 'time' else '#'}{self.value:.12g}"]
        named = [(f"#{y}", f"#{y}/{m}/", f"#{m}/{d}") for y, m, d in sorted(self.days, key=str)]
        return [t for terms in named for t in terms if "None" not in t and not t.endswith("/0")]


def figures_in(text: str) -> list[Figure]:
    """The figures of a text, in their order."""
    found = [Figure("date", d.text, d.start, days=d.days) for d in dates(text, months=True)]
    numbers = (q for q in quantities(text) if not any(d.start <= q.start < d.end for d in found))
    found += [_number(quantity, text) for quantity in numbers]
    for time in times(text):
        step = HALF_A_DAY if time.minutes < HALF_A_DAY + 60 and "m" not in time.text.lower() else 1
        found.append(Figure("time", time.text, time.start, time.minutes % DAY, step))
    found.sort(key=lambda figure: figure.start)
    for figure in found:
        figure.is_rough = figure.is_rough or is_rough(text, figure.start)
        figure.bound = bound_of(text, figure.start, figure.end)[0]
    for second, first in pairwise(reversed(found)):
        if JOINS_A_RANGE.fullmatch(text, first.end, second.start):
            _join(first, second)
    return found


def _number(quantity: Quantity, text: str) -> Figure:
    written, start, end, value, step, scale, unit = quantity[:7]
    is_a_year = _YEAR.fullmatch(written) and (not unit or unit.dimension == "time")
    figure = Figure(
        "year" if is_a_year else "number", written, start, value, step, scale, unit=unit
    )
    if value % 10 == 0 and _DECADE.match(text, end):
        figure.step, figure.is_rough = 10 if value % 100 else 100, True
    elif (following := _NEXT_WORDS.match(text, end)) and following[1].lower() not in FUNCTION_WORDS:
        words = (word.lower() for word in following.groups() if word)
        figure.counts = tuple(stem(word) for word in words if word not in FUNCTION_WORDS)
    return figure


def _join(first: Figure, second: Figure) -> None:
    """The ends of a range share their words: "5 to 7 guests", "3 to 5 May"."""
    if first.kind == second.kind == "number":
        first.counts, first.bound, second.is_rough = second.counts, 0, first.is_rough
    elif {first.kind, second.kind} == {"date", "number"}:
        date, day = (first, second) if first.kind == "date" else (second, first)
        if day.value in range(1, 32) and not day.unit and (day is first or not day.counts):
            day.days = frozenset(d._replace(day=int(day.value)) for d in date.days)
            day.kind = "date"


def figures_implied(text: str) -> Iterator[Figure]:
    """What a source says without a number, and a claim may say with one."""
    for said in implied_quantities(text):
        yield Figure("number", said.text, said.start, said.value, unit=said.unit, is_implied=True)


def set_beside(text: str, words: list[Word], figures: list[Figure]) -> None:
    """Give each figure the terms of its clause, or of the last clause that has any."""
    if not figures:
        return
    cuts = [cut.start() for cut in _CLAUSE_END.finditer(text)]
    cuts = [at for at in cuts if not any(f.start <= at < f.end for f in figures)]
    clauses: list[set[str]] = [set() for _ in range(len(cuts) + 1)]
    for word in words:
        clauses[bisect(cuts, word.start)].add(word.stem)
    for figure in figures:
        own = bisect(cuts, figure.start)
        said = next((c for c in clauses[own::-1] if c.difference(figure.counts)), clauses[own])
        others = (f for f in figures if f.kind != figure.kind and bisect(cuts, f.start) == own)
        figure.beside = frozenset(said.union(*(f.terms for f in others))).difference(figure.terms)
