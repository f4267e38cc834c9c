"""Text as words, without case or accents."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import word_set

# Longer text is prose, not a value to line up with another.
LONGEST_VALUE = 120
_TOKEN = regex(r"[^\W_]+")
OTHER_SCRIPT = regex(r"[^\W\d_a-zA-ZÀ-ɏ]")
NEVER_LAST = word_set(
    "a an the and or but of to with for from by at that which is are was were has have had will "
    "would can could should be as than its their your our my if because while including such it's"
)
_ENGLISH = word_set("the a an of to and is are was in for with on not you your it this that be we")
_OTHER_LANGUAGES = word_set(
    "el la los las del que una por para con es está su le les des est et une pour dans pas vous "
    "nous du au der das und ist nicht ein eine mit für sie wir ihr ihre zu von wurde den dem im "
    "il di che non per della sono è não uma com os foi em seu sua het een van niet op voor zijn "
    "och att är på som nie się jest na ve bir için bu yang dan untuk de en y se al à và của"
)


@lru_cache(maxsize=4096)
def _short_tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(fold(text)))


def tokens(text: str) -> tuple[str, ...]:
    return _short_tokens(text) if len(text) <= LONGEST_VALUE else tuple(_TOKEN.findall(fold(text)))


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()


def squashed(value: Any) -> str:
    return "".join(tokens(str(value)))


def is_foreign(text: str) -> bool:
    sample = text[:300]
    if not sample.isascii() and len(OTHER_SCRIPT.findall(sample)) > len(sample) / 6:
        return True
    words = re.findall(r"[^\W\d_]+", sample.lower())
    other = sum(word in _OTHER_LANGUAGES or not word.isascii() for word in words)
    english = sum(word in _ENGLISH for word in words)
    return len(words) > 3 and other >= 2 and other > 2 * english and other > len(words) / 8
