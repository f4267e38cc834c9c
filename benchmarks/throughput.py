"""Grades a second, in process and on a shared llama-server, which must be on PATH.

python -m benchmarks.throughput
"""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.held_out import held_out_handoffs
from benchmarks.llama_server import llama_server
from handoff_watchdog import Grader, Handoff
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.graders import SharedGrader
from handoff_watchdog.graders.encoder import SHIPPED_MODEL, shipped_grader
from handoff_watchdog.graders.workers import Workers

_SECONDS_A_ROW = 5
_SERVER_OPTIONS = ("--embeddings", "-fa", "off", "--cache-ram", "0")


def _measure(label: str, grader: Grader, handoffs: list[Handoff], callers: int) -> None:
    workers, turns = Workers(grader), itertools.count()
    workers.grade(handoffs[-1])

    def call(_: int) -> list[float]:
        waits = []
        while (asked := time.perf_counter()) < started + _SECONDS_A_ROW:
            workers.grade(handoffs[next(turns) % len(handoffs)])
            waits.append(1000 * (time.perf_counter() - asked))
        return waits

    started, used = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(callers) as pool:
        waits = np.concatenate(list(pool.map(call, range(callers))))
    rate = len(waits) / (time.perf_counter() - started)
    cpu = 1000 * (time.process_time() - used) / len(waits)
    median, slow = np.percentile(waits, [50, 95])
    print(f"| {label} | {callers} | {rate:.0f} | {median:.0f} ms | {slow:.0f} ms | {cpu:.1f} ms |")


def _compare(shared: Grader, handoffs: list[Handoff]) -> None:
    ours, theirs = (
        np.array([grader.grade(handoff).confidence for handoff in handoffs])
        for grader in (shipped_grader(), shared)
    )
    same = np.sum((ours < Policy.floor) == (theirs < Policy.floor))
    print(f"\nThe same decision on {same} of {len(handoffs)} handoffs.")
    print(f"Confidences differ by {np.abs(ours - theirs).max():.3f} at most.")


def main() -> None:
    handoffs = [handoff for handoff, _ in held_out_handoffs(100)]
    print(
        "| Grader | Callers | Grades a second | Median | 95th percentile | Caller's CPU a grade |"
    )
    print("|---|---|---|---|---|---|")
    for callers in (1, 16):
        _measure("In process", shipped_grader(), handoffs, callers)
    threads = os.environ.get("OMP_NUM_THREADS") or str(os.cpu_count())
    with llama_server(SHIPPED_MODEL, *_SERVER_OPTIONS, "-t", threads) as url:
        for callers in (1, 16):
            _measure("Shared server", SharedGrader(url), handoffs, callers)
        _compare(SharedGrader(url), handoffs)


if __name__ == "__main__":
    main()
