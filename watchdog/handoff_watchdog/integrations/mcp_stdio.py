"""Run the proxy between this process's standard streams and a server that it starts."""

import asyncio
import os
import signal
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Any

from handoff_watchdog.integrations.adapter import Adapter
from handoff_watchdog.integrations.mcp_proxy import Message, Proxy, Send
from handoff_watchdog.integrations.options import needing

with needing("mcp"):
    import anyio
    from mcp import StdioServerParameters, stdio_client, stdio_server
    from mcp.shared.message import SessionMessage

_SECONDS_TO_FINISH = 5
_SECONDS_BETWEEN_LOOKS = 0.01


async def serve(adapter: Adapter, command: Sequence[str]) -> bool:
    """Until either side ends. False if it was the server."""
    server = StdioServerParameters(command=command[0], args=[*command[1:]], env=dict(os.environ))
    stdin: Any = _Lines()
    async with (
        stdio_client(server) as (from_server, to_server),
        stdio_server(stdin) as (from_client, to_client),
        to_client,
        anyio.create_task_group() as group,
    ):
        proxy = Proxy(adapter, _sender(to_client), _sender(to_server))

        async def hear_server() -> None:
            await _relay(from_server, proxy.from_server)
            await proxy.lose_server()
            stdin.end()

        # The server has a session of its own, so a signal to our group does not reach it.
        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(stdin.end))
        group.start_soon(hear_server)
        await _relay(from_client, proxy.from_client)
        with anyio.move_on_after(_SECONDS_TO_FINISH):
            while proxy.is_busy and not stdin.was_ended:
                await anyio.sleep(_SECONDS_BETWEEN_LOOKS)
        group.cancel_scope.cancel()
    return not proxy.has_lost_server


async def _relay(stream: Any, take: Send) -> None:
    # The SDK has already logged each line that is no message.
    async for item in stream:
        if isinstance(item, SessionMessage):
            await take(item.message)


def _sender(stream: Any) -> Send:
    async def send(message: Message) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            await stream.send(SessionMessage(message))

    return send


class _Lines:
    """Standard input. The SDK's own reader cannot be stopped, and would outlive a dead server."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self.was_ended = False
        threading.Thread(target=self._read, daemon=True).start()

    def end(self) -> None:
        self.was_ended = True
        self._lines.put_nowait(None)

    def _read(self) -> None:
        with (
            open(0, encoding="utf-8", errors="replace", closefd=False) as stdin,
            suppress(RuntimeError),
        ):
            for line in stdin:
                self._loop.call_soon_threadsafe(self._lines.put_nowait, line)
            self._loop.call_soon_threadsafe(self._lines.put_nowait, None)

    async def __aiter__(self) -> AsyncIterator[str]:
        while (line := await self._lines.get()) is not None:
            yield line
