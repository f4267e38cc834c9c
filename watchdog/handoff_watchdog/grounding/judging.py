"""Split a payload into claims, and hear each against the sources."""

from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any, NamedTuple

from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.text import key_words, shown, stems
from handoff_watchdog.grounding.claim_words import may_be_english
from handoff_watchdog.grounding.denials import hear_denials
from handoff_watchdog.grounding.fields import has_an_answer, hear_field, is_own
from handoff_watchdog.grounding.hours import hear_hours
from handoff_watchdog.grounding.index import Index
from handoff_watchdog.grounding.material import Hearing, Material, open_hearing
from handoff_watchdog.grounding.model import MESSAGES, NOT_SAID, shipped_model
from handoff_watchdog.grounding.quoting import excerpt
from handoff_watchdog.grounding.scoring import SupportScorer, read_with_scorer
from handoff_watchdog.grounding.splitting import Claim, claims_in
from handoff_watchdog.grounding.stated_amounts import hear_figures
from handoff_watchdog.grounding.stated_limits import is_a_brief, left_out
from handoff_watchdog.grounding.word_overlap import compare_wording, hear_wording
from handoff_watchdog.payload.view import View

MOST_CLAIMS = 500
_EXTRACTS = stems(r"extract pars pulls?\sout fills?\s(?:in|out) transcrib")
_LONGEST_VALUE = 7


class Weighed(NamedTuple):
    """A claim as a finding shows it."""

    path: Path
    claim: str
    """Quoted. Empty where the fault is that something was left out."""
    evidence: str
    message: str
    """What speaks most against the claim, if anything does."""
    chance: float
    """That this claim, or one less doubtful, is unsupported. The first's is the payload's."""


def weighed_claims(handoff: Handoff, scorer: SupportScorer | None = None) -> Iterator[Weighed]:
    """The payload's claims, the most doubtful first."""
    material, model = material_of(handoff), shipped_model()
    found = hearings(handoff, material)
    if scorer is not None:
        read_with_scorer(scorer, found, material)
    odds = [model.odds(hearing.signs, len(found)) for hearing in found]
    order = sorted(range(len(found)), key=lambda at: odds[at])
    # Small doubts add up. A scorer's do not, since it is calibrated on single claims.
    sums = zip(order, accumulate(odds[at] for at in order), strict=True)
    chances = [(total / (1 + total), found[at]) for at, total in sums][::-1]
    for chance, hearing in sorted(chances, key=lambda pair: -max(pair[0], pair[1].scorers_doubt)):
        is_the_scorers = hearing.scorers_doubt > chance
        sign = "" if is_the_scorers else model.main_sign(hearing.signs, len(found))
        words, evidence = hearing.details.get(sign, ("", hearing.evidence))
        claim, terms = hearing.claim.text, hearing.claim.text or words
        yield Weighed(
            hearing.claim.path,
            excerpt(shown(claim), words) if claim else "",
            excerpt(evidence, terms),
            NOT_SAID if is_the_scorers else MESSAGES.get(sign, ""),
            max(chance, hearing.scorers_doubt),
        )


def material_of(handoff: Handoff) -> Material:
    """All that the node was given, indexed."""
    request = View(given_besides_sources(handoff)).root
    return Material(View(handoff.sources).root, request, handoff.described)


def hearings(handoff: Handoff, material: Material) -> list[Hearing]:
    """Each claim of the payload, with the signs against it."""
    found = list(islice(_hearings(View(handoff.payload), handoff.described, material), MOST_CLAIMS))
    hear_figures(found, material)
    compare_wording(found)
    return found


def given_besides_sources(handoff: Handoff) -> list[Any]:
    """An agent's own earlier words are no source."""
    told = [m.get("content") for m in handoff.conversation or () if m.get("role") != "assistant"]
    return [part for part in (handoff.request, handoff.task, *told) if part]


def _hearings(payload: View, purpose: str, material: Material) -> Iterator[Hearing]:
    if is_a_brief(purpose, payload.key_vocabulary) and material.sources.is_english:
        brief = Index(payload.root)
        if brief.is_english:
            yield from left_out(brief, material)
    extracts = bool(_EXTRACTS.search(purpose[:500].lower()))
    texts = [(path, text) for path, text in payload.texts if _is_prose(path, text, extracts)]
    for path, text in texts:
        in_english = may_be_english(text)
        for claim in claims_in(text, path):
            yield _hear_claim(claim, material, in_english)
    is_an_answer = has_an_answer(payload)
    for path, value in _values(payload):
        if not (_is_prose(path, value, extracts) or is_own(path, is_an_answer)):
            yield hear_field(path, value, material, extracts)


def _is_prose(path: Path, value: Any, extracts: bool) -> bool:
    if not isinstance(value, str):
        return False
    spaces = value.count(" ", 0, 400)
    is_a_sentence = spaces >= 2 and value.endswith((".", "!", "?")) and not extracts
    is_the_answer = not path or key_words(last_key(path)) == ("answer",)
    return (
        is_the_answer
        or is_a_sentence
        or spaces >= _LONGEST_VALUE * (1 + extracts)
        or len(value) > 200
    )


def _values(payload: View) -> Iterator[tuple[Path, Any]]:
    for column in payload.content:
        first = dict(zip(reversed(column.values), reversed(column.paths), strict=True))
        for value, path in reversed(first.items()):
            if value and not isinstance(value, bool):
                yield path, value


def _hear_claim(claim: Claim, material: Material, in_english: bool) -> Hearing:
    hearing = open_hearing(claim, material, in_english)
    if in_english and material.sources.is_english:
        hear_wording(hearing, material)
        hear_denials(hearing, material.sources)
        hear_hours(hearing, material)
    return hearing
