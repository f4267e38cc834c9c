"""What every built-in check reads: the indexed handoff, and what its purpose suggests."""

import re
from functools import cached_property

from handoff_watchdog.checks.asks import Ask, read_asks
from handoff_watchdog.checks.values import fold
from handoff_watchdog.checks.view import View
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.text import key_words


def stems(alternatives: str) -> re.Pattern[str]:
    """A pattern for words that begin with any of these."""
    return re.compile(rf"\b(?:{'|'.join(alternatives.split())})")


def context(message: str, seen: str = "") -> Evidence:
    """Something for the grader to know that is no fault."""
    return Evidence("", (), message, "", seen, "context")


CREATES = stems(
    r"creat new\b add\b adds clon cop(?:y|ies) duplicat fork regist generat issue\b open\b merg "
    r"renew replac split insert start launch restor import submit rotat migrat convert"
)
RELATES = stems(
    r"similar related recommend alternativ nearb nearest closest neighbo friend follow parent "
    r"child sibling depend compar suggest other next previous linked duplicate resolv canonical "
    r"redirect successor substitut around competit"
)
EXTRACTS = stems(
    "extract classif pars identif triag pulls?\\s(?:out|the) detect categori read\\b find\\sthe"
)
QUOTES_PEOPLE = (
    r"transcri verbatim quoted ocr scan capture caption subtitle display clipboard ticket inbox "
    r"comment review\b reviews complaint feedback post\b thread"
)
HANDLES_RAW_TEXT = stems(
    r"file code\b source script command shell terminal run\b runs execut log\b logs diff\b grep "
    r"templat snippet translat quot echo sql regex config document chunk passage prompt transcri "
    r"markdown patch test"
)


class Survey:
    def __init__(self, handoff: Handoff) -> None:
        self.handoff = handoff
        self.payload = View(handoff.payload)
        self.request = View(handoff.request)
        self.purpose = handoff.described[:500].lower()
        self.purpose_words = frozenset(key_words(self.purpose))

    def is_for(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.purpose))

    @cached_property
    def asks(self) -> list[Ask]:
        return read_asks(self.request)

    @cached_property
    def material(self) -> View:
        """What the payload should be grounded in."""
        return self.request if self.handoff.sources is None else View(self.handoff.sources)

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
