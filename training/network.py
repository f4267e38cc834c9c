"""The encoder and its classifier in PyTorch, and the loop that fits them."""

import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from transformers import AutoTokenizer, BertModel

from handoff_watchdog.graders.digest import MAX_TOKENS
from handoff_watchdog.graders.head import CLASSES, Vector
from training.digests import Example

_BATCH = 16
_LEARNING_RATE = 1.5e-4
_WARM_UP = 0.05
_KIND_WEIGHT = 0.3
_SMOOTHING = 0.004


class Network(torch.nn.Module):
    def __init__(self, base: str) -> None:
        super().__init__()
        self.tokenizer: Any = AutoTokenizer.from_pretrained(base)
        self.encoder: Any = BertModel.from_pretrained(
            base,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.0,
            attn_implementation="eager",
        )
        # Words that training never shows then keep their meaning beside those that it does.
        self.encoder.embeddings.word_embeddings.requires_grad_(False)
        self.classifier = torch.nn.Linear(self.encoder.config.hidden_size, len(CLASSES))

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        """Cut as llama-cpp-python cuts: the closing token goes too."""
        return [ids[:MAX_TOKENS] for ids in self.tokenizer(texts, verbose=False)["input_ids"]]

    def forward(self, rows: list[list[int]]) -> torch.Tensor:
        # Few distinct widths keep the CPU's kernel cache warm.
        width = -(-max(map(len, rows)) // 8) * 8
        ids = torch.tensor([row + [0] * (width - len(row)) for row in rows])
        mask = ids != 0
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        mean = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        logits: torch.Tensor = self.classifier(
            torch.nn.functional.dropout(mean, 0.1, self.training)
        )
        return logits.float()

    @torch.no_grad()
    def logits(self, texts: list[str]) -> Vector:
        self.eval()
        return np.concatenate([self([row]).numpy() for row in self.tokenize(texts)])


def _batches(rows: list[list[int]], random: Random) -> Iterator[list[int]]:
    """Batches of like length, in random order."""
    order = random.sample(range(len(rows)), len(rows))
    batches = []
    for start in range(0, len(order), 100 * _BATCH):
        block = sorted(order[start : start + 100 * _BATCH], key=lambda index: len(rows[index]))
        batches += [block[at : at + _BATCH] for at in range(0, len(block), _BATCH)]
    yield from random.sample(batches, len(batches))


def _loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Good against bad comes first; the kind only words the reason."""
    odds = logits[:, 0] - logits[:, 1:].logsumexp(dim=1)
    target = torch.where(labels == 0, 1 - _SMOOTHING, _SMOOTHING)
    sound = torch.nn.functional.binary_cross_entropy_with_logits(odds, target)
    kind = torch.nn.functional.cross_entropy(
        logits[:, 1:], labels - 1, ignore_index=-1, reduction="sum"
    )
    return sound + _KIND_WEIGHT * kind / len(labels)


def fit(network: Network, examples: list[Example], seed: int, checkpoint: Path) -> None:
    rows = network.tokenize([example.text for example in examples])
    labels = torch.tensor([CLASSES.index(example.label) for example in examples])
    batches = list(_batches(rows, Random(seed)))
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    groups = [
        {"params": [p for p in network.encoder.parameters() if p.requires_grad]},
        # The classifier starts from nothing, and has further to go.
        {"params": list(network.classifier.parameters()), "lr": 10 * _LEARNING_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, _LEARNING_RATE, weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: min((step + 1) / (_WARM_UP * len(batches)), 1 - step / len(batches)),
    )
    # Without these instructions bfloat16 is emulated, and slower than float32.
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
    network.train()
    started, losses = time.monotonic(), []
    for step, batch in enumerate(batches, 1):
        with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
            logits = network([rows[index] for index in batch])
        loss = _loss(logits, labels[batch])
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % 200 == 0 or step == len(batches):
            minutes = (time.monotonic() - started) / 60
            loss_now = np.mean(losses[-200:])
            print(f"step {step}/{len(batches)}, loss {loss_now:.3f}, {minutes:.1f} min", flush=True)
            torch.save(network.state_dict(), checkpoint)
