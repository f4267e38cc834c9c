"""Embed text with llama.cpp's own interface.

`llama_cpp.Llama` is not used, because while it loads it sends the whole process's stdout and
stderr to the null device, which would swallow what the host's other threads write.
"""

import ctypes
import logging
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import llama_cpp as llama
import numpy as np

from handoff_watchdog.models.batch import Batch
from handoff_watchdog.models.linear_head import Vector


class LlamaModel:
    """Weights, which any number of contexts can share. They stay loaded for good."""

    def __init__(self, path: Path) -> None:
        # Until this logger has a level, the library prints every detail to stderr.
        if (logger := logging.getLogger("llama-cpp-python")).level == logging.NOTSET:
            logger.setLevel(logging.CRITICAL)
        llama.llama_backend_init()
        parameters = llama.llama_model_default_params()
        parameters.n_gpu_layers = 0
        self.handle: Any = llama.llama_model_load_from_file(bytes(path), parameters)
        if not self.handle:
            raise ValueError(f"llama.cpp cannot load {path}")
        self.vocabulary: Any = llama.llama_model_get_vocab(self.handle)
        self.width: int = llama.llama_model_n_embd(self.handle)

    def metadata(self, key: str) -> str:
        """The text that the GGUF stores under this key."""
        read, name = llama.llama_model_meta_val_str, key.encode()
        size = read(self.handle, name, b"", 0) + 1
        if size <= 0:
            raise ValueError(f"the model has no {key}")
        buffer = ctypes.create_string_buffer(size)
        read(self.handle, name, buffer, size)
        return buffer.value.decode()

    def tokens(self, text: str, *, is_template: bool = False) -> list[int]:
        """A rendered template spells out its control tokens; plain text has them added."""
        data = text.encode(errors="replace")
        tokens = (llama.llama_token * (len(data) + 8))()
        count = llama.llama_tokenize(
            self.vocabulary, data, len(data), tokens, len(tokens), not is_template, is_template
        )
        return list(tokens[:count])

    def text(self, tokens: list[int]) -> str:
        """What these tokens spell."""
        buffer, pieces = ctypes.create_string_buffer(1024), []
        for token in tokens:
            size = llama.llama_token_to_piece(self.vocabulary, token, buffer, len(buffer), 0, True)
            pieces.append(buffer.raw[: max(size, 0)])
        return b"".join(pieces).decode(errors="replace")


@cache
def model_at(path: Path) -> LlamaModel:
    """Weights are never freed, so each file is loaded once."""
    return LlamaModel(path)


class EmbeddingContext:
    """For one caller at a time, on one thread: several would spin whenever the host is busy."""

    def __init__(self, model: LlamaModel, max_tokens: int) -> None:
        parameters = llama.llama_context_default_params()
        parameters.n_ctx = parameters.n_batch = parameters.n_ubatch = max_tokens
        parameters.n_threads = parameters.n_threads_batch = 1
        parameters.embeddings = True
        self._handle: Any = llama.llama_init_from_model(model.handle, parameters)
        if not self._handle:
            raise ValueError("llama.cpp cannot make a context")
        self._batch = Batch(self._handle)
        self._model, self._max_tokens = model, max_tokens
        self._tokens_of = lru_cache(4096)(lambda word: model.tokens(word)[1:-1])

    def embed(self, text: str, second: str = "") -> tuple[Vector, bool]:
        """The embedding of `[CLS] text [SEP] second [SEP]`, and whether its end was cut to fit."""
        tokens = self._model.tokens(text) + (self._model.tokens(second)[1:] if second else [])
        self.encode(tokens)
        embedding = llama.llama_get_embeddings_seq(self._handle, 0)[: self._model.width]
        return np.array(embedding, dtype=np.float32), len(tokens) > self._max_tokens

    def embed_words(self, words: Sequence[str]) -> Vector:
        """The state of each word's first token. Words that do not fit are left off the end."""
        first, last = self._model.tokens("")
        tokens, starts = [first], []
        for word in words:
            starts.append(len(tokens))
            tokens += self._tokens_of(word)
        count = self.encode([*tokens, last])
        states = llama.llama_get_embeddings(self._handle)
        rows: Vector = np.ctypeslib.as_array(states, (count, self._model.width))
        return rows[[start for start in starts if start < count]]

    def encode(self, tokens: list[int]) -> int:
        """Run the encoder over as many tokens as fit, and say how many that is."""
        if not self._batch.encode(tokens[: self._max_tokens]):
            raise RuntimeError("llama.cpp could not encode the text")
        return min(len(tokens), self._max_tokens)
