"""Values that stand in for one that the model did not have."""

import re

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.words import fold
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import TracedCall

_WHOLE_SLOT = regex(
    r"<[^<>@/=]{2,80}>|\{\{[^{}]{1,80}\}\}|\$?\{[\w. \[\]]{2,60}\}|\[[A-Za-z][\w' -]{2,60}\]"
    r"|(?i:placeholder|replace[_ ]?me|change[_ ]?me|x{3,}|\?{2,}|\[object object\]"
    r"|(?:your|insert|enter)[_-][\w-]{2,40}|[\w -]{2,40}(?:_|goes[_ ])here)"
)
_SLOT_IN_TEXT = regex(
    r"\{\{ ?[^\W\d][\w. ]{0,40}\}\}|(?<![$/\w{])\{[a-z]{2,20}(?:_[a-z]{2,20}){0,3}\}(?![/}])"
    r"|[\[<](?i:insert|your|enter|add)[ _][\w' ]{2,40}[\]>](?!\()"
    r"|\[(?i:[a-z']{2,20}[ _]){0,3}(?i:name|date|time|amount|number|address|company|link|id)\]"
    r"(?!\()|<[A-Z]{2,20}(?:_[A-Z]{2,20}){1,4}>|[Ll]orem ipsum|\[object Object\]"
    r"|(?:Dear|Hi|Hello) (?:None|null|undefined)\b"
)
_VARIABLE = regex(r"\$[A-Za-z_][\w.\[\]]{2,60}")
_NOTHING = word_set("unknown undefined tbd todo string n/a ... ? example sample dummy")
_STAND_IN_WORDS = word_set(
    "placeholder example sample dummy fake hypothetical your insert unknown here xxx xxxx xxxxx"
)
_SELECTS = word_set("last latest next previous most")
_SAMPLE_NUMBER = regex(r"0{3,}|0{5,}1|0{3,}1234|0?12345(?:6(?:7(?:8(?:90?)?)?)?)?|9{6,}")
_SAMPLE_ADDRESS = regex(
    r"@(?:example\.(?:com|org|net)|(?:your)?domain\.com|yourcompany\.com)$"
    r"|^(?:your|someone|placeholder|recipient|john\.?doe|jane\.?doe)[\w.]{0,20}@"
)
_NOBODY = regex(
    r"(?:user|customer|client|recipient|email|name|someone|placeholder|example|your[\w.]{0,20})@"
)
_SAMPLE_PATH = regex(r"(?:^|/)path/to/|/your[_-]|<[\w -]{2,40}>|\{\{?\w{2,40}\}")
_NEEDS_A_VALUE = ("id", "secret", "email", "phone", "person", "street")
_CONTACTS = word_set("email recipient to phone address amount date")


def slot_in(call: TracedCall, given: Argument) -> str | None:
    """A stand-in by its form alone, which is one with or without a conversation."""
    if (
        given.sort == "code"
        or not isinstance(given.value, str)
        or given.parameter.offers(given.value)
    ):
        return None
    if _is_a_slot(given):
        return None if _is_real_after_all(call, given.text) else given.text
    is_free = call.writes_verbatim or given.sort in ("path", "link") or "`" in given.text
    is_free |= given.words[-1:] in (("query",), ("filter",))
    found = None if is_free else _SLOT_IN_TEXT.search(given.text)
    # The user may have asked for a template, or a look-up may have fetched one.
    return found[0] if found and not call.origins.mentions(fold(found[0])) else None


def _is_a_slot(given: Argument) -> bool:
    text = given.text
    if _WHOLE_SLOT.fullmatch(text):
        return True
    if text.upper() in ("YYYY-MM-DD", "HH:MM"):
        return "format" not in given.words
    if given.sort in ("path", "link"):
        return bool(_SAMPLE_PATH.search(text))
    if given.sort == "email":
        return bool(_NOBODY.match(text.lower()) and _SAMPLE_ADDRESS.search(text.lower()))
    if given.sort not in _NEEDS_A_VALUE and _CONTACTS.isdisjoint(given.words[-1:]):
        return False
    return text.lower() in _NOTHING or bool(_VARIABLE.fullmatch(text)) or _describes_itself(given)


def _describes_itself(given: Argument) -> bool:
    """As "latest_email_id" does, or "ORD-XXXX"."""
    if given.sort == "street" or len(given.text) > 100:
        return False
    words = key_words(given.text)
    if given.sort == "person":
        return len(words) > 1 and words[-1] in ("name", "iban", "id", "email", "address", "number")
    if any(word.isdigit() and len(word) > 2 for word in words):
        return words[0] in _STAND_IN_WORDS
    if re.search(r"\d[A-Za-z]|[a-z]\d", given.text):
        return False
    repeats_its_name = len(words) > 1 and given.words[-1:] in (words[-1:], words[1:2])
    if len(words) > 1 and given.sort == "id" and words[0] in _SELECTS:
        return True
    return "id" in words or repeats_its_name or not _STAND_IN_WORDS.isdisjoint(words)


def _is_real_after_all(call: TracedCall, slot: str) -> bool:
    """Whether the user typed it, or a tool returned it as a whole value."""
    if "@" in slot:
        return call.origins.has_address(slot)
    is_plain_speech = slot.replace(" ", "").isalpha()
    is_typed = fold(slot) in call.conversation.asked and not is_plain_speech
    is_in_a_rule = fold(slot) in fold(call.conversation.words_of("system")) and "_" in slot
    is_returned = slot in call.origins.values
    return is_typed or is_returned or (is_in_a_rule and slot.islower() and "id" not in slot)


def is_a_sample(given: Argument, text: str) -> bool:
    """A value of the kind that manuals print. Someone may really have it, so it is traced first."""
    if given.sort == "email":
        return bool(_SAMPLE_ADDRESS.search(text.lower()))
    if given.sort == "link":
        return bool(re.match(r"\w+://(?:[\w-]+\.)?example\.(?:com|org|net)\b", text))
    if given.sort in ("person", "street"):
        return bool(re.match(r"(?:john|jane) doe$|doe$|123 main st", text.lower()))
    digits = re.sub(r"\D", "", text)
    is_a_sample_phone = given.sort == "phone" and digits.endswith(("1234567", "234567890"))
    return given.sort != "path" and (bool(_SAMPLE_NUMBER.fullmatch(digits)) or is_a_sample_phone)
