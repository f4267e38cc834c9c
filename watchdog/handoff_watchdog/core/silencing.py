"""`ignore` entries: "code", "code:$.path", or "$.path" for every code."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import FAULTS, Evidence
from handoff_watchdog.core.paths import Pattern, parse_pattern


@dataclass(frozen=True, slots=True)
class Silence:
    code: str | None
    pattern: Pattern

    def covers(self, evidence: Evidence) -> bool:
        return self.code in (None, evidence.code) and self.pattern.covers(evidence.path)


def silenced_everywhere(silences: Iterable[Silence]) -> frozenset[str]:
    """The codes that are silenced for the whole payload."""
    return frozenset(s.code for s in silences if s.code and not s.pattern.steps)


@lru_cache(maxsize=1024)
def parse_silence(text: str) -> Silence:
    if text.startswith("$"):
        return Silence(None, parse_pattern(text))
    code, _, path = (part.strip() for part in text.partition(":"))
    if code == "schema":
        raise WatchdogUsageError("A schema cannot be silenced. Loosen the schema itself.")
    # Any other name may be that of a user's own check, so only a near miss is an error.
    near = [] if code in FAULTS else difflib.get_close_matches(code, FAULTS, 1, cutoff=0.85)
    if near or not re.fullmatch(r"[\w.-]+", code):
        advice = f"Did you mean {near[0]!r}?" if near else "Write it like 'placeholder:$.example'."
        raise WatchdogUsageError(f"{text!r} names no finding. {advice}")
    return Silence(code, parse_pattern(path or "$"))
