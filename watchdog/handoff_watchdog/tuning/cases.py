"""Files of example handoffs, for `eval`, `learn` and training."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from handoff_watchdog.core.errors import WatchdogUsageError, first_problem
from handoff_watchdog.core.files import json_lines
from handoff_watchdog.core.handoff import Kind


class Case(BaseModel):
    """One handoff, with or without a label. Other keys are ignored."""

    version: Literal[1] = 1
    edge: str
    purpose: str | None = None
    request: Any = None
    payload: Any
    sources: Any = None
    ok: bool | None = None
    fault: str | None = None
    source: str | None = None
    kind: Kind | None = None
    conversation: list[dict[str, Any]] | None = None
    json_schema: dict[str, Any] | None = Field(default=None, alias="schema")


def read_cases(path: Path) -> Iterator[Case]:
    for number, data in json_lines(path):
        try:
            yield Case.model_validate(data)
        except ValidationError as error:
            raise WatchdogUsageError(f"{path}, line {number}: {first_problem(error)}") from error
