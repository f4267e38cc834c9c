"""CPU time of the calls and results of whole runs, through `check` alone.

    python -m benchmarks.step_costs RUNS.jsonl.gz [--every 4] [--results-as result]

It uses only the public API, so PYTHONPATH may point at the package of another commit.
"""

import argparse
import gzip
import json
import logging
import statistics
import time
from collections.abc import Iterator
from typing import Any

from handoff_watchdog import Watchdog


def steps_of(run: dict[str, Any], result_kind: str) -> Iterator[dict[str, Any]]:
    """The arguments of `check` for each call and result, with the conversation so far."""
    purposes = {t["function"]["name"]: t["function"]["description"] for t in run["tools"] or ()}
    earlier, asked = [], {}
    for message in run["messages"]:
        for call in message.get("tool_calls") or ():
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            tool = {"edge": name, "purpose": purposes.get(name, "")}
            asked[call["id"]] = tool | {"request": arguments}
            yield tool | {"payload": arguments, "kind": "call", "conversation": earlier}
        if tool := asked.get(message.get("tool_call_id")):
            yield tool | {"payload": message["content"], "kind": result_kind}
        earlier.append(message)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs")
    parser.add_argument("--every", type=int, default=4, help="take one run in so many")
    parser.add_argument("--results-as", default="observation", help="the kind of a tool's result")
    options = parser.parse_args()
    logging.getLogger("handoff_watchdog").disabled = True
    dog = Watchdog(config=None, log_dir=None, profiles=None, timeout=120)
    dog.warm_up()
    with gzip.open(options.runs) as lines:
        runs = [json.loads(line) for line in list(lines)[:: options.every]]
    seconds = []
    for step in (step for run in runs for step in steps_of(run, options.results_as)):
        start = time.process_time()
        dog.check(**step)
        seconds.append(time.process_time() - start)
    median, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(
        f"{len(runs)} runs, {len(seconds):,} steps: {sum(seconds) / len(runs) * 1000:.0f} ms a run"
    )
    print(f"A step takes {median * 1000:.1f} ms at the median, and 95% within {slow * 1000:.1f} ms")


if __name__ == "__main__":
    main()
