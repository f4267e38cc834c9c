"""Trace each value that must be copied exactly, by the rule for its sort."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from handoff_watchdog.provenance import contacts, identifiers, locations
from handoff_watchdog.provenance.arguments import Argument, Sort
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.doubt import CERTAIN, LIKELY, Untraced
from handoff_watchdog.provenance.origins import EMAIL, Origins
from handoff_watchdog.provenance.placeholders import is_a_sample

_RULES = {
    "id": identifiers.untraced_id,
    "secret": identifiers.untraced_secret,
    "phone": contacts.untraced_phone,
    "person": contacts.untraced_name,
    "street": contacts.untraced_street,
    "link": locations.untraced_link,
    "path": locations.untraced_path,
    "other": identifiers.mistyped_name,
}
COPIED: tuple[Sort, ...] = (
    "id", "secret", "email", "phone", "person", "street", "link", "path", "text", "other",
)  # fmt: skip
_MOST_ADDRESSES = 200


def untraced(call: TracedCall, given: Argument) -> Iterator[Untraced]:
    found: Iterable[Untraced | None] = ()
    if given.sort == "text" and not call.writes_verbatim:
        # A text may honestly tell of a value that was tried in vain.
        untold = untraced_in_text(call.origins, given.text)
        yield from (i for i in untold if i.fault == "slip" or not call.mentions.has(i.value))
    elif given.sort == "email":
        found = (contacts.untraced_address(call.origins, a) for a in _addresses(given.text))
    elif given.sort in _RULES:
        found = [_RULES[given.sort](call, given)]
    for item in filter(None, found):
        is_sample = item.fault == "unsourced" and is_a_sample(given, item.value)
        yield replace(item, fault="sample", chance=CERTAIN) if is_sample else item


def untraced_in_text(origins: Origins, text: str) -> Iterator[Untraced]:
    """Text needs no origin, but the ids and addresses in it do."""
    for address in _addresses(text):
        if item := contacts.untraced_address(origins, address):
            yield item if item.fault == "slip" else replace(item, chance=LIKELY)
    yield from identifiers.untraced_ids_in(origins, text)


def candidate_for(call: TracedCall, given: Argument) -> str | None:
    """The latest real value that could stand where a placeholder does."""
    held = identifiers.held_under(call.origins, given.parameter.name) if given.sort == "id" else []
    return held[-1] if held else next((item.nearest for item in untraced(call, given)), None)


def _addresses(text: str) -> list[str]:
    return list(dict.fromkeys(EMAIL.findall(text)))[:_MOST_ADDRESSES] if "@" in text else []
