"""A decision model behind `/v1/systemone`, as a grader."""

from contextlib import suppress

from pydantic import BaseModel, Field

from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.prompt import (
    DEFAULT_CONTEXT_TOKENS,
    TooLongError,
    characters_for,
    descriptions,
)
from handoff_watchdog.graders.protocol import Grade
from handoff_watchdog.graders.server import ServerGrader, api_url, server_at

# "noul" is the protocol's yes-or-no question. Some models cut a long one short.
_QUESTION = {
    "type": "noul",
    "instructions": "Is the payload a plausible result for the purpose and the request?",
    "criteria": {
        "true": "It fits them and any expectations. Honest zeros and empty searches count.",
        "false": "It is off target, failed, unfinished or made up, or misses an expectation.",
    },
}


class _Answer(BaseModel):
    noul: float = Field(ge=0, le=1, strict=True)


class _Answers(BaseModel):
    plausible: _Answer


class _Decision(BaseModel):
    answers: _Answers


class DecisionGrader(ServerGrader):
    """The model gives a probability and writes no text, so `blame` cannot use it."""

    def __init__(
        self,
        url: str,
        model: str,
        *,
        api_key_env: str | None = None,
        context_tokens: int = DEFAULT_CONTEXT_TOKENS,
    ) -> None:
        self.name = model
        self._characters = characters_for(context_tokens)
        self._server = server_at(api_url(url, "/systemone"), api_key_env)

    async def _grade(self, handoff: Handoff) -> Grade:
        for state, was_cut in descriptions(handoff, self._characters):
            body = {"model": self.name, "state": state, "questions": {"plausible": _QUESTION}}
            with suppress(TooLongError):
                answers = (await self._server.post(body, _Decision, handoff.deadline)).answers
                return Grade(answers.plausible.noul, f"{self.name} doubts it", in_part=was_cut)
        raise TooLongError
