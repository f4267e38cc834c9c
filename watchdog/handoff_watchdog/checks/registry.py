"""The built-in checks by id, each with the examples from which its tests and docs come."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, Handoff, Kind

Finder = Callable[[Survey], Iterable[Evidence]]


@dataclass(frozen=True)
class Example:
    """A payload that the check notices and a twin that it does not, for the same request."""

    fires: Any
    quiet: Any
    given: dict[str, Any] = field(default_factory=dict)

    def handoff(self, payload: Any) -> Handoff:
        return Handoff(payload=payload, **self.given)


@dataclass(frozen=True)
class Check:
    id: str
    code: str
    """Of the finding on its example."""
    find: Finder
    example: Example
    kinds: tuple[Kind, ...]

    @property
    def summary(self) -> str:
        return (self.find.__doc__ or "").partition("\n")[0]

    def evidence(self, survey: Survey) -> list[Evidence]:
        return [replace(item, check=self.id) for item in self.find(survey)]

    def on(self, payload: Any) -> list[Evidence]:
        """The faults that it sees in a payload, given the rest of its example."""
        return [e for e in self.evidence(Survey(self.example.handoff(payload))) if e.code]


REGISTRY: dict[str, Check] = {}
EVEN_CONTENT: tuple[Kind, ...] = ("result", "content")
"""The kinds for a check of the envelope, which holds whoever wrote the words in it."""


def check(
    id: str,
    *,
    code: str,
    fires: Any,
    quiet: Any,
    kinds: tuple[Kind, ...] = ("result",),
    **given: Any,
) -> Callable[[Finder], Finder]:
    """Register a check for some `kinds`. `given` is the rest of its examples' `Handoff`."""

    def register(find: Finder) -> Finder:
        REGISTRY[id] = Check(id, code, find, Example(fires, quiet, given), kinds)
        return find

    return register
