"""Run a chat GGUF with llama.cpp's own interface. `models.runtime` says why not with `Llama`."""

import math
import os
import time
import weakref
from pathlib import Path
from typing import Any

import llama_cpp as llama
import numpy as np
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from handoff_watchdog.graders.prompt import TooLongError, chat_messages
from handoff_watchdog.graders.protocol import GraderError
from handoff_watchdog.models.batch import Batch
from handoff_watchdog.models.linear_head import Vector
from handoff_watchdog.models.runtime import model_at

# The deadline is looked at between batches.
_BATCH = 128
_LIKELY_TOKENS = 100


class ChatContext:
    """For one caller at a time. Whatever a prompt shares with the last one is not read again."""

    def __init__(self, path: Path, context_tokens: int, threads: int) -> None:
        try:
            self._model = loaded = model_at(path)
        except ValueError:
            raise GraderError(f"llama.cpp cannot load {path}; give model a whole GGUF") from None
        model = loaded.handle
        template = llama.llama_model_chat_template(model, None)
        if not template:
            raise GraderError(f"{path} has no chat template; give model an instruct GGUF")
        self._start = llama.llama_vocab_bos(loaded.vocabulary)
        bos, eos = (
            loaded.text([token]) if token >= 0 else ""
            for token in (self._start, llama.llama_vocab_eos(loaded.vocabulary))
        )
        self._template = Jinja2ChatFormatter(template.decode(), eos_token=eos, bos_token=bos)
        self._size = min(context_tokens, llama.llama_model_n_ctx_train(model))
        parameters = llama.llama_context_default_params()
        parameters.n_ctx = self._size
        parameters.n_batch = parameters.n_ubatch = _BATCH
        parameters.n_threads = parameters.n_threads_batch = threads
        self._handle: Any = llama.llama_init_from_model(model, parameters)
        if not self._handle:
            raise GraderError(f"llama.cpp has no room to run {path}; lower context_tokens")
        weakref.finalize(self, _free, self._handle, os.getpid()).atexit = False
        self._batch = Batch(self._handle)
        self._cached: list[int] = []
        self.tokens_read = 0

    def first_tokens(
        self, instructions: str, prompt: str, deadline: float
    ) -> list[tuple[str, float]]:
        """The likeliest first tokens of the answer, with their probabilities."""
        logits = self._logits(self._prompt(instructions, prompt, room=1), deadline)
        chances = np.exp(logits - logits.max())
        chances /= chances.sum()
        likely = np.argpartition(chances, -_LIKELY_TOKENS)[-_LIKELY_TOKENS:].tolist()
        return [(self._model.text([token]), float(chances[token])) for token in likely]

    def complete(self, instructions: str, prompt: str, max_tokens: int) -> str:
        tokens = self._prompt(instructions, prompt, room=min(max_tokens, self._size // 2))
        answer: list[int] = []
        while len(answer) < min(max_tokens, self._size - len(tokens)):
            token = int(self._logits(tokens + answer, math.inf).argmax())
            if llama.llama_vocab_is_eog(self._model.vocabulary, token):
                break
            answer.append(token)
        return self._model.text(answer).strip()

    def _prompt(self, instructions: str, prompt: str, room: int) -> list[int]:
        system, user = chat_messages(instructions, prompt)
        try:
            text = self._render([system, user])
        except ValueError:
            text = ""
        if not text or instructions.strip() not in text:
            # Some templates refuse a system message, and some drop it.
            text = self._render([{**user, "content": f"{instructions}\n\n{user['content']}"}])
        tokens = self._model.tokens(text, is_template=True)
        if llama.llama_vocab_get_add_bos(self._model.vocabulary) and tokens[:1] != [self._start]:
            tokens.insert(0, self._start)
        if len(tokens) + room > self._size:
            raise TooLongError
        return tokens

    def _render(self, messages: Any) -> str:
        return self._template(messages=messages, enable_thinking=False).prompt

    def _logits(self, tokens: list[int], deadline: float) -> Vector:
        # The last token is always read, since only that gives logits.
        pairs = enumerate(zip(self._cached, tokens[:-1], strict=False))
        shared = next((i for i, (a, b) in pairs if a != b), min(len(self._cached), len(tokens) - 1))
        memory: Any = llama.llama_get_memory(self._handle)
        if not llama.llama_memory_seq_rm(memory, 0, shared, -1):
            # A recurrent model cannot go back to the middle.
            llama.llama_memory_clear(memory, False)
            shared = 0
        del self._cached[shared:]
        for start in range(shared, len(tokens), _BATCH):
            if time.monotonic() > deadline:
                raise TimeoutError
            batch = tokens[start : start + _BATCH]
            if not self._batch.decode(batch, start):
                raise GraderError("llama.cpp could not read the prompt")
            self._cached += batch
            self.tokens_read += len(batch)
        width = llama.llama_vocab_n_tokens(self._model.vocabulary)
        logits: Any = llama.llama_get_logits_ith(self._handle, -1)
        return np.ctypeslib.as_array(logits, (width,)).astype(np.float32)


def _free(handle: Any, owner: int) -> None:
    """A forked child may have copied the context in the middle of a change."""
    if os.getpid() == owner:
        llama.llama_free(handle)
