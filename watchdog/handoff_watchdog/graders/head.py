"""From the built-in grader's scores to a confidence."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

from handoff_watchdog.core.handoff import FAULTS
from handoff_watchdog.core.odds import probability

if TYPE_CHECKING:
    from handoff_watchdog.models.linear_head import LinearHead, Vector

CLASSES = ("ok", *FAULTS)


def odds_against(logits: "Vector", suspected: Collection[str]) -> tuple[float, str]:
    """The uncalibrated log-odds against the suspected faults, and the likeliest of those."""
    scores = {kind: float(logits[at]) for at, kind in enumerate(CLASSES) if kind in suspected}
    fault = max(scores, key=scores.__getitem__)
    spread = math.log(sum(math.exp(score - scores[fault]) for score in scores.values()))
    return float(logits[0]) - scores[fault] - spread, fault


def weigh(head: "LinearHead", embedding: "Vector", suspected: Collection[str]) -> tuple[float, str]:
    """The probability that the handoff is sound, and its likeliest fault."""
    odds, fault = odds_against(head.logits(embedding), suspected)
    fitted = head.calibration
    return min(probability(fitted["slope"] * odds + fitted["shift"]), fitted["clear"]), fault
