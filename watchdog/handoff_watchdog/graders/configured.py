"""The `[grader]` table of watchdog.toml."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from handoff_watchdog.graders.encoder import shipped_grader
from handoff_watchdog.graders.protocol import Grader


class GraderSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["builtin", "none"] = "builtin"


def build_grader(settings: GraderSettings) -> Grader | None:
    return shipped_grader() if settings.kind == "builtin" else None
