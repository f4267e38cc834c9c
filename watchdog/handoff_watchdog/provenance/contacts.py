"""Trace a person's mail address, phone number, name or street."""

import re

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.words import squashed, tokens
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.doubt import LIKELY, POSSIBLE, Untraced
from handoff_watchdog.provenance.identifiers import RESERVED
from handoff_watchdog.provenance.likeness import is_a_slip, nearest, slips_of
from handoff_watchdog.provenance.origins import Origins
from handoff_watchdog.text.quantities import quantities

_OTHER_SCRIPT = regex(r"[^\W\d_a-z]{2}")
_UMLAUT = regex(r"(?<=[aou])e")
_NATIONAL_DIGITS = 9


def untraced_address(origins: Origins, address: str) -> Untraced | None:
    if origins.has_address(address):
        return None
    name, _, domain = address.lower().partition("@")
    namesakes = []
    for known in origins.addresses:
        theirs, _, their_domain = known.partition("@")
        is_respelled = domain == their_domain and squashed(name) == squashed(theirs)
        if is_a_slip(address, known) or is_respelled or (name == theirs and len(tokens(name)) > 1):
            return Untraced(address, "slip", known)
        if set(tokens(name)) & set(tokens(theirs)):
            namesakes.append(known)
    return Untraced(address, "unsourced", nearest(address, namesakes or origins.addresses))


def untraced_phone(call: TracedCall, given: Argument) -> Untraced | None:
    phone, phones = given.text, call.origins.phones
    if call.origins.has_phone(phone):
        return None
    for known, written in phones.items():
        if is_a_slip(squashed(phone)[-_NATIONAL_DIGITS:], known[-_NATIONAL_DIGITS:]):
            return Untraced(phone, "slip", written)
    undated = [written for written in phones.values() if not re.match(r"\d{4}-\d\d-", written)]
    return Untraced(phone, "unsourced", nearest(phone, undated))


def untraced_name(call: TracedCall, given: Argument) -> Untraced | None:
    origins = call.origins
    words = (word for word in tokens(given.text) if len(word) > 2)
    missing = [w for w in words if not any(map(origins.mentions, (w, _UMLAUT.sub("", w))))]
    if not missing or given.text.lower() in RESERVED or origins.has(given.text):
        return None
    if _OTHER_SCRIPT.search(origins.recent):
        return None  # It may be that name, spelled out.
    slip = min((word for word in slips_of(missing[0]) if word in origins.words), default="")
    # A look-up may spell out "Einstein" in full, or name "the president".
    is_known_by_heart = call.only_reads and not {"first", "last"} & set(given.words)
    chance = POSSIBLE if is_known_by_heart or _is_filled_out(missing, given) else LIKELY
    return Untraced(given.text, "unsourced", origins.terms.get(slip, slip) or None, chance)


def _is_filled_out(missing: list[str], given: Argument) -> bool:
    """As "Robert Hale" is from "Bob Hale", or "Acme Corporation" from "Acme"."""
    return len(missing) < len([word for word in tokens(given.text) if len(word) > 2])


def untraced_street(call: TracedCall, given: Argument) -> Untraced | None:
    """By its number and its first word. A town or a postcode may be filled in from the rest."""
    origins, words = call.origins, tokens(given.text.partition(",")[0])
    number = next((word for word in words if word.isdigit()), "")
    name = next((word for word in words if word.isalpha()), "")
    spelled = {f"{figure.value:g}" for figure in quantities(call.conversation.asked)}
    has_number = not number or number in origins.words or number in spelled
    # A short word may be an abbreviation, or stand for one.
    has_name = len(name) < 6 or origins.mentions(name) or _OTHER_SCRIPT.search(origins.recent)
    if (has_number and has_name) or origins.has(given.text):
        return None
    # A model may know where a landmark is, but not where someone lives.
    is_a_venue = call.only_reads or call.family == "" or "destination" in given.words
    return Untraced(given.text, "unsourced", None, POSSIBLE if is_a_venue else LIKELY)
