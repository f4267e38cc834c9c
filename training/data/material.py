"""The written material, and the rule that keeps part of every source out of training."""

import zlib
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any, Literal

from handoff_watchdog.core.files import json_lines
from handoff_watchdog.tuning.cases import Case

Split = Literal["train", "calibration", "test"]

_FOLDER = Path(__file__).parent.parent / "material"


def split_of(name: str) -> Split:
    """An edge, domain or service belongs to one split, whatever the seed."""
    held_out: dict[int, Split] = {0: "test", 5: "calibration"}
    return held_out.get(zlib.crc32(name.encode()) % 10, "train")


@cache
def lines(kind: str) -> list[Any]:
    return [row for path in sorted(_FOLDER.glob(f"{kind}-*.jsonl")) for _, row in json_lines(path)]


@cache
def pools(split: Split) -> dict[str, list[Any]]:
    """Held-out cases draw on held-out phrases, but place names are common knowledge."""
    found = defaultdict(list)
    for line in lines("phrases"):
        is_shared = line["pool"] in ("place", "country", "success")
        found[line["pool"]] += [
            item
            for item in line["items"]
            if is_shared or (split_of(str(item)) == "train") == (split == "train")
        ]
    return dict(found)


def spoiled(good: Case, fault: str, payload: Any) -> Case:
    return good.model_copy(update={"ok": False, "fault": fault, "payload": payload})


def written_pairs(split: Split) -> list[list[Case]]:
    pairs = []
    for line in lines("pairs"):
        if split_of(line["edge"]) == split:
            good = Case(**{**line, "fault": None}, payload=line["good"], ok=True, source="written")
            bad = spoiled(good, line["fault"], line["bad"])
            bad.purpose = line.get("bad_purpose", good.purpose)
            bad.request = line.get("bad_request", good.request)
            pairs.append([good, bad])
    return pairs


def written_replies(split: Split) -> list[list[Case]]:
    """A family for each good reply of an edge, among which its bad replies are shared out."""
    found = []
    for line in lines("replies"):
        if split_of(line["edge"].split(".")[0]) == split:
            given = {key: line[key] for key in ("edge", "purpose", "request")}
            for index, payload in enumerate(line["good"]):
                good = Case(**given, payload=payload, ok=True, source="replies")
                fault = line.get("fault", "error_in_success")
                bad = line["bad"][index :: len(line["good"])]
                found.append([good, *(spoiled(good, fault, reply) for reply in bad)])
    return found
