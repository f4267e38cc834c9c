"""The words of a claim against the sources: what it adds, and what it puts in another's place."""

import math
import re
from itertools import pairwise

from handoff_watchdog.claims.lexicon import are_akin, entry, stem
from handoff_watchdog.claims.material import Hearing, Material
from handoff_watchdog.claims.passages import MONTH_NAMES, WEEKDAYS, Passage
from handoff_watchdog.claims.splitting import Claim
from handoff_watchdog.claims.words import Stance, Word

# Words that frame, join or report facts, and add none.
FRAMING = frozenset(
    stem(word)
    for word in re.findall(
        r"\w+",
        "according based given provided passage document source context article text data "
        "information detail summary summarize summarise overview brief concise answer question "
        "mention state say tell note report describe discuss explain indicate suggest show "
        "highlight cover focus refer list cite add claim reveal express emphasize conclude "
        "include contain consist involve feature offer provide give make take use come go put "
        "keep allow help mean need want know call name locate situate find see seem appear "
        "become remain stand serve receive follow lead result cause occur happen consider regard "
        "relate associate depend vary various variety range several number multiple different "
        "specific particular certain general overall main key primary typical usual often common "
        "currently now recently later previously originally initially finally first second third "
        "next last meanwhile despite instead rather addition additional further example instance "
        "term way thing part type kind sort aspect factor option point fact case matter piece "
        "total approximately roughly nearly almost more most less least one new able available "
        "possible likely actually really quite especially specifically notably respectively "
        "together after before due time sure think believe short well known people person "
        "individual customer user reviewer praise mixed positive negative experience",
    )
)
_CALENDAR = frozenset(map(stem, (*MONTH_NAMES, *WEEKDAYS)))
_MOST_FAMILIAR = 12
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
    index = material.sources
    return word.stem in index.implied or any(kin in index for kin in entry(word.stem).implies)


def is_a_name(word: Word, hearing: Hearing) -> bool:
    text, sort = hearing.claim.text, entry(word.stem).sort
    if word.stem in FRAMING or word.start < hearing.claim.body:
        return False
    opens = not re.search(r"[\w,] [\"'“(]?$", text[max(word.start - 3, 0) : word.start])
    if opens or word.text.isupper():
        return word.text[0].isupper() and sort in ("name", "") and len(word.text) > 3
    return word.text[0].isupper() or (sort == "name" and text.islower())


def hear_wording(hearing: Hearing, material: Material) -> None:
    claim = hearing.claim
    words = [w for w in claim.words if w.stem not in FRAMING and not _is_in_a_figure(w, hearing)]
    words = [w for w in words if w.start >= claim.body]
    new = [word for word in words if not is_given(word, material)]
    _substitutes(hearing, material)
    if claim.is_advice or not words:
        return
    strange = {w.stem: w for w in new if not is_implied(w, material)}
    names = [w for w in strange.values() if is_a_name(w, hearing)]
    said = ", ".join(word.text for word in list(strange.values())[:6])
    hearing.note("new names", math.log1p(len(names)), ", ".join(w.text for w in names[:4]))
    proper = [w.text for w in names if entry(w.stem).sort in ("name", "") and _is_proper(w, claim)]
    hearing.note("name missing", bool(proper), ", ".join(proper[:4]))
    mass = sum(1 - entry(term).familiarity / _MOST_FAMILIAR for term in strange)
    things = sum(entry(term).sort in ("thing", "name", "") for term in strange)
    hearing.note("new words", math.log1p(mass), said)
    hearing.note("new things", math.log1p(things), said)
    size = len({word.stem for word in words}) + len(claim.figures) + 1
    hearing.note("share of new words", len(strange) / size, said)
    hearing.note("mostly new", max(len(strange) / size - 0.5, 0) * math.log1p(mass), said)
    hearing.note("many new words", min(max(mass - 4, 0), 8) / 4, said)
    hearing.note("share of reworded", len({w.stem for w in new}) / size, said)
    hearing.note("run of new words", math.log(max(_longest_run(words, new), 1)), said)
    _scatter(hearing, material, [word for word in words if word.stem in material.sources])


def compare_wording(hearings: list[Hearing]) -> None:
    """New words tell less from a writer who rewords everything."""
    shares = sorted(h.signs.get("share of reworded", 0) for h in hearings if h.claim.words)
    usual = shares[(len(shares) - 1) // 2] if len(shares) > 1 else _USUAL_SHARE
    for hearing in hearings:
        if share := hearing.signs.get("share of new words"):
            size = share * max(1 - 2 * usual, 0)
            hearing.note("newer than the rest", size, hearing.details["share of new words"][0])


def _is_proper(word: Word, claim: Claim) -> bool:
    """Capitalised for no other reason than that it is a name."""
    before = claim.text[max(word.start - 2, 0) : word.start]
    is_inside = bool(re.fullmatch(r"[\w,] ", before))
    return word.text.istitle() and is_inside and word.stem not in _CALENDAR


def _is_in_a_figure(word: Word, hearing: Hearing) -> bool:
    return any(
        f.start <= word.start < f.end or (f.unit and f.counts[:1] == (word.stem,))
        for f in hearing.claim.figures
    )


def _longest_run(words: list[Word], new: list[Word]) -> int:
    starts = {word.start for word in new}
    marks = "".join("x" if word.start in starts else " " for word in words)
    return max(map(len, marks.split()), default=0)


def _scatter(hearing: Hearing, material: Material, known: list[Word]) -> None:
    """Words that the sources have, but not together."""
    index = material.sources
    if not hearing.nearest or index.passages[hearing.nearest[0][1]].column:
        return
    near = index.around(hearing.nearest[0][1])
    near += [index.passages[at] for _, at in hearing.nearest[1:2]]
    there = frozenset(material.question).union(*(p.terms | p.under for p in near))
    stray = {word.stem: word.text for word in known if word.stem not in there}
    said = ", ".join(list(stray.values())[:6])
    hearing.note("words from elsewhere", math.log1p(sum(map(index.weight, stray))), said)
    pairs = [(a.stem, b.stem) for a, b in pairwise(known) if a.clause == b.clause]
    hearing.note("new pairs", sum(pair not in index.pairs for pair in pairs) / (len(pairs) + 2))


def _substitutes(hearing: Hearing, material: Material) -> None:
    """A word that stands where the evidence has its opposite, or another name."""
    index, claim = material.sources, hearing.claim
    if not hearing.nearest:
        return
    best, ours = hearing.nearest[0][0], set(claim.terms)
    near = [index.passages[at] for score, at in hearing.nearest[:3] if score >= 0.7 * best]
    there = frozenset().union(*(passage.terms | passage.under for passage in near))
    others = [(other, p) for p in near for other in p.words if other.stem not in ours]
    for word in claim.words:
        if word.stem in there or word.start < claim.body or _is_in_a_figure(word, hearing):
            continue
        own = entry(word.stem)
        is_name = is_a_name(word, hearing) and word.stem not in material.request
        for other, passage in others if own.opposites or is_name else ():
            if other.stem in own.opposites:
                is_turned = (word.stance == Stance.DENIED) != (other.stance == Stance.DENIED)
                has_a_twin = any(o.stem in own.implies for o, p in others if p is passage)
                sign = "" if is_turned or has_a_twin else "opposite word"
            elif is_name and word.stance != Stance.DENIED:
                sign = _other_name(word, other, passage, material)
            else:
                continue
            if sign:
                hearing.note(sign, same_slot(word, claim.words, other, passage), word.text, passage)


def _other_name(word: Word, other: Word, passage: Passage, material: Material) -> str:
    if word.stem in _CALENDAR:
        is_alike = other.stem in _CALENDAR and (word.stem in WEEKDAYS) == (other.stem in WEEKDAYS)
        spans = sum(w.stem in _CALENDAR for w in passage.words) > 1
        return "other day" if is_alike and not (spans or passage.column) else ""
    is_proper = entry(other.stem).sort in ("name", "") or other.start > 2
    if not (other.text.istitle() and is_proper) or other.stem in _CALENDAR:
        return ""
    if word.stem in material.sources:
        return "" if passage.column else "name from elsewhere"
    return "" if is_given(word, material) or are_akin(word.stem, other.stem) else "other name"


def same_slot(word: Word, words: list[Word], other: Word, passage: Passage) -> float:
    """From 0 to 1, how far two words have the same neighbours."""

    def neighbours(middle: Word, among: list[Word]) -> set[str]:
        at = next(at for at, w in enumerate(among) if w is middle)
        return {w.stem for w in among[max(at - 3, 0) : at + 4]} - {middle.stem}

    ours, theirs = neighbours(word, words), neighbours(other, passage.words)
    shared = len(ours & theirs) + 0.5 * len(ours & (passage.terms | passage.under) - theirs)
    return min(shared / max(min(len(ours), len(theirs), 3), 1), 1) if ours else 0.5
