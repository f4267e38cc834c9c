"""What a profile stores of a grader that was adapted to its edge."""

import hashlib
import math
from array import array

from pydantic import BaseModel, ConfigDict

from handoff_watchdog.core.odds import log_odds, probability
from handoff_watchdog.graders.protocol import Grade


class AdaptedHead(BaseModel):
    """A correction to the log-odds of one grader. The last weight is the bias."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    grader: str
    auroc_before: float
    auroc_after: float
    weights: tuple[float, ...]

    @property
    def name(self) -> str:
        return f"{self.grader}+{hashlib.sha256(array('d', self.weights)).hexdigest()[:6]}"

    def fits(self, grade: Grade, grader: str) -> bool:
        return self.grader == grader and len(grade.embedding) + 1 == len(self.weights) > 1

    def confidence(self, grade: Grade) -> float:
        correction = math.fsum(
            w * x for w, x in zip(self.weights, (*grade.embedding, 1.0), strict=True)
        )
        return probability(log_odds(grade.confidence) + correction)
