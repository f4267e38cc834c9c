"""The third step: weigh the proofs and the grade against the edge's policy."""

import os
import time
from dataclasses import dataclass
from typing import Any

from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.errors import HandoffRejectedError, HandoffUncheckedError
from handoff_watchdog.core.text import clip
from handoff_watchdog.core.verdict import Finding, Outcome, Verdict
from handoff_watchdog.gate.findings import MOST_FINDINGS, doubts, finding, reason_from, weak_doubts
from handoff_watchdog.gate.grading import NOT_GRADED, Grading
from handoff_watchdog.gate.inspection import Inspection
from handoff_watchdog.log.record import Stage


@dataclass(slots=True)
class Ruling:
    """The verdict, with what led to it."""

    verdict: Verdict
    halts: bool
    inspection: Inspection
    grading: Grading = NOT_GRADED

    @property
    def value(self) -> Any:
        return self.inspection.value

    @property
    def rejected_by(self) -> Stage | None:
        is_rejected = self.verdict.outcome == "reject"
        return self.inspection.rejected_by or ("grader" if is_rejected else None)

    def enforce(self) -> None:
        if self.halts:
            is_rejection = self.verdict.outcome == "reject"
            raise (HandoffRejectedError if is_rejection else HandoffUncheckedError)(self.verdict)


def decide(found: Inspection, grading: Grading) -> Ruling:
    terms, grade, proofs = found.terms, grading.grade, found.proofs
    policy = terms.policy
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
    in_part = bool(grade and grade.in_part)
    verdict = Verdict(
        outcome,
        confidence,
        reason + (", graded in part" if in_part and outcome == "pass" else ""),
        found.offer.edge.name,
        os.urandom(6).hex(),
        findings,
        in_part,
        policy.mode,
        (time.perf_counter() - terms.started) * 1000,
        terms.run.id if terms.run else None,
        tuple(finding(item, found.redactor) for item in weak[:MOST_FINDINGS]),
    )
    return Ruling(verdict, _halts(outcome, policy), found, grading)


def waved_through(found: Inspection) -> Ruling:
    """`send` still gives the validated model, so that switching a gate off breaks no caller."""
    offer = found.offer
    is_parsed = not (offer.is_handed_on_as_is or offer.select or hasattr(found.value, "__next__"))
    if offer.schema and is_parsed:
        found.value = offer.schema.parse(found.value)[0]
    verdict = Verdict("pass", 1.0, "the edge is off", offer.edge.name, "", mode="off")
    return Ruling(verdict, False, found)


def _halts(outcome: Outcome, policy: Policy) -> bool:
    if outcome == "pass" or policy.mode != "enforce":
        return False
    return outcome == "reject" or policy.on_unchecked == "block"
