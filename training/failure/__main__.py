"""Fit the reader of failure, write its weights into the package, and measure it by source."""

import argparse
import json
from collections import Counter
from pathlib import Path

from handoff_watchdog.text.failure import WEIGHTS, did_fail
from handoff_watchdog.tuning.cases import read_cases
from training.failure.regression import fitted_weights
from training.failure.results import from_cases, from_runs, generated, written

_GENERATED = 48_000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.failure", description=__doc__)
    parser.add_argument("--cases", type=Path, help="labelled results of real tools")
    parser.add_argument("--runs", type=Path, help="recorded runs, as gzipped JSON Lines")
    parser.add_argument("--leave-out", action="store_true", help="only measure on those two")
    options = parser.parse_args()
    recorded = list(from_cases(list(read_cases(options.cases)))) if options.cases else []
    recorded += from_runs(options.runs) if options.runs else []
    own = [*generated("train", _GENERATED, seed=0), *written("train"), *written("calibration")]
    weights = fitted_weights(own if options.leave_out else [*own, *recorded])
    text = json.dumps({"version": 1, "weights": weights}, ensure_ascii=False, separators=(",", ":"))
    WEIGHTS.write_text(text + "\n", "utf-8")
    print(f"Wrote {len(weights):,} weights to {WEIGHTS}")

    measured = [*written("test"), *(recorded if options.leave_out else [])]
    measured = [one for one in measured if one.has_failed or not one.is_excused]
    counts = Counter((one.source, one.has_failed, did_fail(one.result)) for one in measured)
    for source in sorted({one.source for one in measured}):
        caught, missed = counts[source, True, True], counts[source, True, False]
        wrong, passed = counts[source, False, True], counts[source, False, False]
        print(f"{source}: {caught} of {caught + missed} bad, {wrong} of {wrong + passed} good")


if __name__ == "__main__":
    main()
