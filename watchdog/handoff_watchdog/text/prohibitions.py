"""The clauses of a request that forbid something."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.text.sentences import sentences

_FORBIDS = regex(
    r"(?:^\W*|please |\b(?:and|but|just|also|so) |[:,] )"
    r"(?:do not|don['’]?t|never|no(?! (?:rush|hurry|worries|problem|need|pref|idea))|nothing"
    r"|without|exclude|skip|ignore|under no)\b(?![,.!]|$)"
    r"(?! (?:worry|mind|care|know|hesitate|forget))"
    r"|\b(?:must|should|may|can) ?(?:not|never|n['’]t)\b(?! (?:wait|remember|believe|decide|find))"
    r"|\b(?:is|are) ?(?:not|n['’]t) (?:to|allowed)\b|\bcan['’]t (?:have|eat|do|use)"
    r"|n(?:ot|['’]t) want\b|\ballerg|\boff[ -]limits|\b(?:forbidden|prohibited|avoid)\b"
    r"|\bwe (?:do not|don['’]t) (?:eat|use|allow|accept)"
    r"|\bnot (?:acceptable|ok|permitted|an option)"
    r"|\bleave (?:\w+ ){1,4}(?:alone|untouched|as)\b|\bleave out\b|\bstay away",
    re.IGNORECASE,
)
_CLAUSE = regex(
    r"[,;: ]*+(?:(?:and|but|so|please) )*+"
    r"((?:(?![,;:] | (?:but|so) | and (?:do not|don|no |never)).)+)",
    re.IGNORECASE,
)


class Prohibition(NamedTuple):
    """A clause that forbids something, with its place."""

    text: str
    start: int
    end: int


def forbids(clause: str) -> bool:
    """Whether a clause forbids something. "No rush" and "don't worry" do not."""
    return bool(_FORBIDS.search(clause))


def prohibitions(text: str) -> Iterator[Prohibition]:
    """Each clause of a text that forbids something. A question forbids nothing."""
    for sentence in sentences(text):
        if sentence.part == "code" or sentence.text.endswith("?"):
            continue
        for clause in _CLAUSE.finditer(text, sentence.start, sentence.end):
            if forbids(words := clause[1].strip(" .!")):
                start = text.index(words, clause.start(1))
                yield Prohibition(words, start, start + len(words))
