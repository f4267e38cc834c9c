"""JSON paths: where a value is, and the patterns that users write to name fields."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import spelled_key

Path = tuple[str | int, ...]
States = frozenset[int]
"""How many of a pattern's steps the path so far may have matched."""
START: States = frozenset({0})

_ANY, _ANY_DEPTH = object(), object()
_STEP = regex(
    r"""(?P<deep>\.(?=\.))|\.?(?P<name>[^.\[\]]+)
    |\.?\[(?:(?P<index>\d+)|(?P<every>\*?)|(?P<quoted>"(?:[^"\\]|\\.)*")|'(?P<plain>[^']*)')\]""",
    re.VERBOSE,
)


def format_path(path: Path) -> str:
    return "$" + "".join(
        f".{step}"
        if isinstance(step, str) and step.isidentifier()
        else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in path
    )


def last_key(path: Path) -> str:
    return next((step for step in reversed(path) if isinstance(step, str)), "")


def children(value: Any) -> Iterator[tuple[str | int, Any]]:
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        yield from enumerate(value)


@dataclass(frozen=True, slots=True)
class Pattern:
    """`$.rows[*].price`, or just `rows.price`: a name reaches through lists."""

    text: str
    steps: tuple[object, ...]

    def is_met(self, states: States) -> bool:
        return len(self.steps) in states

    def advance(self, states: States, step: str | int) -> States:
        following = set()
        for state in states:
            if state == len(self.steps):
                continue
            if self.steps[state] is _ANY_DEPTH:
                following.add(state)
                state += 1
            wanted = self.steps[state]
            if wanted is _ANY or _same_step(wanted, step):
                following.add(state + 1)
            elif isinstance(step, int) and isinstance(wanted, str):
                following.add(state)
        return frozenset(following)

    def covers(self, path: Path) -> bool:
        """Whether `path` is a match or lies inside one."""
        states = START
        for step in path:
            if self.is_met(states):
                break
            states = self.advance(states, step)
        return self.is_met(states)

    def find(self, root: Any) -> Iterator[tuple[Path, Any]]:
        def walk(value: Any, path: Path, states: States) -> Iterator[tuple[Path, Any]]:
            if self.is_met(states):
                yield path, value
                return
            for step, child in children(value):
                if following := self.advance(states, step):
                    yield from walk(child, (*path, step), following)

        return walk(root, (), START)

    def replace(self, root: Any, change: Callable[[Any], Any] | None) -> Any:
        """A copy of `root` with each match changed, or left out where `change` is None."""

        def walk(value: Any, states: States) -> Any:
            if self.is_met(states):
                return change(value) if change else _ANY
            if not states or not isinstance(value, dict | list):
                return value
            pairs = ((k, walk(child, self.advance(states, k))) for k, child in children(value))
            kept = {step: child for step, child in pairs if child is not _ANY}
            return kept if isinstance(value, dict) else list(kept.values())

        result = walk(root, START)
        return None if result is _ANY else result


def _same_step(wanted: object, step: str | int) -> bool:
    if isinstance(wanted, str) and isinstance(step, str):
        # A field's name should also find its camelCase alias.
        return wanted == step or spelled_key(wanted) == spelled_key(step) != ""
    return wanted == step


@lru_cache(maxsize=1024)
def parse_pattern(text: str) -> Pattern:
    steps: list[object] = []
    position = 1 if text.startswith("$") else 0
    while match := _STEP.match(text, position):
        position = match.end()
        if match["deep"]:
            steps.append(_ANY_DEPTH)
        elif match["index"]:
            steps.append(int(match["index"]))
        elif match["quoted"]:
            steps.append(json.loads(match["quoted"]))
        elif match["every"] is not None or match["name"] == "*":
            steps.append(_ANY)
        else:
            steps.append(match["name"] or match["plain"])
    if not text or position < len(text):
        raise WatchdogUsageError(
            f"{text!r} is not a path. Write it like 'total', '$.rows[*].price' or '$..email'."
        )
    return Pattern(text, tuple(steps))
