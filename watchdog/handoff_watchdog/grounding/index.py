"""The sources, read once, and searched for each claim's evidence."""

import heapq
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from handoff_watchdog.grounding.claim_words import may_be_english
from handoff_watchdog.grounding.lexicon import entry
from handoff_watchdog.grounding.passages import Passage, key_terms, passages_in
from handoff_watchdog.grounding.stated_figures import Figure
from handoff_watchdog.payload.view import View
from handoff_watchdog.text.dates import WEEKDAYS

# A term in more passages than this only ranks those that rarer terms have found.
_MOST_POSTINGS = 150
_INHERITED = 0.7


class Place(NamedTuple):
    """A figure, and the number of its passage."""

    figure: Figure
    at: int


class Index:
    """Passages, and for each term the numbers of those that hold it."""

    def __init__(self, data: Any) -> None:
        self.passages = list(passages_in(data))
        self.postings: dict[str, list[int]] = defaultdict(list)
        for at, passage in enumerate(self.passages):
            for term in passage.terms | passage.under:
                self.postings[term].append(at)
        self.postings = dict(self.postings)
        self.data = data

    def __contains__(self, term: str) -> bool:
        return term in self.postings

    def weight(self, term: str) -> float:
        """From 1 for a term of one passage, or of none, down towards 0 for a term of all."""
        count, size = len(self.postings.get(term, "1")), len(self.passages) + 3
        return math.log(size / count) / math.log(size)

    def search(self, wanted: Mapping[str, float], most: int) -> list[tuple[float, int]]:
        """The passages that hold most of these weighted terms, each after its score."""
        scores: dict[int, float] = defaultdict(float)
        held = sorted((len(self.postings[term]), term) for term in wanted if term in self)
        for count, term in held:
            is_common = count > _MOST_POSTINGS and scores
            for at in list(scores) if is_common else self.postings[term][:_MOST_POSTINGS]:
                passage = self.passages[at]
                if term in passage.terms:
                    scores[at] += wanted[term]
                elif term in passage.under:
                    scores[at] += wanted[term] * _INHERITED
        best = heapq.nlargest(most, scores, key=lambda at: (scores[at], -at))
        return [(scores[at], at) for at in best]

    def around(self, at: int) -> list[Passage]:
        """A passage and its two neighbours."""
        return self.passages[max(at - 1, 0) : at + 2]

    @cached_property
    def places(self) -> list[Place]:
        """Every figure."""
        return [Place(f, at) for at, passage in enumerate(self.passages) for f in passage.figures]

    @cached_property
    def _by_value(self) -> tuple[list[float], list[Place]]:
        numbers = [place for place in self.places if place.figure.kind in ("number", "year")]
        numbers.sort(key=lambda place: place.figure.value)
        return [place.figure.value for place in numbers], numbers

    def between(self, low: float, high: float) -> list[Place]:
        """The numbers in a range."""
        values, places = self._by_value
        first = bisect_left(values, low)
        return places[first : min(bisect_right(values, high), first + _MOST_POSTINGS)]

    def holding(self, terms: Iterable[str]) -> list[int]:
        """The passages that have any of these terms."""
        found = (at for term in terms for at in self.postings.get(term, [])[:_MOST_POSTINGS])
        return list(dict.fromkeys(found))

    def figures_of(self, passages: Iterable[int]) -> list[Place]:
        """The figures of these passages."""
        places = (Place(figure, at) for at in passages for figure in self.passages[at].figures)
        return list(islice(places, 2 * _MOST_POSTINGS))

    @cached_property
    def flags(self) -> dict[str, list[int]]:
        """The fields that are true, false or null, by the word that a claim would name them by."""
        found: dict[str, list[int]] = defaultdict(list)
        for at, passage in enumerate(self.passages):
            if passage.flag is not None:
                for term in key_terms(" ".join(passage.column.split()[-2:])):
                    found[term].append(at)
        return dict(found)

    @cached_property
    def list_sizes(self) -> set[int]:
        """The counts that a claim may get by counting rows or days."""
        view = View(self.data)
        days = ([key for key in record if key.lower() in WEEKDAYS] for _, record in view.objects)
        # A week may list its day of rest too.
        open_days = {len(week) - closed for week in days if week for closed in (0, 1)}
        return {len(rows) for _, rows in view.lists} | open_days

    @cached_property
    def columns(self) -> dict[str, list[float]]:
        found: dict[str, list[float]] = defaultdict(list)
        for figure, at in self.places:
            if self.passages[at].column and figure.kind in ("number", "year"):
                found[self.passages[at].column].append(figure.value)
        return dict(found)

    @cached_property
    def sums(self) -> list[tuple[float, int]]:
        """Of each column of several values, with how many it has."""
        return [(sum(values), len(values)) for values in self.columns.values() if len(values) > 1]

    @cached_property
    def has_dates(self) -> bool:
        return any(place.figure.kind == "date" for place in self.places)

    @cached_property
    def written(self) -> frozenset[str]:
        """Its words, without those that a date or a key only implies."""
        return frozenset(word.stem for passage in self.passages for word in passage.words)

    @cached_property
    def beginnings(self) -> set[str]:
        """The first letters of each term, which related words share more often than a stem."""
        return {term[:6] for term in self.postings}

    @cached_property
    def initials(self) -> str:
        """Of the capitalised words, in their order, so that an acronym can be found."""
        words = (word.text for passage in self.passages for word in passage.words)
        return "".join(text[0].lower() if text[0].isupper() else " " for text in words)

    @cached_property
    def acronyms(self) -> list[str]:
        """The first few of two letters, as states and countries are coded."""
        texts = dict.fromkeys(passage.quoted for passage in self.passages)
        found = (short.lower() for text in texts for short in re.findall(r"\b[A-Z]{2}\b", text))
        return [short for short in dict.fromkeys(found) if short not in ("am", "pm")][:20]

    @cached_property
    def implied(self) -> frozenset[str]:
        """The synonyms of its terms, and the more general words for them."""
        return frozenset().union(*(entry(term).implies for term in self.postings))

    @cached_property
    def is_scaled(self) -> bool:
        """Whether its figures may be given in thousands or millions."""
        said = re.compile(r"(?<![\d.] )(?:thousand|million|billion)|['’$£€]000|[($£€]m\b", re.I)
        return any(map(said.search, {passage.quoted for passage in self.passages}))

    @cached_property
    def is_english(self) -> bool:
        """False if a good part of it is not, since a claim may translate that part."""
        sample = self.passages[:: len(self.passages) // 40 + 1]
        sizes: Counter[bool] = Counter()
        for passage in sample:
            text = passage.quoted.partition(": ")[2] if passage.column else passage.quoted
            sizes[len(text) < 16 or may_be_english(text)] += len(passage.quoted)
        return sizes[False] <= 0.3 * sizes.total()
