"""One line of the log."""

import datetime
import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from handoff_watchdog.core.handoff import Kind
from handoff_watchdog.core.verdict import Finding, Mode, Outcome

LOG_VERSION = 1

Stage = Literal["schema", "own checks", "checks", "profile", "run", "grader", "once", "rules"]
Answer = Literal["approved", "refused", "unanswered"]


class RunPlace(BaseModel, defer_build=True):
    """Where a handoff stands in its run."""

    id: str
    step: int = Field(description="Counted in each process. Across processes, order by time.")
    agent: str
    parent: str | None = None
    task: str | None = None
    findings: tuple[Finding, ...] = Field(
        default=(),
        description="Failure modes seen at this step that were not certain enough to halt.",
    )


def _with_a_zone(time: datetime.datetime) -> datetime.datetime:
    """Read a time with no zone as UTC, since a collector may have dropped the zone."""
    return time if time.tzinfo else time.replace(tzinfo=datetime.UTC)


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    version: Literal[1] = 1
    type: Literal["decision", "context"] = Field(
        default="decision",
        description="A context line repeats an earlier decision with its payload, for blame.",
    )
    id: str
    time: Annotated[datetime.datetime, AfterValidator(_with_a_zone)]
    edge: str
    kind: Kind | None = Field(default=None, description="Absent for a result.")
    outcome: Outcome
    mode: Mode
    halted: bool
    confidence: float
    floor: float
    reason: str
    findings: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = Field(default=(), description="Doubts too weak to halt on.")
    rejected_by: Stage | None = None
    review: Answer | None = Field(
        default=None, description="What `review=` said. Unanswered: it raised, or paused the run."
    )
    in_code: dict[str, Any] | None = Field(
        default=None, description="The settings that the edge's code gave."
    )
    grader: str | None = Field(default=None, description="Absent where no grader answered.")
    graded_in_part: bool = False
    escalated: bool | None = Field(
        default=None, description="Whether a cascade asked its larger grader. Absent for others."
    )
    duration_ms: float
    run: RunPlace | None = None
    purpose: str = ""
    kept: Literal["routinely", "for cause"] | None = Field(
        default=None,
        description="Why request and payload are here. Those kept routinely are a fair sample.",
    )
    request: Any = None
    payload: Any = None
    sources: Any = None
    conversation: list[dict[str, Any]] | None = None
    conversation_follows: str | None = Field(
        default=None,
        description="The id of the record whose conversation this one's goes on from.",
    )
    is_conversation_whole: bool | None = Field(
        default=None, description="False where some of it went unseen, or was not kept."
    )
    is_look_up: bool | None = Field(
        default=None, description="What was declared of a call. Absent where nothing was."
    )
    parameters: dict[str, Any] | None = Field(
        default=None, description="The JSON Schema of a call's arguments."
    )
    missed: int | None = Field(
        default=None, description="Lines that this line's sink missed since the last it was given."
    )

    def without_data(self) -> "Record":
        blank = dict.fromkeys(
            ("kept", "request", "payload", "sources", "conversation", "parameters")
        )
        return self.model_copy(update=blank)

    def as_json(self) -> dict[str, Any]:
        # Pydantic's own serialiser refuses lone surrogates and deep nesting.
        fields = {**vars(self), "time": self.time.isoformat(timespec="microseconds")}
        fields["findings"] = _as_json(self.findings)
        fields["warnings"] = _as_json(self.warnings) or None
        fields["run"] = self.run and {**vars(self.run), "findings": _as_json(self.run.findings)}
        is_data = ("request", "payload") if self.kept else ()
        return {
            name: value for name, value in fields.items() if value is not None or name in is_data
        }


def _as_json(findings: tuple[Finding, ...]) -> list[dict[str, str]]:
    return [{name: getattr(finding, name) for name in Finding.__slots__} for finding in findings]


def json_line(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
