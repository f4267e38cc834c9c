"""Train the support encoder on what counting new words leaves unexplained.

Trained on the labels alone, it learns each source's rate of faults and does worse than counting.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
from sklearn.linear_model import LogisticRegression

from handoff_watchdog.grounding.support_encoder import MAX_TOKENS
from training.encoders.network import Network
from training.encoders.optimizing import fit
from training.prose.sentence_labels import LabelledClaim

# This base was made to compare two texts. One made to embed a single text did worse.
_BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
_LEARNING_RATE = 8e-5


def _expected_log_odds(claims: Sequence[LabelledClaim]) -> list[float]:
    """Of each claim being bad, from its source, its length and the number of its marks."""
    sources = sorted({claim.case.source.split()[0] for claim in claims})

    def counts(claim: LabelledClaim) -> list[float]:
        text = claim.pair[0]
        words, new = len(text.split()), text.count("*") + text.count("#")
        logs = map(math.log1p, (new, text.count("#"), text.count("^"), words))
        return [*logs, 3 * new / (words + 3), *map(claim.case.source.startswith, sources)]

    table, labels = [counts(claim) for claim in claims], [claim.is_bad for claim in claims]
    regression = LogisticRegression(C=10, max_iter=300).fit(table, labels)
    return list(regression.decision_function(table).tolist())


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    is_bad, expected = targets.T
    corrected = expected + logits[:, 1] - logits[:, 0]
    return torch.nn.functional.binary_cross_entropy_with_logits(corrected, is_bad)


def trained(claims: Sequence[LabelledClaim], checkpoint: Path) -> Network:
    """A network after one pass over the claims."""
    torch.manual_seed(0)
    network = Network(2, MAX_TOKENS, base=_BASE)
    expected = zip(claims, _expected_log_odds(claims), strict=True)
    targets = [[float(claim.is_bad), log_odds] for claim, log_odds in expected]
    pairs = [claim.pair for claim in claims]
    fit(network, pairs, targets, checkpoint, loss=_loss, learning_rate=_LEARNING_RATE)
    return network
