"""Probabilities, and how sure a count lets one be."""

import math


def log_odds(confidence: float) -> float:
    bounded = min(max(confidence, 1e-9), 1 - 1e-9)
    return math.log(bounded / (1 - bounded))


def probability(odds: float) -> float:
    return 1 / (1 + math.exp(-min(max(odds, -40), 40)))


def binomial_cdf(successes: int, trials: int, rate: float) -> float:
    if not 0 < rate < 1:
        return float(rate <= 0 or successes >= trials)
    log_term, total = trials * math.log1p(-rate), 0.0
    for count in range(min(successes, trials) + 1):
        total += math.exp(log_term)
        if count < trials:
            log_term += math.log((trials - count) * rate / ((count + 1) * (1 - rate)))
    return total


def upper_bound(halted: int, total: int, risk: float) -> float:
    """Clopper and Pearson: the true rate is above this with a chance of at most `risk`."""
    low, high = halted / total, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if binomial_cdf(halted, total, middle) > risk else (low, middle)
    return high
