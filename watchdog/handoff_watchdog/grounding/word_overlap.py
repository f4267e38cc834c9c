"""The words of a claim against the sources: what it adds."""

import math
import re
from difflib import get_close_matches

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.grounding.claim_words import Word, stems_of
from handoff_watchdog.grounding.lexicon import entry, stem
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.splitting import Claim
from handoff_watchdog.grounding.vocabulary import FRAMING, GENERAL
from handoff_watchdog.text.dates import MONTHS, WEEKDAYS

CALENDAR = stems_of(" ".join((*MONTHS, *WEEKDAYS)))
_SUMS_UP = regex(
    r"^\W*(?:overall|in (?:summary|conclusion|short|general)|to sum|ultimately|by following)"
    r"|\b(?:reviews|reviewers|ratings|feedback|patrons|customers|guests|diners)\b",
    re.IGNORECASE,
)
_OF_A_SUMMING_UP = 0.6
_EXCUSED = 0.25
_MOST_FAMILIAR = 14
_USUAL_SHARE = 0.25


def is_given(word: Word, material: Material) -> bool:
    """Written in the material, perhaps in another form."""
    term, index = word.stem, material.sources
    if material.has(term) or len(term) < 2:
        return True
    if word.text.rstrip("s").isupper() and len(term) < 6:
        return term in index.initials or term[:-1] in index.initials
    if word.text.istitle() and any(_abbreviates(short, term) for short in index.acronyms):
        return True
    if len(term) >= 6 and term[:6] in index.beginnings:
        return True
    halves = ((term[:cut], term[cut:]) for cut in range(2, min(len(term), 30) - 1))
    return any(material.has(stem(first)) and material.has(rest) for first, rest in halves)


def _abbreviates(short: str, term: str) -> bool:
    """As CA does California."""
    is_a_place = entry(term).sort == "name"
    return is_a_place and term[0] == short[0] and short[1] in term[1:]


def is_implied(word: Word, material: Material) -> bool:
    """Whether the sources have a synonym of it, or a more particular or more general word."""
    index = material.sources
    return word.stem in index.implied or any(kin in index for kin in entry(word.stem).implies)


def _is_a_name(word: Word, hearing: Hearing) -> bool:
    text, sort = hearing.claim.text, entry(word.stem).sort
    if word.stem in FRAMING or word.start < hearing.claim.body:
        return False
    opens = not re.search(r"[\w,] [\"'“(]?$", text[max(word.start - 3, 0) : word.start])
    if opens or word.text.isupper():
        return word.text[0].isupper() and sort in ("name", "") and len(word.text) > 3
    return word.text[0].isupper() or (sort == "name" and text.islower())


def hear_wording(hearing: Hearing, material: Material) -> None:
    """Note how much of a claim is in new words, and whether a name is among them."""
    claim = hearing.claim
    words = [w for w in claim.words if w.start >= claim.body and not _is_in_a_figure(w, hearing)]
    if claim.is_advice or not words:
        return
    new = {
        w.stem: w
        for w in words
        if not is_given(w, material) and not _is_misspelt(w, hearing, material)
    }
    size = len({word.stem for word in words} - FRAMING) + len(claim.figures) + 2
    hearing.new_words = list(new.values())
    hearing.reworded = len(new.keys() - FRAMING) / size
    weight = _OF_A_SUMMING_UP if _SUMS_UP.search(claim.text) else 1
    novelty = {term: weight * _novelty(word, material) for term, word in new.items()}
    said = ", ".join(new[term].text for term in sorted(new, key=lambda term: -novelty[term])[:6])
    run = [novelty.get(word.stem, 0) for word in words]
    hearing.note("new words", math.log1p(sum(novelty.values())), said)
    hearing.note("share of new words", sum(novelty.values()) / size, said)
    hearing.note("run of new words", max(sum(run[at : at + 4]) for at in range(len(run))) / 3, said)
    names = [w for w in new.values() if _is_a_name(w, hearing) and not is_implied(w, material)]
    proper = [w.text for w in names if entry(w.stem).sort in ("name", "") and _is_proper(w, claim)]
    hearing.note("new names", math.log1p(len(names)), ", ".join(w.text for w in names[:4]))
    hearing.note("name missing", bool(proper), ", ".join(proper[:4]))


def compare_wording(hearings: list[Hearing]) -> None:
    """New words tell less from a writer who rewords everything."""
    shares = sorted(h.reworded for h in hearings if h.reworded is not None)
    usual = shares[(len(shares) - 1) // 2] if len(shares) > 1 else _USUAL_SHARE
    for hearing in hearings:
        if share := hearing.signs.get("share of new words"):
            size = share * max(1 - 2 * usual, 0)
            hearing.note("newer than the rest", size, hearing.details["share of new words"][0])


def _novelty(word: Word, material: Material) -> float:
    """From 0 to 1, how much a word that the material lacks adds to it."""
    rarity = 1 - entry(word.stem).familiarity / _MOST_FAMILIAR
    excuses = is_implied(word, material) + (word.stem in GENERAL)
    return rarity * _EXCUSED**excuses


def _is_misspelt(word: Word, hearing: Hearing, material: Material) -> bool:
    """A rare word of the evidence, with a letter lost or spelled another way."""
    if entry(word.stem).sort or len(word.stem) < 4:
        return False
    there = (term for _, at in hearing.nearest[:2] for term in material.sources.passages[at].terms)
    return bool(get_close_matches(word.stem, [t for t in there if t[0] == word.stem[0]], 1, 0.85))


def _is_proper(word: Word, claim: Claim) -> bool:
    """Capitalised for no other reason than that it is a name."""
    before = claim.text[max(word.start - 2, 0) : word.start]
    is_inside = bool(re.fullmatch(r"[\w,] ", before))
    return word.text.istitle() and is_inside and word.stem not in CALENDAR


def _is_in_a_figure(word: Word, hearing: Hearing) -> bool:
    return any(
        f.start <= word.start < f.end or (f.unit and f.counts[:1] == (word.stem,))
        for f in hearing.claim.figures
    )
