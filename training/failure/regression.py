"""Fit the weights of the reader of failure, whose score is the highest of a result's places."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from handoff_watchdog.text.failure import LEAST_FROM_WORDS, MOST_FROM_WORDS
from handoff_watchdog.text.failure_features import (
    key_features,
    places_in,
    shared_features,
    word_features,
)
from training.failure.results import Labelled

Numbers = NDArray[np.float64]

_FEWEST_SIGHTINGS = 4
_PENALTY_FOR_WORDS, _PENALTY_FOR_KEYS = 1.0, 0.15
_SHARPNESS = 2.0
_STEPS = 150
_SMALLEST_WEIGHT = 0.17
# Written and recorded results are scarce, and say more than generated ones about other services.
_WORTH_OF_A_REAL_ONE = 3.0
# This feature takes up what a purpose explains. It is not shipped, since the reader sees none.
_EXCUSED = "=excused"


def _matrix(rows: list[list[str]], columns: dict[str, int]) -> csr_matrix:
    kept = [[columns[feature] for feature in row if feature in columns] for row in rows]
    starts, cells = np.cumsum([0, *map(len, kept)]), [column for row in kept for column in row]
    return csr_matrix((np.ones(len(cells)), cells, starts), shape=(len(rows), len(columns)))


def fitted_weights(results: list[Labelled]) -> dict[str, int]:
    """Logistic regression through a soft maximum, with the weights in hundredths."""
    read = [(one, places) for one in results if (places := places_in(one.result))]
    shared = [[*shared_features(places), *[_EXCUSED] * one.is_excused] for one, places in read]
    every = [place for _, places in read for place in places]
    keyed = [[*key_features(p.keys, p.kind), *(f"={s}" for s in p.standing)] for p in every]
    worded = [[*word_features(place.text)] if place.text else [] for place in every]
    seen = Counter(feature for rows in (shared, keyed, worded) for row in rows for feature in row)
    names = sorted(feature for feature, count in seen.items() if count >= _FEWEST_SIGHTINGS)
    columns = {name: at for at, name in enumerate(names)}
    of_results, of_keys, of_words = (_matrix(rows, columns) for rows in (shared, keyed, worded))
    sizes = np.array([len(places) for _, places in read])
    starts = np.cumsum(sizes) - sizes
    signs = np.array([1 if one.has_failed else -1 for one, _ in read])
    worth = np.array([1 if one.source == "generated" else _WORTH_OF_A_REAL_ONE for one, _ in read])
    # Steps are shorter for common features, which makes the search converge several times sooner.
    scale = np.array([(1 + seen[name] / 50) ** -0.5 for name in names])
    penalty = np.where([name[0] == "=" for name in names], _PENALTY_FOR_KEYS, _PENALTY_FOR_WORDS)

    def loss(scaled: Numbers) -> tuple[float, Numbers]:
        weights = scaled * scale
        sums = of_words @ weights
        bounds = np.where(sums > 0, MOST_FROM_WORDS, LEAST_FROM_WORDS)
        words = np.tanh(sums / bounds)
        scores = np.exp(_SHARPNESS * (of_keys @ weights + bounds * words))
        totals = np.add.reduceat(scores, starts)
        margins = signs * (of_results @ weights + np.log(totals) / _SHARPNESS)
        by_result = -worth * signs * expit(-margins)
        by_place = scores * np.repeat(by_result / totals, sizes)
        slope = by_result @ of_results + by_place @ of_keys + (by_place * (1 - words**2)) @ of_words
        total = worth @ np.logaddexp(0, -margins) + penalty * weights @ weights
        return float(total), (slope + 2 * penalty * weights) * scale

    start = np.zeros(len(names))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x * scale
    return {
        name: round(100 * weight)
        for name, weight in zip(names, best, strict=True)
        if abs(weight) >= _SMALLEST_WEIGHT and name != _EXCUSED
    }
