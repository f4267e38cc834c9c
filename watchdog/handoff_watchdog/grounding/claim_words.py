"""The words of a sentence that carry its content, and whether each is affirmed or denied."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import word_set
from handoff_watchdog.grounding.lexicon import entry, stem
from handoff_watchdog.payload.words import fold
from handoff_watchdog.text.language import is_foreign
from handoff_watchdog.text.numerals import NUMBER_WORDS

FUNCTION_WORDS = word_set(
    "a an the and or but of to in on at by for from with as is are was were be been being am it "
    "its this that these those they them their theirs he she his her hers him we our ours you your "
    "yours i my me mine us has have had having will would can could shall should may might must do "
    "does did done doing so if then than also which who whom whose what when where why how there "
    "here about into onto over under some any all each every both either other others another such "
    "very just up out s t ll re ve d m while whereas although though because since however "
    "therefore thus hence moreover furthermore additionally through throughout during between "
    "among within across around against along upon per via too own same itself themselves himself "
    "herself yourself whether yet still even etc e g ie eg vs like well yes ok okay oh yeah please "
    "get gets got getting something anything everything someone anyone much many ca wo pm st nd rd "
    "th million billion trillion percent don doesn didn isn aren wasn weren let mr mrs ms dr only "
    "unless until hundred thousand dozen half quarter"
)
_DENIAL = regex(
    r"(?:\b(?:not?|never|cannot|cant|dont|wont|without|neither|nor|none|nothing|nobody|non|unable"
    r"|avoid\w*|exclud\w+|except|lack\w*)|n ?['’] ?t)\b"
    # These bound a figure or stress a word, and deny nothing.
    r"(?! (?:only|just|matter|doubt|(?:be )?(?:\w+ than|exceed|over|above))|[,.!])",
    re.IGNORECASE,
)
# Beside these, a denial may be worded as an affirmation, or the other way round.
_BLUR = regex(
    r"\b(?:if|whether|unless|until|only|instead|rather|(?<=-)free|few|little|hardly|rarely|off|out|yet"
    r"|zero|false|optional|absen\w+|missing|bann?(?:ed|s)?|(?:un|dis|im|ir|il)\w+(?:ed|ble|al|nt)"
    r"|in\w+ble|(?:fail|prevent|stop|declin|reject|refus|den[iy]|prohibit|forbid|skip|omit)\w*)\b"
    r"|\?|\bno[,.!]",
    re.IGNORECASE,
)
_TURN = regex(
    r";|—|, and (?=(?:it|they|there|has|have|is|are|does|do)\b)"
    r"|\b(?:but|however|while|whereas|(?:al)?though|because|so)\b",
    re.I,
)
_TOKEN = regex(r"[^\W\d_]+n['’]t\b|[^\W\d_][^\W_]*")
_DENIED_WORDS = 2


class Stance(Enum):
    """What a sentence or a field says of a word."""

    AFFIRMED = auto()
    DENIED = auto()
    UNCLEAR = auto()
    UNKNOWN = auto()
    """Of a field whose value is null."""


@dataclass(slots=True)
class Word:
    """A word that carries content, and its place in its sentence."""

    stem: str
    text: str
    start: int
    stance: Stance = Stance.AFFIRMED


@lru_cache
def stems_of(words: str) -> frozenset[str]:
    """The stems of a list of words that are parted by spaces."""
    return frozenset(map(stem, words.split()))


def words_in(text: str) -> list[Word]:
    """The words just after a denial are denied, and the rest of its clause is unclear."""
    cuts = [0, *(turn.start() for turn in _TURN.finditer(text)), len(text)]
    return [word for span in pairwise(cuts) for word in _clause(text, *span)]


def _clause(text: str, start: int, end: int) -> list[Word]:
    denials = list(_DENIAL.finditer(text, start, end))
    is_blurred = bool(_BLUR.search(text, start, end))
    stance = Stance.UNCLEAR if denials or is_blurred else Stance.AFFIRMED
    ends = {denial.end() for denial in denials}
    words, owed = [], 0
    for token in _TOKEN.finditer(text, start, end):
        lower = fold(token[0])
        if token.end() in ends:
            owed = 0 if is_blurred else _DENIED_WORDS
        elif not (lower in FUNCTION_WORDS or lower in NUMBER_WORDS) and not has_a_denial(lower):
            words.append(
                Word(stem(lower), token[0], token.start(), Stance.DENIED if owed else stance)
            )
            owed = max(owed - 1, 0)
    return words


def has_a_denial(text: str) -> bool:
    """Whether a text has a "not", a "no" or the like."""
    return bool(_DENIAL.search(text))


def may_be_english(text: str) -> bool:
    """Whether WordNet knows most of its words, which tells even of a short text. Names pass."""
    plain = [w for w in _TOKEN.findall(text[:1500]) if w.islower() and w.isalpha() and w[1:]]
    grammar = sum(word in FUNCTION_WORDS or has_a_denial(word) for word in plain)
    known = sum(w in FUNCTION_WORDS or has_a_denial(w) or bool(entry(stem(w)).sort) for w in plain)
    least = 0.55 if grammar > 0.3 * len(plain) else 0.75
    return known >= least * len(plain) and not is_foreign(text)
