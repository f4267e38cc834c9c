"""How signs add up to the chance that a payload is unsupported. `training/prose` fits it.

A claim has odds for its wording and odds for its facts, each from a weighted sum of its signs. A
payload's odds are the sum over its claims, discounted for their number.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

WEIGHTS = Path(__file__).with_name("weights.json")

NOT_SAID = "the sources do not say this"
# Each sign, with what a finding says of it.
WORDING = {
    "new words": NOT_SAID,
    "new names": "the sources lack this name",
    "share of new words": NOT_SAID,
    "newer than the rest": NOT_SAID,
    "run of new words": NOT_SAID,
}
FACTS = {
    "figure changed": "the sources give another figure",
    "count changed": "the sources give another figure",
    "figure missing": "the sources lack this figure",
    "count missing": "the sources lack this figure",
    "figure in a field": "the sources lack this figure",
    "figure worked out": "the sources lack this figure",
    "figure misplaced": "the sources give this figure for something else",
    "result not reached": "this figure does not follow from the sources",
    "result not found": "this figure does not seem to follow from the sources",
    "bound reversed": "the sources have this limit the other way round",
    "date missing": "the sources lack this date or time",
    "hours changed": "the sources give other hours for that day",
    "unit changed": "the sources give this figure in another unit",
    "opposite word": "the sources say the opposite",
    "name missing": "the sources lack this name",
    "other name": "the sources have another name here",
    "denial added": "it denies what the sources affirm",
    "denial dropped": "it affirms what the sources deny",
    "flag reversed": "the sources say the opposite",
    "null told as a fact": "the sources leave this unknown",
    "direction reversed": "the sources have this the other way round",
    "value not in the text": "the sources lack this value",
    "value partly new": "the sources lack this value",
    "name in a field": "the sources lack this name",
    "limit left out": "it leaves out a limit or deadline",
    "prohibition left out": "it leaves out a prohibition",
    "prohibition reversed": "it asks for what the sources forbid",
    "requirement left out": "it leaves out a requirement",
    "rule perhaps reworded": "it seems to leave out a constraint",
}
MESSAGES = WORDING | FACTS


@dataclass(frozen=True)
class Part:
    """The weights of one kind of sign."""

    weights: dict[str, float]
    bias: float
    discount: float
    """The odds of each of n claims are divided by n to this power."""

    def odds(self, signs: Mapping[str, float], claims: int) -> float:
        """That one of so many claims is unsupported, by these signs."""
        total = sum(self.weights.get(sign, 0) * size for sign, size in signs.items())
        return math.exp(self.bias + total - self.discount * math.log(claims))


@dataclass(frozen=True)
class Model:
    """Wording and facts are weighed apart, so that noise in one does not blunt the other."""

    wording: Part
    facts: Part

    def odds(self, signs: Mapping[str, float], claims: int) -> float:
        """That one of so many claims is unsupported, for either reason."""
        return self.wording.odds(signs, claims) + self.facts.odds(signs, claims)

    def main_sign(self, signs: Mapping[str, float], claims: int) -> str:
        """The sign that does most to raise a claim's odds, or nothing."""
        parts = [part for part in (self.facts, self.wording) if part.weights.keys() & signs.keys()]
        if not parts:
            return ""
        weights = max(parts, key=lambda part: part.odds(signs, claims)).weights
        return max((s for s in signs if s in weights), key=lambda s: weights[s] * signs[s])


@cache
def shipped_model() -> Model:
    """The model with the package's weights."""
    stored = json.loads(WEIGHTS.read_text("utf-8"))
    return Model(Part(**stored["wording"]), Part(**stored["facts"]))
