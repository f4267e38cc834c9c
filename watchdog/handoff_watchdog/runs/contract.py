"""What a user declares about a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError

Names = str | Sequence[str]

_LIMITS = ("max_steps", "max_repeats")
_TABLES = ("routes", "verified_by", "facts")


@dataclass(frozen=True, kw_only=True)
class Contract:
    """What a run must and must not do. A handoff that breaks it is rejected.

    `routes` gives the agents that each agent may hand to. All other names are edges, but for
    the keys of `facts`: fields that keep their first value, each with the edges that must pass
    it on. One name may stand in place of a list.
    """

    routes: Mapping[str, Names] = field(default_factory=dict)
    facts: Mapping[str, Names] = field(default_factory=dict)
    verified_by: Mapping[str, Names] = field(default_factory=dict)
    approvals: Names = ()
    delivers: Names = ()
    ends_with: Names = ()
    polls: Names = ()
    max_steps: int | None = None
    max_repeats: int | None = None

    def __post_init__(self) -> None:
        for option in (each.name for each in fields(self)):
            value = getattr(self, option)
            if option in _LIMITS:
                if value is not None and (type(value) is not int or value < 1):
                    raise WatchdogUsageError(f"Contract: {option}= is a whole number from 1.")
            elif option not in _TABLES:
                object.__setattr__(self, option, _names(option, value))
            elif isinstance(value, Mapping):
                table = {key: _names(option, value[key]) for key in _names(option, list(value))}
                object.__setattr__(self, option, table)
            else:
                raise WatchdogUsageError(
                    f'Contract: {option}= is a dict, such as {{"name": ["other name"]}}.'
                )


def _names(option: str, value: Any) -> tuple[str, ...]:
    names = tuple(value) if isinstance(value, list | tuple | set | frozenset) else (value,)
    if not all(isinstance(name, str) and name for name in names):
        raise WatchdogUsageError(f"Contract: {option}= takes names as strings, not {value!r}.")
    return names
