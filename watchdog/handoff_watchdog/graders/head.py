"""The classifier on top of the encoder. It lives in the GGUF's metadata."""

import base64
import json
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from handoff_watchdog.core.handoff import FAULTS, Handoff
from handoff_watchdog.graders.protocol import Grade

Vector = NDArray[np.float32]

CLASSES = ("ok", *FAULTS)
METADATA_KEY = "handoff_watchdog.head"


@dataclass(frozen=True)
class Head:
    """One linear layer over the mean of the tokens, and the line that calibrates its log-odds."""

    name: str
    weights: Vector
    """A row for each of `CLASSES`, with the bias last."""
    slope: float = 1.0
    shift: float = 0.0

    @classmethod
    def from_metadata(cls, text: str) -> Self:
        stored = json.loads(text)
        weights = np.frombuffer(base64.b64decode(stored.pop("weights")), dtype="<f2")
        return cls(weights=weights.astype(np.float32).reshape(len(CLASSES), -1), **stored)

    def to_metadata(self) -> str:
        weights = base64.b64encode(self.weights.astype("<f2").tobytes()).decode()
        return json.dumps({**vars(self), "weights": weights})

    def logits(self, embedding: Vector) -> Vector:
        logits: Vector = self.weights[:, :-1] @ embedding + self.weights[:, -1]
        return logits

    def grade(self, embedding: Vector, handoff: Handoff, in_part: bool) -> Grade:
        logits = self.logits(embedding)
        is_fine = np.array([kind == "ok" or kind in handoff.tolerated for kind in CLASSES])
        if is_fine.all():
            return Grade(1.0, in_part=in_part)
        odds = np.logaddexp.reduce(logits[is_fine]) - np.logaddexp.reduce(logits[~is_fine])
        confidence = float(1 / (1 + np.exp(-(self.slope * odds + self.shift))))
        fault = CLASSES[int(np.where(is_fine, -np.inf, logits).argmax())]
        return Grade(
            confidence, FAULTS[fault], fault, in_part=in_part, embedding=tuple(embedding.tolist())
        )
