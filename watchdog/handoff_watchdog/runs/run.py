"""A run: the handoffs of one task, in order."""

import os
import threading
from collections import deque
from contextvars import ContextVar, Token
from typing import Self

from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.log.record import Record, RunPlace

_MOST_KEPT = 200

_current: ContextVar["Run | None"] = ContextVar("handoff_watchdog_run", default=None)
current_run = _current.get


class Run:
    def __init__(self, task: str = "", id: str | None = None) -> None:
        self.task, self.id = task, id or os.urandom(6).hex()
        self._lock = threading.Lock()
        self._steps = 0
        self._unwritten: deque[Record] = deque(maxlen=_MOST_KEPT)
        self._tokens: list[Token[Run | None]] = []

    def __enter__(self) -> Self:
        self._tokens.append(_current.set(self))
        return self

    def __exit__(self, *exception: object) -> None:
        _current.reset(self._tokens.pop())

    def review(self, handoff: Handoff, agent: str) -> list[Evidence]:
        """What is wrong with a handoff in the light of the steps before it."""
        return []

    def add(
        self, record: Record, handoff: Handoff | None, agent: str, task: str | None
    ) -> list[Record]:
        """Give a decision its place, and return the lines to write now."""
        with self._lock:
            record.run = RunPlace(id=self.id, step=self._steps, agent=agent)
            self._steps += 1
            if record.outcome == "pass":
                if record.kept == "for cause":
                    self._unwritten.append(record.model_copy(update={"type": "context"}))
                    return [record.without_data()]
                return [record]
            record.run.task = task
            earlier, self._unwritten = list(self._unwritten), deque(maxlen=_MOST_KEPT)
            return [*earlier, record]
