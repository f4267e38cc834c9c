"""Run the checks that need no configuration."""

from dataclasses import replace

from handoff_watchdog.checks.builtin import all_checks, sources, steering
from handoff_watchdog.checks.excuses import excuses
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, Handoff

CHECKS = all_checks()


def _evidence(survey: Survey) -> list[Evidence]:
    return [
        e for check in CHECKS if survey.handoff.kind in check.kinds for e in check.evidence(survey)
    ]


def examine(handoff: Handoff) -> Handoff:
    """The handoff with the checks' evidence, and with any JSON inside strings opened up."""
    survey = Survey(handoff)
    found = _evidence(survey)
    if order := steering.steering_in(found):
        # An order must not help a payload, not even by making an empty one look full.
        bare = replace(handoff, payload=steering.without_steering(survey.payload.root, order.path))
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
        evidence=(*excuses(survey, found), *sources.without_manners(survey, found)),
    )
