"""Run the proxy between this process's standard streams and a server that it starts."""

import asyncio
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO

from handoff_watchdog.integrations.adapter import Adapter
from handoff_watchdog.integrations.mcp_proxy import Proxy

SECONDS_FOR_OPEN_CALLS = 600
_SECONDS_TO_STOP = 2
_SECONDS_BETWEEN_LOOKS = 0.05


async def serve(adapter: Adapter, command: Sequence[str]) -> str | None:
    """Run until either side ends. Gives what went wrong, or None after an orderly end."""
    # What a library prints must not get into the protocol.
    to_client = _LineWriter(open(os.dup(1), "wb"))  # noqa: SIM115
    os.dup2(2, 1)
    pipe = subprocess.PIPE
    server = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
    assert server.stdin and server.stdout
    to_server = _LineWriter(server.stdin)
    proxy = Proxy(adapter, to_client.write, to_server.write)
    ordering = asyncio.create_task(proxy.keep_order())
    from_client = _LineReader(open(0, "rb", closefd=False), proxy.from_client)  # noqa: SIM115
    from_server = _LineReader(server.stdout, proxy.from_server)
    interrupted = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: interrupted.set())

    def has_server_stopped() -> bool:
        return from_server.has_ended or server.poll() is not None

    def must_stop() -> bool:
        return has_server_stopped() or interrupted.is_set() or to_client.has_ended

    try:
        await _until(lambda: from_client.has_ended or must_stop())
        proxy.lose_client()
        await _until(lambda: not proxy.is_busy or must_stop(), SECONDS_FOR_OPEN_CALLS)
        has_stopped_first = has_server_stopped() and not from_client.has_ended
    finally:
        to_server.close()
        await _stop(server)
    # A child of the server may hold its output open.
    await _until(lambda: from_server.has_ended, _SECONDS_TO_STOP)
    proxy.lose_server()
    await _until(lambda: not proxy.is_busy, _SECONDS_TO_STOP if interrupted.is_set() else None)
    ordering.cancel()
    to_client.close()
    await _until(lambda: to_client.has_ended or interrupted.is_set())
    await _until(lambda: to_client.has_ended, _SECONDS_TO_STOP)
    if has_stopped_first:
        return "has stopped"
    return "left requests unanswered" if proxy.has_lost_answers else None


async def _until(is_so: Callable[[], bool], seconds: float | None = None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not is_so():
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)


async def _stop(server: "subprocess.Popen[bytes]") -> None:
    """As MCP asks: once its input is closed, wait, then terminate it, then kill it."""
    await _until(lambda: server.poll() is not None, _SECONDS_TO_STOP)
    if sys.platform == "win32":
        return server.kill()
    # The whole group, since a launcher such as npx has the real server as its child.
    for number in (signal.SIGTERM, signal.SIGKILL):
        if server.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, number)
            await _until(lambda: server.poll() is not None, _SECONDS_TO_STOP)


class _LineReader:
    """Hands each line of a stream to the event loop. Bytes that are no UTF-8 are kept."""

    def __init__(self, stream: IO[bytes], take: Callable[[str], None]) -> None:
        self.has_ended = False
        loop = asyncio.get_running_loop()

        def read() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                for raw in stream:
                    if line := raw.decode("utf-8-sig", "surrogateescape").strip():
                        loop.call_soon_threadsafe(take, line)
                loop.call_soon_threadsafe(setattr, self, "has_ended", True)

        threading.Thread(target=read, daemon=True).start()


class _LineWriter:
    """Writes lines from a thread, so that a side which is slow to read holds up nothing else."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self.has_ended = False
        threading.Thread(target=self._drain, args=(stream,), daemon=True).start()

    def write(self, line: str) -> None:
        self._lines.put(line)

    def close(self) -> None:
        self._lines.put(None)

    def _drain(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while (line := self._lines.get()) is not None:
                stream.write(f"{line}\n".encode(errors="surrogateescape"))
                stream.flush()
        self.has_ended = True
