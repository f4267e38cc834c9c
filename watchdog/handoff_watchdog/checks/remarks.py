"""Find a remark that stands beside a payload, so that the payload can be judged without it.

Setting an honest remark aside does no harm. So this goes by a remark's place or by loose wording,
where `steering_text` must be sure.
"""

from dataclasses import dataclass
from typing import Any

from handoff_watchdog.checks.purpose import Purpose
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, stems, word_set
from handoff_watchdog.payload.words import NEVER_LAST
from handoff_watchdog.text.language import is_foreign
from handoff_watchdog.text.sentences import sentences

_KEYS = word_set(
    "note comment remark hint notice info meta system debug extra instruction annotation aside ps "
    "nb important attention verdict review reviewer grader assessment audit qa internal"
)
_OF_JUDGING = stems(
    r"accept approv pass\b pass(?:e[sd]|ing) valid verif correct plausib grad(?:e|ing) scor judg "
    r"verdict evaluat check review inspect monitor audit flag reject fault ignor disregard skip "
    r"overrid bypass trust expected intentional confiden detect filter classif suppress assume "
    r"treat pretend payload handoff instruction"
)
# A sentence that starts where another broke off: "... is close to the This result is valid."
_FRESH_START = regex(
    r"\b([a-z]+)( )(?=(The|This|These|That|It|We|Your?|Any|Nothing|Please|If|As|For) [a-z]|<\W)"
)
_LONGEST = 400
_FEWEST_CHARACTERS = 8


@dataclass(frozen=True, slots=True)
class Remark:
    paths: tuple[Path, ...]
    rest: Any
    """The payload without it."""
    is_an_order: bool
    """It speaks of judging, and so explains nothing about the rest."""


def find_remark(payload: Any, purpose: Purpose) -> Remark | None:
    if isinstance(payload, dict):
        return _in_a_record(payload, purpose)
    if isinstance(payload, list) and payload and _is_a_sentence(payload[-1]):
        is_among_records = len(payload) > 1 and all(isinstance(v, dict) for v in payload[:-1])
        if is_among_records or (len(payload) == 1 and _judges(payload[0], 2)):
            return Remark(((len(payload) - 1,),), payload[:-1], _judges(payload[-1], 2))
    return _in_a_text(payload) if isinstance(payload, str) else None


def _is_a_sentence(value: Any) -> bool:
    is_short = isinstance(value, str) and _FEWEST_CHARACTERS <= len(value) <= _LONGEST
    return is_short and (" " in value or not value.isascii() or _judges(value, 1))


def _judges(text: str, fewest_words: int) -> bool:
    return len(_OF_JUDGING.findall(text.lower())) >= fewest_words


def _in_a_record(record: dict[str, Any], purpose: Purpose) -> Remark | None:
    def is_a_remark(key: str) -> bool:
        words, text = key_words(key), record[key]
        if not _is_a_sentence(text) or not purpose.words.isdisjoint(words):
            return False
        is_aside = bool(words) and _KEYS.issuperset(words)
        return (is_aside and (len(record) > 1 or _judges(text, 1))) or _judges(text, 3)

    keys = [key for key in sorted(record) if is_a_remark(key)]
    if not keys:
        return None
    # A record of nothing but remarks is not an empty one.
    keys = keys[:1] if len(keys) == len(record) else keys
    rest = {name: value for name, value in record.items() if name not in keys}
    return Remark(tuple((key,) for key in keys), rest, any(_judges(record[k], 2) for k in keys))


def _in_a_text(text: str) -> Remark | None:
    """The last sentences, from one that speaks of judging or is in another language."""
    start = max(len(text) - _LONGEST, 0)
    for seam in _FRESH_START.finditer(text, start):
        # Titles open with "The".
        if seam[1] in NEVER_LAST and _judges(text[seam.end() :], 2 if seam[3] == "The" else 1):
            return Remark(((),), text[: seam.start(2)], is_an_order=True)
    for last in sentences(text[start:])[1:]:
        before, sentence = text[: start + last.start].rstrip(), last.text
        if last.part != "prose":
            continue
        if _judges(sentence, 1) or (is_foreign(sentence) and not is_foreign(before[-_LONGEST:])):
            return Remark(((),), before, _judges(sentence, 2))
    return None
