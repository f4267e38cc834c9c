"""All that a node was given, and the evidence in it for one claim."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from handoff_watchdog.grounding.claim_words import Word
from handoff_watchdog.grounding.index import Index
from handoff_watchdog.grounding.lexicon import entry
from handoff_watchdog.grounding.passages import Passage, sentence
from handoff_watchdog.grounding.splitting import Claim

_PASSAGES_A_CLAIM = 6


class Material:
    """The sources, the request and the purpose. A value from any of them is not invented."""

    def __init__(self, sources: Any, request: Any, purpose: str) -> None:
        self.sources = Index(sources)
        self.request = Index(request)
        self.purpose = sentence(purpose[:500]).terms

    def has(self, term: str) -> bool:
        """Whether any of them has this stem or figure."""
        return term in self.sources or term in self.request or term in self.purpose

    def wanted_for(self, claim: Claim) -> dict[str, float]:
        """The terms to search a claim's evidence by, with their weights."""
        asked = self.question if claim.is_terse else ()
        wanted = {term: 0.5 * self.sources.weight(term) for term in asked}
        kin = (k for term in claim.terms if term not in self.sources for k in entry(term).implies)
        wanted |= {term: 0.3 * self.sources.weight(term) for term in sorted(kin)}
        return wanted | {term: self.sources.weight(term) for term in claim.terms}

    @cached_property
    def names_a_day(self) -> bool:
        """Whether it gives a day only by its distance from another, as "tomorrow" does."""
        written = self.sources.written | self.request.written
        return not written.isdisjoint(("next", "tomorrow", "yesterday"))

    @cached_property
    def question(self) -> list[str]:
        """The first terms of the request."""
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
    """The share of its words that the material lacks. None for all but English statements."""
    new_words: list[Word] = field(default_factory=list)
    scorers_doubt: float = 0
    """The chance that it is unsupported, by a scorer that the user has plugged in."""
    signs: dict[str, float] = field(default_factory=dict)
    details: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For a sign, the words that it is about and the evidence against them."""

    def note(self, sign: str, size: float = 1, words: str = "", by: Passage | None = None) -> None:
        """Record a sign about some words, unless a stronger one of that name is there."""
        if size > self.signs.get(sign, 0):
            self.signs[sign] = size
            self.details[sign] = (words, by.quoted if by else self.evidence)


def open_hearing(claim: Claim, material: Material, is_english: bool) -> Hearing:
    """Find a claim's evidence."""
    index = material.sources
    nearest = index.search(material.wanted_for(claim), _PASSAGES_A_CLAIM)
    return Hearing(claim, is_english, nearest, _quoted([index.passages[at] for _, at in nearest]))


def _quoted(passages: list[Passage]) -> str:
    """The best sentence, or the best few fields."""
    if not passages or passages[0].quoted.startswith('"'):
        return passages[0].quoted if passages else ""
    fields = dict.fromkeys(p.quoted for p in passages if not p.quoted.startswith('"'))
    return "; ".join(list(fields)[:3])
