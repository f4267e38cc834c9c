"""What every built-in check reads: the indexed handoff, and what its purpose suggests."""

import re
from collections import Counter
from functools import cached_property

from handoff_watchdog.checks.asks import Ask, is_echo, read_asks
from handoff_watchdog.checks.purpose import read_purpose
from handoff_watchdog.core.handoff import Evidence, Handoff, Kind, Role
from handoff_watchdog.core.text import word_set
from handoff_watchdog.payload.values import is_empty
from handoff_watchdog.payload.view import Column, View, is_wrapper
from handoff_watchdog.payload.words import fold, tokens

_COMMANDS = word_set("command cmd script sql")
# Past this many fields a payload is a real record, whatever one of them looks like.
_FEW_FIELDS = 12
_COMMON = word_set(
    "a an the and or but of to in on at by for from with as is are was were be been it its this "
    "that these they them their he she his her we our you your i my me us has have had will would "
    "can could should may do does did so if then than also which who what when where how there "
    "about into more some any all each other just up out s t get find return list given one"
)


def word_stems(text: str) -> set[str]:
    """The starts of a text's telling words, so that "booked" meets "booking"."""
    return {word[:5].removesuffix("s") for word in set(tokens(text)) - _COMMON}


def context(message: str, seen: str = "", role: Role = "") -> Evidence:
    """Something for the grader to know that is no fault."""
    return Evidence("", (), message, "", seen, "context", role=role)


class Survey:
    def __init__(self, handoff: Handoff) -> None:
        self.handoff = handoff
        self.request = View(handoff.request)
        self.purpose = read_purpose(handoff.described[:500])
        is_quoting = self.purpose.quotes_someone and self.kind == "content"
        self.is_verbatim = is_quoting or (handoff.kind == "content" and handoff.is_kind_stated)
        self.payload = View(handoff.payload, opens_fields=not self.is_verbatim)

    @cached_property
    def kind(self) -> Kind:
        """The handoff's, or content for a result whose purpose makes that plain."""
        handoff = self.handoff
        if handoff.kind != "result" or handoff.sources is not None:
            return handoff.kind
        runs_a_command = not handoff.purpose and _COMMANDS & self.request.key_vocabulary
        return "content" if self.purpose.fetches_writing or runs_a_command else "result"

    @cached_property
    def given_values(self) -> frozenset[str]:
        return frozenset(str(value) for column in self.request.columns for value in column.values)

    @cached_property
    def substance(self) -> list[Column]:
        """The payload's fields that hold something, and do not only repeat the request."""
        return [
            column
            for column in self.payload.content
            if any(not is_empty(v) and str(v) not in self.given_values for v in column.values)
            and not is_echo(column)
        ]

    @property
    def is_small(self) -> bool:
        return len(self.substance) <= _FEW_FIELDS

    @cached_property
    def _records(self) -> frozenset[tuple[str, ...]]:
        owners = Counter(column.keys[:-1] for column in self.payload.content)
        return frozenset(keys for keys, fields in owners.items() if fields > 1)

    def is_nested(self, keys: tuple[str, ...]) -> bool:
        """Whether a field is of a record inside another, as the name of an issue's author is."""
        inner = len(keys) - 1
        return any(
            keys[:depth] in self._records and not all(map(is_wrapper, keys[depth:inner]))
            for depth in range(inner)
        )

    @cached_property
    def asks(self) -> list[Ask]:
        return read_asks(self.request)

    @cached_property
    def material(self) -> View:
        """What the payload should be grounded in."""
        return self.request if self.handoff.sources is None else View(self.handoff.sources)

    @cached_property
    def restates(self) -> bool:
        """Whether the node puts what it was given into words, rather than looking something up."""
        if self.handoff.sources is not None:
            return True
        purpose, given = self.purpose, self.request.text
        has_material = (
            len(given) > (25 if purpose.copies_out else 60) or len(self.request.columns) > 1
        )
        if not has_material or purpose.looks_up or len(self.payload.content) > 8:
            return False
        # What is extracted or summed up from a mere title was fetched from somewhere else.
        is_longer = len(self.payload.text) > 2 * len(given) + 100
        if is_longer and (purpose.copies_out or purpose.shortens):
            return False
        # A bare question holds no material: its answer comes from what the node knows.
        only_asks = len(given) < 200 and re.fullmatch(r"[^\d.:]*\?\s*", given)
        return purpose.restates or (purpose.composes and not only_asks)

    @cached_property
    def given_text(self) -> str:
        """Everything that the node was given."""
        extra = "" if self.material is self.request else f"\n{self.material.text}"
        return f"{self.request.text}{extra}\n{self.handoff.task}".rstrip("\n")

    @cached_property
    def given_folded(self) -> str:
        return fold(self.given_text)

    @cached_property
    def payload_folded(self) -> str:
        return fold(self.payload.text)
