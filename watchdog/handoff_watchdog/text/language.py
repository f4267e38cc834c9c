"""Whether a text is in English, which the readers of words need to know before they trust a miss.

A list of names or ids is neither English nor foreign.
"""

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import word_set
from handoff_watchdog.text.dates import MONTHS, WEEKDAYS
from handoff_watchdog.text.verbs import FAMILY_OF, READS

OTHER_SCRIPT = regex(r"[^\W\d_a-zA-ZÀ-ɏ]")
_WORD = regex(r"[^\W\d_]+")
_ENGLISH = word_set("the a an of to and is are was in for with on not you your it this that be we")
# A terse request has no grammar to tell by, as in "Dentist tomorrow 3pm".
_OF_A_REQUEST = word_set(
    "i my please at from what can today tonight tomorrow yesterday next last day days week weeks"
).union(FAMILY_OF, READS, WEEKDAYS, MONTHS[:3], MONTHS[4:7], _ENGLISH) - {"a"}
_OTHER_LANGUAGES = word_set(
    "el la los las del que una por para con es está su le les des est et une pour dans pas vous "
    "nous du au der das und ist nicht ein eine mit für sie wir ihr ihre zu von wurde den dem im "
    "il di che non per della sono è não uma com os foi em seu sua het een van niet op voor zijn "
    "och att är på som nie się jest na ve bir için bu yang dan untuk de en y se al à và của "
    "mi un je mon fur ich bitte ik"
)


def is_foreign(text: str) -> bool:
    """Whether its opening shows another language."""
    sample = text[:300]
    if not sample.isascii() and len(OTHER_SCRIPT.findall(sample)) > len(sample) / 6:
        return True
    words = _WORD.findall(sample.lower())
    other, english = _count_of_others(words), sum(word in _ENGLISH for word in words)
    return len(words) > 3 and other >= 2 and other > 2 * english and other > len(words) / 8


def is_english(text: str) -> bool:
    """Whether its end, which in a conversation is the latest turn, shows English."""
    words = _WORD.findall(text[-2000:].lower())
    return sum(word in _OF_A_REQUEST for word in words) > _count_of_others(words)


def _count_of_others(words: list[str]) -> int:
    return sum(word in _OTHER_LANGUAGES or not word.isascii() for word in words)
