"""Turn the encoder's log-odds into a confidence, for unseen services and mostly good traffic."""

from collections import Counter
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from sklearn.metrics import log_loss

from handoff_watchdog.config.settings import Policy
from handoff_watchdog.graders.confidence import CLASSES
from handoff_watchdog.models.linear_head import LinearHead, Vector
from training.digests import Example

SHARE_OF_BAD = 0.02
# These sources are made of good cases that look bad, which are a small part of any traffic.
_CONTRIVED = ("generated", "written", "replies", "pools", "prose")
_SHARE_OF_CONTRIVED = 0.1
# The log-odds at which each kind meets the default floor, chosen on left-out services and edges.
# The more often good work shows a kind's signs, the lower.
_AT_THE_FLOOR = {
    -0.4: "ignored_constraint contradiction",
    -0.7: "truncated wrong_unit unsupported_claim",
    -1.1: "wrong_entity refusal stale empty_result",
    -1.6: "default_fallback grader_directed",
    -2.2: "error_in_success off_topic",
    -2.6: "placeholder",
}


def anchored(head: LinearHead) -> LinearHead:
    """The head with each kind's log-odds at zero where it meets the default floor."""
    weights = head.weights.copy()
    for odds, kinds in _AT_THE_FLOOR.items():
        weights[[CLASSES.index(kind) for kind in kinds.split()], -1] += odds
    return replace(head, weights=weights)


def _shares(examples: list[Example]) -> Vector:
    """How much of the traffic each case stands for."""
    strata = [
        "bad" if e.label != "ok" else "contrived" if e.source in _CONTRIVED else "real"
        for e in examples
    ]
    sizes = Counter(strata)
    whole = {
        "bad": SHARE_OF_BAD,
        "contrived": (1 - SHARE_OF_BAD) * _SHARE_OF_CONTRIVED,
        "real": (1 - SHARE_OF_BAD) * (1 - _SHARE_OF_CONTRIVED),
    }
    return np.array([whole[name] / sizes[name] for name in strata], dtype=np.float32)


def calibrated(head: LinearHead, examples: list[Example], odds: Vector) -> LinearHead:
    """Fit an anchored head's slope. `odds` is NaN where the encoder is not asked."""
    shares = _shares(examples)
    is_good = np.array([example.label == "ok" for example in examples])
    is_open = np.array([not example.is_proven for example in examples])
    asked, clear = is_open & ~np.isnan(odds), is_open & np.isnan(odds)

    shift = float(logit(Policy.floor))

    def loss(slope: float) -> float:
        confidence = expit(slope * odds[asked] + shift)
        return float(log_loss(is_good[asked], confidence, sample_weight=shares[asked]))

    fitted = {
        "slope": float(minimize_scalar(loss, bounds=(0.1, 3)).x),
        "shift": shift,
        "clear": round(float(np.average(is_good[clear], weights=shares[clear])), 3),
    }
    return replace(head, calibration=fitted)
