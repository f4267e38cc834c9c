"""Ids, links and addresses, which cannot be paraphrased or worked out."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property
from urllib.parse import unquote

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.ids import ID_IN_TEXT, LINK, PREFIXED_ID, id_pattern
from handoff_watchdog.payload.words import fold, squashed

_UUID = r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"
ID = regex(rf"{_UUID}|{PREFIXED_ID.pattern}")
# These have the shape of an id, and are amounts, periods or the names of standards.
NO_ID = regex(
    r"(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|RMB|SEK|NOK|DKK|PLN|BRL|RS|RM|FY|CY|[QH][1-4]?)"
    r"-?[\d-]+[kKmM]?|(?:SHA|AES|RSA|ISO|IEC|RFC|HTTP)[-_]?\d+[\w-]*"
)
_MOST_RIVALS = 200


def references_in(text: str) -> Iterator[tuple[str, str]]:
    """Each link and each id of a text, after the word for it."""
    for link in LINK.findall(text):
        yield "link", link.rstrip(".,;:!?*`")
    for found in ID.findall(LINK.sub(" ", text)):
        if not NO_ID.fullmatch(found):
            yield "id", re.sub(r"(?:-[a-z]{3,})+$|[-_]+$", "", found)


def without_references(text: str) -> str:
    """Blanked, so that their digits are not read as numbers. Nothing else moves."""

    def blank(match: re.Match[str]) -> str:
        return match[0] if NO_ID.fullmatch(match[0]) else " " * len(match[0])

    if "@" in text or "://" in text:
        text = LINK.sub(blank, text)
    return ID.sub(blank, text) if re.search(r"\d", text) else text


class References:
    """Those that a node was given."""

    def __init__(self, given: str) -> None:
        self._given = given

    @cached_property
    def _squashed(self) -> str:
        return squashed(unquote(self._given))

    @cached_property
    def _by_pattern(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for written in dict.fromkeys(ID_IN_TEXT.findall(self._given)):
            found.setdefault(id_pattern(written), []).append(written)
        return found

    @cached_property
    def _ids(self) -> set[str]:
        return {squashed(written) for ids in self._by_pattern.values() for written in ids}

    def has(self, kind: str, written: str) -> bool:
        if kind == "link":
            bare = re.sub(r"^https?://(?:www\.)?|#.*", "", fold(unquote(written)))
            return squashed(bare) in self._squashed
        if squashed(written) in self._ids:
            return True
        # "Order 48210" may be handed on as ORD-48210, but ORD-4821 is no part of ORD-48210.
        parts = re.findall(r"[^\W\d_]+|\d+", fold(written))
        spaced = r"[\W_]{0,3}".join(map(re.escape, parts))
        if squashed(written) in self._squashed and re.search(
            rf"(?<!\d){spaced}(?!\d)", self._folded
        ):
            return True
        return len(parts) == 2 and parts[1] in self._ids

    @cached_property
    def _folded(self) -> str:
        return fold(self._given)

    def closest(self, kind: str, written: str) -> str:
        """The given one of the same scheme that is most like it, if there is any."""
        if kind == "link":
            rivals = [link.rstrip(".,;:!?") for link in LINK.findall(self._given)]
            rivals = [link for link in rivals if ("://" in link) == ("://" in written)]
        else:
            rivals = self._by_pattern.get(id_pattern(written), [])
        return next(iter(get_close_matches(written, rivals[:_MOST_RIVALS], 1, 0)), "")
