"""Which figures of the sources say the same as a claim's, and which stand in its place."""

from collections.abc import Iterator

from handoff_watchdog.grounding import arithmetic
from handoff_watchdog.grounding.index import Index, Place
from handoff_watchdog.grounding.material import Hearing
from handoff_watchdog.grounding.passages import key_terms
from handoff_watchdog.grounding.stated_figures import Figure
from handoff_watchdog.grounding.vocabulary import FRAMING
from handoff_watchdog.text.units import PERCENT, converted, units_like

_ELSEWHERE = 0.4


def says(ours: Figure, theirs: Figure, is_scaled: bool = False) -> bool:
    """Whether a claim's figure is a source's, allowing for rounding and for other units."""
    if ours.kind == "date" or theirs.kind == "date":
        return _same_date(ours, theirs)
    if "time" in (ours.kind, theirs.kind):
        return _same_time(ours, theirs)
    values = [theirs.value]
    if ours.unit and theirs.unit and ours.unit != theirs.unit:
        value = converted(theirs.value, theirs.unit, ours.unit)
        slack = min(arithmetic.tolerance(ours), 0.1 * ours.value)
        return value is not None and abs(value - ours.value) <= max(slack, 0.03 * value)
    if ours.kind == "year" and not ours.is_rough:
        return ours.value == theirs.value
    if PERCENT in (ours.unit, theirs.unit) and ours.unit != theirs.unit:
        values.append(theirs.value * 100 if ours.unit else theirs.value / 100)
    if theirs.scale == 1 and (is_scaled or ours.digits > 1) and ours.scale > 1:
        values.append(theirs.value * ours.scale)
    if ours.scale == 1 < theirs.scale:
        values.append(theirs.value / theirs.scale)
    if is_scaled and theirs.scale == 1:
        values += [theirs.value * 1e3, theirs.value * 1e6]
    if not {"cent", "minor"}.isdisjoint((*theirs.beside, *ours.beside)) or ours.step == 0.01:
        values += [theirs.value / 100, theirs.value * 100][: 1 + (ours.step == 1)]
    if ours.unit and not theirs.unit and ours.digits > 1 and ours.unit.dimension == "temperature":
        others = units_like(ours.unit)
        values += filter(None, (converted(theirs.value, unit, ours.unit) for unit in others))
    slack = arithmetic.tolerance(ours)
    # "48 years" may stand for 48.7, while "4.5 stars" does not for 4.59.
    cut = ours.step * 0.999 if ours.digits > 1 and not theirs.is_implied else 0
    return any(-slack <= value - ours.value <= max(slack, cut) for value in values)


def _same_date(ours: Figure, theirs: Figure) -> bool:
    if ours.kind == "year":
        return any(abs((day.year or 0) - ours.value) < ours.step for day in theirs.days)
    return any(
        a.month == b.month and a.day in (0, b.day) and (a.year == b.year or not (a.year and b.year))
        for a in ours.days
        for b in theirs.days
    )


def _same_time(ours: Figure, theirs: Figure) -> bool:
    if ours.kind == theirs.kind:
        gap = abs(ours.value - theirs.value) % (720 if 720 in (ours.step, theirs.step) else 1440)
        return gap <= (30 if ours.is_rough else 0)
    time, hour = (ours, theirs) if ours.kind == "time" else (theirs, ours)
    as_written = hour.value // 1 * 60 + round(hour.value % 1 * 100)
    is_bare = not hour.unit and hour.counts[:1] in ((), ("clock",), ("uhr",))
    return is_bare and hour.value <= 24 and (time.value - as_written) % 720 == 0


def _candidates(figure: Figure, index: Index) -> Iterator[Place]:
    if figure.kind == "time":
        minutes = (figure.value % 720, figure.value % 720 + 720)
        yield from index.figures_of(index.holding(f"@{value:g}" for value in minutes))
    elif figure.kind == "date":
        yield from index.figures_of(index.holding(t for t in figure.terms if "/" in t))
    else:
        yield from index.figures_of(index.holding(figure.terms))
        slack = max(arithmetic.tolerance(figure), figure.step)
        ends = (figure.value - slack, figure.value + slack)
        for scale in {1, 100, 0.01, 1e3, 1e6, 1e-6, figure.scale}:
            yield from index.between(ends[0] / scale, ends[1] / scale)
        for unit in units_like(figure.unit) if figure.unit else ():
            if figure.unit and (value := converted(figure.value, figure.unit, unit)):
                yield from index.between(value * 0.9, value * 1.1)


def matches(figure: Figure, hearing: Hearing, index: Index) -> Iterator[Place]:
    """The figures of the sources that bear a claim's figure out, those of its evidence first."""
    near = [at for _, at in hearing.nearest if at < len(index.passages)]
    seen: set[object] = set()
    for place in (*index.figures_of(near), *_candidates(figure, index)):
        theirs = place.figure
        if (key := (place.at, theirs.text, theirs.unit, theirs.counts, theirs.beside)) not in seen:
            seen.add(key)
            if says(figure, place.figure, index.is_scaled) and _fits(figure, place, hearing, index):
                yield place


def _fits(figure: Figure, place: Place, hearing: Hearing, index: Index) -> bool:
    """A small number occurs everywhere, so it must count the same thing."""
    theirs, passage = place.figure, index.passages[place.at]
    is_small = figure.kind == "number" and figure.value in range(32)
    if not (is_small and hearing.is_english and index.is_english) or (figure.unit and theirs.unit):
        return True
    if theirs.unit and figure.counts and not theirs.is_implied and not passage.column:
        return False
    if figure.unit and theirs.counts and not passage.column:
        return figure.unit.dimension == "money" or _share_a_word(figure.counts, theirs.counts)
    if _share_a_word(figure.counts, theirs.counts) or not (figure.counts or figure.unit):
        return True
    if not theirs.counts and place.at in (at for _, at in hearing.nearest[:1]):
        return True
    about = passage.under.union(*(near.terms for near in index.around(place.at)))
    return bool(passage.column) or not about.isdisjoint(w.stem for w in hearing.claim.words)


def _share_a_word(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    return not set(ours).isdisjoint(theirs)


def rivals(figure: Figure, hearing: Hearing, index: Index) -> list[Place]:
    """The figures of the evidence that measure the same kind of thing."""

    def is_alike(theirs: Figure, at: int) -> bool:
        passage = index.passages[at]
        if theirs.kind != figure.kind or theirs.is_implied:
            return False
        if figure.kind != "number":
            return True
        if figure.unit and theirs.unit:
            return figure.unit.dimension == theirs.unit.dimension
        is_near = 0.2 * theirs.value <= figure.value <= 5 * theirs.value
        if passage.column and PERCENT not in (figure.unit, theirs.unit):
            is_counted = not key_terms(passage.column).isdisjoint(figure.counts)
            is_small = figure.value <= 12 and figure.step == 1 and figure.counts
            is_named = not passage.under.isdisjoint(figure.beside)
            return is_counted or (is_named and is_near and not is_small)
        if figure.unit or theirs.unit:
            return False
        if figure.counts and theirs.counts:
            return _share_a_word(figure.counts, theirs.counts)
        if figure.value <= 12 and (figure.counts or theirs.counts):
            return bool(theirs.beside & set(figure.counts) or figure.beside & set(theirs.counts))
        return is_near and not figure.beside.isdisjoint(theirs.beside)

    places = index.figures_of(at for _, at in hearing.nearest)
    return [p for p in places if is_alike(*p) and not says(figure, p.figure, index.is_scaled)]


def affinity(figure: Figure, place: Place, hearing: Hearing, index: Index) -> float:
    """How well the words around a source's figure match those around the claim's."""
    passage = index.passages[place.at]
    close, own = place.figure.beside | passage.under, figure.terms
    return sum(
        index.weight(term) * (1 if term in close and term in figure.beside else _ELSEWHERE)
        for term in hearing.claim.terms
        if (term in close or term in passage.terms) and term not in own
    )


def slot_fit(place: Place, subject: frozenset[str], index: Index) -> float:
    """From 0 to 1, how far a source's figure is about these words."""
    passage = index.passages[place.at]
    there = passage.terms | passage.under
    words = [term for term in subject - FRAMING if term.isalpha()]
    held = (word in there for word in words)
    return min(sum(held) / min(len(words), 3), 1) if words else 0.5
