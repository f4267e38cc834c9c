"""How often default settings halt whole recorded runs, and what that costs.

python -m benchmarks.whole_runs RUNS.jsonl.gz [--every 4] [--source NAME] [--show]

Each line needs `messages` and `success`, and may have `id`, `tools`, `actions` and `source`.
"""

import argparse
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

from handoff_watchdog import Watchdog
from handoff_watchdog.audit.dry_gate import DryGate
from handoff_watchdog.core.files import json_lines

ALL = "all"


def time_each_step() -> dict[str, list[float]]:
    """The CPU seconds of each judgement, by kind. The process's clock counts the grader's too."""
    seconds, chain = defaultdict(list), DryGate.chain

    async def timed(gate, offer, *rest, **options):
        start = time.process_time()
        ruling = await chain(gate, offer, *rest, **options)
        kind = "replies" if offer.kind == "reply" else "calls and results"
        seconds[kind].append(time.process_time() - start)
        return ruling

    DryGate.chain = timed
    return seconds


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one run in so many")
    parser.add_argument("--source", help="take only the runs of this source")
    parser.add_argument("--show", action="store_true", help="print each halt in a successful run")
    options = parser.parse_args()

    dog = Watchdog(config=None, log_dir=None, profiles=None)
    dog.warm_up()
    seconds, start = time_each_step(), time.process_time()
    runs, halted, causes = Counter(), Counter(), defaultdict(Counter)
    for number, run in json_lines(options.runs):
        source, success = run.get("source", ALL), bool(run["success"])
        if number % options.every or options.source not in (None, source):
            continue
        audit = dog.audit(run["messages"], tools=run.get("tools"), actions=run.get("actions"))
        halts = [finding for finding in audit.findings if finding.halts]
        for group in {source, ALL}:
            runs[group, success] += 1
            halted[group, success] += bool(halts)
        for cause in {f"{finding.kind}: {finding.code}" for finding in halts}:
            causes[cause][success] += 1
        for finding in halts if options.show and success else ():
            print(f"{source} {run.get('id', number)}, {finding}")
    spent = time.process_time() - start

    print("\n| Source | Successful runs with a halt | Failed runs with a halt |\n|---|---|---|")
    for group in sorted({group for group, _ in runs}, key=lambda name: (name == ALL, name)):
        cells = (share(halted[group, success], runs[group, success]) for success in (True, False))
        print(f"| {group} | {' | '.join(cells)} |")
    print("\n| Cause | Successful runs | Failed runs |\n|---|---:|---:|")
    for cause, counts in sorted(causes.items(), key=lambda item: -item[1].total()):
        print(f"| {cause} | {counts[True]} | {counts[False]} |")
    total = runs[ALL, True] + runs[ALL, False]
    print(f"\nThe audit took {spent:.1f} s of CPU time for {total} runs.")
    for kind, times in sorted(seconds.items()):
        slow = statistics.quantiles(times, n=20)[-1] if len(times) > 1 else times[0]
        print(
            f"{len(times):,} {kind}: {1000 * sum(times) / total:.0f} ms a run, "
            f"and {1000 * slow:.1f} ms for a step at the 95th percentile."
        )


if __name__ == "__main__":
    main()
