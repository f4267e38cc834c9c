"""What the rules remember of a run, within fixed bounds."""

from collections import deque
from dataclasses import replace

from handoff_watchdog.runs.step import Step

_MOST_STEPS = 100
_MOST_EDGES = 1000


class History:
    """`steps` are the latest. Halted ones reached nobody, so `flowed` leaves them out."""

    def __init__(self) -> None:
        self.steps: deque[Step] = deque(maxlen=_MOST_STEPS)
        self.flowed: deque[Step] = deque(maxlen=_MOST_STEPS)
        self.count = 0
        self.first: Step | None = None
        self.agents: dict[str, None] = {}
        self.edges: dict[str, None] = {}
        """Those that something flowed over, in a child run too."""
        self.of_children: deque[Step] = deque(maxlen=_MOST_STEPS)

    def add(self, step: Step) -> None:
        if step.output is not None:
            # In a loop a step is fed its own words, which stay its own.
            same = next((s for s in self.flowed if s.output == step.output), step)
            step = replace(step, own_samples=same.own_samples)
        self.steps.append(step)
        if not step.halted:
            self.flowed.append(step)
            self.count += 1
            self.first = self.first or step
            _remember(self.agents, step.agent)
            _remember(self.edges, step.edge)

    def add_of_child(self, step: Step) -> None:
        self.of_children.append(step)
        if not step.halted:
            _remember(self.edges, step.edge)

    def concerning(self, step: Step, edge: str) -> Step | None:
        """The latest step on an edge, unless an earlier one is more about the same things."""
        earlier = (s for s in reversed([*self.of_children, *self.steps]) if s.edge == edge)
        return max(earlier, key=lambda s: len(s.subjects & step.subjects), default=None)


def _remember(names: dict[str, None], name: str) -> None:
    names.pop(name, None)
    names[name] = None
    if len(names) > _MOST_EDGES:
        del names[next(iter(names))]
