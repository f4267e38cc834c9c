"""What the gate costs: by payload size, at its leanest, under callers, and over time."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import handoff
from pydantic import BaseModel

from benchmarks.measuring import resident_megabytes, scratch_folder
from handoff_watchdog import Watchdog


class Order(BaseModel):
    order_id: str
    city: str
    total: float


def _orders(kilobytes: int) -> dict[str, Any]:
    def row(number: int) -> dict[str, Any]:
        return {
            "order_id": f"ORD-{number:06}",
            "city": "Lyon",
            "placed": f"2026-03-{number % 28 + 1:02}",
            "total": 10 + number * 7 % 900 / 4,
            "note": f"Leave parcel {number} at the side door.",
        }

    rows = [row(number) for number in range(kilobytes * 1000 // len(json.dumps(row(0))))]
    return {"count": len(rows), "orders": rows}


def _median_ms(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def _search(dog: Watchdog, payload: Any) -> None:
    verdict = dog.check(
        "orders", payload, request={"city": "Lyon"}, purpose="List a city's orders."
    )
    if verdict.outcome != "pass":
        raise SystemExit(f"The timed handoff must pass, but: {verdict.reason}")


def _by_size(whole: Watchdog) -> None:
    for name, dog in (("whole gate", whole), ("checks only", Watchdog(None))):
        times = {
            size: _median_ms(partial(_search, dog, _orders(size)), 15) for size in (1, 100, 1000)
        }
        print(f"{name}: " + ", ".join(f"{size} KB {ms:.1f} ms" for size, ms in times.items()))


def _leanest() -> None:
    def fetch(order_id: str) -> Order:
        return Order(order_id=order_id, city="Lyon", total=12.5)

    lean = Watchdog(None, log_dir=None, builtin_checks=False)
    nodes = {
        "unguarded": fetch,
        "handoff-guard": handoff.guard(output=Order)(fetch),
        "ours": lean.guard(fetch),
    }
    times = {name: _median_ms(partial(node, "ORD-1"), 20_000) for name, node in nodes.items()}
    print("schema only, no log: " + ", ".join(f"{n} {ms * 1000:.1f} µs" for n, ms in times.items()))


def _under_callers(dog: Watchdog) -> None:
    for callers in (1, 16):
        started = time.perf_counter()
        with ThreadPoolExecutor(callers) as pool:
            list(pool.map(partial(_search, dog), [_orders(1)] * 480))
        print(f"{callers} at once: {480 / (time.perf_counter() - started):.0f} handoffs a second")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.costs", description=__doc__)
    parser.add_argument(
        "--soak", type=int, default=20_000, help="handoffs over which to watch memory"
    )
    options = parser.parse_args()
    with scratch_folder():
        before, dog = resident_megabytes(), Watchdog(timeout=120)
        _under_callers(dog)
        print(f"memory added after 16 callers: {resident_megabytes() - before:.0f} MB")
        _by_size(dog)
        _leanest()
        marks = [resident_megabytes()]
        with ThreadPoolExecutor(2) as pool:
            for _ in range(4):
                for _ in pool.map(
                    lambda n: dog.check("e", f"Order {n}.").id, range(options.soak // 4)
                ):
                    pass
                marks.append(resident_megabytes())
        print(
            f"memory over {options.soak:,} handoffs: "
            + ", ".join(f"{m:.0f}" for m in marks)
            + " MB"
        )


if __name__ == "__main__":
    main()
