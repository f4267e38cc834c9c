"""The words of a claim that nothing given to the node has."""

import re
from statistics import median_low

from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.splitting import Claim
from handoff_watchdog.grounding.words import Word, stem

_USUAL_SHARE = 0.25


def is_given(word: Word, material: Material) -> bool:
    """Whether the material has a word, perhaps with another ending, as initials or in two parts."""
    term, index = word.stem, material.sources
    if material.has(term) or len(term) < 2:
        return True
    if word.text.rstrip("s").isupper() and len(term) < 6:
        return term in index.initials or term[:-1] in index.initials
    if len(term) >= 6 and term[:6] in index.beginnings:
        return True
    halves = ((term[:cut], term[cut:]) for cut in range(2, min(len(term), 30) - 1))
    return any(material.has(stem(first)) and material.has(rest) for first, rest in halves)


def hear_wording(hearing: Hearing, material: Material) -> None:
    """Note how much of a claim is in new words, and whether a name is among them."""
    claim = hearing.claim
    words = [w for w in claim.words if w.start >= claim.body and not _is_in_a_figure(w, claim)]
    if claim.is_advice or not words:
        return
    hearing.is_prose = True
    hearing.new_words = new = [word for word in words if not is_given(word, material)]
    size = len({word.stem for word in words}) + len(claim.figures) + 2
    said = ", ".join(word.text for word in new[:6])
    hearing.note("share of new words", len({word.stem for word in new}) / size, said)
    run = max(sum(word in new for word in words[at : at + 4]) for at in range(len(words)))
    hearing.note("run of new words", run / 3, said)
    names = [word.text for word in new if _is_a_name(word, claim)]
    hearing.note("name missing", bool(names), ", ".join(names[:4]))


def compare_wording(hearings: list[Hearing]) -> None:
    """New words tell less from a writer who rewords everything."""
    shares = [h.signs.get("share of new words", 0) for h in hearings if h.is_prose]
    usual = median_low(shares) if len(shares) > 1 else _USUAL_SHARE
    for hearing in hearings:
        if share := hearing.signs.get("share of new words"):
            size = share * max(1 - 2 * usual, 0)
            hearing.note("newer than the rest", size, hearing.details["share of new words"][0])


def _is_a_name(word: Word, claim: Claim) -> bool:
    before = claim.text[max(word.start - 2, 0) : word.start]
    return word.text.istitle() and bool(re.fullmatch(r"[\w,] ", before))


def _is_in_a_figure(word: Word, claim: Claim) -> bool:
    return any(
        f.start <= word.start < f.end or (f.unit and f.counts[:1] == (word.stem,))
        for f in claim.figures
    )
