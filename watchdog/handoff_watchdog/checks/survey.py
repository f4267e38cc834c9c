"""What every built-in check reads: the indexed handoff, and what its purpose suggests."""

from functools import cached_property

from handoff_watchdog.checks.asks import Ask, read_asks
from handoff_watchdog.checks.purpose import read_purpose
from handoff_watchdog.core.handoff import Evidence, Handoff, Role
from handoff_watchdog.payload.view import View
from handoff_watchdog.payload.words import fold


def context(message: str, seen: str = "", role: Role = "") -> Evidence:
    """Something for the grader to know that is no fault."""
    return Evidence("", (), message, "", seen, "context", role=role)


class Survey:
    def __init__(self, handoff: Handoff) -> None:
        self.handoff = handoff
        self.payload = View(handoff.payload)
        self.request = View(handoff.request)
        self.purpose = read_purpose(handoff.described[:500])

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
