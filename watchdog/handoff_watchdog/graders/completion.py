"""What is read of an OpenAI-compatible chat completion."""

import math

from pydantic import BaseModel, Field


class _Token(BaseModel):
    token: str
    logprob: float | None = Field(lt=0.01)


class _Position(BaseModel):
    top_logprobs: list[_Token] | None = None


class _Logprobs(BaseModel):
    content: list[_Position] | None = None


class _Message(BaseModel):
    content: str | None = None


class Choice(BaseModel):
    message: _Message
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None

    def first_tokens(self) -> list[tuple[str, float]]:
        positions = self.logprobs and self.logprobs.content
        tokens = positions[0].top_logprobs or [] if positions else []
        return [(t.token, math.exp(t.logprob)) for t in tokens if t.logprob is not None]


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
