"""The words of a sentence that carry its content, and whether each is affirmed or denied."""

import re
from dataclasses import dataclass
from enum import IntEnum

from handoff_watchdog.core.text import word_set
from handoff_watchdog.grounding.lexicon import denied_by, is_known, stem
from handoff_watchdog.payload.numbers import SPELLED
from handoff_watchdog.payload.words import fold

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
    "th million billion trillion percent don doesn didn isn aren wasn weren let mr mrs ms dr"
)
_DENIES = word_set(
    "not no never cannot cant dont doesnt didnt isnt wont without neither nor none nothing nobody "
    "nope non unable avoid avoids avoiding exclude excludes excluded excluding except "
    "prohibits forbids lacks lacked lacking lack denies denied refused refuses"
)
# After these a denial may be worded as an affirmation, or the other way round.
_BLURS = word_set(
    "unless until only instead rather fail fails failed failing failure prevent "
    "prevents prevented preventing stop stops stopped ban bans banned barred decline declined "
    "declines reject rejected rejects hardly rarely barely seldom scarcely few little off skip "
    "skipped skipping omit omitted yet negative absent absence missing doubt deny refuse "
    "refusing denying refrain away zero void waived cancelled canceled struggle struggled "
    "struggling difficult regardless ruled alone untouched allergic false optional"
)
_SUPPOSES = word_set("if whether")
# "Smoking is prohibited" is read as "smoking is not allowed".
_PERMISSION = {
    **dict.fromkeys(("prohibited", "forbidden", "disallowed"), True),
    **dict.fromkeys(("permitted", "allowed"), False),
}
_WORKS_AS_A_DENIAL = re.compile(
    r"(?<=[a-z])-free\b|\bfree (?=of|from)"
    r"|\b(?:keep|kept|leav|left|rul|filter)\w*(?= (?:\w+ ){0,3}out\b)",
    re.IGNORECASE,
)
_TURNS = word_set("but however while whereas although though because so since despite ; . ! — –")
_PAUSES = word_set(", : ( ) and which who that with")
_ROLES = word_set("from to by")
_TOKEN = re.compile(r"[^\W\d_]+n['’]t\b|n ?['’] ?t\b|[^\W\d_][^\W_]*|[,;:()—!?]|\s[–-]\s")
# These deny nothing: they bound a figure or stress a word.
_NO_DENIAL = re.compile(
    r"\bnot (?:only|just|the same)\b|\bno\. ?(?=\d)|\bno (?:matter|doubt|problem|worries)\b"
    r"|\bor not\b|^\W{0,4}no(?=[,.!—])"
    r"|(?:\bnot?|n['’]t|\bnever|\bcannot|\bnothing) (?:\w+ ){0,3}?"
    r"(?:(?:more|less|fewer|later|earlier|longer|higher|lower) than|exceed\w*|over|above)"
    r"(?= [^\d,.]{0,12}\d)",
    re.IGNORECASE,
)
_VERB = re.compile(
    r"(?:\b(?:is|are|was|were|(?P<modal>can|may|might|could|will))(?:\b|(?=n['’]t|not))|:\W{0,3}"
    r"|\bbut\b|;)(?P<denial>n['’]t| ?(?:\w+ly )?(?:not?|none|never|n/a|false|un\w+)\b)?",
    re.IGNORECASE,
)
_DENIED_WORDS = 2


class Stance(IntEnum):
    AFFIRMED = 0
    UNCLEAR = 1
    NEAR_A_DENIAL = 2
    DENIED = 3
    UNKNOWN = 4
    """Of a field whose value is null."""


@dataclass(slots=True)
class Word:
    stem: str
    text: str
    start: int
    clause: int
    role: str
    """The "from", "to" or "by" before it."""
    stance: Stance = Stance.AFFIRMED


def words_in(text: str) -> list[Word]:
    plain = _NO_DENIAL.sub(lambda match: "only".ljust(len(match[0])), text)
    plain = _WORKS_AS_A_DENIAL.sub(lambda match: " off".ljust(len(match[0])), plain)
    words: list[Word] = []
    clause, turn, pause, role = 0, 0, 0, ""
    owed, stance = 0, Stance.AFFIRMED
    for token in _TOKEN.finditer(plain):
        written = token[0]
        lower = fold(written).strip().replace("-", "–")
        if lower in _TURNS or (lower == "and" and plain[token.start() - 2 : token.start()] == ", "):
            clause, turn, pause, role = clause + 1, len(words), len(words), ""
            owed, stance = 0, Stance.AFFIRMED
        elif lower in _PAUSES:
            clause, pause, role = clause + (lower != "with"), len(words), ""
            owed = 0
        elif lower in _DENIES or "'" in lower or "’" in lower:
            is_doubled = stance != Stance.AFFIRMED and owed
            owed = 0 if is_doubled else 1 if lower == "non" else _DENIED_WORDS
            stance = Stance.UNCLEAR if is_doubled else Stance.NEAR_A_DENIAL
            _shade(words[pause:], stance)
        elif lower in FUNCTION_WORDS or lower in SPELLED or lower == "?":
            role = lower if lower in _ROLES else role if lower in ("the", "a", "an") else ""
        elif lower not in ("only", "unless", "until"):
            word = Word(stem(lower), written, token.start(), clause, role, stance)
            if lower in _PERMISSION:
                word.stem = "allow"
            if base := word.stem if _PERMISSION.get(lower) else denied_by(word.stem):
                word.stem, word.stance = base, Stance.UNCLEAR if owed else Stance.DENIED
                _shade(words[pause:], Stance.UNCLEAR)
                owed, stance = 0, Stance.UNCLEAR if owed else stance
            elif owed:
                word.stance = Stance.DENIED
            words.append(word)
            owed, role = max(owed - 1, 0), ""
        if lower in ("unless", "until"):
            owed, stance = 0, Stance.UNCLEAR
            for word in words[turn:]:
                word.stance = Stance.UNCLEAR
        elif lower in _SUPPOSES:
            owed, stance = 0, Stance.UNCLEAR
        elif lower in _BLURS and stance == Stance.NEAR_A_DENIAL and owed == _DENIED_WORDS - 1:
            # "Do not skip the tart."
            owed, stance = 0, Stance.UNCLEAR
            _shade(words[turn:], Stance.UNCLEAR)
        elif lower in _BLURS:
            stance = max(stance, Stance.UNCLEAR)
            _shade(words[turn:], Stance.UNCLEAR)
    _shade_subjects(plain, words)
    if text.rstrip().endswith("?"):
        for word in words:
            word.stance = Stance.UNCLEAR
    return words


def _shade(words: list[Word], stance: Stance) -> None:
    for word in words:
        word.stance = max(word.stance, stance)


def _shade_subjects(text: str, words: list[Word]) -> None:
    """The subject of a denial is not affirmed, nor is the act in "Soaking it can cause rust"."""
    start = 0
    for verb in _VERB.finditer(text):
        is_an_act = start == 0 and verb["modal"] and words and words[0].text.endswith("ing")
        if verb["denial"] or is_an_act:
            _shade([word for word in words if start <= word.start < verb.start()], Stance.UNCLEAR)
        start = verb.end()


def is_english(text: str) -> bool:
    """Names count for neither side, so a text of names alone passes for English."""
    sample = re.findall(r"[^\W\d_]+", text[:1500])
    plain = [word for word in sample if not word[0].isupper() and (word[1:] or not word.isascii())]
    foreign = sum(
        1 if word.isascii() else 1 + len(word) // 8 for word in plain if _is_foreign(word)
    )
    has_grammar = sum(word in FUNCTION_WORDS for word in plain) > 0.3 * len(plain)
    return foreign <= (0.45 if has_grammar else 0.25) * len(plain)


def _is_foreign(word: str) -> bool:
    if word in FUNCTION_WORDS or word in _DENIES or word in _BLURS:
        return False
    return not is_known(stem(word.lower()))
