"""The one place where signs become a confidence.

Checks of calls, replies and sources give each sign its chance. The encoder weighs the other signs.
The likeliest fault decides, and a handoff with no sign is clear, however unfamiliar it is.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from handoff_watchdog.core.handoff import FAULTS, Evidence, Handoff
from handoff_watchdog.core.odds import probability
from handoff_watchdog.graders.digest import Digest
from handoff_watchdog.graders.protocol import Grade

if TYPE_CHECKING:
    from handoff_watchdog.models.linear_head import LinearHead, Vector

CLASSES = ("ok", *FAULTS)
"""What the encoder scores, in order."""
MESSAGE_FAULTS = ("error_in_success", "refusal", "grader_directed", "placeholder", "off_topic")
"""What a lone message may be taken for."""


def suspected_faults(handoff: Handoff) -> frozenset[str]:
    """The kinds of fault of which there is a sign for the encoder to weigh."""
    signs = handoff.evidence if handoff.kind in ("result", "content") else ()
    faults = {
        fault
        for sign in signs
        if sign.weight in ("sign", "proof") and not sign.chance and sign.role != "usual"
        # Only a purpose can tell whether a faint sign is a fault.
        if handoff.purpose or not sign.is_faint or sign.code == "error_in_success"
        for fault in (MESSAGE_FAULTS if sign.role == "message" else (sign.code,))
    }
    return frozenset(faults & FAULTS.keys() - handoff.tolerated)


def needs_the_encoder(handoff: Handoff) -> bool:
    """Whether it has a sign to weigh, or its edge's profile wants every embedding."""
    wants_embedding = handoff.wants_embedding and handoff.kind in ("result", "content")
    return wants_embedding or bool(suspected_faults(handoff))


def odds_against(
    logits: "Vector", suspected: Collection[str], signs: Iterable[Evidence]
) -> tuple[float, str]:
    """The uncalibrated log-odds against the suspected faults, and the likeliest of those."""
    scores = {kind: float(logits[at]) for at, kind in enumerate(CLASSES) if kind in suspected}
    # A check and the encoder judge apart, so their opinions add up.
    for kind, leaning in {sign.code: sign.leaning for sign in signs if sign.leaning}.items():
        if kind in scores:
            scores[kind] += leaning
    fault = max(scores, key=scores.__getitem__)
    spread = math.log(sum(math.exp(score - scores[fault]) for score in scores.values()))
    return float(logits[0]) - scores[fault] - spread, fault


def concluded(
    head: "LinearHead", handoff: Handoff, digest: Digest, embedding: "Vector | None"
) -> Grade:
    """The built-in grader's grade, given the digest's embedding if the encoder was asked."""
    fitted = head.calibration
    grade = Grade(fitted["clear"], in_part=digest.is_partial or bool(handoff.expect))
    if embedding is not None:
        grade = replace(grade, embedding=tuple(embedding.tolist()))
        if suspected := suspected_faults(handoff):
            odds, fault = odds_against(head.logits(embedding), suspected, handoff.evidence)
            confidence = min(probability(fitted["slope"] * odds + fitted["shift"]), fitted["clear"])
            grade = replace(grade, confidence=confidence, reason=FAULTS[fault], fault=fault)
    return with_weighed_signs(grade, handoff)


def with_weighed_signs(grade: Grade, handoff: Handoff) -> Grade:
    """The grade, unless a sign that its own check has weighed is a likelier fault."""
    worst = max(handoff.evidence, key=lambda item: item.chance, default=None)
    if worst is None or 1 - worst.chance >= grade.confidence:
        return grade
    reason = FAULTS.get(worst.code, worst.message)
    return replace(grade, confidence=1 - worst.chance, reason=reason, fault=worst.code)
