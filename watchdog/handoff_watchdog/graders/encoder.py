"""The built-in grader: a small encoder, shipped in the package and run by llama.cpp."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.confidence import concluded, needs_the_encoder, with_weighed_signs
from handoff_watchdog.graders.digest import MAX_TOKENS, render
from handoff_watchdog.graders.protocol import Grade, GraderError
from handoff_watchdog.graders.workers import usable_cores
from handoff_watchdog.models.classifier import MOST_CONTEXTS, Classifier, DamagedModelError

if TYPE_CHECKING:
    from handoff_watchdog.models.linear_head import LinearHead, Vector

SHIPPED_MODEL = Path(__file__).with_name("grader.gguf")


class EncoderGrader:
    """Weighs the signs that the checks found in a result. Its model loads on first use."""

    sees_secrets = True
    follows_expectations = False

    def __init__(self, path: Path = SHIPPED_MODEL) -> None:
        self._classifier = Classifier(path, MAX_TOKENS)
        self.concurrency = min(usable_cores(), MOST_CONTEXTS)

    def __reduce__(self) -> tuple[object, ...]:
        path = self._classifier.path
        return (shipped_grader, ()) if path == SHIPPED_MODEL else (type(self), (path,))

    @property
    def name(self) -> str:
        return str(self._classifier.label["name"])

    @property
    def head(self) -> "LinearHead":
        if not self._classifier.is_loaded:
            self.embed("")
        return self._classifier.head

    def grade(self, handoff: Handoff) -> Grade:
        is_quoted = handoff.kind == "content" and handoff.is_kind_stated
        if handoff.kind in ("call", "reply") or (is_quoted and not needs_the_encoder(handoff)):
            # Only their checks judge these, so no digest is made and no model need be loaded.
            clear = Grade(self._classifier.label["clear"], in_part=bool(handoff.expect))
            return with_weighed_signs(clear, handoff)
        digest, embedding = render(handoff), None
        if needs_the_encoder(handoff):
            embedding, was_cut = self.embed(digest.text)
            digest = replace(digest, is_partial=digest.is_partial or was_cut)
        return concluded(self.head, handoff, digest, embedding)

    def grade_at_once(self, handoff: Handoff) -> Grade | None:
        """The grade of a clear case, which need not queue for the encoder."""
        is_clear = self._classifier.is_loaded and not needs_the_encoder(handoff)
        return self.grade(handoff) if is_clear else None

    def embed(self, text: str) -> "tuple[Vector, bool]":
        """The text's embedding, and whether the text had to be cut to fit."""
        try:
            return self._classifier.embed(text)
        except DamagedModelError as error:
            raise GraderError(str(error)) from error


@cache
def shipped_grader() -> EncoderGrader:
    """The one built-in grader of this process."""
    return EncoderGrader()
