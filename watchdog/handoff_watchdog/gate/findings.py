"""Word evidence for people, with nothing in it that must stay private."""

from collections.abc import Sequence
from dataclasses import replace

from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.paths import format_path
from handoff_watchdog.core.text import shown
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.graders.protocol import Grade, GraderError
from handoff_watchdog.payload.plain import REDACTED
from handoff_watchdog.payload.redaction import Redactor
from handoff_watchdog.payload.view import View

IMPLAUSIBLE = "implausible"
BROKEN_RULE = "broken_rule"
MOST_FINDINGS = 20
_IN_A_REASON = 3
_WARNED_UNDER = 0.8
_MISMATCHES = ("wrong_entity", "ignored_constraint")
_LONGEST_VALUE = 160


def finding(evidence: Evidence, redactor: Redactor) -> Finding:
    # A rule tells of several values, each of which has been shortened already.
    longest = _LONGEST_VALUE * (6 if evidence.code == BROKEN_RULE else 1)

    def cleaned(text: str, limit: int = longest) -> str:
        return redactor.quoted(text, limit)

    is_hidden = redactor.hides(evidence.path) and bool(evidence.seen)
    return Finding(
        evidence.code,
        cleaned(format_path(evidence.path), 300),
        cleaned(evidence.message, 500),
        cleaned(evidence.expected, _LONGEST_VALUE),
        REDACTED if is_hidden else cleaned(evidence.seen),
    )


def doubts(grade: Grade, handoff: Handoff, policy: Policy) -> list[Evidence]:
    """The grader's doubt, pointed at the signs that best explain it."""
    handoff = replace(handoff, evidence=grade.evidence or handoff.evidence)
    score = f"confidence {grade.confidence:.2f}"
    score += "" if grade.rejects else f", floor {policy.floor:g}"
    fitting = [e for e in handoff.evidence if e.weight == "sign" and e.code == grade.fault]
    fitting.sort(key=lambda sign: (-sign.chance, sign.is_faint))
    if fitting and 1 - fitting[0].chance <= grade.confidence < 1:
        first, *rest = fitting[:_IN_A_REASON]
        also = [sign for sign in rest if 1 - sign.chance < policy.floor]
        return [replace(first, message=f"{first.message} [{score}]"), *also]
    if grade.fault in _MISMATCHES:
        fitting += [e for e in handoff.evidence if e.weight == "sign" and e.code in _MISMATCHES]
    # What a lone message is taken for, such as a refusal, has no sign of its own.
    fitting += [e for e in handoff.evidence if e.role == "message" and grade.fault]
    reason = f"{grade.reason or 'the grader doubts it'} [{score}]"
    evidence = Evidence(IMPLAUSIBLE, (), reason, "", "")
    for sign in fitting[:1]:
        message = f"{sign.message}; {reason}"
        evidence = Evidence(IMPLAUSIBLE, sign.path, message, sign.expected, sign.seen)
    if evidence.seen or policy.redact:
        return [evidence]
    # With no sign to point at, a short payload speaks for itself.
    content = View(handoff.payload).content
    place = (content[0].paths[0], content[0].values[0]) if len(content) == 1 else None
    path, value = place or ((), handoff.payload)
    return [replace(evidence, path=path, expected="a plausible result", seen=shown(value))]


def weak_doubts(grade: Grade | None, handoff: Handoff, policy: Policy) -> list[Evidence]:
    """What a handoff that passes is warned of. With no grader to weigh them, every clear sign."""
    found = [item for item in handoff.evidence if item.weight == "warning"]
    if grade is None:
        return found + [e for e in handoff.evidence if e.weight == "sign" and not e.is_faint]
    weak = doubts(grade, handoff, policy) if grade.confidence < _WARNED_UNDER else []
    # Most good prose draws some doubt from the check that weighs it.
    return found + [item for item in weak if not (item.chance and item.is_faint)]


def failure(culprit: str, error: Exception) -> str:
    if isinstance(error, GraderError | WatchdogUsageError):
        return f"{culprit} failed: {error}"
    return f"{culprit} raised {type(error).__name__}: {error}"


def reason_from(findings: Sequence[Finding]) -> str:
    more = len(findings) - _IN_A_REASON
    return "; ".join(map(str, findings[:_IN_A_REASON])) + (f"; and {more} more" if more > 0 else "")
