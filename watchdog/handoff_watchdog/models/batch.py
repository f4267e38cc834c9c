"""Hand tokens to a llama.cpp context."""

import ctypes
import weakref
from collections.abc import Sequence
from typing import Any

import llama_cpp as llama


def _keeping_the_gil(function: Any) -> Any:
    """These run for each token, and beside a busy thread it takes 5 ms to get the GIL back."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(function.restype, *function.argtypes))


_add_token = _keeping_the_gil(llama.llama_batch_ext_add_token)
_set_position = _keeping_the_gil(llama.llama_batch_ext_set_pos)
_set_output = _keeping_the_gil(llama.llama_batch_ext_set_output_embd)
_clear = _keeping_the_gil(llama.llama_batch_ext_clear)


class Batch:
    """Each method says whether llama.cpp read the tokens."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._handle: Any = llama.llama_batch_ext_init(context)
        weakref.finalize(self, llama.llama_batch_ext_free, self._handle).atexit = False

    def encode(self, tokens: Sequence[int]) -> bool:
        """Pooling needs every token's output."""
        return self._process(llama.LLAMA_PROCESS_TYPE_ENCODE, tokens, 0, len(tokens))

    def decode(self, tokens: Sequence[int], first_position: int) -> bool:
        return self._process(llama.LLAMA_PROCESS_TYPE_DECODE, tokens, first_position, 1)

    def _process(self, kind: int, tokens: Sequence[int], first: int, outputs: int) -> bool:
        _clear(self._handle)
        position = llama.llama_pos()
        for place, token in enumerate(tokens):
            position.value = first + place
            if _add_token(self._handle, 0, token) != place:
                return False
            _set_position(self._handle, place, position)
            _set_output(self._handle, place, place >= len(tokens) - outputs)
        return not llama.llama_process(self._context, kind, self._handle)
