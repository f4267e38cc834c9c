"""The steps that the rules remember of a run, within fixed bounds."""

from collections import deque

from handoff_watchdog.runs.turn import Footprint

_MOST_STEPS = 100
_MOST_NAMES = 1000


class Trail:
    """`steps` are the latest. Halted ones reached nobody, so `flowed` leaves them out."""

    def __init__(self) -> None:
        self.steps: deque[Footprint] = deque(maxlen=_MOST_STEPS)
        self.flowed: deque[Footprint] = deque(maxlen=_MOST_STEPS)
        self.count = 0
        self.agents: dict[str, None] = {}
        self.edges: dict[str, None] = {}
        """Those that something flowed over, in a child run too."""
        self._of_children: deque[Footprint] = deque(maxlen=_MOST_STEPS)

    def add(self, step: Footprint) -> None:
        self.steps.append(step)
        if not step.halted:
            self.flowed.append(step)
            self.count += 1
            _remember(self.agents, step.agent)
            _remember(self.edges, step.edge)

    def add_of_child(self, step: Footprint) -> None:
        self._of_children.append(step)
        if not step.halted:
            _remember(self.edges, step.edge)

    def concerning(self, step: Footprint, edge: str) -> Footprint | None:
        """The latest step on an edge, unless an earlier one is more about the same things."""
        earlier = (s for s in reversed([*self._of_children, *self.steps]) if s.edge == edge)
        return max(earlier, key=lambda s: len(s.subjects & step.subjects), default=None)


def _remember(names: dict[str, None], name: str) -> None:
    names.pop(name, None)
    names[name] = None
    if len(names) > _MOST_NAMES:
        del names[next(iter(names))]
