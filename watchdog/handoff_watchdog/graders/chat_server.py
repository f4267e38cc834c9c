"""A chat model behind an OpenAI-compatible API, as a grader."""

import json
import math
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.graders import background
from handoff_watchdog.graders.completion import Choice, Completion
from handoff_watchdog.graders.json_verdict import read_verdict
from handoff_watchdog.graders.prompt import (
    ASK_FOR_JSON,
    ASK_FOR_YES_OR_NO,
    DEFAULT_CONTEXT_TOKENS,
    INSTRUCTIONS,
    TooLongError,
    ask_until_it_fits,
    characters_for,
    chat_messages,
    descriptions,
    share_of_yes,
)
from handoff_watchdog.graders.protocol import Grade, GraderError
from handoff_watchdog.graders.server import ServerGrader, api_url, server_at
from handoff_watchdog.graders.server_replies import RefusedError
from handoff_watchdog.payload.redaction import redacted

_Answer = TypeVar("_Answer")

# Azure OpenAI allows no more than five.
_ONE_TOKEN = {"max_tokens": 1, "logprobs": True, "top_logprobs": 5}
_VERDICT_FIELDS = {
    "is_plausible": {"type": "boolean"},
    "reason": {"type": "string"},
    # Not every server can hold a number within bounds, and Gemini picks only from strings.
    "confidence": {"type": "string", "enum": ["0.5", "0.6", "0.7", "0.8", "0.9", "0.95", "0.99"]},
}
_QUOTED_CONFIDENCE = regex(r'("confidence"\s*:\s*)"(0\.\d+)"')
_ANSWER_FIELDS = {"answer_is_yes": {"type": "boolean"}, "confidence": _VERDICT_FIELDS["confidence"]}
_ASK_FOR_ANSWER = (
    'Give that answer as one JSON object: {"answer_is_yes": true or false, '
    '"confidence": how sure you are, from 0 to 1}'
)
# Hosted reasoning models refuse these by name.
_REFUSABLE = ("max_tokens", "max_completion_tokens", "temperature")
# `max_completion_tokens` counts a model's thinking as well as its answer.
_TOKENS_TO_THINK = 4000
_SECONDS_WITHOUT_LOGPROBS = 300


class _YesOrNo(BaseModel):
    answer_is_yes: bool = Field(strict=True)
    confidence: float = Field(ge=0, le=1, strict=True)


class ChatServerGrader(ServerGrader):
    """Reads the probabilities of Yes and No, or where a server has none, asks for JSON.

    `logprobs=False` always asks for JSON, which is slower but gives a reason.
    `extra_body` is added to every request, for a server's own options.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        api_key_env: str | None = None,
        context_tokens: int = DEFAULT_CONTEXT_TOKENS,
        logprobs: bool = True,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        self.name = model
        self.prompt_characters = characters_for(context_tokens)
        self._server = server_at(api_url(url, "/chat/completions"), api_key_env)
        self._has_logprobs = logprobs
        self._without_logprobs_until = 0.0
        self._refused: set[str] = set()
        try:
            self._extra_body = json.loads(json.dumps(dict(extra_body or {}), allow_nan=False))
        except (TypeError, ValueError):
            raise WatchdogUsageError("extra_body must be a table of JSON values.") from None

    def complete(self, instructions: str, prompt: str, max_tokens: int) -> str:
        async def answer(text: str) -> str:
            choice = await self._chat(instructions, text, {"max_tokens": max_tokens}, math.inf)
            return choice.message.content or ""

        return self._ask(prompt, answer)

    def yes_probability(self, instructions: str, prompt: str) -> float:
        async def answer(text: str) -> float:
            if (yes := await self._from_logprobs(instructions, text, math.inf)) is not None:
                return yes
            question = f"{text}\n\n{_ASK_FOR_ANSWER}"
            reply = await self._json(instructions, question, _ANSWER_FIELDS, math.inf)
            try:
                said = _YesOrNo.model_validate_json(reply)
            except ValueError:
                raise GraderError("its answer is not the JSON that was asked for") from None
            return said.confidence if said.answer_is_yes else 1 - said.confidence

        return self._ask(prompt, answer)

    def _ask(self, prompt: str, answer: Callable[[str], Coroutine[Any, Any, _Answer]]) -> _Answer:
        # These prompts do not come through a gate, so nothing has redacted them yet.
        return ask_until_it_fits(
            redacted(prompt), self.prompt_characters, lambda text: background.wait_for(answer(text))
        )

    async def _grade(self, handoff: Handoff) -> Grade:
        for text, was_cut in descriptions(handoff, self.prompt_characters):
            with suppress(TooLongError):
                return replace(await self._judge(text, handoff.deadline), in_part=was_cut)
        raise TooLongError

    async def _judge(self, text: str, deadline: float) -> Grade:
        yes = await self._from_logprobs(INSTRUCTIONS, f"{text}\n\n{ASK_FOR_YES_OR_NO}", deadline)
        if yes is not None:
            return Grade(yes, f"{self.name} doubts it")
        question = f"{text}\n\n{ASK_FOR_JSON}"
        return read_verdict(await self._json(INSTRUCTIONS, question, _VERDICT_FIELDS, deadline))

    async def _from_logprobs(self, instructions: str, prompt: str, deadline: float) -> float | None:
        if not self._has_logprobs or time.time() < self._without_logprobs_until:
            return None
        try:
            tokens = (await self._chat(instructions, prompt, _ONE_TOKEN, deadline)).first_tokens()
        except RefusedError:
            tokens = []
        if not tokens:
            # Not for good, since a passing fault can look the same.
            self._without_logprobs_until = time.time() + _SECONDS_WITHOUT_LOGPROBS
        return share_of_yes(tokens)

    async def _json(
        self, instructions: str, prompt: str, fields: Mapping[str, Any], deadline: float
    ) -> str:
        schema = {
            "type": "object",
            "properties": fields,
            "required": list(fields),
            "additionalProperties": False,
        }
        form = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": schema},
        }
        options = {"max_tokens": 400, "response_format": form}
        choice = await self._chat(instructions, prompt, options, deadline)
        if choice.finish_reason == "length":
            raise GraderError(
                "it ran out of tokens before its verdict; "
                "turn its thinking off or raise max_tokens, through extra_body"
            )
        return _QUOTED_CONFIDENCE.sub(r"\1\2", choice.message.content or "")

    async def _chat(
        self, instructions: str, prompt: str, options: Mapping[str, Any], deadline: float
    ) -> Choice:
        while True:
            sent = self._allowed(options)
            body = {**sent, "model": self.name, "messages": chat_messages(instructions, prompt)}
            try:
                return (await self._server.post(body, Completion, deadline)).choices[0]
            except RefusedError as error:
                if error.parameter not in _REFUSABLE or error.parameter not in sent:
                    raise
                self._refused.add(error.parameter)

    def _allowed(self, options: Mapping[str, Any]) -> dict[str, Any]:
        extra = self._extra_body
        wanted = {"temperature": 0, **options, **extra}
        if "max_completion_tokens" in extra:
            del wanted["max_tokens"]
        elif "max_tokens" in self._refused:
            room = options["max_tokens"] + _TOKENS_TO_THINK
            wanted["max_completion_tokens"] = extra.get("max_tokens", room)
        return {key: value for key, value in wanted.items() if key not in self._refused}
