"""`examine` for a call alone, which spares a process the import of every other check."""

from dataclasses import replace

from handoff_watchdog.checks.builtin import calls
from handoff_watchdog.checks.excuses import excuses
from handoff_watchdog.checks.registry import REGISTRY
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Handoff

CALL_CHECKS = [
    check for check in REGISTRY.copy().values() if check.find.__module__ == calls.__name__
]


def examine_call(handoff: Handoff) -> Handoff:
    """The call with the checks' evidence, and with any JSON inside strings opened up."""
    survey = Survey(handoff)
    found = [item for check in CALL_CHECKS for item in check.evidence(survey)]
    evidence = (*excuses(survey, found), *found)
    payload, request = survey.payload.root, survey.request.root
    return replace(handoff, payload=payload, request=request, evidence=evidence)
