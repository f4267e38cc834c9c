"""Make the data, train, convert, calibrate, and check the GGUF against PyTorch."""

import argparse
import hashlib
from pathlib import Path
from random import Random

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from handoff_watchdog.graders.encoder import EncoderGrader
from handoff_watchdog.tuning.cases import read_cases
from training.calibration import calibrated, log_odds
from training.convert import head_of, write_gguf
from training.data.mixture import families
from training.digests import RENDERINGS, examples
from training.network import Network, fit
from training.pin import write_pin

_CALIBRATION_CALLS = 500
_COMPARED = 300
# Rounding the weights moves the log-odds a little; a conversion fault moves them by several.
_LARGEST_MEAN_GAP = 0.15


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("out", type=Path, help="folder for the checkpoint and grader.gguf")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--calls", type=int, default=23_000, help="generated calls to train on")
    parser.add_argument("--limit", type=int, help="train on a sample of this many cases")
    parser.add_argument("--base", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--rendering", choices=RENDERINGS, default="digest")
    parser.add_argument("--extra", type=Path, help="a file of labelled cases to train on too")
    parser.add_argument("--extra-sources", nargs="+", help="use only its rows from these sources")
    parser.add_argument("--convert-only", action="store_true", help="start from the checkpoint")
    return parser.parse_args()


def main() -> None:
    options = _options()
    options.out.mkdir(parents=True, exist_ok=True)
    checkpoint, model = options.out / "checkpoint.pt", options.out / "grader.gguf"
    torch.manual_seed(options.seed)
    network = Network(options.base)
    if options.convert_only:
        network.load_state_dict(torch.load(checkpoint))
    else:
        extra = [
            case
            for case in (read_cases(options.extra) if options.extra else ())
            if case.ok is not None and case.source in (options.extra_sources or [case.source])
        ]
        mixed = families("train", options.calls, options.seed, extra)
        training = examples(mixed, options.rendering, options.seed)
        if options.limit:
            training = Random(options.seed).sample(training, options.limit)
        print(f"{len(training):,} cases, {sum(e.label == 0 for e in training):,} good", flush=True)
        fit(network, training, options.seed, checkpoint)

    mixed = families("calibration", _CALIBRATION_CALLS, options.seed, [])
    held_out = [e for e in examples(mixed, options.rendering, options.seed) if not e.is_proven]
    head = head_of(network, "")
    head = head_of(network, f"minilm-{hashlib.sha256(head.weights.tobytes()).hexdigest()[:8]}")
    uncalibrated = options.out / "uncalibrated.gguf"
    write_gguf(network, head, uncalibrated)
    grader = EncoderGrader(uncalibrated)
    logits = np.array([grader.head.logits(grader.embed(e.text)[0]) for e in held_out])

    sample = Random(options.seed).sample(range(len(held_out)), _COMPARED)
    reference = network.logits([held_out[index].text for index in sample])
    gaps = np.abs(log_odds(reference) - log_odds(logits[sample]))
    print(f"GGUF against PyTorch: mean gap {gaps.mean():.3f}, largest {gaps.max():.3f} in log-odds")
    if gaps.mean() > _LARGEST_MEAN_GAP:
        raise SystemExit("The GGUF does not agree with PyTorch.")

    head = calibrated(head, logits, held_out)
    write_gguf(network, head, model)
    write_pin(model)
    for source in ("all", *sorted({example.source for example in held_out})):
        chosen = [source in ("all", example.source) for example in held_out]
        is_good = np.array([example.label == 0 for example in held_out])[chosen]
        if not is_good.all():
            print(
                f"held-out AUROC, {source}: {roc_auc_score(is_good, log_odds(logits)[chosen]):.3f}"
            )
    print(f"Wrote {model}: {head.name}, slope {head.slope:.2f}, shift {head.shift:.2f}")


if __name__ == "__main__":
    main()
