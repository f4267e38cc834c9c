"""A small encoder with a linear head. numpy and llama.cpp are imported at its first use."""

import hashlib
import json
import mmap
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handoff_watchdog.core.forks import no_fork, reset_after_fork

if TYPE_CHECKING:
    from handoff_watchdog.models.linear_head import LinearHead, Vector
    from handoff_watchdog.models.runtime import EmbeddingContext, LlamaModel

MOST_CONTEXTS = 3
METADATA_KEY = "handoff_watchdog.head"


class DamagedModelError(RuntimeError):
    """A model's file is missing, or is not the one that was shipped."""


class Classifier:
    """Safe to share between threads and across a fork.

    Callers at the same moment get a context each over the same weights. Beside the GGUF lies a
    JSON file of the same name, which holds its `sha256`.
    """

    def __init__(self, path: Path, max_tokens: int) -> None:
        self.path, self._max_tokens = path, max_tokens
        self._head: LinearHead | None = None
        self._model: LlamaModel | None = None
        self._idle: list[EmbeddingContext] = []
        self.after_fork()
        reset_after_fork(self)

    def after_fork(self) -> None:
        """Make the locks afresh."""
        self._turns = threading.Semaphore(MOST_CONTEXTS)
        self._loading = threading.Lock()

    @property
    def is_loaded(self) -> bool:
        """Whether `head` can be had without waiting."""
        return self._head is not None

    @property
    def head(self) -> "LinearHead":
        """The last layer, with the model's name and calibration. Asking for it loads the model."""
        if self._head is None:
            with self._context():
                pass
        assert self._head is not None
        return self._head

    @cached_property
    def label(self) -> dict[str, Any]:
        """The head's name and calibration, read from the GGUF without loading the model."""
        try:
            with self.path.open("rb") as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            # A key is followed by four bytes for its type, eight for its length, and its text.
            start = data.find(METADATA_KEY.encode()) + len(METADATA_KEY) + 12
            length = int.from_bytes(data[start - 8 : start], "little")
            return dict(json.loads(data[start : start + length]), weights=None)
        except (ValueError, OSError) as error:
            raise self._damaged() from error

    def _damaged(self) -> DamagedModelError:
        return DamagedModelError(
            f"the model {self.path} is missing or damaged; reinstall handoff-watchdog"
        )

    def logits(self, text: str, second: str = "") -> "Vector":
        """A score for each class, for one text or for a pair such as a claim and its evidence."""
        return self.head.logits(self.embed(text, second)[0])

    def embed(self, text: str, second: str = "") -> "tuple[Vector, bool]":
        """The embedding of a text or a pair, and whether its end had to be cut to fit."""
        with self._context() as context:
            return context.embed(text, second)

    def word_logits(self, words: Sequence[str]) -> "Vector":
        """A row of scores for each word that fits, from a model that was written unpooled."""
        with self._context() as context:
            states = context.embed_words(words)
        weights = self.head.weights
        logits: Vector = states @ weights[:, :-1].T + weights[:, -1]
        return logits

    @contextmanager
    def _context(self) -> "Iterator[EmbeddingContext]":
        with self._turns:
            with self._loading:
                context = self._idle.pop() if self._idle else self._new_context()
            yield context
            self._idle.append(context)

    @no_fork()
    def _new_context(self) -> "EmbeddingContext":
        from handoff_watchdog.models.linear_head import LinearHead
        from handoff_watchdog.models.runtime import EmbeddingContext, LlamaModel

        try:
            self._model = model = self._model or LlamaModel(_verified(self.path))
            head = self._head or LinearHead.from_metadata(model.metadata(METADATA_KEY), model.width)
            context = EmbeddingContext(model, self._max_tokens)
        except (ValueError, OSError) as error:
            raise self._damaged() from error
        # llama.cpp builds tables at their first use, under locks that a fork would copy.
        context.encode(model.tokens("Café, 1."))
        self._head = head
        return context


def sha256_of(model: Path) -> str:
    """The hash that the JSON file beside a model must hold."""
    with model.open("rb") as weights:
        return hashlib.file_digest(weights, "sha256").hexdigest()


def _verified(model: Path) -> Path:
    """Damaged weights would still load, and then pass everything."""
    if sha256_of(model) != json.loads(model.with_suffix(".json").read_bytes())["sha256"]:
        raise ValueError("the weights do not have their hash")
    return model
