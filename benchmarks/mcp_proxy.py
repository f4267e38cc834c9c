"""What `mcp-proxy` adds to a call, beyond the gate's own time. It needs the `mcp` extra."""

import argparse
import asyncio
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

_WARM_UP = 20


def _client(command: list[str]) -> Client:
    return Client(StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ)))


async def _milliseconds(client: Client, tool: str, arguments: Any) -> float:
    started = time.perf_counter()
    if (result := await client.call_tool(tool, arguments)).is_error:
        raise SystemExit(f"The call failed: {result.content}")
    return (time.perf_counter() - started) * 1000


async def _measure(options: argparse.Namespace, log: Path) -> None:
    proxy = [sys.executable, "-m", "handoff_watchdog", "mcp-proxy", "--log-dir", str(log), "--"]
    async with _client(options.server) as direct, _client([*proxy, *options.server]) as guarded:
        pairs = [
            [await _milliseconds(c, options.tool, options.arguments) for c in (direct, guarded)]
            for _ in range(_WARM_UP + options.calls)
        ]
    lines = (line for file in sorted(log.glob("*.jsonl")) for line in file.read_text().splitlines())
    gate = [json.loads(line)["duration_ms"] for line in lines]
    rows = [(a, b, own, b - a - own) for (a, b), own in zip(pairs, gate, strict=True)][_WARM_UP:]
    medians = map(statistics.median, zip(*rows, strict=True))
    print("Median ms: {:.1f} direct, {:.1f} by proxy, {:.1f} gate, {:.1f} added".format(*medians))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mcp_proxy", description=__doc__)
    parser.add_argument("--tool", default="get_current_time")
    parser.add_argument("--arguments", type=json.loads, default={"timezone": "Europe/Warsaw"})
    parser.add_argument("--calls", type=int, default=300)
    parser.add_argument("server", nargs="*", default=["mcp-server-time"])
    with tempfile.TemporaryDirectory() as log:
        asyncio.run(_measure(parser.parse_args(), Path(log)))


if __name__ == "__main__":
    main()
