"""Time two checkouts on the same cases, taking turns, so that both meet the same noise."""

import argparse
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.measuring import scratch_folder
from handoff_watchdog.tuning.cases import read_cases

# Only what every release has.
_WORKER = """
import json, logging, sys, time
from handoff_watchdog import Watchdog
logging.disable()
dog = Watchdog(config=None, profiles=None, timeout=120)
dog.warm_up()
for line in sys.stdin:
    case = json.loads(line)
    started = time.perf_counter()
    dog.check(**case)
    print((time.perf_counter() - started) * 1000, flush=True)
"""
_GIVEN = {"edge", "payload", "request", "purpose", "sources"}


def _worker(checkout: Path) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-c", _WORKER],
        env={**os.environ, "PYTHONPATH": str(checkout / "watchdog")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )


def _milliseconds(worker: subprocess.Popen[str], case: str) -> float:
    assert worker.stdin
    assert worker.stdout
    print(case, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.side_by_side", description=__doc__)
    parser.add_argument("file", type=Path, help="cases")
    parser.add_argument("other", type=Path, help="another checkout of this project")
    options = parser.parse_args()
    cases = [case.model_dump_json(include=_GIVEN) for case in read_cases(options.file)]
    checkouts = [Path(__file__).parents[1], options.other.resolve()]
    with scratch_folder(), ExitStack() as stack:
        workers = [stack.enter_context(_worker(checkout)) for checkout in checkouts]
        times = np.array([[_milliseconds(worker, case) for worker in workers] for case in cases])
    for name, own in zip(("this", "other"), times.T, strict=True):
        median, p95 = np.percentile(own, (50, 95))
        print(f"{name}: median {median:.2f} ms, mean {own.mean():.2f} ms, p95 {p95:.2f} ms")


if __name__ == "__main__":
    main()
