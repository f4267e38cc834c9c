"""What a sentence or a step is about, in terms that the two can share."""

import re

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import word_set
from handoff_watchdog.payload.words import fold
from handoff_watchdog.provenance.identifiers import ids_in_text
from handoff_watchdog.provenance.origins import EMAIL

_WORD = regex(r"[A-Z]?[a-z]{2,30}|[A-Z]{3,30}(?![a-z])|\d{2,30}")
_ENDING = regex(r"(?:(?<=...)(?:ation|ment|ing|ion|ied|ies|ed|es|e|y)|(?<=..[^s])s)$")
_FILE = regex(r"(?<![\w.@-])[\w-]{2,80}(?:\.[\w-]{1,30}){0,2}\.[a-z][a-z\d]{0,4}(?![\w@(]|\.\w)")
_CODE = regex(r"\b\d[A-Z][A-Z\d]{4,8}\b")
_IRREGULAR = {"sent": "send", "paid": "pay", "wrote": "write", "written": "write", "ran": "run"}
_SAYS_NOTHING = word_set(
    "the an and or but to of in on at for with from by as is are was were be been has have had it "
    "its this that these those you your our we my me they their them his her he she all both now "
    "also just then so into ve ll not no successfully requested new each per if can could will "
    "would do did there here up out which when however unfortunately yet still what"
)
_MOST_NAMES = 20


def stem(word: str) -> str:
    """Enough of a word that "cancelled", "cancels" and "cancellation" agree."""
    root = _ENDING.sub("", _IRREGULAR.get(word, word))
    return root[:-1] if root[-2:-1] == root[-1:] and root.isalpha() else root


def stems_of(text: str) -> frozenset[str]:
    """Of the words that say something, in prose or in names such as `sendInvoice`."""
    words = {word.lower() for word in _WORD.findall(text if text.isascii() else fold(text))}
    return frozenset(map(stem, words - _SAYS_NOTHING))


def names_in(text: str) -> list[str]:
    """The ids, addresses and file names in a text, without its links."""
    text = re.sub(r"(?:\w{1,10}://|www\.)\S+", " ", text)
    ids = [found for found in (*ids_in_text(text), *_CODE.findall(text)) if len(found) > 3]
    return list(dict.fromkeys([*ids, *EMAIL.findall(text), *_FILE.findall(text)]))[:_MOST_NAMES]


LOOKING = stems_of("query search check analysis review research")
"""Work that takes only look-ups."""
