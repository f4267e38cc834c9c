"""Stop well-formed but wrong payloads between the nodes of an agent pipeline."""

from handoff_watchdog import checks
from handoff_watchdog.audit.run_audit import Audit
from handoff_watchdog.core.errors import (
    HandoffRejectedError,
    HandoffUncheckedError,
    WatchdogUsageError,
    WatchdogWarning,
)
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.verdict import Finding, Verdict
from handoff_watchdog.graders.protocol import Grade, Grader
from handoff_watchdog.guarding.retrying import feedback
from handoff_watchdog.rules.rule import Rule
from handoff_watchdog.runs.contract import Contract
from handoff_watchdog.runs.run import Run
from handoff_watchdog.watchdog import Watchdog, action, guard, handoff

__all__ = [
    "Audit",
    "Contract",
    "Finding",
    "Grade",
    "Grader",
    "Handoff",
    "HandoffRejectedError",
    "HandoffUncheckedError",
    "Rule",
    "Run",
    "Verdict",
    "Watchdog",
    "WatchdogUsageError",
    "WatchdogWarning",
    "action",
    "checks",
    "feedback",
    "guard",
    "handoff",
]
