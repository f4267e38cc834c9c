"""`logs` and `stats` on a large log: time should grow with it, and memory should not."""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.measuring import scratch_folder
from handoff_watchdog import Watchdog


def _run(command: str) -> str:
    started, peak = time.perf_counter(), 0
    arguments = [sys.executable, "-m", "handoff_watchdog", command, "--json"]
    with psutil.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return f"{command} {time.perf_counter() - started:.1f} s, {peak / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.logs", description=__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[100_000, 1_000_000])
    options = parser.parse_args()
    with scratch_folder():
        dog = Watchdog(None)
        for number in range(1000):
            dog.check(
                f"edge{number % 7}", {"id": number + (number % 50 == 0)}, request={"id": number}
            )
        (file,) = Path(".watchdog").glob("*.jsonl")
        thousand = file.read_bytes()
        for records in options.records:
            with file.open("wb") as log:
                log.writelines([thousand] * (records // 1000))
            print(f"{records:,} records: {_run('logs')}; {_run('stats')}")


if __name__ == "__main__":
    main()
