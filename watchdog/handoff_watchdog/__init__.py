"""Stop well-formed but wrong payloads between the nodes of an agent pipeline."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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

# Each is imported when first named, so that a hook loads only the parts that it uses.
_MODULES = {
    "Audit": "audit.run_audit",
    "Contract": "runs.contract",
    "Finding": "core.verdict",
    "Grade": "graders.protocol",
    "Grader": "graders.protocol",
    "Handoff": "core.handoff",
    "HandoffRejectedError": "core.errors",
    "HandoffUncheckedError": "core.errors",
    "Rule": "rules.rule",
    "Run": "runs.run",
    "Verdict": "core.verdict",
    "Watchdog": "watchdog",
    "WatchdogUsageError": "core.errors",
    "WatchdogWarning": "core.errors",
    "action": "watchdog",
    "feedback": "guarding.retrying",
    "guard": "watchdog",
    "handoff": "watchdog",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("checks", "graders"):
            return import_module(f"{__name__}.{name}")
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
