"""Word evidence for people, with nothing in it that must stay private."""

from collections.abc import Sequence

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.paths import format_path
from handoff_watchdog.core.text import clip
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.graders.protocol import Grade, GraderError
from handoff_watchdog.payload.plain import REDACTED
from handoff_watchdog.payload.redaction import Redactor

IMPLAUSIBLE = "implausible"
MOST_FINDINGS = 20
_IN_A_REASON = 3
_LONGEST_VALUE = 160
# Redaction reads this much of each end of a value, far more than a finding goes on to show.
_SCANNED = 30_000


def finding(evidence: Evidence, redactor: Redactor) -> Finding:
    def cleaned(text: str, limit: int = _LONGEST_VALUE) -> str:
        return clip(redactor.text(clip(text, _SCANNED)), limit)

    is_hidden = redactor.hides(evidence.path) and bool(evidence.seen)
    return Finding(
        evidence.code,
        cleaned(format_path(evidence.path), 300),
        cleaned(evidence.message, 500),
        cleaned(evidence.expected),
        REDACTED if is_hidden else cleaned(evidence.seen),
    )


def doubt(grade: Grade, floor: float, evidence: Sequence[Evidence]) -> Evidence:
    """The grader's rejection, pointed at the sign that best explains it."""
    signs = [item for item in evidence if item.weight == "sign"]
    fitting = [sign for sign in signs if sign.code == grade.fault]
    if grade.fault in ("wrong_entity", "ignored_constraint"):
        fitting += [sign for sign in signs if sign.code in ("wrong_entity", "ignored_constraint")]
    reason = grade.reason or "the grader doubts it"
    score = f"confidence {grade.confidence:.2f}" + ("" if grade.rejects else f", floor {floor:g}")
    if not fitting:
        return Evidence(IMPLAUSIBLE, (), f"{reason} [{score}]", "", "")
    sign = fitting[0]
    message = f"{sign.message}; {reason} [{score}]"
    return Evidence(IMPLAUSIBLE, sign.path, message, sign.expected, sign.seen)


def failure(culprit: str, error: Exception) -> str:
    if isinstance(error, GraderError | WatchdogUsageError):
        return f"{culprit} failed: {error}"
    return f"{culprit} raised {type(error).__name__}: {error}"


def reason_from(findings: Sequence[Finding]) -> str:
    more = len(findings) - _IN_A_REASON
    return "; ".join(map(str, findings[:_IN_A_REASON])) + (f"; and {more} more" if more > 0 else "")
