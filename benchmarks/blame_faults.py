"""Run a pipeline's nodes through the real gate, with one fault planted."""

import contextvars
import copy
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from handoff_watchdog import Watchdog

NAMES = ("Ines Okafor", "Tomas Berg", "Mei Tanaka", "Omar Haddad", "Lena Novak", "Raj Menon")
CITIES = ("Lisbon", "Oslo", "Nairobi", "Osaka", "Quito", "Perth", "Denver", "Tallinn")
Node = Callable[..., Any]


class Stage:
    """Runs nodes through the gate, and spoils the output of the one called `victim`."""

    def __init__(self, dog: Watchdog, victim: str | None, chance: random.Random) -> None:
        self.dog, self.victim, self.chance = dog, victim, chance
        self.fault: str | None = None

    def __call__(self, name: str, node: Node, rules: Any = (), /, **arguments: Any) -> Any:
        output = node(**copy.deepcopy(arguments))
        if name == self.victim:
            output = self._spoiled(output)
        purpose = node.__doc__ if node.__name__ != "<lambda>" else None
        with self.dog.handoff(name, request=arguments, checks=rules, purpose=purpose) as edge:
            return edge.send(output)

    def fan_out(self, *calls: Callable[[], Any]) -> list[Any]:
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(contextvars.copy_context().run, call) for call in calls]
            return [job.result() for job in jobs]

    def _spoiled(self, output: Any) -> Any:
        """Any field, in any way that fits its type. The planter knows nothing of the pipeline."""
        holder = [output]
        parent, key = self.chance.choice(list(_slots(holder))[isinstance(output, dict) :])
        self.fault, spoil = self.chance.choice(list(_faults(parent[key], self.chance).items()))
        if isinstance(parent, dict) and self.chance.random() < 0.1:
            self.fault = "field dropped"
            del parent[key]
        else:
            parent[key] = spoil
        return holder[0]


def _slots(node: Any) -> Any:
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from _slots(child)


def _faults(value: Any, chance: random.Random) -> dict[str, Any]:
    if isinstance(value, bool):
        return {"flag flipped": not value}
    if isinstance(value, int | float):
        return {
            "unit slip": value * 100,
            "sign lost": -value,
            "other number": type(value)(round(value * chance.uniform(1.3, 4), 2) + 1),
        }
    if isinstance(value, list):
        return {"rows emptied": [], "row lost": value[:-1]}
    if not isinstance(value, str):
        return {"blanked": None}
    faults = {"blanked": "", "placeholder": "N/A", "cut off": value[: len(value) // 2]}
    if digits := [at for at, character in enumerate(value) if character.isdigit()]:
        at, characters = chance.choice(digits), list(value)
        characters[at] = str((int(value[at]) + chance.randint(1, 9)) % 10)
        faults["one digit wrong"] = "".join(characters)
        faults["other id"] = "".join(str(chance.randint(1, 9)) if c.isdigit() else c for c in value)
    for pool in (NAMES, CITIES):
        for name in (name for name in pool if name in value):
            other = chance.choice([other for other in pool if other != name])
            faults["other name"] = value.replace(name, other)
    return faults


@dataclass
class Case:
    task: str
    play: Callable[[Stage], Any]
