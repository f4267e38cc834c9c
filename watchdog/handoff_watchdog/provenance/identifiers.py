"""Trace an id, be it a whole argument or a word in a text."""

import re
from collections.abc import Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.doubt import CERTAIN, LIKELY, POSSIBLE, Untraced
from handoff_watchdog.provenance.likeness import nearest
from handoff_watchdog.provenance.origins import Origins, scheme_of

RESERVED = word_set(
    "me self primary default main master head root all any none null auto current latest inbox "
    "general public admin system new 0 -1 *"
)
# "last_email_from_nadia" says how to find a record, which no id does.
_SELECTS = word_set("last latest next first recent previous current from with whose that")
_ID_IN_TEXT = regex(
    r"(?<![\w/.-])(?:#?[A-Z]{1,8}[-_]?\d[A-Z\d-]{0,40}|[a-z]{2,12}_[A-Za-z]{0,9}\d\w{2,40}"
    r"|#\d{3,12})(?<!-)(?![\w@]|\.\w)",
    re.ASCII,
)
_LABELLED = regex(
    r"\b(?:id|order|ticket|invoice|booking|reservation|confirmation|tracking|reference|case"
    r"|account|transaction|refund)(?: (?:number|code|no\.?|id|reference))?(?: is)?[ :*`#]{1,8}"
    r"(?-i:(?=[A-Z_a-z-]{0,12}\d)([A-Za-z][\w-]{3,40}|\d{5}[\w-]{0,30}|\d+[A-Z][A-Z\d]{4,30}))"
    r"(?<!-)(?![\w@]|[.,]\d)",
    re.IGNORECASE | re.ASCII,
)
_SERIAL = regex(r"[A-Z]-\d|[A-Z]\d{4}|_\w*\d{3}|\d{5}|[a-f\d]{8}-")
_MOST_IN_TEXT = 200


def untraced_id(call: TracedCall, given: Argument) -> Untraced | None:
    origins, value = call.origins, given.text
    if value.lower() in RESERVED or call.is_new(given) or _is_a_place_in_a_list(call, given):
        return None
    # The words of "my last mail" are no origin of "my_last_mail".
    is_a_phrase = given.is_of_a_record and "_" in value and not re.search(r"\d", value)
    if origins.mentions(fold(value)) if is_a_phrase else origins.has_id(value, given.noun):
        return None
    bare = value.lstrip("#")
    slips = origins.ids_near(bare)
    kin = held_under(origins, given.parameter.name) or origins.ids_like(value)
    is_ours = (
        given.is_of_a_record
        or _SERIAL.search(value)
        or any(known in kin or scheme_of(known) == scheme_of(value) for known in slips)
    )
    if slips and is_ours and (given.is_labelled_an_id or not call.only_reads):
        return Untraced(value, "slip", nearest(bare, slips))
    closest = nearest(bare, kin)
    if Origins([call.parameters.examples]).has(value):
        is_made_up = re.search(r"\d{3}", value) and given.is_of_a_record
        return Untraced(value, "sample", closest) if is_made_up else None
    return Untraced(value, "unsourced", closest, _chance(call, given, bool(kin)))


def untraced_secret(call: TracedCall, given: Argument) -> Untraced | None:
    is_traced = given.text.lower() in RESERVED or call.origins.has_id(given.text)
    return (
        None if is_traced or call.is_new(given) else Untraced(given.text, "unsourced", None, LIKELY)
    )


def mistyped_name(call: TracedCall, given: Argument) -> Untraced | None:
    """A generated name, such as a pod's, is copied as an id is."""
    value = given.text
    is_generated = len(value) >= 12 and " " not in value and re.search(r"\d[a-z]+\d", value)
    if not is_generated or call.family == "make" or call.origins.has(value):
        return None
    slips = call.origins.ids_near(value)
    return next((Untraced(value, "slip", known, LIKELY) for known in slips), None)


def _chance(call: TracedCall, given: Argument, has_kin: bool) -> float:
    """A model may know a public id by heart, and may build a slug from the user's words."""
    value = given.text
    if not given.is_labelled_an_id:
        is_composed = set(tokens(value)) <= call.origins.words and not value.isdigit()
        if is_composed or "name" in given.words or not _SERIAL.search(value):
            return LIKELY if given.is_of_a_record and not is_composed else POSSIBLE
        return CERTAIN if has_kin else LIKELY if given.is_of_a_record else POSSIBLE
    is_listed = bool(held_under(call.origins, given.parameter.name))
    if re.search(r"\d", value):
        if given.is_of_a_record or is_listed:
            return CERTAIN
        is_short = len(value) < 5 and (call.only_reads or not has_kin)
        is_public = is_short or (call.only_reads and given.is_of_a_place)
        return POSSIBLE if is_public else LIKELY
    words = key_words(value)
    is_a_description = len(words) > 1 and not _SELECTS.isdisjoint(words)
    wants_digits = re.search(r"digit|numeric|uuid", given.parameter.description, re.IGNORECASE)
    is_a_guess = given.is_of_a_record or is_listed or is_a_description or wants_digits
    return LIKELY if is_a_guess else POSSIBLE


def _is_a_place_in_a_list(call: TracedCall, given: Argument) -> bool:
    """As 2 is for "the second slide", unless a look-up showed that such things have ids."""
    is_small = given.text.isdigit() and len(given.text) < 3 and not given.is_of_a_record
    return is_small and not any(held_under(call.origins, n) for n in (given.parameter.name, "id"))


def held_under(origins: Origins, name: str) -> list[str]:
    """What the tools returned under an argument's name."""
    is_secret = not name or name.lower() in ("code", "key")
    return [] if is_secret else origins.held_under(name)


def ids_in_text(text: str) -> dict[str, bool]:
    """Each id, and whether the text calls it one. "ISO-9001" and "Q3" only look like one."""
    shaped = dict.fromkeys(_ID_IN_TEXT.findall(text), False)
    return shaped | dict.fromkeys(_LABELLED.findall(text), True)


def untraced_ids_in(origins: Origins, text: str) -> Iterator[Untraced]:
    for value, is_labelled in list(ids_in_text(text).items())[:_MOST_IN_TEXT]:
        if len(value) < 4 or origins.has_id(value):
            continue
        kin = origins.ids_like(value)
        slips = [s for s in origins.ids_near(value.lstrip("#")) if scheme_of(s) == scheme_of(value)]
        closest = nearest(value, slips or kin)
        is_a_record = bool(re.search(r"[-_#]\w*\d{3}|\d{4}", value))
        if slips and (is_labelled or is_a_record):
            yield Untraced(value, "slip", closest, CERTAIN if is_labelled else LIKELY)
        elif is_labelled or (kin and is_a_record and not value.lstrip("#").isdigit()):
            yield Untraced(value, "unsourced", closest, CERTAIN if is_labelled and kin else LIKELY)
