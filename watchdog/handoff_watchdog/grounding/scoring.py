"""How a model of the user's own is asked whether claims follow from their evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.model import WORDING

_MOST_PASSAGES = 6
# A word that an earlier passage already bears out counts this much towards the next.
_ALREADY_FOUND = 0.1


@dataclass(frozen=True, slots=True)
class SourcedClaim:
    """One sentence of a payload, with the parts of the sources that bear on it."""

    text: str
    evidence: tuple[str, ...]
    """Sentences, rows and fields of the sources, the most telling first."""
    new_words: tuple[str, ...] = ()
    """The words of the text that neither the sources nor the request have."""


class SupportScorer(Protocol):
    """A model that judges claims. Several threads may call it at once."""

    def support(self, claims: Sequence[SourcedClaim]) -> Sequence[float]:
        """For each of one payload's claims, the probability that its evidence supports it."""


def read_with_scorer(scorer: SupportScorer, hearings: list[Hearing], material: Material) -> None:
    """Let a scorer judge the wording of each sentence, in place of the signs of wording."""
    prose = [hearing for hearing in hearings if hearing.reworded is not None]
    answers = list(scorer.support([_with_evidence(h, material) for h in prose])) if prose else []
    if len(answers) != len(prose) or not all(0 <= answer <= 1 for answer in answers):
        raise WatchdogUsageError("support() must give each claim one probability from 0 to 1.")
    for hearing, answer in zip(prose, answers, strict=True):
        hearing.scorers_doubt = 1 - float(answer)
        hearing.signs = {sign: size for sign, size in hearing.signs.items() if sign not in WORDING}


def _with_evidence(hearing: Hearing, material: Material) -> SourcedClaim:
    """A claim may join several sentences, so each passage is chosen for what the others lack."""
    index, wanted = material.sources, material.wanted_for(hearing.claim)
    evidence: dict[str, None] = {}
    taken: set[int] = set()
    for _ in range(_MOST_PASSAGES):
        for at in [at for _, at in index.search(wanted, _MOST_PASSAGES) if at not in taken][:1]:
            passage = index.passages[at]
            taken.add(at)
            evidence[passage.in_context] = None
            wanted |= {t: wanted[t] * _ALREADY_FOUND for t in passage.terms & wanted.keys()}
    # A claim that shares no word with the sources may still be their paraphrase.
    opening = (passage.in_context for passage in index.passages[:2])
    new_words = tuple(dict.fromkeys(word.text for word in hearing.new_words))
    return SourcedClaim(hearing.claim.text, tuple(evidence or opening), new_words)
