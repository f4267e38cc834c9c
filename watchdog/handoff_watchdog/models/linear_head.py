"""The last layer of a classifier. It is stored in the metadata of the encoder's GGUF."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from handoff_watchdog.models.classifier import METADATA_KEY

__all__ = ["METADATA_KEY", "LinearHead", "Vector"]

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class LinearHead:
    """One linear layer over the mean of an encoder's tokens."""

    name: str
    weights: Vector
    """A row for each class, with the bias last."""
    calibration: Mapping[str, float] = field(default_factory=dict)
    """Numbers that were fitted after training, for the model's user to apply."""

    @classmethod
    def from_metadata(cls, text: str, width: int) -> Self:
        """Read what `to_metadata` wrote, for embeddings of this width."""
        stored = json.loads(text)
        weights = np.frombuffer(base64.b64decode(stored.pop("weights")), dtype="<f2")
        return cls(stored.pop("name"), weights.astype(np.float32).reshape(-1, width + 1), stored)

    def to_metadata(self) -> str:
        """The head as one JSON text."""
        weights = base64.b64encode(self.weights.astype("<f2").tobytes()).decode()
        return json.dumps({**self.calibration, "name": self.name, "weights": weights})

    def logits(self, embedding: Vector) -> Vector:
        """A score for each class."""
        logits: Vector = self.weights[:, :-1] @ embedding + self.weights[:, -1]
        return logits
