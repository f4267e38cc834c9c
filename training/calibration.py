"""Make the grader's confidence hold for unseen edges in traffic that is mostly good."""

from collections import Counter
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from handoff_watchdog.graders.head import Head, Vector
from training.digests import Example

SHARE_OF_BAD = 0.15


def log_odds(logits: Vector) -> Vector:
    odds: Vector = logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1)
    return odds


def calibrated(head: Head, logits: Vector, examples: list[Example]) -> Head:
    """Platt scaling on held-out edges, with good and bad reweighted to `SHARE_OF_BAD`."""
    is_good = [example.label == 0 for example in examples]
    sizes = Counter(is_good)
    weights = [(1 - SHARE_OF_BAD if good else SHARE_OF_BAD) / sizes[good] for good in is_good]
    line = LogisticRegression(C=1e6).fit(log_odds(logits)[:, None], is_good, weights)
    return replace(head, slope=float(line.coef_[0, 0]), shift=float(line.intercept_[0]))
