"""The built-in grader, with a model of the user's own to judge claims against their sources."""

from dataclasses import replace
from functools import partial

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.encoder import shipped_grader
from handoff_watchdog.graders.protocol import Grade
from handoff_watchdog.graders.rereading import chance_of_claims, reread
from handoff_watchdog.grounding.scoring import SourcedClaim, SupportScorer, read_with_scorer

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
        if chance_of_claims(handoff) is not None:
            handoff = reread(handoff, partial(read_with_scorer, self._scorer))
        return replace(shipped_grader().grade(handoff), evidence=handoff.evidence)
