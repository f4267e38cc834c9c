"""What the model learns from: written cases with their edits, and labelled cases from outside."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from handoff_watchdog.core.files import json_lines
from handoff_watchdog.core.handoff import Handoff

MATERIAL = Path(__file__).with_name("material")
_EDIT = re.compile(r"«([^«|»]*)\|([^«|»]*)»")


class ProseCase(NamedTuple):
    """A payload with its sources, and whether they support it."""

    source: str
    handoff: Handoff
    ok: bool


def written(folder: Path = MATERIAL) -> Iterator[ProseCase]:
    """Each answer as it stands, and once with each of its edits."""
    for path in sorted(folder.glob("*.toml")):
        file = tomllib.loads(path.read_text("utf-8"))
        for case in file["case"]:
            given = {"purpose": file["purpose"], **case}
            for answer in given.pop("answers"):
                for edit in (None, *(match.start() for match in _EDIT.finditer(answer))):
                    handoff = Handoff(payload=_edited(answer, edit), **given)
                    yield ProseCase(path.stem, handoff, edit is None)


def _edited(answer: str, at: int | None) -> str:
    return _EDIT.sub(lambda match: match[2 if match.start() == at else 1], answer)


def labelled(path: Path) -> Iterator[ProseCase]:
    """The rows with sources, and SummEdits' rows, whose request is their source."""
    for _, row in json_lines(path):
        if row["source"] == "summedits":
            row = {**row, "sources": row["request"], "request": None}
        if row.get("sources") is None:
            continue
        parts = {name: row[name] for name in ("purpose", "request", "sources", "payload")}
        source = row["edge"] if row["source"] == "ragtruth" else row["source"]
        yield ProseCase(source, Handoff(**parts), row["ok"])
