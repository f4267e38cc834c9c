"""The LangGraph task that code runs in, if any. A resumed task starts again from its top."""

import sys
import threading
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

_MOST_OPEN_TASKS = 4096


@dataclass
class Task:
    """One execution of a task. `id` is the same in each."""

    id: str
    thread: str | None
    answers_used: int = 0
    """How many of the answers to our reviews `interrupt()` has given back in this execution."""
    _calls: Counter[str] = field(default_factory=Counter)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def count(self, call: str) -> int:
        """Number equal calls within this execution, so that a resumed task can match each one."""
        with self._lock:
            self._calls[call] += 1
            return self._calls[call]


def current_task() -> Task | None:
    """The task that this code runs in. LangGraph is never imported for it."""
    module = sys.modules.get("langgraph.runtime")
    try:
        info = module and getattr(module.get_runtime(), "execution_info", None)
    except (RuntimeError, KeyError):
        return None
    if not info:
        return None
    thread = None if info.thread_id is None else str(info.thread_id)
    return _execution(info.task_id, thread, info.node_first_attempt_time, info.node_attempt)


@lru_cache(maxsize=_MOST_OPEN_TASKS)
def _execution(id: str, thread: str | None, started: float | None, attempt: int) -> Task:
    """One object for each execution. `started` and `attempt` only tell executions apart."""
    return Task(id, thread)


def is_a_pause(error: BaseException) -> bool:
    """Whether it is what LangGraph's `interrupt()` raises."""
    return isinstance(error, getattr(sys.modules.get("langgraph.errors"), "GraphInterrupt", ()))
