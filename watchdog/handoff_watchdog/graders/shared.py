"""The built-in grader, with its encoder on a llama-server that many processes share."""

import time
from dataclasses import replace
from functools import cache

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, RootModel

from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.confidence import concluded, needs_the_encoder
from handoff_watchdog.graders.digest import MAX_TOKENS, render
from handoff_watchdog.graders.encoder import SHIPPED_MODEL, shipped_grader
from handoff_watchdog.graders.protocol import Grade, GraderError
from handoff_watchdog.graders.server import ServerGrader, checked_url, server_at
from handoff_watchdog.models.linear_head import Vector

_PROBE = "task: fetch the invoice | no signs | result: total 42, status paid | request: invoice 7"
_SECONDS_BETWEEN_PROBES = 60
# Builds of llama.cpp differ by about 2% of an embedding's length, two trainings by far more.
_TOLERANCE = 0.1


class _Pooled(BaseModel):
    embedding: list[list[FiniteFloat]] = Field(min_length=1)


class _Embeddings(RootModel[tuple[_Pooled]]):
    pass


class SharedGrader(ServerGrader):
    """The digest, the tokens and the head stay here, so it decides as the built-in grader does."""

    follows_expectations = False

    def __init__(self, url: str, *, api_key_env: str | None = None) -> None:
        root = checked_url(url).removesuffix("/embedding").removesuffix("/v1")
        self._server = server_at(f"{root}/embedding", api_key_env)
        self._probed_at = 0.0

    @property
    def name(self) -> str:
        return shipped_grader().name

    async def _grade(self, handoff: Handoff) -> Grade:
        head, digest = shipped_grader().head, render(handoff)
        # Another model's embedding would give confident nonsense, and servers get restarted.
        if abs(time.time() - self._probed_at) > _SECONDS_BETWEEN_PROBES:
            ours = _probe()
            theirs, _ = await self._embed(_PROBE, handoff.deadline)
            if np.linalg.norm(theirs - ours) > _TOLERANCE * np.linalg.norm(ours):
                raise self._wrong_model()
            self._probed_at = time.time()
        if not needs_the_encoder(handoff):
            return concluded(head, handoff, digest, None)
        embedding, was_cut = await self._embed(digest.text, handoff.deadline)
        digest = replace(digest, is_partial=digest.is_partial or was_cut)
        return concluded(head, handoff, digest, embedding)

    async def _embed(self, text: str, deadline: float) -> tuple[Vector, bool]:
        from handoff_watchdog.models.runtime import model_at

        tokens = model_at(SHIPPED_MODEL).tokens(text)
        body = {"content": tokens[:MAX_TOKENS], "embd_normalize": -1}
        rows = (await self._server.post(body, _Embeddings, deadline)).root[0].embedding
        if len(rows) != 1 or len(rows[0]) != len(_probe()):
            raise self._wrong_model()
        return np.array(rows[0], dtype=np.float32), len(tokens) > MAX_TOKENS

    def _wrong_model(self) -> GraderError:
        return GraderError(
            f"{self._server.url} does not run this version's model; "
            f"start it with: llama-server --embeddings -fa off -m {SHIPPED_MODEL}"
        )


@cache
def _probe() -> Vector:
    return shipped_grader().embed(_PROBE)[0]
