"""The built-in grader: a small encoder, shipped in the package and run by llama.cpp."""

import hashlib
import json
import threading
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from handoff_watchdog.core.forks import no_fork, reset_after_fork
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.digest import MAX_TOKENS, render
from handoff_watchdog.graders.head import METADATA_KEY, Head, Vector
from handoff_watchdog.graders.protocol import Grade, GraderError
from handoff_watchdog.graders.stages import concluded, needs_the_encoder
from handoff_watchdog.graders.workers import usable_cores

if TYPE_CHECKING:
    from handoff_watchdog.graders.runtime import Context, Model

SHIPPED_MODEL = Path(__file__).with_name("grader.gguf")
_MOST_COPIES = 3


class EncoderGrader:
    """Loads on first use. Callers at the same moment get a context each over the same weights."""

    sees_secrets = True

    def __init__(self, path: Path = SHIPPED_MODEL) -> None:
        self._path = path
        self.concurrency = min(usable_cores(), _MOST_COPIES)
        self._head: Head | None = None
        self._model: Model | None = None
        self._idle: list[Context] = []
        self.after_fork()
        reset_after_fork(self)

    def __reduce__(self) -> tuple[object, ...]:
        return (shipped_grader, ()) if self._path == SHIPPED_MODEL else (type(self), (self._path,))

    def after_fork(self) -> None:
        self._turns = threading.Semaphore(self.concurrency)
        self._loading = threading.Lock()

    @property
    def name(self) -> str:
        return self.head.name

    @property
    def head(self) -> Head:
        if self._head is None:
            self.embed("")
        assert self._head is not None
        return self._head

    def grade(self, handoff: Handoff) -> Grade:
        digest, embedding = render(handoff), None
        if needs_the_encoder(handoff):
            embedding, was_cut = self.embed(digest.text)
            digest = replace(digest, is_partial=digest.is_partial or was_cut)
        return concluded(self.head, handoff, digest, embedding)

    def grade_at_once(self, handoff: Handoff) -> Grade | None:
        """The grade of a clear case, which need not queue for the encoder."""
        return None if self._head is None or needs_the_encoder(handoff) else self.grade(handoff)

    def embed(self, text: str) -> tuple[Vector, bool]:
        """The text's embedding, and whether the text had to be cut to fit."""
        with self._turns:
            with self._loading:
                context = self._idle.pop() if self._idle else self._new_context()
            result = context.embed(text)
            self._idle.append(context)
        return result

    @no_fork()
    def _new_context(self) -> "Context":
        try:
            with no_fork():
                from handoff_watchdog.graders.runtime import Context, Model

                self._model = self._model or Model(_verified(self._path))
                self._head = self._head or Head.from_metadata(self._model.metadata(METADATA_KEY))
                context = Context(self._model, MAX_TOKENS)
                # llama.cpp builds tables at their first use, under locks that a fork would copy.
                context.embed("Café, 1.")
                return context
        except (ValueError, OSError) as error:
            raise GraderError(
                f"the model {self._path} is missing or damaged; reinstall handoff-watchdog"
            ) from error


def _verified(model: Path) -> Path:
    """Damaged weights still load, and then pass everything. Their hash lies beside them."""
    pin = model.with_suffix(".json")
    if model == SHIPPED_MODEL or pin.exists():
        with model.open("rb") as weights:
            found = hashlib.file_digest(weights, "sha256").hexdigest()
        if found != json.loads(pin.read_bytes())["sha256"]:
            raise ValueError("the weights do not have their hash")
    return model


@cache
def shipped_grader() -> EncoderGrader:
    return EncoderGrader()
