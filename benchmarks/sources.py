"""How the gate does on payloads with `sources=`, and what they cost."""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.measuring import scratch_folder
from handoff_watchdog import Verdict, Watchdog
from handoff_watchdog.checks.examine import examine
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.files import json_lines
from handoff_watchdog.core.handoff import Handoff
from training.prose.cases import MATERIAL, written

HELD_OUT = Path(__file__).with_name("prose")


def cases(files: list[Path]) -> Iterator[tuple[str, Handoff, bool]]:
    for example in written(HELD_OUT):
        yield f"written, {example.source}", example.handoff, example.ok
    for file in files:
        for _, row in json_lines(file):
            if row.get("sources") is not None:
                given = {key: row[key] for key in ("purpose", "request", "sources", "payload")}
                yield f"{file.name} {row.get('family', '')}", Handoff(**given), row["ok"]


def judged(dog: Watchdog, case: Handoff) -> Verdict:
    given = {"request": case.request, "sources": case.sources, "purpose": case.purpose}
    return dog.check("answer", case.payload, **given)


def by_sources_alone(case: Handoff) -> float:
    """The confidence that the checks of sources give, with no other check and no encoder."""
    found = [item for item in examine(case).evidence if item.check.endswith("_not_in_sources")]
    return 1 - max((1 if item.weight == "proof" else item.chance for item in found), default=0)


def row(title: str, confidences: list[float], oks: list[bool]) -> str:
    good, bad = (np.array(confidences)[np.array(oks) == side] for side in (True, False))
    caught, false = (f"{sum(side < Policy().floor)} of {len(side)}" for side in (bad, good))
    area = (np.sign(np.subtract.outer(good, bad)).mean() + 1) / 2
    return f"| {title} | {caught} | {false} | {area:.2f} |"


def milliseconds(dog: Watchdog, characters: int) -> float:
    """Of CPU, for an answer of 200 words against this much prose."""
    texts = [e.handoff for e in written(MATERIAL) if e.ok and e.source in ("news", "reports")]
    prose = "\n".join(dict.fromkeys(text.sources for text in texts))
    answer = " ".join(" ".join(text.payload for text in texts).split()[:200]) + "."
    sources = (prose * (characters // len(prose) + 1))[:characters]
    times = []
    for _ in range(5):
        started = time.process_time()
        judged(dog, Handoff(payload=answer, sources=sources, purpose="Summarise the articles."))
        times.append(time.process_time() - started)
    return 1000 * median(times)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sources", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="more labelled cases with sources")
    sets = defaultdict(list)
    for title, case, ok in cases(parser.parse_args().files):
        sets[title.strip()].append((case, ok))
    with scratch_folder():
        dog = Watchdog(timeout=60)
        judges = {"sources alone": by_sources_alone, "gate": lambda c: judged(dog, c).confidence}
        print("| Cases | Judge | Caught | False halts | AUROC |\n|---|---|---|---|---|")
        for (title, chosen), (name, judge) in product(sets.items(), judges.items()):
            confidences = [judge(case) for case, _ in chosen]
            print(row(f"{title} | {name}", confidences, [ok for _, ok in chosen]))
        for size in (10_000, 100_000):
            print(f"200 words against {size // 1000} KB: {milliseconds(dog, size):.0f} ms")


if __name__ == "__main__":
    main()
