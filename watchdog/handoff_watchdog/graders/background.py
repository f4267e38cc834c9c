"""One event loop for all HTTP graders, on a thread of its own.

Connections belong to the loop that opened them. With one loop, threads and the host's own loops
share a pool, and a deadline can cut off a reply at any point.
"""

import asyncio
import socket
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.core.threads import Threads

_Result = TypeVar("_Result")

inherited: list[object] = []
"""What a forked child must never collect, since that would disturb its parent's sockets."""

_resolvers = Threads("handoff-dns", 8)


class _Loop(asyncio.SelectorEventLoop):
    async def getaddrinfo(self, host: Any, port: Any, **options: Any) -> Any:
        """The loop's own executor refuses to look a name up once the main thread has ended."""
        look_up = partial(socket.getaddrinfo, host, port, **options)
        return await asyncio.wrap_future(_resolvers.submit(look_up))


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
                loop = _Loop()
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
