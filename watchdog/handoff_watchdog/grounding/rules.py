"""A prohibition or a requirement of a request, and what a brief makes of it."""

from collections import Counter
from itertools import pairwise

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.grounding.claim_words import Stance, Word, stems_of
from handoff_watchdog.grounding.index import Index
from handoff_watchdog.grounding.lexicon import entry
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.passages import Passage
from handoff_watchdog.grounding.vocabulary import FRAMING
from handoff_watchdog.text.prohibitions import forbids

_REQUIRES = regex(
    r"(?i)\b(?:must|ha(?:s|ve) to|needs? to (?:be|have|stay)|required|essential|mandatory|only"
    r"|make sure|always|(?<!the )first(?=\W*$))\b"
)
# Ways to keep a prohibition with no denial in them.
_HOLDS_BACK = regex(
    r"(?i)\b(?:leav|keep|stay|remain|preserv|retain|ignor|omit|withh[eo]ld|protect|spar|steer|drop|hid"
    r"|remov|filter|confidential|secret|private|anonym|only\b|other than|apart from|besides|intact"
    r"|as.is\b|un\w+(?:ed|nt)\b|allerg|free\b|\w+less\b|safe\b)"
)
_BAN_KEYS = stems_of("avoid exclude excluded forbidden prohibited banned never dont")
_RULE_KEYS = stems_of("constraints requirements restrictions rules")
_GENERIC = FRAMING | stems_of(
    "book allowed required essential circumstances absolutely work touch acceptable leave alone "
    "ignore skip always buy eat pass ok"
)
_ALTERNATIVE = regex(r",? n?or ")
_FEW = 0.3


def hear_rules(
    text: str, clause: Passage, uses: Counter[str], hearing: Hearing, brief: Index, given: Material
) -> None:
    """Note a rule that the brief drops or reverses. `uses` counts the clauses with each term."""
    is_a_ban = bool(forbids(text) or _BAN_KEYS & clause.under)
    if any(figure.bound and not figure.is_implied for figure in clause.figures):
        return
    words = [word for word in clause.words if word.stem not in _GENERIC]
    if is_a_ban:
        words = [word for word in words if word.stance != Stance.AFFIRMED] or words
    # Words that the rest of the request also uses would be in the brief anyway.
    own = [word for word in words if uses[word.stem] < 2]
    is_required = _REQUIRES.search(text) or _RULE_KEYS & clause.under
    if is_a_ban and words:
        _hear_ban(text, own or words, bool(own), hearing, brief, given)
    elif is_required and own and _share_kept(own, brief, given) < _FEW:
        # The brief then has several words of its own in one place.
        is_reworded = any(len(_new_words(passage, given)) > 1 for passage in brief.passages)
        hearing.note("rule perhaps reworded" if is_reworded else "requirement left out", 1, text)


def _hear_ban(
    text: str, words: list[Word], are_own: bool, hearing: Hearing, brief: Index, given: Material
) -> None:
    cuts = [0, *(match.start() for match in _ALTERNATIVE.finditer(text)), len(text)]
    for start, end in pairwise(cuts):
        stems = {word.stem for word in words if start <= word.start < end}
        found = [(w, p) for p in brief.passages for w in p.words if w.stem in stems]
        if are_own and found and not any(_is_held_back(word, passage) for word, passage in found):
            hearing.claim.text = found[0][1].quoted.strip('"')
            hearing.note("prohibition reversed", 1, found[0][0].text)
            return
    rules = [p for p in brief.passages if any(_is_held_back(word, p) for word in p.words)]
    if not rules or _share_kept(words, brief, given) < _FEW:
        # A restriction in words that the request lacks may be this one, reworded.
        is_reworded = any(_is_held_back(word, p) for p in rules for word in _new_words(p, given))
        hearing.note("rule perhaps reworded" if is_reworded else "prohibition left out", 1, text)


def _is_held_back(word: Word, passage: Passage) -> bool:
    is_listed = (_BAN_KEYS | _RULE_KEYS) & passage.under
    is_off = passage.flag in (Stance.DENIED, Stance.UNKNOWN)
    return bool(
        word.stance != Stance.AFFIRMED or is_listed or is_off or _HOLDS_BACK.search(passage.quoted)
    )


def _new_words(passage: Passage, given: Material) -> list[Word]:
    return [w for w in passage.words if not given.has(w.stem) and w.stem not in _GENERIC]


def _share_kept(words: list[Word], brief: Index, given: Material) -> float:
    reworded = {term for term in brief.postings if not given.has(term) and term not in _GENERIC}
    implied = frozenset().union(*(entry(term).implies for term in reworded))

    def is_kept(term: str) -> bool:
        own = entry(term)
        is_akin = term in implied or not reworded.isdisjoint(own.implies | own.opposites)
        return term in brief or (len(term) > 5 and term[:6] in brief.beginnings) or is_akin

    return sum(is_kept(word.stem) for word in words) / len(words)
