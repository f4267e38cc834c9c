"""The classifier on top of the encoder. It lives in the GGUF's metadata."""

import base64
import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from handoff_watchdog.core.handoff import FAULTS
from handoff_watchdog.core.odds import probability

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
    clear: float = 0.99
    """The confidence in a handoff that shows no sign."""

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

    def odds(self, embedding: Vector, suspected: Collection[str]) -> tuple[float, str]:
        """The uncalibrated log-odds against the suspected faults, and the likeliest of those."""
        logits = self.logits(embedding)
        faults = np.where([kind in suspected for kind in CLASSES], logits, -np.inf)
        return float(logits[0] - np.logaddexp.reduce(faults)), CLASSES[int(faults.argmax())]

    def weigh(self, embedding: Vector, suspected: Collection[str]) -> tuple[float, str]:
        odds, fault = self.odds(embedding, suspected)
        return min(probability(self.slope * odds + self.shift), self.clear), fault
