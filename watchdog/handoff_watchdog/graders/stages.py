"""The built-in grader's steps around its encoder, wherever that runs.

The encoder only weighs signs. A handoff on which no check saw one is clear, however unfamiliar.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from handoff_watchdog.core.handoff import FAULTS, Evidence, Handoff
from handoff_watchdog.graders.digest import Digest
from handoff_watchdog.graders.head import weigh
from handoff_watchdog.graders.protocol import Grade

if TYPE_CHECKING:
    from handoff_watchdog.models.linear_head import LinearHead, Vector

_A_MESSAGE_MAY_BE = ("error_in_success", "refusal", "grader_directed", "placeholder")


def suspected_faults(evidence: Iterable[Evidence]) -> frozenset[str]:
    """The kinds of fault of which there is a sign for the encoder to weigh."""
    return frozenset(
        fault
        for item in evidence
        if item.weight in ("sign", "proof") and not item.chance
        for fault in (_A_MESSAGE_MAY_BE if item.role == "message" else (item.code,))
        if fault in FAULTS
    )


def _suspected(handoff: Handoff) -> frozenset[str]:
    is_its_kind = handoff.kind in ("result", "content")
    return suspected_faults(handoff.evidence if is_its_kind else ()) - handoff.tolerated


def needs_the_encoder(handoff: Handoff) -> bool:
    wants_embedding = handoff.wants_embedding and handoff.kind in ("result", "content")
    return wants_embedding or bool(_suspected(handoff))


def concluded(
    head: "LinearHead", handoff: Handoff, digest: Digest, embedding: "Vector | None"
) -> Grade:
    in_part = digest.is_partial or bool(handoff.expect)
    grade = Grade(head.calibration["clear"], in_part=in_part)
    if embedding is not None:
        grade = replace(grade, embedding=tuple(embedding.tolist()))
        if suspected := _suspected(handoff):
            confidence, fault = weigh(head, embedding, suspected)
            grade = replace(grade, confidence=confidence, reason=FAULTS[fault], fault=fault)
    return _with_weighed_signs(grade, handoff)


def _with_weighed_signs(grade: Grade, handoff: Handoff) -> Grade:
    """Some checks weigh their own signs. The likeliest fault, theirs or the encoder's, decides."""
    worst = max(handoff.evidence, key=lambda item: item.chance, default=None)
    if worst is None or 1 - worst.chance >= grade.confidence:
        return grade
    reason = FAULTS.get(worst.code, worst.message)
    return replace(grade, confidence=1 - worst.chance, reason=reason, fault=worst.code)
