"""Daemon threads for work that a caller may stop waiting for.

An executor will not do: a hung task keeps the process alive, and it refuses all work once the main
thread has ended, though other threads live on.
"""

import atexit
import contextvars
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar
from weakref import WeakSet

from handoff_watchdog.core.forks import reset_after_fork

_Result = TypeVar("_Result")

_IDLE_SECONDS = 30
_SECONDS_AT_EXIT = 1.0

_live: "WeakSet[Threads]" = WeakSet()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """Started as work arrives, up to `most`, and ended when idle."""

    def __init__(self, name: str, most: int) -> None:
        self._name, self._most = name, most
        self.after_fork()
        reset_after_fork(self)
        _live.add(self)

    def after_fork(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = queue.SimpleQueue()
        self._changed = threading.Condition()
        self._running = 0
        self._unfinished: set[Future[Any]] = set()

    @property
    def unfinished(self) -> int:
        return len(self._unfinished)

    def submit(self, work: Callable[..., _Result], *arguments: Any) -> Future[_Result]:
        """The work sees the caller's context variables."""
        future: Future[_Result] = Future()
        with self._changed:
            if self._running < min(self._most, self.unfinished + 1):
                threading.Thread(target=self._work, name=self._name, daemon=True).start()
                self._running += 1
            self._unfinished.add(future)
            self._jobs.put((future, partial(contextvars.copy_context().run, work, *arguments)))
        return future

    def _work(self) -> None:
        while True:
            try:
                self._run(*self._jobs.get(timeout=_IDLE_SECONDS))
            except queue.Empty:
                with self._changed:
                    if self._jobs.empty():
                        self._running -= 1
                        return

    def _run(self, future: Future[Any], work: Callable[[], Any]) -> None:
        answer: Callable[[], None] | None = None
        if future.set_running_or_notify_cancel():
            try:
                answer = partial(future.set_result, work())
            except StopIteration:
                # An asyncio future cannot hold this one, and its waiter would never wake.
                answer = partial(future.set_exception, RuntimeError("it raised StopIteration"))
            except BaseException as error:
                answer = partial(future.set_exception, error)
        # Counted out first, or the caller's next job would start a needless thread.
        with self._changed:
            self._unfinished.discard(future)
            self._changed.notify_all()
        if answer:
            answer()

    def settle(self) -> None:
        with self._changed:
            for future in self._unfinished:
                future.cancel()
            self._changed.wait_for(lambda: not self._unfinished, _SECONDS_AT_EXIT)


_shared = Threads("handoff-check", 32)


async def off_loop(work: Callable[..., _Result], *arguments: Any) -> _Result:
    """As `asyncio.to_thread`."""
    import asyncio

    return await asyncio.wrap_future(_shared.submit(work, *arguments))


@atexit.register
def _settle_all() -> None:
    """The interpreter must not free a model that a thread is still running."""
    for threads in list(_live):
        threads.settle()
