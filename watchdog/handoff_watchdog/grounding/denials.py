"""A claim that denies what its evidence affirms, or the reverse, or turns a direction round."""

import re

from handoff_watchdog.grounding.index import Index
from handoff_watchdog.grounding.lexicon import are_akin, entry, stem
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.passages import Passage, key_terms
from handoff_watchdog.grounding.swaps import closeness, same_slot
from handoff_watchdog.grounding.vocabulary import FRAMING, GENERAL, stems_of
from handoff_watchdog.grounding.words import Stance, Word

_LIGHT = stems_of("available currently presently now actually really")
_HOLDERS = stems_of("attributes properties flags settings listing record product")
_COMMON = 4
_WEAK_IN_A_KEY = stems_of("good accept allow enable support require")


def hear_denials(hearing: Hearing, material: Material) -> None:
    index = material.sources
    _flags(hearing, index)
    if not hearing.nearest:
        return
    best = hearing.nearest[0][0]
    near = [index.passages[at] for score, at in hearing.nearest if score >= 0.6 * best]
    words = [word for word in hearing.claim.words if word.start >= hearing.claim.body]
    for word in words:
        _reversed(word, words, near, hearing)
    _directions(words, near, hearing)


def _reversed(word: Word, words: list[Word], near: list[Passage], hearing: Hearing) -> None:
    if word.stance not in (Stance.AFFIRMED, Stance.DENIED) or word.stem in _LIGHT:
        return
    uses = [(other, p) for p in near for other in p.words if other.stem == word.stem]
    if not uses and word.stance == Stance.DENIED:
        uses = [(o, p) for p in near[:1] for o in p.words if are_akin(o.stem, word.stem)]
    uses = [(other, passage) for other, passage in uses if not passage.column]
    if all(other.stance in (word.stance, Stance.UNCLEAR) for other, _ in uses):
        return
    fits = [(same_slot(word, words, other, p), other, p) for other, p in uses]
    fit, other, passage = max(fits, key=lambda use: use[0])
    stances = {rival.stance for size, rival, _ in fits if size >= 0.6 * fit}
    ours = {w.stem for w in words if w.clause == word.clause}
    theirs = [w for w in passage.words if w.clause == other.clause]
    # "Not expensive" and "cheap" agree.
    if any(entry(w.stem).opposites & (ours - passage.terms) for w in theirs):
        return
    if word.stance == Stance.DENIED and stances == {Stance.AFFIRMED}:
        is_shared = any(w.stance > Stance.UNCLEAR and w.stem in ours for p in near for w in p.words)
        sign, size = "denial added", fit * (0.4 if is_shared else 1)
    elif word.stance == Stance.AFFIRMED and stances == {Stance.DENIED}:
        denied = {w.stem for w in theirs}
        is_kept = any(w.stance != Stance.AFFIRMED and w.stem in denied for w in words)
        sign, size = "denial dropped", fit * (0.4 if is_kept else 1)
    else:
        return
    size *= 1 if other.stem == word.stem else 0.6
    hearing.note(sign, size, word.text, passage)
    hearing.note(
        "turned in the same words", size * closeness(word, words, passage), word.text, passage
    )


def _flags(hearing: Hearing, index: Index) -> None:
    """A field that is false or null is easily told as a fact."""
    words = hearing.claim.words
    terms = {word.stem for word in words}
    joined = re.findall(r"(\w+)-(\w+)", hearing.claim.text.lower())
    terms.update(stem(first + second) for first, second in joined)
    for word in words:
        flags = [index.passages[at] for at in index.flags.get(word.stem, [])[:50]]
        flags = [flag for flag in flags if _names(word, terms, flag)]
        if not flags or word.stance == Stance.UNCLEAR:
            continue
        # Of several records, those that the claim names.
        most = max(len(terms & flag.under) for flag in flags)
        stances = {flag.flag for flag in flags if len(terms & flag.under) == most}
        by = next(flag for flag in flags if len(terms & flag.under) == most)
        is_said = any(index.passages[at].flag is None for at in index.holding([word.stem]))
        size = 0.4 if is_said else 1
        if stances == {Stance.UNKNOWN}:
            hearing.note("null told as a fact", size, word.text, by)
        elif stances == {Stance.DENIED} and word.stance == Stance.AFFIRMED:
            hearing.note("flag reversed", size, word.text, by)
        elif stances == {Stance.AFFIRMED} and word.stance == Stance.DENIED:
            hearing.note("flag reversed", 1, word.text, by)


def _names(word: Word, terms: set[str], flag: Passage) -> bool:
    """Whether a claim with this word speaks of a field, and does not just share a word with it."""
    own = [w.stem for w in flag.words if w.stem not in FRAMING | _WEAK_IN_A_KEY]
    if word.stem not in own:
        return word.stem not in flag.terms
    if word.stem != own[-1] or (word.stem in GENERAL and flag.flag == Stance.UNKNOWN):
        return False
    # "Seating" is not "outdoor seating", nor is every "lot" a parking lot.
    company = {term for term in own[-2:-1] if entry(term).sort == "quality"}
    if len(own) == 1 and (len(word.stem) <= 3 or entry(word.stem).familiarity > _COMMON):
        company = set(key_terms(flag.parent) - GENERAL - _HOLDERS)
    return not company or any(a == b or are_akin(a, b) for a in company for b in terms)


def _directions(words: list[Word], near: list[Passage], hearing: Hearing) -> None:
    """From Oslo to Rome, where the evidence goes from Rome to Oslo."""
    ours = {(word.role, word.stem) for word in words if word.role}
    theirs = {(word.role, word.stem) for passage in near for word in passage.words if word.role}
    for origin in (term for role, term in sorted(ours - theirs) if role == "from"):
        ends = (term for role, term in ours if role == "to" and ("from", term) in theirs)
        if ("to", origin) in theirs and any(ends):
            hearing.note("direction reversed", 1, next(w.text for w in words if w.stem == origin))
