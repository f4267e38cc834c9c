"""Adapt the grader to one edge: a logistic head on its embedding, fitted to labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from handoff_watchdog.config.adapted_head import AdaptedHead
from handoff_watchdog.core.odds import log_odds, probability
from handoff_watchdog.graders.protocol import Grade

Array = NDArray[np.float64]

LABELS_OF_EACH_KIND = 10
_FOLDS = 5
_PENALTY = 1.0
_LEAST_GAIN = 0.01


def auroc(scores: Array, is_good: NDArray[np.bool_]) -> float:
    """The chance that a good case scores above a bad one."""
    bad = np.sort(scores[~is_good])
    below = np.searchsorted(bad, scores[is_good]) + np.searchsorted(bad, scores[is_good], "right")
    return float(below.mean() / (2 * len(bad)))


def _fit(features: Array, offsets: Array, is_good: NDArray[np.bool_]) -> Array:
    """Newton's method, with a penalty that pulls toward the grader as it is."""
    weights = np.zeros(features.shape[1])
    for _ in range(30):
        predicted = 1 / (1 + np.exp(-np.clip(offsets + features @ weights, -30, 30)))
        gradient = features.T @ (predicted - is_good) + _PENALTY * weights
        # The largest curvature that the loss can have, so that no step overshoots.
        curvature = np.maximum(predicted * (1 - predicted), 0.1)
        hessian = (features.T * curvature) @ features + _PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, gradient)
    return weights


def adapt(
    grader: str, grades: Sequence[Grade], labels: Sequence[bool]
) -> tuple[AdaptedHead, list[float]] | None:
    """An adapter and each case's cross-validated confidence, if it beats the grader alone."""
    is_good = np.array(labels, dtype=bool)
    too_few = min(is_good.sum(), (~is_good).sum()) < LABELS_OF_EACH_KIND
    if too_few or not all(grade.embedding for grade in grades):
        return None
    features = np.array([(*grade.embedding, 1.0) for grade in grades])
    offsets = np.array([log_odds(grade.confidence) for grade in grades])
    folds = np.empty(len(grades), dtype=int)
    folds[np.argsort(is_good, kind="stable")] = np.arange(len(grades)) % _FOLDS
    held_out = offsets.copy()
    for fold in range(_FOLDS):
        rest = folds != fold
        held_out[~rest] += features[~rest] @ _fit(features[rest], offsets[rest], is_good[rest])
    before, after = auroc(offsets, is_good), auroc(held_out, is_good)
    if after < before + _LEAST_GAIN or after < 0.7:
        return None
    adapter = AdaptedHead(
        grader=grader,
        auroc_before=round(before, 3),
        auroc_after=round(after, 3),
        weights=tuple(np.round(_fit(features, offsets, is_good), 4).tolist()),
    )
    return adapter, [probability(odds) for odds in held_out]
