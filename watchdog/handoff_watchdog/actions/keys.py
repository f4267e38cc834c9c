"""The keys under which a call of an action is claimed, and under which a repeat finds it."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from handoff_watchdog.actions.fingerprints import data_among, fingerprint
from handoff_watchdog.actions.identity import Mark, is_opaque, mark_of
from handoff_watchdog.actions.makers import Maker

Scope = tuple[str, ...]
Details = dict[str, str]

_MOST_REMEMBERED = 10_000
_FUNCTION = "#function"
_ANOTHER_FUNCTION = (
    "another function of this name has run with these arguments. If they are two actions, "
    'give each a name, as in @action("send_sms"), and if they are one, give it one'
)
_ANOTHER_OBJECT = (
    "it differs from a call that has run only in {}, and once= cannot tell whether that "
    'makes it another action. Pass an id or typed data, or name arguments: once=["order_id"]'
)


@dataclass(frozen=True)
class CallIdentity:
    """All that tells one call of an action from another."""

    edge: str
    spellings: Sequence[Mapping[str, Any]]
    """The arguments with their defaults: as they were given, and then as they are converted.

    A repeat matches in any one of these. Converting alone would not do, since it may fill in a
    default that is new each time.
    """
    uncounted: Collection[str] = ()
    """Arguments that say nothing of what the call does, such as its conversation."""
    sources: Collection[str] = ()
    maker: Maker = field(default_factory=Maker)
    thread: str | None = None
    call_id: str | None = None

    def data_fingerprint(self) -> str:
        """A hash of the plain arguments, which a framework's replay repeats in any process."""
        left_out = {*self.uncounted, *self.sources, *self.subject}
        return fingerprint(
            data_among({n: v for n, v in self.spellings[0].items() if n not in left_out})
        )

    @property
    def subject(self) -> list[str]:
        return [name for name in list(self.spellings[0])[:1] if name in ("self", "cls")]


class CallKeys:
    """`names` are the arguments that count, or None for all. Raises `LimitError`."""

    def __init__(
        self, call: CallIdentity, names: tuple[str, ...] | None, scopes: Sequence[Scope]
    ) -> None:
        self._call, self._names, self._scopes = call, names, scopes
        self._spellings = [s for s in call.spellings if all(name in s for name in names or ())]
        self._marks = [(n, self._marks_of(given)) for n, given in enumerate(self._spellings)]

    @property
    def problem(self) -> str:
        """Why the named arguments cannot tell one call from another."""
        given, names = self._call.spellings[0], self._names or ()
        if not self._spellings:
            missing = next(name for name in names if name not in given)
            return f"once= names {missing!r}, but the arguments are: {', '.join(given) or 'none'}"
        if opaque := [name for name in names if is_opaque(self._spellings[0][name])]:
            kind = type(self._spellings[0][opaque[0]]).__name__
            return f"once= names {opaque[0]!r}, but a {kind} cannot be compared. Name an id"
        return ""

    @property
    def current(self) -> list[str]:
        call = self._call
        digests = [(n, {k: mark.digest for k, mark in marks.items()}) for n, marks in self._marks]
        keys = (
            json.dumps([*scope, call.maker.module, call.edge, spelled], sort_keys=True)
            for spelled in digests
            for scope in self._scopes
        )
        return list(dict.fromkeys(keys))

    @property
    def former(self) -> list[str]:
        """The keys that the first release wrote for this call. They are read, but never written."""
        call, given = self._call, self._call.spellings[0]
        if self._names is None:
            arguments = call.data_fingerprint()
        else:
            arguments = fingerprint({name: given.get(name) for name in self._names})
        return [json.dumps([*scope, call.edge, arguments]) for scope in self._scopes]

    @property
    def details(self) -> Details:
        """What may still differ between two calls that have one key."""
        details = {n: mark.detail for _, marks in self._marks for n, mark in marks.items()}
        details[_FUNCTION] = self._call.maker.variant
        return {name: detail for name, detail in details.items() if detail is not None}

    def read_again(self) -> None:
        """The action may have changed an object that it got, and that is still the same call.

        A list or a dict that it changed is not: an action may work through one, call by call.
        """
        for spelling, (number, marks) in zip(self._spellings, list(self._marks), strict=False):
            objects = {n: v for n, v in spelling.items() if not isinstance(v, dict | list | set)}
            for anew in (False, True):
                self._marks.append((number, marks | self._marks_of(objects, anew)))

    def _marks_of(self, arguments: Mapping[str, Any], anew: bool = False) -> dict[str, Mark]:
        call, names = self._call, self._names
        if names is not None:
            return {
                name: mark_of(value, is_subject=name in call.subject, is_named=True, anew=anew)
                for name, value in arguments.items()
                if name in names
            }
        return call.maker.marks() | {
            name: mark_of(value, is_subject=name in call.subject, anew=anew)
            for name, value in arguments.items()
            if name not in call.uncounted or name in call.subject
        }


@lru_cache(maxsize=_MOST_REMEMBERED)
def details_of(claim_id: str, depth: int) -> list[Details]:
    """The details noted for a claim. They are kept in memory, since they hold object ids."""
    return []


def doubt_between(known: Sequence[Details], details: Details) -> str:
    """Why a call with these details may not be a repeat of the known one, if it may not."""
    for name, detail in details.items():
        if known and all(earlier.get(name, detail) != detail for earlier in known):
            which = "its object" if name.startswith("#") else f"the argument {name!r}"
            return _ANOTHER_FUNCTION if name == _FUNCTION else _ANOTHER_OBJECT.format(which)
    return ""
