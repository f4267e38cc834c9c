"""Derive the package's lexicon from WordNet 3.0: python -m training.prose.lexicon [FOLDER].

Debian's wordnet-base puts the database in /usr/share/wordnet.
"""

import gzip
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from handoff_watchdog.grounding.lexicon import LEXICON, regular_stem

_PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_PART_IN_A_SENSE_KEY = dict(zip("12345", "nvara", strict=True))
# WordNet's files of animals, artifacts, body parts, food, groups, places, objects, people,
# plants and substances.
_THINGS = {5, 6, 8, 13, 14, 15, 17, 18, 20, 27}
_SENSES = 4
# WordNet pairs opposites word by word, while reports use any word for a direction.
_DIRECTIONS = [
    (
        "rise increase grow gain climb jump surge raise soar higher boost growth expand upward",
        "fall decrease drop decline shrink lower reduce cut plunge dip slip reduction downward",
    ),
    ("win beat defeat victory", "lose loss"),
    ("approve accept grant allow permit", "reject refuse decline deny forbid prohibit ban"),
    ("more greater larger bigger higher", "less fewer smaller lower"),
    ("before earlier prior", "after later"),
    ("cheap cheaper cheapest inexpensive", "expensive costly pricey"),
    ("require mandatory compulsory", "optional voluntary"),
    ("improve better", "worsen worse deteriorate"),
    ("succeed pass successful success", "fail failure"),
    ("fast faster quick quicker", "slow slower"),
    ("highest maximum largest most peak", "lowest minimum smallest least"),
    ("long longer", "short shorter"),
    ("profit", "loss"),
]


class Synset(NamedTuple):
    file: int
    words: list[str]
    pointers: list[tuple[str, str, int, int]]
    """The symbol, the synset that it leads to, and the two words, or 0 for all."""


@dataclass
class Row:
    sorts: Counter[str] = field(default_factory=Counter)
    count: int = 0
    implies: set[str] = field(default_factory=set)
    opposites: set[str] = field(default_factory=set)


def _records(path: Path) -> Iterator[list[str]]:
    lines = path.read_text("latin-1").splitlines()
    return (line.partition(" | ")[0].split() for line in lines if not line.startswith(" "))


def _synsets(folder: Path) -> Iterator[tuple[str, Synset]]:
    for part, name in _PARTS.items():
        for offset, file, _, size, *rest in _records(folder / f"data.{name}"):
            end = 2 * int(size, 16)
            words = [re.sub(r"\(.*", "", word) for word in rest[:end:2]]
            links = [rest[end + 1 + 4 * n :][:4] for n in range(int(rest[end]))]
            pointers = [
                (symbol, to.replace("s", "a") + at, int(pair[:2], 16), int(pair[2:], 16))
                for symbol, at, to, pair in links
            ]
            yield part + offset, Synset(int(file), words, pointers)


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets = dict(_synsets(folder))
        self.senses = {
            (lemma, part): [part + offset for offset in rest[-int(size) :]]
            for part, name in _PARTS.items()
            for lemma, _, size, *rest in _records(folder / f"index.{name}")
            if lemma.isalpha()
        }
        self.counts: Counter[tuple[str, str, int]] = Counter()
        for key, number, count in _records(folder / "cntlist.rev"):
            lemma, _, code = key.partition("%")
            self.counts[lemma, _PART_IN_A_SENSE_KEY[code[0]], int(number)] += int(count)
        self.irregular = {
            form: regular_stem(base)
            for name in ("noun", "verb")
            for form, base, *_ in _records(folder / f"{name}.exc")
            if form.isalpha() and self._uses(form, "n") <= self._uses(base, name[0]) / 4
            if regular_stem(form) != regular_stem(base)
        }

    def _uses(self, lemma: str, part: str) -> int:
        return sum(self.counts[lemma, part, number] for number in range(1, 9))

    def stems(self, words: list[str]) -> set[str]:
        plain = (word.lower().replace(".", "") for word in words)
        return {self.irregular.get(w) or regular_stem(w) for w in plain if w.isalpha()}

    def rows(self) -> dict[str, Row]:
        rows: dict[str, Row] = defaultdict(Row)
        for (lemma, part), senses in self.senses.items():
            row = rows[self.stems([lemma]).pop()]
            for number, sense in enumerate(senses, 1):
                count = self.counts[lemma, part, number]
                row.count += count
                row.sorts[self._sort(lemma, sense)] += 2 * count + (number == 1)
                if number <= 2 or (count and number <= _SENSES) or count > 4:
                    self._relate(row, lemma, sense, is_main=number == 1 or count > 4)
        for ups, downs in _DIRECTIONS:
            for ours, theirs in ((ups, downs), (downs, ups)):
                for stem in self.stems(ours.split()):
                    rows[stem].implies |= self.stems(ours.split())
                    rows[stem].opposites |= self.stems(theirs.split())
        return rows

    def _sort(self, lemma: str, sense: str) -> str:
        synset = self.synsets[sense]
        if lemma not in synset.words:
            return "name"
        if sense[0] == "n":
            return "thing" if synset.file in _THINGS else "notion"
        return "verb" if sense[0] == "v" else "quality"

    def _relate(self, row: Row, lemma: str, sense: str, is_main: bool) -> None:
        synset = self.synsets[sense]
        own = [word.lower() for word in synset.words].index(lemma) + 1
        row.implies |= self.stems(synset.words)
        if lemma not in synset.words:
            # "US" implies "United" and "States".
            row.implies |= self.stems("_".join(synset.words[:3]).split("_"))
        for symbol, target, source, word in synset.pointers:
            other = self.synsets[target]
            words = other.words[word - 1 : word] if word else other.words[:3]
            if symbol == "!":
                row.opposites |= self.stems(words)
            elif symbol in "+\\&=" and source in (0, own):
                row.implies |= self.stems("_".join(words).split("_") if word else words)
            elif symbol in ("@", "@i") and is_main:
                row.implies |= self.stems(words)


def lexicon_lines(wordnet: WordNet) -> Iterator[str]:
    for stem, row in sorted(wordnet.rows().items()):
        sort = max(sorted(row.sorts), key=row.sorts.__getitem__, default="quality")
        sets = (row.implies - row.opposites, row.opposites)
        familiarity = min(int(math.log2(1 + row.count)), 9)
        yield "\t".join(
            [stem, sort, str(familiarity), *(" ".join(sorted(s - {stem})) for s in sets)]
        )
    yield from (f"={form}\t{stem}" for form, stem in sorted(wordnet.irregular.items()))


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else "/usr/share/wordnet")
    LEXICON.write_bytes(gzip.compress("\n".join(lexicon_lines(WordNet(folder))).encode(), mtime=0))
