"""Compare the gate with its parts and its alternatives, on the same cases in one run."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

from benchmarks.contenders import CONTENDERS, USUAL_MODEL, USUAL_RECIPE
from benchmarks.measuring import Measurement, measure, plot, print_tables
from handoff_watchdog.tuning.cases import read_cases


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("files", nargs="*", help="more labelled cases: FILE, or FILE:SOURCE")
    parser.add_argument("--sample", type=int, default=24, help="cases for the usual recipe")
    parser.add_argument("--plot", type=Path, default=Path("build/benchmark.png"))
    options = parser.parse_args()

    from benchmarks.chat_model import chat_gguf
    from benchmarks.own_cases import own_sets

    sets = own_sets()
    for argument in options.files:
        file, _, source = argument.partition(":")
        cases = [case for case in read_cases(Path(file)) if source in ("", case.source)]
        sets[f"{Path(file).stem} {source}".strip()] = [c for c in cases if c.ok is not None]
    pooled = [case for cases in sets.values() for case in cases]
    if options.sample:
        chat_gguf(*USUAL_MODEL)
        halves = ([case for case in pooled if case.ok is ok] for ok in (True, False))
        sets["sample"] = [c for half in halves for c in Random(0).sample(half, options.sample // 2)]

    results: dict[str, Measurement] = {}
    for name in CONTENDERS:
        if name != USUAL_RECIPE or options.sample:
            chosen = {"sample": sets["sample"]} if name == USUAL_RECIPE else sets
            # A process each, so that each one's memory is its own.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                results[name] = pool.submit(measure, name, chosen).result()
    print_tables(results)
    plot(results, options.plot)


if __name__ == "__main__":
    main()
