"""The loop that fits a network, on one thread of a CPU."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch

from training.encoders.network import Input, Network

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

_BATCH = 16
_WARM_UP = 0.05
_STEPS_BETWEEN_CHECKPOINTS = 100


def _batches(rows: list[list[int]], random: Random) -> list[list[int]]:
    """One pass in batches of like length, in random order."""
    order = random.sample(range(len(rows)), len(rows))
    batches = []
    for start in range(0, len(order), 100 * _BATCH):
        block = sorted(order[start : start + 100 * _BATCH], key=lambda index: len(rows[index]))
        batches += [block[at : at + _BATCH] for at in range(0, len(block), _BATCH)]
    return random.sample(batches, len(batches))


def fit(
    network: Network,
    inputs: Sequence[Input],
    labels: Sequence[int] | Sequence[Sequence[float]],
    checkpoint: Path,
    *,
    loss: Loss = torch.nn.functional.cross_entropy,
    passes: int = 1,
    learning_rate: float = 1.5e-4,
    seed: int = 0,
) -> None:
    """Train on a class for each input, or on a row of numbers for each that `loss` understands.

    `network.load_state_dict(torch.load(checkpoint))` brings back the latest weights.
    """
    torch.set_num_threads(1)
    rows, targets, random = network.tokenize(inputs), torch.tensor(labels), Random(seed)
    batches = [batch for _ in range(passes) for batch in _batches(rows, random)]
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    groups = [
        {"params": [p for p in network.encoder.parameters() if p.requires_grad]},
        # The classifier starts from nothing, and has further to go.
        {"params": list(network.classifier.parameters()), "lr": 10 * learning_rate},
    ]
    optimizer = torch.optim.AdamW(groups, learning_rate, weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: min((step + 1) / (_WARM_UP * len(batches)), 1 - step / len(batches)),
    )
    # Without these instructions bfloat16 is emulated, and slower than float32.
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    network.train()
    started, losses = time.process_time(), []
    for step, batch in enumerate(batches, 1):
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
            logits = network([rows[index] for index in batch])
        error = loss(logits, targets[batch])
        torch.autograd.backward(error)
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(error.item())
        if step % _STEPS_BETWEEN_CHECKPOINTS == 0 or step == len(batches):
            minutes = (time.process_time() - started) / 60
            mean = np.mean(losses[-_STEPS_BETWEEN_CHECKPOINTS:])
            print(f"step {step}/{len(batches)}, loss {mean:.3f}, {minutes:.1f} CPU min", flush=True)
            torch.save(network.state_dict(), checkpoint)
