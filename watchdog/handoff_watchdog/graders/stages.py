"""The built-in grader's steps around its encoder, wherever that runs."""

from dataclasses import replace

from handoff_watchdog.core.handoff import FAULTS, Handoff
from handoff_watchdog.graders.protocol import Grade


def needs_the_encoder(handoff: Handoff) -> bool:
    return handoff.kind in ("result", "content")


def with_weighed_signs(grade: Grade, handoff: Handoff) -> Grade:
    """Some checks weigh their own signs. The likeliest fault, theirs or the encoder's, decides."""
    worst = max(handoff.evidence, key=lambda item: item.chance, default=None)
    if worst is None or 1 - worst.chance >= grade.confidence:
        return grade
    reason = FAULTS.get(worst.code, worst.message)
    return replace(grade, confidence=1 - worst.chance, reason=reason, fault=worst.code)
