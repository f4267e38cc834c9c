"""Links, quotations and citations must be in the sources, or in what a reply's tools returned."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from handoff_watchdog.checks.builtin.calls import Doubts, traced
from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import shown
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.claims.citations import (
    LINK,
    Document,
    bare_link,
    documents_in,
    false_citations,
    false_quotations,
)
from handoff_watchdog.provenance.claims.spelling import utterances_in
from handoff_watchdog.provenance.doubt import LIKELY, POSSIBLE, Doubt

_MOST_TEXTS, _MOST_LINKS, _MOST_FINDINGS = 50, 50, 4
_BROWSES = regex(r"(?i)search|fetch|brows|web|crawl|scrape|visit|url|page|news")
_POLICIES = ["Returns are accepted within 30 days.", "Furniture has a 5-year warranty."]


@check(
    "miscited_source",
    code="unsupported_claim",
    fires="Furniture has a 5-year warranty [1].",
    quiet="Furniture has a 5-year warranty [2].",
    kinds=("result", "reply"),
    sources=_POLICIES,
)
def miscited_sources(survey: Survey) -> Iterator[Evidence]:
    """A quotation that no source holds, or a citation of a missing source or of the wrong one."""
    handoff = survey.handoff
    if handoff.sources is None:
        return
    besides = Document(as_text([handoff.request, handoff.task, handoff.purpose]))
    documents = documents_in(handoff.sources)
    if handoff.conversation:
        documents += _seen_by(TracedCall(handoff, survey.payload.root), is_numbered=False)
    doubts = chain.from_iterable(
        find(text, path, [*documents, besides])
        for path, text in islice(survey.payload.prose, _MOST_TEXTS)
        for find in (false_quotations, false_citations)
    )
    yield from (doubt.evidence(True) for doubt in islice(doubts, _MOST_FINDINGS))


@traced(
    "miscited_result",
    "reply",
    code="unsupported_claim",
    fires="The limit is 60 a minute, see https://example.org/docs/quotas",
    quiet="The limit is 60 a minute, see https://example.org/docs/limits",
    asked="What is the rate limit?",
    before=[{"role": "tool", "name": "search", "content": "https://example.org/docs/limits: 60"}],
)
def miscited_results(call: TracedCall) -> Doubts:
    """A link, a quotation or a citation in a reply that no tool returned."""
    if call.handoff.sources is not None or not call.conversation.steps:
        return
    documents = _seen_by(call, is_numbered=True)
    is_all_seen = len(call.conversation.trace.calls) == len(call.conversation.steps)
    texts = ((path, text) for path, text in scalars(call.payload) if isinstance(text, str))
    for path, text in islice(texts, _MOST_TEXTS):
        prose = (
            "\n".join(utterance.sentence for utterance in utterances_in(text))
            if "://" in text
            else ""
        )
        for link in islice(dict.fromkeys(LINK.findall(prose)), _MOST_LINKS):
            if chance := _chance_of_invention(call, link):
                message, expected = "has a link that no tool returned", "a link from a look-up"
                yield Doubt("unsupported_claim", path, message, expected, shown(link), chance, True)
        if is_all_seen:
            yield from false_quotations(text, path, documents)
            yield from false_citations(text, path, documents)


def _seen_by(call: TracedCall, is_numbered: bool) -> list[Document]:
    """A reply's "[2]" is the second hit only where one call returned all the hits."""
    steps, documents = call.conversation.answered, list[Document]()
    for step in steps:
        places = (
            value for _, value in islice(scalars(step.arguments), 5) if isinstance(value, str)
        )
        label = next((place for place in places if re.fullmatch(r"\S+[./]\S+", place)), "")
        found = documents_in(step.result, label)
        for document in found:
            # A record's id or name in a reply is its subject, and cites nothing.
            document.labels = tuple(
                name for name in document.labels if re.search(r"//|\.\w+$", name)
            )
        documents += [*found, Document(as_text(step.arguments))]
    firsts = [document for document in documents if document.number == 1]
    if not (is_numbered and len(firsts) == 1 and firsts[0].labels):
        for document in documents:
            document.number = None
    return [
        *documents,
        Document("\n".join([*(said.text for said in call.conversation.said), call.given])),
    ]


def _chance_of_invention(call: TracedCall, link: str) -> float:
    """A model may know a site by heart, and may build a link around an id that it was given."""
    bare = bare_link(link)
    host, _, page = bare.partition("/")
    is_local = "." not in host or re.match(r"[\d.]+(?::|$)", host)
    if not page or is_local or call.mentions.mentions(bare) or call.mentions.mentions(link.lower()):
        return 0
    last = page.rpartition("/")[2]
    is_built = re.search(r"[\d_]", last) or not call.mentions.mentions(f"{host}/")
    if is_built and call.mentions.has(last):
        return 0
    steps = call.conversation.steps
    has_browsed = any(_BROWSES.search(s.name) and "://" in f"{s.asked}{s.text}" for s in steps)
    # A link that ends in a number, as a pull request's does, is not known by heart.
    return LIKELY if has_browsed or last.isdigit() else POSSIBLE
