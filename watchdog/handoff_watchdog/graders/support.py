"""The built-in grader, with a model of the user's own to judge claims against their sources."""

from dataclasses import replace

from handoff_watchdog.checks.builtin.sources import CLAIMS_CHECK, claim_evidence
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.encoder import shipped_grader
from handoff_watchdog.graders.protocol import Grade
from handoff_watchdog.grounding.scoring import SourcedClaim, SupportScorer

__all__ = ["SourcedClaim", "SupportGrader", "SupportScorer"]


class SupportGrader:
    """`scorer` judges the sentences of each payload that has sources. All else is as built in.

    The scorer may have a `name`, a `concurrency` and `sees_secrets`, as a grader may.
    """

    follows_expectations = False

    def __init__(self, scorer: SupportScorer) -> None:
        if not callable(getattr(scorer, "support", None)):
            raise WatchdogUsageError("SupportGrader takes an object with a support(claims) method.")
        self._scorer = scorer
        self.name = f"{shipped_grader().name} with {getattr(scorer, 'name', type(scorer).__name__)}"
        self.concurrency: int = getattr(scorer, "concurrency", 32)
        self.sees_secrets: bool = getattr(scorer, "sees_secrets", False)

    def grade(self, handoff: Handoff) -> Grade:
        """The confidence is at most the lowest support that the scorer gives a sentence."""
        has_claims = handoff.sources is not None and handoff.kind in ("result", "reply")
        if has_claims and "unsupported_claim" not in handoff.tolerated:
            others = (item for item in handoff.evidence if item.check != CLAIMS_CHECK)
            handoff = replace(handoff, evidence=(*others, *claim_evidence(handoff, self._scorer)))
        return replace(shipped_grader().grade(handoff), evidence=handoff.evidence)
