"""A claim that denies what its evidence affirms, or the reverse, or turns a direction round."""

import re

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.grounding.claim_words import Stance, Word
from handoff_watchdog.grounding.index import Index
from handoff_watchdog.grounding.lexicon import stem
from handoff_watchdog.grounding.material import Hearing
from handoff_watchdog.grounding.passages import Passage, key_terms
from handoff_watchdog.grounding.swaps import hear_swaps

_JOURNEY = regex(r"\bfrom (?:the )?(\w+)(?: \w+)? to (?:the )?(\w+)", re.IGNORECASE)
_SHORT_WORD = 3


def hear_denials(hearing: Hearing, index: Index) -> None:
    """Note each way in which a claim says the opposite of its evidence in the same words."""
    best = hearing.nearest[0][0] if hearing.nearest else 0
    near = [index.passages[at] for score, at in hearing.nearest if score >= 0.6 * best]
    _hear_flags(hearing, index)
    if sentences := [passage for passage in near if not passage.column]:
        hear_swaps(hearing, sentences)
    ours = _JOURNEY.findall(hearing.claim.text.lower())
    theirs = [ends for passage in near for ends in _JOURNEY.findall(passage.quoted.lower())]
    for origin, end in ours:
        if (end, origin) in theirs and (origin, end) not in theirs:
            hearing.note("direction reversed", 1, origin)


def _hear_flags(hearing: Hearing, index: Index) -> None:
    """A field that is false or null is easily told as a fact."""
    words = hearing.claim.words
    terms = {word.stem for word in words}
    joined = re.findall(r"(\w+)-(\w+)", hearing.claim.text.lower())
    terms.update(stem(first + second) for first, second in joined)
    for word in words:
        flags = [index.passages[at] for at in index.flags.get(word.stem, [])[:50]]
        flags = [flag for flag in flags if _names(word, terms, flag, index)]
        if not flags or word.stance == Stance.UNCLEAR:
            continue
        # Of several records, those that the claim names.
        most = max(len(terms & flag.under) for flag in flags)
        flags = [flag for flag in flags if len(terms & flag.under) == most]
        stances = {flag.flag for flag in flags}
        is_said = any(index.passages[at].flag is None for at in index.holding([word.stem]))
        size = 0.4 if is_said and word.stance == Stance.AFFIRMED else 1
        if stances == {Stance.UNKNOWN}:
            hearing.note("null told as a fact", not is_said, word.text, flags[0])
        elif len(stances) == 1 and word.stance not in stances:
            hearing.note("flag reversed", size, word.text, flags[0])


def _names(word: Word, terms: set[str], flag: Passage, index: Index) -> bool:
    """Whether a claim with this word speaks of a field, and does not just share a word with it."""
    own = [stem(part) for part in flag.column.split()]
    if word.stem not in own:
        # Two words of the key, written as one.
        return True
    # "Seating" is not "outdoor seating", nor is every "lot" a parking lot.
    company = set(own[-2:-1])
    if len(own) == 1 and len(word.stem) <= _SHORT_WORD:
        company = set(key_terms(flag.parent))
    # A word that many keys begin with, such as "accepts", names none of them.
    is_a_prefix = len(own) > 1 and len(index.holding(company)) != 1
    return word.stem == own[-1] and (is_a_prefix or not company or not company.isdisjoint(terms))
