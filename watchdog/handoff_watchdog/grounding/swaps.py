"""A claim that keeps to the words of one sentence, but for a "not", an opposite or a name."""

from handoff_watchdog.grounding.claim_words import Stance, Word, has_a_denial
from handoff_watchdog.grounding.lexicon import entry
from handoff_watchdog.grounding.material import Hearing
from handoff_watchdog.grounding.passages import Passage
from handoff_watchdog.grounding.vocabulary import FRAMING
from handoff_watchdog.grounding.word_overlap import CALENDAR

_REACH = 4


def hear_swaps(hearing: Hearing, near: list[Passage]) -> None:
    """Compare each word of a claim with the word in its place in the best sentence."""
    words = [word for word in hearing.claim.words if word.start >= hearing.claim.body]
    ours = {word.stem for word in words}
    there = frozenset().union(*(passage.terms | passage.under for passage in near))
    dropped = [other for other in near[0].words if other.stem not in ours]
    missing_names = hearing.details.get("name missing", ("", ""))[0].split(", ")
    # "Not cheap" and "expensive" agree, as do "not after 30 days" and "within 30 days".
    is_denied = has_a_denial(hearing.claim.text) or has_a_denial(near[0].quoted)
    limits = [{f.value for f in side.figures if f.bound} for side in (hearing.claim, near[0])]
    for word in words if not (is_denied and limits[0] & limits[1]) else ():
        beside = _beside(word, words)
        fit = len(beside & near[0].terms) / max(len(beside), 1)
        if word.stem in there:
            stances = {other.stance for p in near for other in p.words if other.stem == word.stem}
            if stances == {Stance.AFFIRMED} and word.stance == Stance.DENIED:
                hearing.note("denial added", fit**2, word.text, near[0])
            elif stances == {Stance.DENIED} and word.stance == Stance.AFFIRMED:
                hearing.note("denial dropped", fit**2, word.text, near[0])
            continue
        is_a_new_name = word.text in missing_names or (
            word.stem in CALENDAR and word.text.istitle()
        )
        for other in dropped:
            is_a_name = is_a_new_name and other.start and other.text.istitle()
            is_a_name = is_a_name and (word.stem in CALENDAR) == (other.stem in CALENDAR)
            if is_a_name or (not is_denied and _are_opposite(word, other)):
                shared = len(beside & _beside(other, near[0].words))
                size = fit * min(shared / max(min(len(beside), 2), 1), 1)
                sign = "other name" if is_a_name else "opposite word"
                hearing.note(sign, size, word.text, near[0])


def _beside(word: Word, words: list[Word]) -> set[str]:
    at = next(at for at, other in enumerate(words) if other is word)
    return {other.stem for other in words[max(at - _REACH, 0) : at + _REACH + 1]} - {word.stem}


def _are_opposite(word: Word, other: Word) -> bool:
    # "Come" and "go" seldom disagree.
    is_light = word.stem in FRAMING and entry(word.stem).sort == "verb"
    return other.stem in entry(word.stem).opposites and not is_light
