"""Which tools are guarded, which of them are actions, and the options of each."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError, warn
from handoff_watchdog.gate.edge import Edge

Actions = bool | str | Collection[str]
Once = bool | Sequence[str] | Mapping[str, bool | Sequence[str]]


class Edges:
    """The edges of one call of an adapter."""

    def __init__(self, options: Mapping[str, Any], actions: Actions, once: Once) -> None:
        self._shared = dict(options)
        only = self._shared.pop("only", None)
        self._only = None if only is None else _names(only, "only")
        self._own = dict(self._shared.pop("edges", None) or {})
        self._actions = set() if isinstance(actions, bool) else _names(actions, "actions")
        self._once = False if isinstance(once, Mapping) else once
        self._all_act = actions is True or bool(self._once and not self._actions)
        for name, keys in once.items() if isinstance(once, Mapping) else ():
            self._own[name] = {**self._own.get(name, {}), "once": keys}
        self._actions |= {name for name, own in self._own.items() if own.get("once")}
        self._never: set[str] = set()
        self._has_looked = False
        # Misuse fails here, not in the middle of an agent's run.
        for name in ("*", *self._own, *self._actions):
            Edge(name, self.options(name))

    def covers(self, name: str) -> bool:
        is_named = name in self._actions or name in self._ruled
        return self._only is None or name in self._only or is_named

    @property
    def _ruled(self) -> set[str]:
        return {name for name, own in self._own.items() if own.get("rules")}

    def is_action(self, name: str) -> bool:
        is_named = name in self._actions or (self._all_act and name not in self._never)
        return is_named and self.covers(name)

    def is_named_an_action(self, name: str) -> bool:
        return name in self._actions

    def options(self, name: str, agent: str | None = None) -> dict[str, Any]:
        own = self._own.get(name, {})
        once = {"once": self._once} if self._once and self.is_action(name) else {}
        added_up = {
            key: [*_listed(self._shared.get(key)), *_listed(own.get(key))]
            for key in ("checks", "rules")
            if self._shared.get(key) or own.get(key)
        }
        return {"agent": agent, **once, **self._shared, **own, **added_up}

    def share(self, name: str, members: Iterable[str]) -> None:
        """Give the options of a group, such as a tool node, to each of its members."""
        for member in members:
            self._own[member] = {**self._own.get(name, {}), **self._own.get(member, {})}
            for group in (self._only or set(), self._actions):
                group |= {member} if name in group else set()

    def keep_actions_from(self, nodes: Collection[str]) -> None:
        """Make sure that no node is an action, since only a tool has arguments to judge."""
        if named := (self._actions | self._ruled).intersection(nodes):
            raise WatchdogUsageError(
                f"actions=, once= and rules= are for tools, and {min(named)!r} is a node. "
                "Put @dog.action on the function that it calls."
            )
        self._never = set(nodes)

    def require_among(self, names: Iterable[str], what: str) -> None:
        known = list(names)
        if not known:
            raise WatchdogUsageError(f"There is no {what} to guard. Add them first.")
        if unknown := {*(self._only or ()), *self._own, *self._actions}.difference(known):
            raise WatchdogUsageError(_no_such(what, unknown, known))

    def expect_actions_among(self, tools: Iterable[str]) -> None:
        """Warn once if a named action is missing. It is no error, since more tools may come."""
        if not self._has_looked:
            self._has_looked, known = True, list(tools)
            if unknown := (self._actions | self._ruled).difference(known):
                warn(f"An action may be unguarded. {_no_such('tool', unknown, known)}")


def _no_such(what: str, unknown: set[str], known: list[str]) -> str:
    return f"There is no {what} named {min(unknown)!r}. The names are: {', '.join(known)}."


def _names(given: Any, option: str) -> set[str]:
    names = _listed([given] if isinstance(given, str) else given)
    if not all(isinstance(name, str) for name in names):
        raise WatchdogUsageError(f'{option}= takes names, as in {option}=["refund"].')
    return set(names)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) else [given] if given else []
