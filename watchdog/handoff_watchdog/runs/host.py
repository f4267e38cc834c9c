"""What a run needs from the watchdog that made it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from handoff_watchdog.graders.protocol import ChatModel
from handoff_watchdog.log.record import Record
from handoff_watchdog.runs.visits import Visits


class Host(Protocol):
    @property
    def log_dir(self) -> Path | None: ...

    @property
    def visits(self) -> Visits: ...

    @property
    def follows_threads(self) -> bool: ...

    def chat_model(self) -> ChatModel | None: ...

    def write(self, records: Iterable[Record]) -> None: ...

    def is_off(self, edge: str) -> bool: ...

    def may_write_early(self, record: Record) -> bool:
        """Whether the edge's `record` setting lets a payload be logged before anything fails."""

    def judge_end(self, agent: str | None) -> None:
        """Put the end of the current run through the gate, which may raise."""
