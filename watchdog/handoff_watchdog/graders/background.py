"""One event loop for all HTTP graders, on a thread of its own.

Connections belong to the loop that opened them. With one loop, threads and the host's own loops
share a pool, and a deadline can cut off a reply at any point.
"""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from handoff_watchdog.core.forks import reset_after_fork

_Result = TypeVar("_Result")

inherited: list[object] = []
"""What a forked child must never collect, since that would disturb its parent's sockets."""


class _Background:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._starting = threading.Lock()
        reset_after_fork(self)

    def after_fork(self) -> None:
        inherited.append(self._loop)
        self._loop, self._starting = None, threading.Lock()

    def submit(self, work: Coroutine[Any, Any, _Result]) -> Future[_Result]:
        with self._starting:
            if self._loop is None:
                loop = asyncio.new_event_loop()
                threading.Thread(target=loop.run_forever, name="handoff-http", daemon=True).start()
                self._loop = loop
        return asyncio.run_coroutine_threadsafe(work, self._loop)


_background = _Background()


def wait_for(work: Coroutine[Any, Any, _Result]) -> _Result:
    future = _background.submit(work)
    try:
        return future.result()
    finally:
        future.cancel()


async def await_for(work: Coroutine[Any, Any, _Result]) -> _Result:
    return await asyncio.wrap_future(_background.submit(work))
