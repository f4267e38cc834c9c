"""Give a run the log, the settings and the grader of its watchdog."""

import pickle
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from handoff_watchdog.config.settings import Recording
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.offer import Offer, Request
from handoff_watchdog.graders.protocol import ChatModel
from handoff_watchdog.log.record import Record
from handoff_watchdog.runs.referee import END_EDGE
from handoff_watchdog.runs.visits import Visits

T = TypeVar("T")


class GateHost:
    """What a run needs of its gate, which the lower layer `runs` cannot import."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def __reduce__(self) -> tuple[object, ...]:
        """Leave out the user's grader, hooks and reviewer, so that a run pickles without them."""
        options = self._gate.options
        grader = options.grader if isinstance(options.grader, str) else None
        portable = replace(options, grader=grader, hooks=(), profiles=None, review=None)
        return GateHost, (Gate(replace(portable, sink=_if_it_pickles(options.sink))),)

    @property
    def log_dir(self) -> Path | None:
        return self._gate.options.log_dir

    @property
    def visits(self) -> Visits:
        return self._gate.visits

    @property
    def follows_threads(self) -> bool:
        return self._gate.options.follow_threads

    def chat_model(self) -> ChatModel | None:
        workers = self._gate.workers()
        return workers.grader if workers and isinstance(workers.grader, ChatModel) else None

    def write(self, records: Iterable[Record]) -> None:
        self._gate.outlets.write(records, self._gate.configuration.current().file.log)

    def is_off(self, edge: str) -> bool:
        return self._gate.policy(_edge(edge, None)).mode == "off"

    def may_write_early(self, record: Record) -> bool:
        in_code = (record.in_code or {}).get("record")
        return self._gate.policy(_edge(record.edge, in_code)).record == "auto"

    def judge_end(self, agent: str | None) -> None:
        # There is no payload, so only the run has anything to say.
        gate = Gate(replace(self._gate.options, grader=None, builtin_checks=False, profiles=None))
        gate.judge(Offer(Edge(END_EDGE, {"agent": agent}), None, Request(), None)).enforce()


def _if_it_pickles(value: T) -> T | None:
    try:
        pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return value


@lru_cache(maxsize=1024)
def _edge(name: str, record: Recording | None) -> Edge:
    """Edges are reused, because the gate caches a policy by the identity of its settings."""
    return Edge(name, {"record": record})
