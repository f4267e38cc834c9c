"""An encoder of the BERT family and its linear head, in PyTorch."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoTokenizer, BertModel

from handoff_watchdog.models.linear_head import LinearHead, Vector

DEFAULT_BASE = "sentence-transformers/all-MiniLM-L6-v2"

Input = str | tuple[str, str]
"""One text, or a pair such as a claim and its evidence."""


def as_pair(one: Input) -> tuple[str, str]:
    """The two arguments that `Classifier.logits` takes for this input."""
    return (one, "") if isinstance(one, str) else one


class Network(torch.nn.Module):
    """Computes what `models.classifier.Classifier` does. `layers` keeps only the first so many."""

    is_pooled = True

    def __init__(
        self, classes: int, max_tokens: int, *, base: str = DEFAULT_BASE, layers: int | None = None
    ) -> None:
        super().__init__()
        self.max_tokens = max_tokens
        # llama.cpp reads "[SEP]" inside a text as plain words.
        self.tokenizer: Any = AutoTokenizer.from_pretrained(base, split_special_tokens=True)
        self.encoder: Any = BertModel.from_pretrained(
            base,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.0,
            attn_implementation="eager",
        )
        self.encoder.encoder.layer = self.encoder.encoder.layer[:layers]
        self.encoder.config.num_hidden_layers = len(self.encoder.encoder.layer)
        # Words that training never shows then keep their meaning beside those that it does.
        self.encoder.embeddings.word_embeddings.requires_grad_(False)
        self.classifier = torch.nn.Linear(self.encoder.config.hidden_size, classes)

    def tokenize(self, inputs: Sequence[Input]) -> list[list[int]]:
        """Joined and cut as at run time, where the end goes with its closing token."""
        firsts, seconds = zip(*map(as_pair, inputs), strict=True)
        ids = self.tokenizer([*firsts, *seconds], verbose=False)["input_ids"]
        return [
            (ids[at] + (ids[len(firsts) + at][1:] if second else []))[: self.max_tokens]
            for at, second in enumerate(seconds)
        ]

    def forward(self, rows: list[list[int]]) -> torch.Tensor:
        """Logits for each row of tokens, or unpooled for each token. All have type 0."""
        # Few distinct widths keep the CPU's kernel cache warm.
        width = -(-max(map(len, rows)) // 8) * 8
        ids = torch.tensor([row + [0] * (width - len(row)) for row in rows])
        mask = ids != 0
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        if self.is_pooled:
            states = (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        logits: torch.Tensor = self.classifier(
            torch.nn.functional.dropout(states, 0.1, self.training)
        )
        return logits.float()

    @torch.no_grad()
    def logits(self, inputs: Sequence[Input]) -> Vector:
        """A row of scores for each input."""
        self.eval()
        return np.concatenate([self([row]).numpy() for row in self.tokenize(inputs)])

    def head(self, family: str) -> LinearHead:
        """The last layer, under a name that changes whenever its weights do."""
        layer = self.classifier
        weights = np.column_stack([layer.weight.detach().numpy(), layer.bias.detach().numpy()])
        return LinearHead(f"{family}-{hashlib.sha256(weights.tobytes()).hexdigest()[:8]}", weights)
