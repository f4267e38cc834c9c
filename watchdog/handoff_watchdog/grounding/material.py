"""All that a node was given, and the evidence in it for one claim."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from handoff_watchdog.grounding.index import Index
from handoff_watchdog.grounding.lexicon import entry
from handoff_watchdog.grounding.passages import Passage, sentence
from handoff_watchdog.grounding.splitting import Claim

_PASSAGES_A_CLAIM = 6


class Material:
    def __init__(self, sources: Any, request: Any, purpose: str) -> None:
        self.sources = Index(sources)
        self.request = Index(request)
        self.purpose = sentence(purpose[:500]).terms

    def has(self, term: str) -> bool:
        return term in self.sources or term in self.request or term in self.purpose

    @cached_property
    def question(self) -> list[str]:
        return list(self.request.postings)[:30]


@dataclass(slots=True)
class Hearing:
    """A claim, its evidence, and the signs that it is unsupported, by their names in the model."""

    claim: Claim
    is_english: bool = True
    nearest: list[tuple[float, int]] = field(default_factory=list)
    """The best passages of the sources, each after its score."""
    evidence: str = ""
    reworded: float | None = None
    """The share of its words that the material lacks, where its wording was heard."""
    signs: dict[str, float] = field(default_factory=dict)
    details: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For a sign, the words that it is about and the evidence against them."""

    def note(self, sign: str, size: float = 1, words: str = "", by: Passage | None = None) -> None:
        if size > self.signs.get(sign, 0):
            self.signs[sign] = size
            self.details[sign] = (words, by.quoted if by else self.evidence)


def open_hearing(claim: Claim, material: Material, is_english: bool) -> Hearing:
    index, terms = material.sources, claim.terms
    wanted: dict[str, float] = {}
    if claim.is_terse:
        wanted |= {term: 0.5 * index.weight(term) for term in material.question}
    for term in terms:
        if term not in index:
            wanted |= {kin: 0.3 * index.weight(kin) for kin in sorted(entry(term).implies)}
    wanted |= {term: index.weight(term) for term in terms}
    nearest = index.search(wanted, _PASSAGES_A_CLAIM)
    return Hearing(claim, is_english, nearest, _quoted([index.passages[at] for _, at in nearest]))


def _quoted(passages: list[Passage]) -> str:
    """The best sentence, or the best few fields."""
    if not passages or passages[0].quoted.startswith('"'):
        return passages[0].quoted if passages else ""
    fields = dict.fromkeys(p.quoted for p in passages if not p.quoted.startswith('"'))
    return "; ".join(list(fields)[:3])
