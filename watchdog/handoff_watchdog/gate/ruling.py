"""The third step: weigh the proofs and the grade against the edge's policy."""

import time
from dataclasses import dataclass, replace
from typing import Any

from handoff_watchdog.actions.store import new_id
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.errors import HandoffRejectedError, HandoffUncheckedError
from handoff_watchdog.core.text import clip
from handoff_watchdog.core.verdict import Finding, Outcome, Verdict
from handoff_watchdog.gate.findings import MOST_FINDINGS, doubts, finding, reason_from, weak_doubts
from handoff_watchdog.gate.grading import NOT_GRADED, Grading, unread_expectations
from handoff_watchdog.gate.inspection import Inspection
from handoff_watchdog.log.record import Answer, Stage

DID_RUN = "The action did run, so do not repeat it."


@dataclass(slots=True)
class Ruling:
    """The verdict, with what led to it."""

    verdict: Verdict
    halts: bool
    inspection: Inspection
    grading: Grading = NOT_GRADED
    answer: Answer | None = None

    @property
    def policy(self) -> Policy:
        """The edge's policy, with the floor that applies to the grader that answered."""
        return _policy(self.inspection, self.grading)

    @property
    def is_rejection(self) -> bool:
        return self.verdict.outcome == "reject"

    @property
    def told(self) -> Verdict:
        """What the caller hears. The log keeps what the gate itself found."""
        verdict = self.verdict
        if self.answer != "approved":
            return verdict
        reason, warnings = f"approved on review: {verdict.reason}", verdict.findings
        return replace(verdict, outcome="pass", reason=reason, findings=(), warnings=warnings)

    @property
    def value(self) -> Any:
        return self.inspection.value

    @property
    def rejected_by(self) -> Stage | None:
        return self.inspection.rejected_by or ("grader" if self.is_rejection else None)

    def enforce(self) -> None:
        if self.halts:
            error = HandoffRejectedError if self.is_rejection else HandoffUncheckedError
            raise error(self.verdict, self.inspection.offer.payload)


def decide(found: Inspection, grading: Grading) -> Ruling:
    terms, grade, proofs = found.terms, grading.grade, found.proofs
    policy = _policy(found, grading)
    outcome: Outcome = "pass"
    confidence, reason = 1.0, f"passed: {found.waiver or 'no check failed'}"
    if proofs:
        outcome, confidence = "reject", 0.0
    elif problem := found.problem or grading.problem:
        outcome, confidence = "unchecked", 0.0
        reason = clip(found.redactor.text(clip(problem, 30_000)), 400)
    elif grade and found.handoff:
        confidence, reason = grade.confidence, f"passed with confidence {grade.confidence:.2f}"
        if grade.rejects or confidence < policy.floor:
            outcome, proofs = "reject", doubts(grade, found.handoff, policy)
    findings: tuple[Finding, ...] = ()
    if proofs:
        findings = tuple(finding(proof, found.redactor) for proof in proofs[:MOST_FINDINGS])
        reason = reason_from(findings)
    weak = weak_doubts(grade, found.handoff, policy) if outcome == "pass" and found.handoff else []
    if outcome == "pass":
        weak = [*unread_expectations(found, grading), *weak]
    in_part = bool(grade and grade.in_part) or bool(found.handoff and found.copier.has_skipped)
    did_run = found.offer.has_run or found.offer.has_acted
    if did_run and outcome != "pass":
        reason = f"{reason.rstrip('.')}. {DID_RUN}"
    verdict = Verdict(
        outcome,
        confidence,
        reason + (", graded in part" if in_part and outcome == "pass" else ""),
        found.offer.edge.name,
        new_id(),
        findings,
        in_part,
        policy.mode,
        (time.perf_counter() - terms.started) * 1000,
        terms.run.id if terms.run else None,
        tuple(finding(item, found.redactor) for item in weak[:MOST_FINDINGS]),
        did_run or found.offer.repeats_a_success,
    )
    return Ruling(verdict, _halts(outcome, policy), found, grading)


def waved_through(found: Inspection) -> Ruling:
    """The ruling of an edge that is off. It still parses, since `send` returns the model."""
    offer = found.offer
    is_parsed = not (offer.is_handed_on_as_is or offer.select or hasattr(found.value, "__next__"))
    if offer.schema and is_parsed:
        found.value = offer.schema.parse(found.value)[0]
    verdict = Verdict("pass", 1.0, "the edge is off", offer.edge.name, "", mode="off")
    return Ruling(verdict, False, found)


def _policy(found: Inspection, grading: Grading) -> Policy:
    policy = found.terms.policy
    return policy.for_grader(grading.grader) if grading.grader else policy


def _halts(outcome: Outcome, policy: Policy) -> bool:
    if outcome == "pass" or policy.mode != "enforce":
        return False
    return outcome == "reject" or policy.on_unchecked == "block"
