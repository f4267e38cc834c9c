"""A word that stands where the evidence has its opposite, or another name."""

from handoff_watchdog.grounding.lexicon import entry
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.passages import WEEKDAYS, Passage
from handoff_watchdog.grounding.vocabulary import FRAMING
from handoff_watchdog.grounding.wording import (
    CALENDAR,
    is_a_name,
    is_given,
    is_implied,
    is_in_a_figure,
    is_misspelt,
)
from handoff_watchdog.grounding.words import Stance, Word


def hear_swaps(hearing: Hearing, material: Material) -> None:
    index, claim = material.sources, hearing.claim
    if not hearing.nearest:
        return
    best, ours = hearing.nearest[0][0], set(claim.terms)
    near = [index.passages[at] for score, at in hearing.nearest[:3] if score >= 0.7 * best]
    there = frozenset().union(*(passage.terms | passage.under for passage in near))
    others = [(other, p) for p in near for other in p.words if other.stem not in ours]
    for word in claim.words:
        if word.stem in there or word.start < claim.body or is_in_a_figure(word, hearing):
            continue
        own = entry(word.stem)
        is_name = is_a_name(word, hearing) and word.stem not in material.request
        for other, passage in others if own.opposites or is_name else ():
            if other.stem in own.opposites:
                is_turned = (word.stance == Stance.DENIED) != (other.stance == Stance.DENIED)
                has_a_twin = any(o.stem in own.implies for o, p in others if p is passage)
                # "Come" and "go" seldom disagree.
                is_light = word.stem in FRAMING and own.sort == "verb"
                sign = "" if is_turned or has_a_twin or is_light else "opposite word"
            elif is_name and word.stance != Stance.DENIED:
                sign = _other_name(word, other, passage, hearing, material)
            else:
                continue
            if sign:
                fit = same_slot(word, claim.words, other, passage)
                hearing.note(sign, fit, word.text, passage)
                close = fit * closeness(word, claim.words, passage)
                more = "turned" if sign == "opposite word" else "swapped"
                hearing.note(f"{more} in the same words", close, word.text, passage)


def _other_name(
    word: Word, other: Word, passage: Passage, hearing: Hearing, material: Material
) -> str:
    if word.stem in CALENDAR:
        is_alike = other.stem in CALENDAR and (word.stem in WEEKDAYS) == (other.stem in WEEKDAYS)
        spans = sum(w.stem in CALENDAR for w in passage.words) > 1
        return "other day" if is_alike and not (spans or passage.column) else ""
    is_proper = entry(other.stem).sort in ("name", "") or other.start > 2
    if not (other.text.istitle() and is_proper) or other.stem in CALENDAR:
        return ""
    if word.stem in material.sources:
        # A name that the sources repeat is their subject, which any sentence may name.
        is_usual = len(material.sources.postings[word.stem]) > 1
        return "" if passage.column or is_usual else "name from elsewhere"
    is_known = is_given(word, material) or is_implied(word, material)
    return "" if is_known or is_misspelt(word, hearing, material) else "other name"


def same_slot(word: Word, words: list[Word], other: Word, passage: Passage) -> float:
    """From 0 to 1, how far two words have the same neighbours."""

    def neighbours(middle: Word, among: list[Word]) -> set[str]:
        at = next(at for at, w in enumerate(among) if w is middle)
        return {w.stem for w in among[max(at - 3, 0) : at + 4]} - {middle.stem}

    ours, theirs = neighbours(word, words), neighbours(other, passage.words)
    shared = len(ours & theirs) + 0.5 * len(ours & (passage.terms | passage.under) - theirs)
    return min(shared / max(min(len(ours), len(theirs), 3), 1), 1) if ours else 0.5


def closeness(word: Word, words: list[Word], passage: Passage) -> float:
    """From 0 to 1, how nearly the rest of a word's clause is the passage's own."""
    there = passage.terms | passage.under
    rest = {w.stem for w in words if w.clause == word.clause} - {word.stem} - FRAMING
    held = sum(term in there or not there.isdisjoint(entry(term).implies) for term in rest)
    return (held / len(rest)) ** 2 * min(len(rest) / 2, 1) if rest else 0
