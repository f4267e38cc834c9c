"""Make the data, train, convert, check the GGUF against PyTorch, and calibrate."""

import argparse
import hashlib
from pathlib import Path
from random import Random

import numpy as np
import torch

from handoff_watchdog.graders.encoder import EncoderGrader
from handoff_watchdog.graders.head import Head, Vector
from handoff_watchdog.tuning.cases import Case, read_cases
from training.calibration import anchored, calibrated
from training.convert import head_of, write_gguf
from training.data.mixture import families
from training.digests import Example, examples, labelled
from training.network import Network, fit
from training.pin import write_pin

_CALIBRATION_CALLS = 500
_COMPARED = 200
# Rounding the weights moves the log-odds a little; a conversion fault moves them by several.
_LARGEST_MEAN_GAP = 0.15


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("out", type=Path, help="folder for the checkpoint and grader.gguf")
    parser.add_argument("recorded", nargs="*", help="labelled cases: FILE, or FILE:SOURCE,SOURCE")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--calls", type=int, default=20_000, help="generated calls to train on")
    parser.add_argument("--limit", type=int, help="train on a sample of this many cases")
    parser.add_argument("--base", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--after", type=Path, help="go on from an earlier run's checkpoint")
    parser.add_argument("--convert-only", action="store_true", help="use the folder's checkpoint")
    return parser.parse_args()


def _recorded(argument: str) -> list[Case]:
    file, _, sources = argument.partition(":")
    return [
        case
        for case in read_cases(Path(file))
        if case.ok is not None and (not sources or case.source in sources.split(","))
    ]


def _odds(head: Head, grader: EncoderGrader, example: Example) -> float:
    if example.is_proven or not example.suspected:
        return np.nan
    return head.odds(grader.embed(example.text)[0], example.suspected)[0]


def _check_conversion(network: Network, grader: EncoderGrader, texts: list[str]) -> None:
    def odds(logits: Vector) -> Vector:
        found: Vector = logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1)
        return found

    converted = np.array([grader.head.logits(grader.embed(text)[0]) for text in texts])
    gaps = np.abs(odds(network.logits(texts)) - odds(converted))
    print(f"GGUF against PyTorch: mean gap {gaps.mean():.3f}, largest {gaps.max():.3f} in log-odds")
    if gaps.mean() > _LARGEST_MEAN_GAP:
        raise SystemExit("The GGUF does not agree with PyTorch.")


def _named_head(network: Network) -> Head:
    weights = head_of(network, "").weights
    return Head(f"minilm-{hashlib.sha256(weights.tobytes()).hexdigest()[:8]}", weights)


def main() -> None:
    options = _options()
    options.out.mkdir(parents=True, exist_ok=True)
    checkpoint, model = options.out / "checkpoint.pt", options.out / "grader.gguf"
    recorded = [case for argument in options.recorded for case in _recorded(argument)]
    random = Random(options.seed)
    torch.manual_seed(options.seed)
    network = Network(options.base)
    if options.convert_only or options.after:
        network.load_state_dict(torch.load(options.after or checkpoint))
    if not options.convert_only:
        training = examples(families("train", options.calls, options.seed, recorded), options.seed)
        training = random.sample(training, min(options.limit or len(training), len(training)))
        good = sum(example.label == "ok" for example in training)
        print(f"{len(training):,} cases, {good:,} good", flush=True)
        fit(network, training, options.seed, checkpoint)

    head, uncalibrated = _named_head(network), options.out / "uncalibrated.gguf"
    write_gguf(network, head, uncalibrated)
    grader = EncoderGrader(uncalibrated)
    mixed = families("calibration", _CALIBRATION_CALLS, options.seed, recorded)
    left_out = [example for example, _ in labelled(mixed)]
    _check_conversion(network, grader, [e.text for e in random.sample(left_out, _COMPARED)])
    head = anchored(head)
    odds = np.array([_odds(head, grader, example) for example in left_out], dtype=np.float32)
    head = calibrated(head, left_out, odds)
    write_gguf(network, head, model)
    write_pin(model)
    print(f"Wrote {model}: {head.name}, slope {head.slope:.2f}, clear {head.clear}")


if __name__ == "__main__":
    main()
