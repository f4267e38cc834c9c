"""Choose a floor from the confidences of an edge's traffic."""

import math
import statistics
from bisect import bisect_right
from collections.abc import Sequence

from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.odds import binomial_cdf, log_odds, probability

MOST_HALTS_TO_TRUST = 0.1
"""If a larger share of unlabelled traffic halts, the history may hold an outage."""
HIGHEST = 0.8
"""No floor goes higher, since a harmless change may score well under steady traffic."""
HIGHEST_LEARNED = 0.6
"""The highest floor for `learn`, which cannot tell a rare good case from a fault."""

_LOWEST_WITHOUT_LABELS = 0.1
# Unreviewed traffic has a few bad handoffs, so this much of its low end is not trusted.
_DOUBTFUL_SHARE = 0.05
_MARGIN_IN_ODDS = 1.0
_SAMPLES_AT_FULL_MARGIN = 100
_SHARE_OF_A_BOUND = 0.9
_FAULTS_TO_GO_HIGHER = 10
# How far above a floor, in log-odds, a score still counts as near it.
_NEAR = 1.5


def rounded_down(floor: float) -> float:
    places = 3 if 0.01 < floor < 0.99 else 6
    return float(math.floor(floor * 10**places + 1e-6) / 10**places)


def low_outliers(confidences: Sequence[float]) -> float:
    """The confidence under which a score is too far from the edge's usual ones to trust."""
    odds = sorted(map(log_odds, confidences))
    usual_low = odds[int(len(odds) * _DOUBTFUL_SHARE)]
    # Clear cases all tie at the top, which says nothing of how the others scatter.
    scattered = [value for value in odds if value < odds[-1]] or odds
    spread = min(max(statistics.median(scattered) - usual_low, 0.75), 1.5)
    return min(probability(usual_low - 2 * spread), HIGHEST)


def stand_apart(confidences: Sequence[float], floor: float) -> bool:
    """Whether those under the floor are a group of their own, as faults are, and not a tail."""
    near = probability(log_odds(floor) + _NEAR)
    under = sum(confidence < floor for confidence in confidences)
    return under > 2 * sum(floor <= confidence < near for confidence in confidences)


def under_the_lowest(confidences: Sequence[float]) -> float:
    """A margin under the lowest confidence that is no outlier."""
    cut = min(low_outliers(confidences), max(confidences))
    lowest = min(confidence for confidence in confidences if confidence >= cut)
    # With more samples, a later score is less likely to be lower, so the margin shrinks.
    margin = min(max(_SAMPLES_AT_FULL_MARGIN / len(confidences), 0.5), 1) * _MARGIN_IN_ODDS
    return rounded_down(min(probability(log_odds(lowest) - margin), HIGHEST))


def learned_floor(confidences: Sequence[float], usual: float = Policy.floor) -> float:
    """The floor for `learn`. It goes under the `usual` one only if ordinary traffic does."""
    lowest = usual if stand_apart(confidences, usual) else min(usual, _LOWEST_WITHOUT_LABELS)
    ordinary = [confidence for confidence in confidences if confidence >= lowest]
    if not ordinary:
        return usual
    floor = min(under_the_lowest(ordinary), HIGHEST_LEARNED)
    return max(floor, usual if min(ordinary) >= usual else lowest)


def samples_needed(rate: float, risk: float) -> int:
    """How many good handoffs it takes to promise a rate of false halts."""
    return math.ceil(math.log(risk) / math.log1p(-rate))


def bounded_floor(good: Sequence[float], rate: float, risk: float) -> float | None:
    """The highest floor that halts at most `rate` of good traffic, but for a chance of `risk`.

    A negative confidence stands for a halt that no floor prevents. None: no floor can promise it.
    """
    halts = range(math.ceil(len(good) * rate) + 1)
    allowed = bisect_right(halts, risk, key=lambda count: binomial_cdf(count, len(good), rate)) - 1
    if allowed < 0:
        return None
    floor = sorted(good)[allowed]
    return None if floor < 0 else floor


def with_margin(bound: float, bad: Sequence[float]) -> float:
    """A floor somewhat under `bound`, since later traffic will differ a little."""
    floor = min(bound * _SHARE_OF_A_BOUND, HIGHEST)
    caught = sorted(confidence for confidence in bad if 0 <= confidence < bound)
    if len(caught) >= _FAULTS_TO_GO_HIGHER and statistics.median(caught) >= HIGHEST:
        # This grader scores even faults high, so the room is measured on its own scale.
        nearly_all = caught[int(len(caught) * 0.9)]
        floor = probability((log_odds(nearly_all) + log_odds(bound)) / 2)
    return rounded_down(floor)
