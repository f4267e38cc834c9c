"""Each figure of a payload: found in the sources, misplaced, worked out, changed or missing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from handoff_watchdog.grounding import same_figures, working
from handoff_watchdog.grounding.claim_words import Stance
from handoff_watchdog.grounding.index import Place
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.passages import Passage
from handoff_watchdog.grounding.same_figures import says
from handoff_watchdog.grounding.stated_figures import Figure
from handoff_watchdog.grounding.vocabulary import FRAMING, GENERAL
from handoff_watchdog.text.dates import WEEKDAYS
from handoff_watchdog.text.units import UNITS

_RELATIVE_DAYS = (*WEEKDAYS, "today", "tomorrow", "yesterday", "tonight")
_CONSTANTS = (1, 2, 3, 4, 5, 7, 12, 24, 52, 60, 100, 365, 1000)
_MOST_FIGURES = 500
# Trying the sums that might give a figure takes milliseconds.
_MOST_SEARCHES = 40
_REACH = 20


@dataclass(slots=True)
class _Told:
    """A figure of the payload."""

    figure: Figure
    hearing: Hearing
    found: list[Place]
    is_given: bool
    luck: float = 0


def hear_figures(hearings: Sequence[Hearing], material: Material) -> None:
    """Note the signs against each figure. One claim's may be worked out from another's."""
    pairs = [(figure, hearing) for hearing in hearings for figure in hearing.claim.figures]
    told = [_looked_up(*pair, material) for pair in pairs[:_MOST_FIGURES]]
    lacking = [at for at, one in enumerate(told) if not one.is_given][:_MOST_SEARCHES]
    # Twice, since a result may come before its working.
    for _ in range(2):
        had = [told[at].luck for at in lacking]
        for at in lacking:
            told[at].luck = told[at].luck or _luck(at, told, material)
        if had == [told[at].luck for at in lacking]:
            break
    for at, one in enumerate(told):
        others = [other.figure for other in told[max(at - _REACH, 0) : at + _REACH]]
        if at in lacking:
            _explain(one, others, material)
        elif one.found and not one.hearing.signs.get("figure misplaced"):
            lead, rival = _better_placed(one, material)
            if lead > 0.3 and not (_computes(one, material) and _luck(at, told, material)):
                one.hearing.note("figure misplaced", min(lead, 1), one.figure.text, rival)


def _looked_up(figure: Figure, hearing: Hearing, material: Material) -> _Told:
    found = list(islice(same_figures.matches(figure, hearing, material.sources), 40))
    exact = [place.figure for place in found if place.figure.value == figure.value]
    if figure.bound and exact and all(theirs.bound == -figure.bound for theirs in exact):
        by = material.sources.passages[found[0].at]
        # With a denial on both sides, one of them may have been taken for part of the bound.
        stances = [{word.stance for word in words} for words in (hearing.claim.words, by.words)]
        if not all(Stance.DENIED in side for side in stances):
            hearing.note("bound reversed", 1, figure.text, by)
    is_constant = figure.value in _CONSTANTS and working.has_a_formula(hearing.claim.text)
    is_foreign = not (hearing.is_english and material.sources.is_english)
    is_given = (
        found
        or is_constant
        or any(same_figures.matches(figure, hearing, material.request))
        or (is_foreign and _may_be_in_another_spelling(figure, material))
    )
    return _Told(figure, hearing, found, bool(is_given))


def _may_be_in_another_spelling(figure: Figure, material: Material) -> bool:
    """Other languages part thousands with a point, and have their own dates, times and scales."""
    kinds = (theirs.kind for theirs, _ in material.sources.places)
    if figure.value <= 31 and not figure.unit and not {"date", "time"}.isdisjoint(kinds):
        return True
    values = (figure.value * 1000.0**power for power in range(-3, 4))
    return any(material.sources.between(value * 0.9999, value * 1.0001) for value in values)


def _computes(one: _Told, material: Material) -> bool:
    return working.computes(one.figure, one.hearing, material)


def _luck(at: int, told: list[_Told], material: Material) -> float:
    one, near = told[at], range(max(at - _REACH, 0), min(at + _REACH, len(told)))
    # A wrong figure counts once, and not again in what is worked out from it.
    usable = [n for n in near if n < at or (n > at and (told[n].is_given or told[n].luck))]
    usable.sort(key=lambda n: (told[n].hearing is not one.hearing, abs(n - at)))
    stated = [told[n].figure for n in usable]
    if any(says(one.figure, earlier) for earlier in stated if earlier.digits > 1):
        return 1e-6
    if one.figure.kind in ("date", "time"):
        return 1e-6 * working.follows(one.figure, one.hearing, material, stated)
    return working.luck(one.figure, one.hearing, material, stated)


def _better_placed(one: _Told, material: Material) -> tuple[float, Passage | None]:
    """By how much another figure of the evidence fits the claim's words better than its own."""
    figure, hearing, index = one.figure, one.hearing, material.sources

    def affinity(place: Place) -> float:
        return same_figures.affinity(figure, place, hearing, index)

    same_clause = [f for f in hearing.claim.figures if f.beside == figure.beside]
    rivals = [
        rival
        for rival in (same_figures.rivals(figure, hearing, index) if hearing.is_english else ())
        if rival.figure.bound or not figure.bound
        if figure.value / 100 <= rival.figure.value <= figure.value * 100
        if not any(says(ours, rival.figure) for ours in same_clause)
    ]
    own = max(one.found, key=affinity)
    is_alone = all(f.kind == "date" for f in hearing.claim.figures)
    if not rivals or ((is_alone or figure.kind == "time") and index.passages[own.at].column):
        return 0, None
    rival = max(rivals, key=affinity)
    # A summary joins sentences, and keeps the figures of each.
    is_kept = any(says(ours, rival.figure) for ours in hearing.claim.figures)
    if is_kept and rival.at != own.at and not index.passages[own.at].column:
        return 0, None
    return affinity(rival) - affinity(own), index.passages[rival.at]


def _replaced(one: _Told, others: list[Figure], material: Material) -> tuple[float, Passage | None]:
    """How surely the figure stands where the evidence has another, which the payload drops."""
    figure, hearing, index = one.figure, one.hearing, material.sources
    unit = figure.counts[:1] if figure.unit else ()
    subjects = [figure.beside.difference(unit)]
    subjects += [frozenset(material.question)] if hearing.claim.is_terse else []
    subjects = [subject for subject in subjects if subject - FRAMING]
    fits = [
        (
            max(
                (same_figures.slot_fit(rival, subject, index) for subject in subjects), default=0.5
            ),
            -rank,
            index.passages[rival.at],
        )
        for rank, rival in enumerate(same_figures.rivals(figure, hearing, index))
        if not any(says(ours, rival.figure, index.is_scaled) for ours in others)
        # "Over 40" is true of 52.
        if not (figure.bound > 0 == rival.figure.bound and rival.figure.value > figure.value)
    ]
    fit, _, passage = max(fits, default=(0, 0, None))
    return fit, passage


def _has_another_unit(ours: Figure, theirs: Figure, others: list[Figure]) -> bool:
    """Thirty weeks for thirty days."""
    if not (ours.unit and theirs.unit) or any(says(other, theirs) for other in others):
        return False
    return ours.value == theirs.value and ours.unit.dimension == theirs.unit.dimension


def _explain(one: _Told, others: list[Figure], material: Material) -> None:
    """Note what it means that the sources lack a figure."""
    figure, hearing, index = one.figure, one.hearing, material.sources
    fit, rival = _replaced(one, others, material)

    def note(sign: str, size: float = 1) -> None:
        hearing.note(sign, size, figure.text, rival if fit else None)

    if figure.kind in ("date", "time"):
        is_relative = figure.kind == "date" and any(map(material.has, _RELATIVE_DAYS))
        if not (one.luck or (is_relative and not index.has_dates)):
            note("date missing")
        return
    is_small = figure.kind == "number" and figure.value <= 12 and figure.step == 1
    is_a_count = is_small and not figure.unit
    is_a_tally = is_a_count or (is_small and figure.unit == UNITS["day"])
    if is_a_tally and figure.value in index.list_sizes and (fit < 0.6 or (rival and rival.column)):
        return
    # "Three steps" counts the payload's own.
    if is_a_count and not fit and GENERAL.intersection(figure.counts[-1:]):
        return
    near = index.figures_of(at for _, at in hearing.nearest[:1])
    if fit > 0.3 and any(_has_another_unit(figure, theirs, others) for theirs, _ in near):
        note("unit changed")
    computes, has_a_formula = _computes(one, material), working.has_a_formula(hearing.claim.text)
    # A sum that could hardly have come out by luck clears a figure.
    doubt = max(1 + math.log(one.luck) / 5, 0) if one.luck else 1
    if computes and one.luck:
        note("figure worked out", doubt)
    elif hearing.claim.is_advice and fit < 0.6:
        return
    elif computes and figure.kind == "number" and (fit < 0.6 or has_a_formula):
        note("result not reached" if working.is_searched_whole(material) else "result not found")
    else:
        is_a_span = is_small and figure.unit and figure.unit.dimension == "time"
        is_slight = is_a_count or is_a_span
        sign = "figure worked out" if one.luck else "figure missing"
        note("count missing" if is_slight else sign, doubt)
        note("figure in a field", doubt * hearing.claim.is_a_field)
        note("count changed" if is_slight else "figure changed", fit * math.sqrt(doubt))
