"""With `sources=`, what a payload says must come from them."""

from collections.abc import Iterator
from itertools import islice

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.text import shown
from handoff_watchdog.grounding.claim_words import words_in
from handoff_watchdog.grounding.fields import has_an_answer, is_own
from handoff_watchdog.grounding.judging import given_besides_sources, weighed_claims
from handoff_watchdog.grounding.references import References, references_in
from handoff_watchdog.grounding.scoring import SupportScorer
from handoff_watchdog.grounding.splitting import blames_the_sources
from handoff_watchdog.grounding.vocabulary import GENERAL
from handoff_watchdog.payload.view import View

CLAIMS_CHECK = "claim_not_in_sources"
_MOST_REFERENCES = 500
_MOST_FINDINGS = 4
_WORTH_A_MENTION = 0.15
_WORTH_A_WARNING = 0.25
_MANNERS = ("refusal", "error_in_success")
_CHARACTERS_READ = 600


@check(
    "reference_not_in_sources",
    code="unsupported_claim",
    fires="Order ORD-5512 has shipped.",
    quiet="Order ORD-5521 has shipped.",
    kinds=("result", "reply"),
    sources=["ORD-5521 left the depot on Monday."],
)
def invented_references(survey: Survey) -> Iterator[Evidence]:
    """An id or a link that the sources lack."""
    handoff, payload = survey.handoff, survey.payload
    if handoff.sources is None:
        return
    keys = (key for _, record in survey.material.objects for key in record)
    texts = (survey.material.text, View(given_besides_sources(handoff)).text, handoff.purpose)
    given = References("\n".join([*texts, *dict.fromkeys(keys)]))
    prose, is_an_answer = dict(payload.prose), has_an_answer(payload)
    written = (
        (path, *reference)
        for path, text in payload.texts
        for reference in references_in(text)
        # A bare "id" in the scheme of the sources' ids is no id of the node's own.
        if path in prose
        or not is_own(path, is_an_answer)
        or (path == ("id",) and given.closest(*reference))
    )
    invented = (found for found in islice(written, _MOST_REFERENCES) if not given.has(*found[1:]))
    for path, kind, text in islice(invented, _MOST_FINDINGS):
        closest = given.closest(kind, text)
        expected = shown(closest) if closest else "only what the source holds"
        message = f"this {kind} is not in the source"
        yield Evidence("unsupported_claim", path, message, expected, shown(text))


@check(
    CLAIMS_CHECK,
    code="unsupported_claim",
    fires="The warranty lasts 10 years.",
    quiet="The warranty lasts five years.",
    kinds=("result", "reply"),
    sources=["Furniture has a 5-year warranty."],
)
def unsupported_claims(survey: Survey) -> Iterator[Evidence]:
    """A claim or field that adds to the sources or changes them, or a brief that drops a rule."""
    if survey.handoff.sources is not None:
        yield from claim_evidence(survey.handoff)


def claim_evidence(handoff: Handoff, scorer: SupportScorer | None = None) -> Iterator[Evidence]:
    """The most doubtful claims as signs. `SupportGrader` asks again, with its scorer."""
    for rank, doubt in enumerate(islice(weighed_claims(handoff, scorer), _MOST_FINDINGS)):
        if doubt.message and doubt.chance >= _WORTH_A_MENTION:
            yield Evidence(
                "unsupported_claim",
                doubt.path,
                doubt.message,
                doubt.evidence or "only what the source holds",
                doubt.claim or "nothing of it",
                "sign",
                is_faint=doubt.chance < _WORTH_A_WARNING,
                chance=doubt.chance,
            )
        elif rank == 0:
            # No fault, but it ranks good payloads for a floor to be fitted on.
            yield Evidence(
                "", (), "its claims were weighed", "", "", "context", chance=doubt.chance
            )


def without_manners(survey: Survey, found: list[Evidence]) -> list[Evidence]:
    """In an answer from sources, "let me know" is no refusal and "not available" no failure."""
    manners = [e for e in found if e.weight == "sign" and e.code in _MANNERS and e.is_faint]
    if survey.handoff.sources is None or not manners:
        return found
    text = survey.payload.text[:_CHARACTERS_READ]
    stems = {word.stem for word in words_in(text) if len(word.stem) > 3} - GENERAL
    given = f"{survey.given_folded} {' '.join(survey.material.key_vocabulary)}"
    # A stem may end otherwise than its word does.
    shared = sum(stem[:-1] in given for stem in stems)
    is_an_answer = shared >= max(2, len(stems) / 2) or blames_the_sources(text)
    return [item for item in found if item not in manners] if is_an_answer else found
