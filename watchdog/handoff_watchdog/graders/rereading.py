"""Let a model read a payload's claims. The checks load no model, so a grader does this."""

from dataclasses import replace
from typing import TYPE_CHECKING

from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.protocol import GraderError
from handoff_watchdog.models.classifier import DamagedModelError

if TYPE_CHECKING:
    from handoff_watchdog.grounding.judging import Reader

_CHECK = "claim_not_in_sources"
# Outside this range of chances the encoder seldom changes a verdict, and is not worth its time.
_UNSURE = (0.05, 0.97)


def chance_of_claims(handoff: Handoff) -> float | None:
    """That the sources do not support the payload, or None where its claims are not judged."""
    chances = (item.chance for item in handoff.evidence if item.check == _CHECK)
    return None if "unsupported_claim" in handoff.tolerated else max(chances, default=None)


def has_unsure_claims(handoff: Handoff) -> bool:
    """Whether the support encoder is to read this handoff."""
    return _UNSURE[0] < (chance_of_claims(handoff) or 0) < _UNSURE[1]


def reread(handoff: Handoff, reader: "Reader | None" = None) -> Handoff:
    """The handoff with its claims weighed again, by default with the support encoder."""
    from handoff_watchdog.checks.builtin.sources import claim_evidence
    from handoff_watchdog.grounding.support_encoder import read_with_encoder

    try:
        anew = [
            replace(e, check=_CHECK) for e in claim_evidence(handoff, reader or read_with_encoder)
        ]
    except DamagedModelError as error:
        raise GraderError(str(error)) from error
    return replace(handoff, evidence=(*(e for e in handoff.evidence if e.check != _CHECK), *anew))
