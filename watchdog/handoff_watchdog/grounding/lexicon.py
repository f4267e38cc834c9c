"""What English words mean to each other. `training/prose/lexicon.py` derives it from WordNet."""

import gzip
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import Stemmer  # type: ignore[import-not-found]

LEXICON = Path(__file__).with_name("lexicon-v1.tsv.gz")


class Entry(NamedTuple):
    """What WordNet knows of a stem."""

    sort: str
    """name, thing, notion, verb or quality; empty for a word that the lexicon lacks."""
    familiarity: int
    """From 0 for a rare word to 9."""
    implies: frozenset[str]
    """Synonyms, derived words and more general ones."""
    opposites: frozenset[str]


_UNKNOWN = Entry("", 0, frozenset(), frozenset())


@cache
def _rows() -> dict[str, str]:
    lines = gzip.decompress(LEXICON.read_bytes()).decode().splitlines()
    return dict(line.split("\t", 1) for line in lines)


def regular_stem(word: str) -> str:
    """The stem by the rules of English alone, which know no irregular verb."""
    # A stemmer must not be shared between threads, and costs little to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Of a word in lower case. "Paid" and "paying" share one."""
    return _rows().get(f"={word}") or regular_stem(word)


@lru_cache(maxsize=5_000)
def entry(stem: str) -> Entry:
    """An empty one for a stem that WordNet lacks."""
    if stem not in _rows():
        return _UNKNOWN
    sort, familiarity, *sets = _rows()[stem].split("\t")
    return Entry(sort, int(familiarity), *(frozenset(words.split()) for words in sets))
