"""The short values of a structured payload, each a claim with its key as the subject."""

import re
from typing import Any

from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, spelled_key, word_set
from handoff_watchdog.grounding.claim_words import Word, words_in
from handoff_watchdog.grounding.material import Hearing, Material, open_hearing
from handoff_watchdog.grounding.passages import key_terms
from handoff_watchdog.grounding.references import without_references
from handoff_watchdog.grounding.splitting import Claim
from handoff_watchdog.grounding.stated_figures import figures_in
from handoff_watchdog.grounding.word_overlap import is_given, is_implied
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.view import View
from handoff_watchdog.text.units import unit_named

# What a node says about its own work.
_OWN = word_set(
    "score confidence probability relevance similarity certainty likelihood weight rank priority "
    "severity urgency token latency elapsed took ms model version temperature attempt retry step "
    "index idx position offset span page line chunk citation timestamp ts generated processed "
    "answered meta metadata usage debug trace run agent node word char character schema"
)
_OWN_TIMES = word_set("created updated completed finished extracted retrieved checked responded")
_OWN_THINGS = word_set(
    "answer response reply message msg completion summary draft request session job task result "
    "output brief report extraction analysis correlation call conversation thread event"
)
_ANSWERS = word_set("answer reply response summary")
# Values that a node chooses from a vocabulary of its own.
_CHOSEN = word_set(
    "type kind category class label tag intent topic sentiment tone status state relation "
    "predicate property attribute field key role action decision verdict outcome language lang "
    "format unit currency level queue team route next tool mode method code theme keyword"
)
_MOST_FIGURES = 10
_NO_VALUE = regex(r"unknown|unspecified|none|null|n/?a|true|false|other|not? [\w ]+", re.IGNORECASE)
_NAMES = word_set(
    "name customer client vendor supplier company employer author owner assignee recipient sender "
    "contact payee person patient guest passenger city country town location address origin "
    "destination venue hotel airline carrier product brand manager by to from"
)


def has_an_answer(payload: View) -> bool:
    """Whether a node wrote some of it, so that the fields beside may be about the writing."""
    return bool(payload.prose) or not _ANSWERS.isdisjoint(payload.key_vocabulary)


def is_own(path: Path, is_by_an_answer: bool) -> bool:
    """Whether a value is the node's own id, score or timestamp, which needs no source."""
    words = key_words(last_key(path))
    is_nested = any(isinstance(step, int) for step in path)
    if is_id_key(words):
        is_bare = len(words) == 1 and len(path) == 1 and is_by_an_answer
        return is_bare or not _OWN_THINGS.isdisjoint(words) or not _OWN.isdisjoint(words[:-1])
    above = {word for step in path[:-1] if isinstance(step, str) for word in key_words(step)}
    if not _OWN.isdisjoint(words[-1:]) or not _OWN.isdisjoint(words[:1]):
        return True
    if above & {"meta", "metadata", "usage", "debug", "score", "timing"}:
        return True
    is_a_stamp = not _OWN_TIMES.isdisjoint(words) or words in (("time",), ("duration",), ("at",))
    is_a_tally = not {"source", "document", "doc", "passage"}.isdisjoint(words)
    return (is_a_stamp and not is_nested and (is_by_an_answer or len(words) > 1)) or is_a_tally


def hear_field(path: Path, value: Any, material: Material, extracts: bool) -> Hearing:
    key, text = last_key(path), str(value)
    plain = without_references(text).replace("_", " ")
    words, figures = words_in(plain), figures_in(plain)
    figures = [f for f in figures[:_MOST_FIGURES] if f.value or f.kind == "date"]
    if is_id_key(key_words(key)):
        words, figures = [], []
    subject = words_in(spelled_key(key))
    unit = next(filter(None, map(unit_named, spelled_key(key).split()[::-1])), None)
    for figure in figures:
        figure.unit, figure.beside = figure.unit or unit, key_terms(key)
        figure.counts = figure.counts or tuple(word.stem for word in subject)
    hearing = open_hearing(
        Claim(path, text, [*subject, *words], figures, is_a_field=True), material, True
    )
    # "1 January 1998" is how a bare year is often written as a date.
    hearing.claim.figures = [f for f in figures if not _is_a_padded_year(f.text, material)]
    is_a_relation = path[-1:] == (1,) and isinstance(path[-2:][0], int) and len(path) > 1
    if _CHOSEN.isdisjoint(key_words(key)) and not is_a_relation and material.sources.is_english:
        own = [w for w in words if not any(f.start <= w.start <= f.end + 1 for f in figures)]
        _hear_words(hearing, [] if _NO_VALUE.fullmatch(text) else own, material, extracts)
    return hearing


def _is_a_padded_year(text: str, material: Material) -> bool:
    match = re.fullmatch(r"(\d{4})-01-01|0?1 January (\d{4})", text)
    return bool(match and material.has(f"#{match[1] or match[2]}"))


def _hear_words(hearing: Hearing, words: list[Word], material: Material, extracts: bool) -> None:
    new = [word for word in words if not is_given(word, material)]
    strange = [word for word in new if not is_implied(word, material)]
    is_named = extracts or not _NAMES.isdisjoint(key_words(last_key(hearing.claim.path)))
    names = [word.text for word in strange if word.text[0].isupper()]
    hearing.note("name in a field", is_named and bool(names), ", ".join(names))
    if extracts and new:
        said = ", ".join(word.text for word in new)
        hearing.note("value not in the text", len(new) == len(words), said)
        hearing.note("value partly new", len(strange) / len(words), said)
