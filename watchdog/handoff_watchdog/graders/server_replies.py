"""Read a server's reply. No text of it goes into a message: it may repeat a key or a payload."""

import email.utils
import re
import time
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.graders.prompt import TooLongError
from handoff_watchdog.graders.protocol import GraderError

Reply = TypeVar("Reply", bound=BaseModel)

_LONGEST_PAUSE = 300.0
_TOO_LONG = regex(rb"context[ _](?:size|length|window)|too (?:long|large)", re.IGNORECASE)
# llama-server calls it its own fault when a prompt that cannot be split is larger than its batch.
_PAST_THE_BATCH = b"too large to process"
_ABOUT_THE_KEY = "check the key, and that api_key_env names the variable that holds it"
_REMEDIES = {
    400: "check the model's name, and see the server's log",
    401: _ABOUT_THE_KEY,
    403: _ABOUT_THE_KEY,
    404: "check the url and the model's name, and that the server has this API",
    429: "send it less, or raise its limits",
    501: "start it with a model of the right kind (the built-in grader needs --embeddings)",
    503: "it may be overloaded, or still loading its model",
}


class UnavailableError(GraderError):
    """A fault that another try may not meet."""


class RefusedError(GraderError):
    """The server will not take this request. `parameter` is what it objects to, if it says."""

    parameter: str | None = None


class _Problem(BaseModel):
    param: str | None = None


class _Failure(BaseModel):
    error: _Problem


def read(url: str, status: int, body: bytes, shape: type[Reply]) -> Reply:
    if status != 200:
        raise _failure(url, status, body)
    try:
        return shape.model_validate_json(body)
    except ValidationError:
        raise GraderError(
            f"the reply of {url} is not what this API returns; check the url and the grader's kind"
        ) from None


def _failure(url: str, status: int, body: bytes) -> GraderError:
    if status == 413 or (status in (400, 422) and _TOO_LONG.search(body)):
        return TooLongError()
    if status == 500 and _PAST_THE_BATCH in body:
        return TooLongError()
    remedy = "set url to where it redirects" if 300 <= status < 400 else "see the server's log"
    message = f"{url} answered {status}; {_REMEDIES.get(status, remedy)}"
    if status in (408, 429) or (status >= 500 and status != 501):
        return UnavailableError(message)
    if status not in (400, 403, 422):
        return GraderError(message)
    refusal = RefusedError(message)
    with suppress(ValidationError):
        refusal.parameter = _Failure.model_validate_json(body).error.param
    if not refusal.parameter and b"max_tokens" in body and b"max_completion_tokens" in body:
        # A gateway passes the advice on, but not always its fields.
        refusal.parameter = "max_tokens"
    return refusal


def seconds_asked(retry_after: str) -> float:
    """A Retry-After header holds either seconds or a date."""
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            seconds = email.utils.parsedate_to_datetime(retry_after).timestamp() - time.time()
        except (ValueError, OverflowError):
            return 0.0
    return min(seconds, _LONGEST_PAUSE) if seconds > 0 else 0.0
