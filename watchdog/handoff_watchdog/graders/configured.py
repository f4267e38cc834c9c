"""The `[grader]` table of watchdog.toml."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, Self, cast

from pydantic import (
    BaseModel,
    ConfigDict,
    JsonValue,
    StrictBool,
    StrictFloat,
    StrictInt,
    model_validator,
)

from handoff_watchdog import graders
from handoff_watchdog.graders.protocol import Grader

Kind = Literal["builtin", "none", "local-chat", "chat-server", "shared", "decision", "cascade"]

_CLASSES = {
    "local-chat": "LocalChatGrader",
    "chat-server": "ChatServerGrader",
    "shared": "SharedGrader",
    "decision": "DecisionGrader",
    "cascade": "CascadeGrader",
}


class GraderSettings(BaseModel):
    """`kind` names a grader, and the other keys are the arguments of its class."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True
    )

    kind: Kind = "builtin"
    url: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    context_tokens: StrictInt | None = None
    threads: StrictInt | None = None
    logprobs: StrictBool | None = None
    extra_body: dict[str, JsonValue] | None = None
    unsure: tuple[StrictFloat, StrictFloat] | None = None
    first: "GraderSettings | None" = None
    larger: "GraderSettings | None" = None

    def __hash__(self) -> int:
        # The gate hashes this for every handoff, and a table has no hash.
        return hash((self.kind, self.url, self.model, self.larger))

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        given = _arguments(self)
        taken = inspect.signature(_maker(self.kind)).parameters
        for key, value in given.items():
            if key not in taken:
                keys = ", ".join(taken) or "no other key"
                raise ValueError(f'{key} is not for kind "{self.kind}", which takes {keys}')
            if isinstance(value, GraderSettings) and value.kind == "none":
                raise ValueError(f'{key} cannot be of kind "none"')
        for key, parameter in taken.items():
            if parameter.default is parameter.empty and not given.get(key):
                raise ValueError(f'kind "{self.kind}" needs {key}')
        # Each class checks its own values, and loads and calls nothing until it is used.
        build_grader(self)
        return self


def build_grader(settings: GraderSettings) -> Grader | None:
    arguments = {
        key: build_grader(value) if isinstance(value, GraderSettings) else value
        for key, value in _arguments(settings).items()
    }
    return _maker(settings.kind)(**arguments)


def _arguments(settings: GraderSettings) -> dict[str, Any]:
    return {key: value for key, value in settings if key != "kind" and value is not None}


def _maker(kind: Kind) -> Callable[..., Grader | None]:
    if kind in _CLASSES:
        return cast(Callable[..., Grader], getattr(graders, _CLASSES[kind]))
    from handoff_watchdog.graders.encoder import shipped_grader

    return shipped_grader if kind == "builtin" else lambda: None
