"""What the model learns from: written cases with their edits, and labelled cases from outside."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from handoff_watchdog.core.files import json_lines
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.text.sentences import sentences

MATERIAL = Path(__file__).with_name("material")
_MARKED_IN_PART = ("quintd/owid", "quintd/ice_hockey")
_EDIT = re.compile(r"«([^«|»]*)\|([^«|»]*)»")


class Example(NamedTuple):
    source: str
    group: str
    """Examples about one document share this, and stay on one side of a split."""
    handoff: Handoff
    ok: bool


def written(folder: Path = MATERIAL) -> Iterator[Example]:
    """Each answer as it stands, and once with each of its edits."""
    for path in sorted(folder.glob("*.toml")):
        file = tomllib.loads(path.read_text("utf-8"))
        for number, case in enumerate(file["case"]):
            given = {"purpose": file["purpose"], **case}
            for answer in given.pop("answers"):
                for edit in (None, *(match.start() for match in _EDIT.finditer(answer))):
                    handoff = Handoff(payload=_edited(answer, edit), **given)
                    yield Example(path.stem, f"{path.stem} {number}", handoff, edit is None)


def _edited(answer: str, at: int | None) -> str:
    return _EDIT.sub(lambda match: match[2 if match.start() == at else 1], answer)


def labelled(path: Path) -> Iterator[Example]:
    """The rows with sources, and SummEdits' rows, whose request is their source."""
    for _, row in json_lines(path):
        if row["source"] == "summedits":
            row = {**row, "sources": row["request"], "request": None, "group": str(row["request"])}
        if row.get("sources") is None:
            continue
        yield _example(row, row["payload"], row["ok"])
        if mended := _without_its_faults(row):
            yield _example(row, mended, ok=True)


def _example(row: dict[str, Any], payload: Any, ok: bool) -> Example:
    given = {name: row[name] for name in ("purpose", "request", "sources")}
    return Example(row["source"], row["group"], Handoff(payload=payload, **given), ok)


def _without_its_faults(row: dict[str, Any]) -> str:
    """Good long answers are scarce. The sentences of a bad one that nobody marked make one."""
    text, spans = row["payload"], row.get("spans")
    # In captions and match reports, many invented figures and names went unmarked.
    if not spans or row["edge"] in _MARKED_IN_PART or not all(span in text for span in spans):
        return ""
    faults = [(text.index(span), text.index(span) + len(span)) for span in spans]
    kept = [
        s.text for s in sentences(text) if not any(a < s.end and s.start < b for a, b in faults)
    ]
    return " ".join(kept) if len(kept) > 1 else ""
