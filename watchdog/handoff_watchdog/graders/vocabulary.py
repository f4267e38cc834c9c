"""Between text and a model's tokens."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp as llama

from handoff_watchdog.graders.runtime import Model


class Vocabulary:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.handle: Any = llama.llama_model_get_vocab(model.handle)

    def tokens(self, text: str, *, is_template: bool) -> list[int]:
        """A rendered template spells out its control tokens; plain text has them added."""
        data = text.encode()
        tokens = (llama.llama_token * (len(data) + 8))()
        count = llama.llama_tokenize(
            self.handle, data, len(data), tokens, len(tokens), not is_template, is_template
        )
        return list(tokens[:count])

    def text(self, tokens: list[int]) -> str:
        buffer, pieces = ctypes.create_string_buffer(1024), []
        for token in tokens:
            size = llama.llama_token_to_piece(self.handle, token, buffer, len(buffer), 0, True)
            pieces.append(buffer.raw[: max(size, 0)])
        return b"".join(pieces).decode(errors="replace")


@cache
def vocabulary_of(path: Path) -> Vocabulary:
    """Weights are never freed, so each file is loaded once."""
    return Vocabulary(Model(path))
