"""Embed text with llama.cpp's own interface.

`llama_cpp.Llama` is not used, because while it loads it sends the whole process's stdout and
stderr to the null device, which would swallow what the host's other threads write.
"""

import ctypes
import logging
from pathlib import Path
from typing import Any

import llama_cpp as llama
import numpy as np

from handoff_watchdog.graders.batch import Batch
from handoff_watchdog.graders.head import Vector


class Model:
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

    def metadata(self, key: str) -> str:
        read, name = llama.llama_model_meta_val_str, key.encode()
        size = read(self.handle, name, b"", 0) + 1
        if size <= 0:
            raise ValueError(f"the model has no {key}")
        buffer = ctypes.create_string_buffer(size)
        read(self.handle, name, buffer, size)
        return buffer.value.decode()


class Context:
    """For one caller at a time, on one thread: several would spin whenever the host is busy."""

    def __init__(self, model: Model, max_tokens: int) -> None:
        parameters = llama.llama_context_default_params()
        parameters.n_ctx = parameters.n_batch = parameters.n_ubatch = max_tokens
        parameters.n_threads = parameters.n_threads_batch = 1
        parameters.embeddings = True
        self._handle: Any = llama.llama_init_from_model(model.handle, parameters)
        if not self._handle:
            raise ValueError("llama.cpp cannot make a context")
        self._batch = Batch(self._handle)
        self._vocabulary: Any = llama.llama_model_get_vocab(model.handle)
        self._width, self._max_tokens = llama.llama_model_n_embd(model.handle), max_tokens

    def embed(self, text: str) -> tuple[Vector, bool]:
        """The text's embedding, and whether the text had to be cut to fit."""
        data = text.encode()
        tokens = (llama.llama_token * (len(data) + 2))()
        count = llama.llama_tokenize(
            self._vocabulary, data, len(data), tokens, len(tokens), True, False
        )
        if count < 0 or not self._batch.encode(tokens[: min(count, self._max_tokens)]):
            raise RuntimeError("llama.cpp could not encode the text")
        embedding = llama.llama_get_embeddings_seq(self._handle, 0)[: self._width]
        return np.array(embedding, dtype=np.float32), count > self._max_tokens
