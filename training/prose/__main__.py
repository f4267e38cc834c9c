"""Fit the weights of the signs, and print how they do on each source when it is left out."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from handoff_watchdog.grounding.model import WEIGHTS
from training.prose.cases import labelled, written
from training.prose.fitting import calibrated, heard, table


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.prose", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="more labelled cases with sources")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    examples = [*written(), *(example for file in options.files for example in labelled(file))]
    cases = [heard(example) for example in examples]
    model, unseen = calibrated(cases)
    print(table(cases, unseen))
    rounded = json.loads(json.dumps(asdict(model)), parse_float=lambda text: round(float(text), 3))
    options.out.write_text(json.dumps({"version": 1, **rounded}, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
