"""Make the data, train, convert, check the GGUF against PyTorch, and calibrate."""

import argparse
from pathlib import Path
from random import Random

import numpy as np
import torch

from handoff_watchdog.graders.confidence import CLASSES, odds_against
from handoff_watchdog.graders.digest import MAX_TOKENS
from handoff_watchdog.models.classifier import Classifier
from handoff_watchdog.models.linear_head import LinearHead
from handoff_watchdog.tuning.cases import Case, read_cases
from training.calibration import anchored, calibrated
from training.data.mixture import families
from training.digests import Example, examples, labelled
from training.encoders.gguf_files import check_conversion, read_gguf, write_gguf
from training.encoders.network import DEFAULT_BASE, Network
from training.encoders.optimizing import fit
from training.pin import write_pin

_CALIBRATION_CALLS = 500
_COMPARED = 200
# llama.cpp has faster kernels for this type than for Q8_0 or F16.
_LAYERS = "Q4_0"
_KIND_WEIGHT = 0.3
_SMOOTHING = 0.004


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("out", type=Path, help="folder for the checkpoint and grader.gguf")
    parser.add_argument("recorded", nargs="*", help="labelled cases: FILE, or FILE:SOURCE,SOURCE")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--calls", type=int, default=20_000, help="generated calls to train on")
    parser.add_argument("--limit", type=int, help="train on a sample of this many cases")
    parser.add_argument("--base", default=DEFAULT_BASE)
    parser.add_argument("--after", type=Path, help="go on from the weights in this GGUF")
    parser.add_argument("--layers", type=int, help="keep only this many of the first layers")
    return parser.parse_args()


def _recorded(argument: str) -> list[Case]:
    file, _, sources = argument.partition(":")
    return [
        case
        for case in read_cases(Path(file))
        if case.ok is not None and (not sources or case.source in sources.split(","))
    ]


def _loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Good against bad comes first; the kind only words the reason."""
    odds = logits[:, 0] - logits[:, 1:].logsumexp(dim=1)
    target = torch.where(labels == 0, 1 - _SMOOTHING, _SMOOTHING)
    sound = torch.nn.functional.binary_cross_entropy_with_logits(odds, target)
    kind = torch.nn.functional.cross_entropy(
        logits[:, 1:], labels - 1, ignore_index=-1, reduction="sum"
    )
    return sound + _KIND_WEIGHT * kind / len(labels)


def _odds(head: LinearHead, classifier: Classifier, example: Example) -> float:
    if example.is_proven or not example.suspected:
        return np.nan
    logits = head.logits(classifier.embed(example.text)[0])
    return odds_against(logits, example.suspected, example.signs)[0]


def main() -> None:
    options = _options()
    options.out.mkdir(parents=True, exist_ok=True)
    checkpoint, model = options.out / "checkpoint.pt", options.out / "grader.gguf"
    recorded = [case for argument in options.recorded for case in _recorded(argument)]
    random = Random(options.seed)
    torch.manual_seed(options.seed)
    network = Network(len(CLASSES), MAX_TOKENS, base=options.base, layers=options.layers)
    if options.after:
        read_gguf(network, options.after)
    training = examples(families("train", options.calls, options.seed, recorded), options.seed)
    training = random.sample(training, min(options.limit or len(training), len(training)))
    good = sum(example.label == "ok" for example in training)
    print(f"{len(training):,} cases, {good:,} good", flush=True)
    labels = [CLASSES.index(example.label) for example in training]
    texts, rate = [example.text for example in training], 1e-4 if options.after else 1.5e-4
    fit(network, texts, labels, checkpoint, loss=_loss, learning_rate=rate, seed=options.seed)

    head, uncalibrated = anchored(network.head("minilm")), options.out / "uncalibrated.gguf"
    write_gguf(network, network.head("minilm"), uncalibrated, layers=_LAYERS)
    mixed = families("calibration", _CALIBRATION_CALLS, options.seed, recorded)
    left_out = [example for example, _ in labelled(mixed)]
    check_conversion(network, uncalibrated, [e.text for e in random.sample(left_out, _COMPARED)])
    classifier = Classifier(uncalibrated, MAX_TOKENS)
    odds = np.array([_odds(head, classifier, example) for example in left_out], dtype=np.float32)
    head = calibrated(head, left_out, odds)
    write_gguf(network, head, model, layers=_LAYERS)
    write_pin(model)
    print(f"Wrote {model}: {head.name}, {head.calibration}")


if __name__ == "__main__":
    main()
