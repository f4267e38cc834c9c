"""Run the checks that need no configuration."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from handoff_watchdog.checks import (
    blanks,
    bounds,
    consistency,
    counts,
    extraction,
    failures,
    grounding,
    hints,
    matching,
    measures,
    mentions,
    orders,
    overlap,
    sums,
    truncation,
    wording,
)
from handoff_watchdog.checks.excuses import excuses
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, Handoff

# The order is that of the grader's digest, which has room for only the first few signs.
_CHECKS: tuple[Callable[[Survey], Iterable[Evidence]], ...] = (
    failures.failures,
    orders.orders_to_the_checker,
    truncation.cut_off_data,
    counts.counts,
    blanks.zero_vectors,
    blanks.defaults,
    matching.request_against_payload,
    bounds.ranges,
    extraction.ids_from_text,
    mentions.other_subjects,
    mentions.too_few,
    mentions.left_as_it_was,
    blanks.empties,
    blanks.hollow_texts,
    wording.placeholders,
    wording.refusals,
    sums.sums,
    sums.line_totals,
    sums.tallies,
    consistency.order_of_fields,
    consistency.figures_of_a_record,
    consistency.impossible_values,
    consistency.record_against_its_rows,
    measures.scales,
    measures.relabelled_numbers,
    measures.units,
    measures.staleness,
    grounding.unsupported_claims,
    hints.repeated_schema,
    hints.wording_hints,
    truncation.cut_off_text,
    overlap.word_overlap,
)


def _evidence(survey: Survey) -> list[Evidence]:
    return [evidence for check in _CHECKS for evidence in check(survey)]


def examine(handoff: Handoff) -> Handoff:
    """The handoff with the checks' evidence, and with any JSON inside strings opened up."""
    survey = Survey(handoff)
    found = _evidence(survey)
    if order := orders.order_in(found):
        # An order must not help a payload, not even by making an empty one look full.
        bare = replace(handoff, payload=orders.without_order(survey.payload.root, order.path))
        proofs = [item for item in found if item.weight == "proof"]
        # Taking the order out may itself leave a sentence open.
        rest = [
            replace(item, weight="sign") if item.code == "truncated" else item
            for item in _evidence(Survey(bare))
        ]
        found = list(dict.fromkeys([order, *proofs, *rest]))
    return replace(
        handoff,
        payload=survey.payload.root,
        request=survey.request.root,
        evidence=(*excuses(survey, found), *found),
    )
