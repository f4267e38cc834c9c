"""What tracing finds, and how sure it is."""

from dataclasses import dataclass

from handoff_watchdog.core.paths import Path

CERTAIN, LIKELY, POSSIBLE = 1.0, 0.75, 0.4
"""The chance that the call or reply is wrong. They rank findings, and were not fitted."""


@dataclass(frozen=True, slots=True)
class Doubt:
    code: str
    path: Path
    message: str
    expected: str
    seen: str
    chance: float
    rests_on_absence: bool = False
    """A part of the conversation that we lack could clear it."""
