"""python -m training.claims OUT [--runs FILE] [--prose FILE]..."""

import argparse
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random

import torch

from handoff_watchdog.models.classifier import Classifier
from handoff_watchdog.provenance.claims.roles import ROLES, TOPICS
from handoff_watchdog.provenance.claims.spelling import MAX_TOKENS
from training.claims.examples import UNKNOWN, Tagged
from training.claims.grammar import Grammar
from training.claims.transcripts import tagged_prose, tagged_runs
from training.encoders.gguf_files import write_gguf
from training.encoders.network import Input, Network
from training.encoders.optimizing import fit

_BASE = "sentence-transformers/paraphrase-MiniLM-L3-v2"
_LONGEST = 80
_SMOOTHING = 0.002


class WordNetwork(Network):
    """Scores each token of a text whose words are parted by spaces."""

    is_pooled = False

    def __init__(self) -> None:
        super().__init__(len(ROLES) + len(TOPICS), MAX_TOKENS, base=_BASE)
        self.tokens_of = cache(lambda word: self.tokenizer.encode(word, add_special_tokens=False))

    def tokenize(self, inputs: Sequence[Input]) -> list[list[int]]:
        first, last = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        rows = (map(self.tokens_of, str(text).split(" ")) for text in inputs)
        return [[first, *(token for word in row for token in word), last] for row in rows]

    def token_labels(self, example: Tagged) -> list[int]:
        """A word's label goes to its first token."""
        labels = [UNKNOWN]
        for word, label in zip(example.words, example.labels, strict=True):
            labels += [label, *[UNKNOWN] * (len(self.tokens_of(word)) - 1)]
        return [*labels, UNKNOWN]


def _loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Of the roles and of the topics: how unlikely it is that a word has one of those allowed."""
    allowed = (labels[:, : logits.shape[1], None] >> torch.arange(logits.shape[2])) & 1 == 1
    total = torch.zeros(())
    for columns, weight in ((slice(len(ROLES)), 1.0), (slice(len(ROLES), None), 0.5)):
        known = allowed[..., columns].any(dim=-1)
        scores = logits[..., columns][known].log_softmax(dim=-1)
        kept = scores.masked_fill(~allowed[..., columns][known], -1e4).logsumexp(dim=-1)
        total = total - weight * (kept + _SMOOTHING * scores.mean(dim=-1)).sum()
    return total / len(labels)


def _examples(options: argparse.Namespace, network: WordNetwork) -> list[Tagged]:
    random = Random(options.seed)
    vocabulary = network.tokenizer.convert_ids_to_tokens(range(2200, 16000))
    nouns = [word for word in vocabulary if word.isalpha() and len(word) > 3]
    grammar = Grammar(random, [word for word in nouns if not word.endswith(("ed", "ly"))])
    examples = [grammar.sentence() for _ in range(options.sentences)]
    groups = [*(tagged_runs(options.runs).values() if options.runs else ())]
    for group in (*groups, *map(tagged_prose, options.prose)):
        examples += random.sample(group, min(len(group), options.sentences // 35))
    return [example for example in examples if 2 < len(network.token_labels(example)) <= _LONGEST]


def _check_conversion(network: WordNetwork, path: Path, examples: list[Tagged]) -> None:
    converted, same = Classifier(path, MAX_TOKENS), []
    for example in examples:
        firsts = network.token_labels(example._replace(labels=(1,) * len(example.words)))
        ours = network.logits([" ".join(example.words)])[0, : len(firsts)][[*map(bool, firsts)]]
        theirs = converted.word_logits(example.words)
        same += list(ours[:, : len(ROLES)].argmax(1) == theirs[:, : len(ROLES)].argmax(1))
    print(f"The GGUF gives {sum(same)} of {len(same)} words the role that PyTorch does.")
    if sum(same) < 0.99 * len(same):
        raise SystemExit("The GGUF does not agree with PyTorch.")


def main() -> None:
    """Write `claims.gguf` and its hash to a folder."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--runs", type=Path, help="whole runs, as gzipped JSON Lines")
    parser.add_argument("--prose", type=Path, action="append", default=[], help="grounded cases")
    parser.add_argument("--sentences", type=int, default=100_000, help="drawn from the grammar")
    parser.add_argument("--after", type=Path, help="a checkpoint to go on from")
    parser.add_argument("--rate", type=float, default=3e-4, help="the learning rate")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)
    network = WordNetwork()
    if options.after:
        network.load_state_dict(torch.load(options.after))
    examples = _examples(options, network)
    print(f"{len(examples)} sentences", flush=True)
    texts = [" ".join(example.words) for example in examples]
    labels = [(network.token_labels(e) + [UNKNOWN] * _LONGEST)[:_LONGEST] for e in examples]
    checkpoint, path = options.out / "checkpoint.pt", options.out / "claims.gguf"
    fit(
        network,
        texts,
        labels,
        checkpoint,
        loss=_loss,
        learning_rate=options.rate,
        seed=options.seed,
    )
    write_gguf(network, network.head("claims"), path, layers="Q4_0", vocabulary="Q5_0")
    _check_conversion(network, path, examples[:: len(examples) // 100])


if __name__ == "__main__":
    main()
