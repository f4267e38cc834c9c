"""What tracing finds, and how sure it is."""

from dataclasses import dataclass
from typing import Literal

from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import shown

CERTAIN, LIKELY, POSSIBLE = 1.0, 0.75, 0.4
"""The chance that the call or reply is wrong. They rank findings, and were not fitted."""

FROM_NOWHERE = "was given by neither the user nor a tool"
_FAULTS = {
    "slip": ("wrong_entity", "is nearly, but not, a value from the conversation"),
    "sample": ("placeholder", "is a sample value, which neither the user nor a tool gave"),
    "unsourced": ("unsupported_claim", FROM_NOWHERE),
}


@dataclass(frozen=True, slots=True)
class Doubt:
    code: str
    path: Path
    message: str
    expected: str
    seen: str
    chance: float = LIKELY
    rests_on_absence: bool = False
    """A part of the conversation that we lack could clear it."""

    def evidence(self, is_conversation_whole: bool) -> Evidence:
        place, values = (self.code, self.path), (self.expected, self.seen)
        if self.rests_on_absence and not is_conversation_whole:
            message = f"{self.message}, in the part of the conversation that was seen"
            return Evidence(*place, message, *values, "warning")
        if self.chance == LIKELY:
            return Evidence(*place, self.message, *values, "sign", chance=LIKELY)
        weight: Literal["proof", "warning"] = "proof" if self.chance == CERTAIN else "warning"
        return Evidence(*place, self.message, *values, weight)


@dataclass(frozen=True, slots=True)
class Untraced:
    """A value that must be copied exactly, and has no origin."""

    value: str
    fault: Literal["slip", "sample", "unsourced"]
    nearest: str | None
    chance: float = CERTAIN

    def at(self, path: Path) -> Doubt:
        code, message = _FAULTS[self.fault]
        expected = "a value from the user or a look-up"
        if self.nearest and self.fault == "slip":
            expected = shown(self.nearest)
        elif self.nearest:
            expected += f"; the nearest is {shown(self.nearest)}"
        is_absent = self.fault == "unsourced"
        return Doubt(code, path, message, expected, shown(self.value), self.chance, is_absent)
