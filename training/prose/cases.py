"""What the models learn from: written cases with their edits, and labelled cases from outside."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from handoff_watchdog.core.files import json_lines
from handoff_watchdog.core.handoff import Handoff

MATERIAL = Path(__file__).with_name("material")
# In these, many invented figures and names went unmarked.
_MARKED_IN_PART = ("quintd/owid", "quintd/ice_hockey")
_EDIT = re.compile(r"«([^«|»]*)\|([^«|»]*)»")


class ProseCase(NamedTuple):
    """A payload with its sources, and whether they support it."""

    source: str
    group: str
    """Cases about one document share this, and stay on one side of a split."""
    handoff: Handoff
    ok: bool
    spans: tuple[str, ...] = ()
    """The unsupported parts, where somebody marked them."""
    is_marked_in_full: bool = False
    """Whether a sentence that no span touches is supported."""


def written(folder: Path = MATERIAL) -> Iterator[ProseCase]:
    """Each answer as it stands, and once with each of its edits."""
    for path in sorted(folder.glob("*.toml")):
        file = tomllib.loads(path.read_text("utf-8"))
        for number, case in enumerate(file["case"]):
            given = {"purpose": file["purpose"], **case}
            for answer in given.pop("answers"):
                for edit in (None, *(match.start() for match in _EDIT.finditer(answer))):
                    handoff = Handoff(payload=_edited(answer, edit), **given)
                    group = f"{path.stem} {number}"
                    yield ProseCase(f"written {path.stem}", group, handoff, edit is None)


def _edited(answer: str, at: int | None) -> str:
    return _EDIT.sub(lambda match: match[2 if match.start() == at else 1], answer)


def labelled(path: Path) -> Iterator[ProseCase]:
    """The rows with sources, and SummEdits' rows, whose request is their source."""
    for _, row in json_lines(path):
        if row["source"] == "summedits":
            row = {**row, "sources": row["request"], "request": None, "group": str(row["request"])}
        if row.get("sources") is None:
            continue
        parts = {name: row[name] for name in ("purpose", "request", "sources", "payload")}
        source = row["edge"] if row["source"] == "ragtruth" else row["source"]
        spans = tuple(row.get("spans") or ())
        in_full = bool(spans) and row["edge"] not in _MARKED_IN_PART
        group = row.get("group") or row["id"]
        yield ProseCase(source, group, Handoff(**parts), row["ok"], spans, in_full)
