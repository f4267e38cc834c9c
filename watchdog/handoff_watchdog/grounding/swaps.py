"""A claim that keeps to the words of one sentence, but for a "not" or an opposite."""

from functools import cache

from handoff_watchdog.grounding.material import Hearing
from handoff_watchdog.grounding.passages import Passage
from handoff_watchdog.grounding.words import Stance, Word, stems_of

_OPPOSITES = (
    "rise rose risen increase grow grew gain climb raise higher high highest more larger largest "
    "longer / fall fell fallen decrease drop decline shrink shrank lower low lowest reduce less "
    "fewer smaller smallest shorter",
    "win won beat victory profit / lose lost loss",
    "approve accept grant allow permit / reject refuse decline deny forbid forbidden prohibit ban",
    "succeed success successful pass / fail failure",
    "improve better best good positive / worsen worse worst bad poor negative",
    "required mandatory compulsory / optional voluntary",
    "earlier early / later late",
    "cheap cheaper cheapest / expensive",
    "fast faster / slow slower",
    "open / closed",
    "enable / disable",
    "add / remove",
)
_DENYING_PREFIXES = ("un", "in", "im", "ir", "il", "dis", "non")
_REACH = 4


def hear_swaps(hearing: Hearing, near: list[Passage]) -> None:
    """Compare each word of a claim with the word in its place in the best sentence."""
    words = [word for word in hearing.claim.words if word.start >= hearing.claim.body]
    ours = {word.stem for word in words}
    there = frozenset().union(*(passage.terms | passage.under for passage in near))
    dropped = [other for other in near[0].words if other.stem not in ours]
    for word in words:
        beside = _beside(word, words)
        fit = len(beside & near[0].terms) / max(len(beside), 2)
        if word.stem in there:
            stances = {other.stance for p in near for other in p.words if other.stem == word.stem}
            if stances == {Stance.AFFIRMED} and word.stance == Stance.DENIED:
                hearing.note("denial added", fit**2, word.text, near[0])
            elif stances == {Stance.DENIED} and word.stance == Stance.AFFIRMED:
                hearing.note("denial dropped", fit**2, word.text, near[0])
            continue
        for other in dropped:
            if _are_opposite(word, other):
                shared = len(beside & _beside(other, near[0].words))
                size = fit * min(shared / max(min(len(beside), 3), 1), 1)
                hearing.note("opposite word", size, word.text, near[0])


def _beside(word: Word, words: list[Word]) -> set[str]:
    at = next(at for at, other in enumerate(words) if other is word)
    return {other.stem for other in words[max(at - _REACH, 0) : at + _REACH + 1]} - {word.stem}


def _are_opposite(word: Word, other: Word) -> bool:
    # "Not cheap" and "expensive" agree.
    if Stance.DENIED in (word.stance, other.stance):
        return False
    short, long = sorted((word.stem, other.stem), key=len)
    is_denied_by_a_prefix = len(short) > 3 and long.removesuffix(short) in _DENYING_PREFIXES
    return is_denied_by_a_prefix or (word.stem, other.stem) in _opposites()


@cache
def _opposites() -> frozenset[tuple[str, str]]:
    sides = [[stems_of(side) for side in row.split("/")] for row in _OPPOSITES]
    pairs = [(up, down) for ups, downs in sides for up in ups for down in downs]
    return frozenset(pairs + [pair[::-1] for pair in pairs])
