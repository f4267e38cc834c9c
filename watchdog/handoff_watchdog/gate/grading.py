"""The second step: what a grader is shown of an offer, and what it answered."""

from dataclasses import dataclass, replace

from handoff_watchdog.checks.silenced import without_fields
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.gate.findings import failure, finding
from handoff_watchdog.gate.inspection import Inspection, Terms
from handoff_watchdog.graders.confidence import with_weighed_signs
from handoff_watchdog.graders.protocol import Grade
from handoff_watchdog.payload.unread import without_unread


@dataclass(frozen=True, slots=True)
class Grading:
    """`grade` is as the edge's profile adapts it, and `grader` names what gave that."""

    grade: Grade | None = None
    grader: str | None = None
    unadapted: Grade | None = None
    problem: str = ""


NOT_GRADED = Grading()
# Who turns the grader off wants few doubts about a result's prose.
_NEAR_CERTAIN = 0.97


def graded(grade: Grade, grader: str, terms: Terms) -> Grading:
    adapted, name = terms.profile.adapted(grade, grader) if terms.profile else (grade, grader)
    return Grading(adapted, name, grade)


def without_a_grader(found: Inspection) -> Grading:
    """Some checks weigh their own signs, so these halt with no grader too."""
    if not (found.handoff and found.terms.builtin_checks and wants_a_grade(found)):
        return NOT_GRADED
    grade = with_weighed_signs(Grade(1.0), found.handoff)
    is_doubted = grade.confidence < (1 if found.kind in ("call", "reply") else 1 - _NEAR_CERTAIN)
    return Grading(grade) if is_doubted else NOT_GRADED


def failed(error: Exception, terms: Terms) -> Grading:
    if isinstance(error, TimeoutError):
        return Grading(problem=f"the grader did not answer within {terms.policy.timeout:g} s")
    return Grading(problem=failure("the grader", error))


def unread_expectations(found: Inspection, grading: Grading) -> list[Evidence]:
    """A pass says nothing of `expect=` unless a grader that follows it has answered."""
    terms = found.terms
    if (terms.follows_expectations and grading.grader) or found.offer.is_replay:
        return []
    why = found.waiver if terms.follows_expectations else "that needs a larger grader"
    return [
        Evidence("unread_expectation", (), f"expect= was not read: {why}", expectation, "no grade")
        for expectation in terms.policy.expect
    ]


def wants_a_grade(found: Inspection) -> bool:
    return found.handoff is not None and not (found.proofs or found.problem or found.waiver)


def for_grader(found: Inspection, sees_secrets: bool) -> Handoff:
    assert found.handoff is not None
    payload = without_fields(found.handoff.payload, found.silences)
    payload = without_unread(payload) if found.copier.has_skipped else payload
    messages = found.conversation.latest(sees_secrets) if found.conversation else None
    handoff = replace(found.handoff, payload=payload, conversation=messages)
    if sees_secrets:
        return handoff
    redactor = found.redactor
    cleaned = ((item, finding(item, redactor)) for item in handoff.evidence)
    return replace(
        handoff,
        purpose=redactor.text(handoff.purpose),
        task=redactor.text(handoff.task),
        request=redactor.data(handoff.request),
        payload=redactor.data(handoff.payload),
        sources=redactor.data(handoff.sources),
        conversation=redactor.data(handoff.conversation),
        parameters=redactor.data(handoff.parameters and dict(handoff.parameters)),
        expect=tuple(map(redactor.text, handoff.expect)),
        descriptions={name: redactor.text(text) for name, text in handoff.descriptions.items()},
        evidence=tuple(
            replace(
                item,
                path=tuple(redactor.text(s) if isinstance(s, str) else s for s in item.path),
                expected=safe.expected,
                # Notes quote loose words and sentences, in which a secret is past finding.
                seen="" if item.weight == "context" and redactor.has_secrets else safe.seen,
            )
            for item, safe in cleaned
        ),
    )
