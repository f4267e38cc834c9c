"""With `sources=`, what a payload says must come from them."""

from collections.abc import Iterator
from itertools import islice

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.claims.references import References, references_in
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.text import shown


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
    if survey.handoff.sources is None:
        return
    given = References(f"{survey.given_text}\n{survey.handoff.purpose}")
    written = (
        (path, *reference)
        for path, text in survey.payload.prose
        for reference in references_in(text)
    )
    invented = (found for found in islice(written, 200) if not given.has(*found[1:]))
    for path, kind, text in islice(invented, 4):
        closest = given.closest(kind, text)
        expected = shown(closest) if closest else "only what the source holds"
        message = f"this {kind} is not in the source"
        yield Evidence("unsupported_claim", path, message, expected, shown(text))
