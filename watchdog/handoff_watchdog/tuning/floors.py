"""Choose a floor from the confidences of an edge's traffic."""

import math
import statistics
from collections.abc import Sequence

from handoff_watchdog.core.odds import binomial_cdf, log_odds, probability

_HIGHEST_LEARNED = 0.9
# Unreviewed traffic has a few bad handoffs, so this much of its low end is not trusted.
_DOUBTFUL_SHARE = 0.05
_MARGIN = 1.0


def rounded_down(floor: float) -> float:
    places = 3 if 0.01 < floor < 0.99 else 6
    return float(math.floor(floor * 10**places) / 10**places)


def low_outliers(confidences: Sequence[float]) -> float:
    """Confidences under this stand far apart from the edge's usual ones, and are low too."""
    odds = sorted(map(log_odds, confidences))
    usual_low = odds[int(len(odds) * _DOUBTFUL_SHARE)]
    spread = min(max(statistics.median(odds) - usual_low, 0.75), 1.5)
    return probability(min(usual_low - 2 * spread, 0.0))


def learned_floor(confidences: Sequence[float]) -> float:
    """A margin under the lowest confidence that is no outlier."""
    cut = low_outliers(confidences)
    lowest = min(confidence for confidence in confidences if confidence >= cut)
    return rounded_down(min(probability(log_odds(lowest) - _MARGIN), _HIGHEST_LEARNED))


def samples_needed(rate: float, risk: float) -> int:
    return math.ceil(math.log(risk) / math.log1p(-rate))


def bounded_floor(good: Sequence[float], rate: float, risk: float) -> float | None:
    """The highest floor that halts at most `rate` of good traffic, but for a chance of `risk`.

    A negative confidence stands for a halt that no floor prevents. None: no floor can promise it.
    """
    if binomial_cdf(0, len(good), rate) > risk:
        return None
    low, high = 0, math.ceil(len(good) * rate)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (
            (middle, high) if binomial_cdf(middle, len(good), rate) <= risk else (low, middle - 1)
        )
    floor = sorted(good)[low]
    return None if floor < 0 else rounded_down(floor)
