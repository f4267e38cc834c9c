"""Make the grader's confidence hold for unseen services, in traffic that is mostly good."""

from collections import Counter
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from handoff_watchdog.graders.head import Head, Vector
from training.digests import Example

SHARE_OF_BAD = 0.02
# These sources are made of good cases that look bad, which are a small part of any traffic.
_CONTRIVED = ("generated", "written", "replies", "pools", "prose")
_SHARE_OF_CONTRIVED = 0.1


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


def calibrated(head: Head, examples: list[Example], odds: Vector) -> Head:
    """Platt scaling of `odds`, which is NaN for a case that the encoder is not asked about."""
    shares = _shares(examples) * len(examples)
    is_good = np.array([example.label == "ok" for example in examples])
    is_open = np.array([not example.is_proven for example in examples])
    asked, clear = is_open & ~np.isnan(odds), is_open & np.isnan(odds)
    line = LogisticRegression(C=1e6).fit(odds[asked, None], is_good[asked], shares[asked])
    return replace(
        head,
        slope=float(line.coef_[0, 0]),
        shift=float(line.intercept_[0]),
        clear=round(float(np.average(is_good[clear], weights=shares[clear])), 3),
    )
