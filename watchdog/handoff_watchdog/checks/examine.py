"""Run the checks that need no configuration."""

from dataclasses import replace
from typing import Any

from handoff_watchdog.checks.builtin import all_checks, sources, steering
from handoff_watchdog.checks.excuses import excuses
from handoff_watchdog.checks.remarks import Remark, find_remark
from handoff_watchdog.checks.survey import Survey, context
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
    if data is not None:
        kept = [item for item in found if item is order or item.weight == "proof" or not order]
        return list(dict.fromkeys([*kept, *_evidence_on(survey, data)]))
    if order:
        kept = [item for item in found if item is order or item.weight == "proof"]
        # Taking an order out may itself leave a sentence open.
        rest = [
            replace(item, weight="sign") if item.code == "truncated" else item
            for item in _evidence_on(survey, steering.without_steering(root, order.path))
        ]
        return list(dict.fromkeys([*kept, *rest]))
    is_own_work = survey.handoff.sources is None and not survey.is_verbatim
    remark = find_remark(root, survey.purpose) if is_own_work else None
    return _beside(remark, survey, found) if remark else found


def _beside(remark: Remark, survey: Survey, found: list[Evidence]) -> list[Evidence]:
    """The signs of the rest, and those of the remark, which may itself tell of the fault."""
    if () in remark.paths and survey.kind == "content":
        return found
    own = [e for e in found if e.weight == "proof" or (e.code and e.path in remark.paths)]
    rest = [
        replace(e, weight="sign") if _may_explain(remark, e) else e
        for e in _evidence_on(survey, remark.rest)
    ]
    if any(item.weight in ("sign", "proof") for item in rest):
        own = [item for item in own if not _only_distracts(item)]
    proven = {(item.check, item.path) for item in own if item.weight == "proof"}
    rest = [item for item in rest if (item.check, item.path) not in proven]
    return list(dict.fromkeys([*rest, *own, context("has a remark beside it", role="remark")]))


def _may_explain(remark: Remark, item: Evidence) -> bool:
    is_beyond_doubt = item.check == "failure_report" or item.code == "contradiction"
    is_beyond_doubt |= remark.is_an_order and item.code == "error_in_success"
    return item.weight == "proof" and not is_beyond_doubt


def _only_distracts(item: Evidence) -> bool:
    is_chatter = item.role == "message" and item.leaning <= 0
    return item.weight == "sign" and (is_chatter or item.code == "wrong_entity")


def _evidence_on(survey: Survey, payload: Any) -> list[Evidence]:
    return _evidence(Survey(replace(survey.handoff, payload=payload)))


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
