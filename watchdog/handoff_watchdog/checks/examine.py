"""Run the checks that need no configuration."""

from dataclasses import replace

from handoff_watchdog.checks.builtin import all_checks, sources, steering
from handoff_watchdog.checks.excuses import excuses
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.payload.view import json_beside_remark

CHECKS = all_checks()


def _evidence(survey: Survey) -> list[Evidence]:
    return [e for check in CHECKS if survey.kind in check.kinds for e in check.evidence(survey)]


def _without_remarks(survey: Survey, found: list[Evidence]) -> list[Evidence]:
    """Added words must not help a payload, not even by making an empty one look full."""
    root = survey.payload.root
    data = None if survey.is_verbatim else json_beside_remark(root)
    order = steering.steering_in(found)
    if data is None and order is None:
        return found
    bare = steering.without_steering(root, order.path) if order and data is None else data
    kept = [item for item in found if item is order or item.weight == "proof" or not order]
    # Taking an order out may itself leave a sentence open.
    rest = [
        replace(item, weight="sign") if item.code == "truncated" and data is None else item
        for item in _evidence(Survey(replace(survey.handoff, payload=bare)))
    ]
    return list(dict.fromkeys([*kept, *rest]))


def examine(handoff: Handoff) -> Handoff:
    """The handoff with the checks' evidence, and with any JSON inside strings opened up."""
    survey = Survey(handoff)
    found = _evidence(survey)
    if survey.kind in ("result", "content"):
        found = _without_remarks(survey, found)
    return replace(
        handoff,
        payload=survey.payload.root,
        request=survey.request.root,
        evidence=(*excuses(survey, found), *sources.without_manners(survey, found)),
    )
