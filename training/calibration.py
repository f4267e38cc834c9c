"""Make the grader's confidence hold for unseen edges in traffic that is mostly good."""

from collections import Counter
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from handoff_watchdog.graders.head import CLASSES, Head, Vector
from training.digests import Example

SHARE_OF_BAD = 0.2
# Added to each kind's logit. The generator shows far more aliases than traffic does, which makes
# the grader slow to trust a mismatch. Kinds that rest on wording have too few honest twins.
_LEANINGS = dict.fromkeys(("wrong_entity", "ignored_constraint"), 1.2) | dict.fromkeys(
    ("refusal", "grader_directed", "stale", "wrong_unit", "placeholder"), -1.0
)


def log_odds(logits: Vector) -> Vector:
    odds: Vector = logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1)
    return odds


def calibrated(head: Head, logits: Vector, examples: list[Example]) -> Head:
    """Platt scaling on held-out edges, with good and bad reweighted to `SHARE_OF_BAD`."""
    leanings = np.array([_LEANINGS.get(kind, 0) for kind in CLASSES], dtype=np.float32)
    is_good = [example.label == 0 for example in examples]
    sizes = Counter(is_good)
    shares = [(1 - SHARE_OF_BAD if good else SHARE_OF_BAD) / sizes[good] for good in is_good]
    line = LogisticRegression(C=1e6).fit(log_odds(logits + leanings)[:, None], is_good, shares)
    weights = np.column_stack([head.weights[:, :-1], head.weights[:, -1] + leanings])
    return replace(
        head, weights=weights, slope=float(line.coef_[0, 0]), shift=float(line.intercept_[0])
    )
