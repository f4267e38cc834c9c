"""Labels that people put on records. Each holds its record, and so outlives retention."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from handoff_watchdog.log.record import Record, json_line
from handoff_watchdog.log.writer import append

LABELS_FILE = "labels.jsonl"


class Label(BaseModel, defer_build=True):
    """A later label on the same record replaces an earlier one."""

    version: Literal[1] = 1
    type: Literal["label"] = "label"
    ok: bool
    record: Record


def save_label(folder: Path, record: Record, ok: bool) -> None:
    line = {"version": 1, "type": "label", "ok": ok, "record": record.as_json()}
    append(folder / LABELS_FILE, json_line(line))
