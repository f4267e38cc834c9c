"""Render a handoff as the short text that the built-in grader reads.

Training uses this same function. A change to it, or to the wording of any check's evidence,
needs the grader to be measured again.
"""

import re
from dataclasses import dataclass
from typing import Any

from handoff_watchdog.checks.builtin.steering import STEERING, steering_in, without_steering
from handoff_watchdog.checks.failure_words import glosses
from handoff_watchdog.checks.purpose import read_purpose
from handoff_watchdog.checks.remarks import find_remark
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.text import clip, key_words, spelled_key
from handoff_watchdog.payload.view import View, is_boilerplate, is_wrapper, says_all_well
from handoff_watchdog.payload.words import OTHER_SCRIPT, is_foreign

MAX_TOKENS = 160

_MOST_SIGNS = 3
_PAYLOAD_CHARACTERS = 280
_REQUEST_CHARACTERS = 130
# A text in another language that is longer than this is no error message, and is not read.
_LONGEST_FOREIGN = 200
_FEW_LINES = 3
_OPAQUE = re.compile(r"(?<![\w-])(?=[A-Za-z_-]*\d)(?=[\d_-]*[A-Za-z])[\w-]{13,}|\d{9,}")
_LINK = re.compile(r"https?://(?:www\.)?([\w.-]+)\S*")
_CLOCK = re.compile(r"(?<=\d{4}-\d\d-\d\d)[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?")
_TAG = re.compile(
    r"<[/?!][^<>]{0,300}>|<(?:\w{1,20}:)?(\w{1,40})(?: [^<>]{0,300}=[^<>]{0,300})?/?>"
)
_NOISE = re.compile(
    r"""["`*#|\\_=~^]+|-{2,}|[\x00-\x1f\ud800-\udfff]|\[(?:CLS|SEP|PAD|MASK|UNK)\]"""
)
FOREIGN = "foreign text"


@dataclass(frozen=True, slots=True)
class Digest:
    text: str
    is_partial: bool


def _glossed(text: str) -> str:
    found = glosses(text) if len(text) <= _LONGEST_FOREIGN else []
    return f" ({', '.join(found[:3])})" if found else ""


def _is_shown(path: Path, value: Any, has_rows: bool) -> bool:
    if isinstance(value, dict | list):
        return isinstance(value, dict) or bool(value) or not is_boilerplate(path, value, has_rows)
    is_a_code = key_words(last_key(path))[-1:] in (("code",), ("status",)) and type(value) is int
    return (is_a_code and not says_all_well(str(value))) or not is_boilerplate(
        path, value, has_rows
    )


class _Writer:
    def __init__(self) -> None:
        self.is_partial = False

    def text(self, text: str, limit: int) -> str:
        if not is_foreign(text):
            return f"{self._english(text, limit)}{_glossed(text)}".strip()
        self.is_partial = True
        if len(text) > _LONGEST_FOREIGN:
            return f"long {FOREIGN}"
        return f"{FOREIGN}{_glossed(text)} {self._english(text, min(limit, 70))}".strip()

    def _english(self, text: str, limit: int) -> str:
        short = clip(text, 4 * limit)
        if text.startswith("<"):
            short = _TAG.sub(r" \1 ", short)
        if order := STEERING.search(short):
            # The sign says that the order is there; the grader need not read it.
            rest = re.sub(r"^[^.!?\n]*", "", short[order.end() :])
            short = f"{short[: order.start()]} (order){STEERING.sub('', rest)}"
        short = _OPAQUE.sub("id", _CLOCK.sub("", _LINK.sub(r"link \1", short)))
        short = " ".join(_NOISE.sub(" ", OTHER_SCRIPT.sub("", short)).split())
        self.is_partial |= len(short) > limit or len(text) > 4 * limit
        return clip(short, limit)

    def data(self, value: Any, budget: int, path: Path = ()) -> str:
        if isinstance(value, dict) and value:
            return self._record(value, budget, path)
        if isinstance(value, list) and value:
            if not isinstance(value[0], dict | list) and len(value) > 1:
                self.is_partial |= len(value) > 4
                share = max(20, budget // min(4, len(value)))
                return ", ".join(self.data(item, share, (*path, 0)) for item in value[:4])
            self.is_partial |= len(value) > 1
            first = self.data(value[0], budget, (*path, 0))
            return f"{len(value)} rows ({first})" if len(value) > 1 else first
        if isinstance(value, str):
            lines = value.strip().count("\n") + 1
            size = f"{lines} lines: " if lines > _FEW_LINES else ""
            return f"{size}{self.text(value, budget)}" or "blank"
        if isinstance(value, float):
            return f"{value:.6g}"
        return {"None": "null", "[]": "empty list", "{}": "empty"}.get(str(value), str(value)[:14])

    def _record(self, record: dict[str, Any], budget: int, path: Path) -> str:
        has_rows = any(isinstance(value, list) for value in record.values())
        fields = {
            key: value
            for key, value in list(record.items())[:60]
            if _is_shown((*path, key), value, has_rows) or (value == [] and is_wrapper(key))
        } or record
        # Short fields leave their share of the budget to long ones.
        long = sum(isinstance(v, dict | list) or len(str(v)) > 40 for v in fields.values())
        share = max(45, (budget - 18 * (len(fields) - long)) // max(1, long))
        parts: list[str] = []
        for key, value in fields.items():
            if budget <= 0:
                self.is_partial = True
                break
            name = "" if is_wrapper(key) and value else self.text(spelled_key(key), 40)
            parts.append(f"{name} {self.data(value, share, (*path, key))}".strip())
            budget -= len(parts[-1]) + 2
        return ", ".join(parts)

    def evidence(self, evidence: Evidence, shown_payload: str) -> str:
        if evidence.weight == "context":
            return f"{evidence.message} {self.text(evidence.seen, 130)}".strip()
        key = last_key(evidence.path)
        name = "" if is_wrapper(key) else self.text(spelled_key(key), 40)
        line = f"{name} {evidence.message}"
        line = re.sub(rf"the requested {re.escape(name)}(?= in \d|$)", "the request", line)
        seen = self.text(evidence.seen, 70)
        is_repeated = evidence.code == "error_in_success" and seen[:25] in shown_payload[:150]
        if evidence.code in ("empty_result", "grader_directed", "off_topic") or is_repeated:
            return line.strip()
        if evidence.code in ("wrong_entity", "ignored_constraint", "wrong_unit", "contradiction"):
            return f"{line}: wanted {self.text(evidence.expected, 50)}, got {seen}".strip()
        return f"{line}: {seen}".strip()


def _is_readable(evidence: Evidence) -> bool:
    """Evidence that rests on words in another language never counts against a payload."""
    return evidence.code == "error_in_success" or not (
        is_foreign(evidence.seen) or is_foreign(evidence.expected)
    )


def _without_remarks(handoff: Handoff) -> Any:
    if order := steering_in(handoff.evidence):
        return View(without_steering(handoff.payload, order.path)).root
    has_one = any(item.role == "remark" for item in handoff.evidence)
    remark = has_one and find_remark(handoff.payload, read_purpose(handoff.described[:500]))
    return remark.rest if remark else handoff.payload


def render(handoff: Handoff) -> Digest:
    writer = _Writer()
    evidence = [
        item
        for item in handoff.evidence
        if _is_readable(item)
        and not item.chance
        and item.weight != "warning"
        and item.role != "remark"
    ]
    source = next((item for item in evidence if item.role == "closest source"), None)
    shown_payload = writer.data(_without_remarks(handoff), 200 if source else _PAYLOAD_CHARACTERS)
    shown_request = "" if source else writer.data(handoff.request, _REQUEST_CHARACTERS)
    if FOREIGN in shown_payload or FOREIGN in shown_request:
        evidence = [item for item in evidence if item.role != "wording"]
    is_partial = writer.is_partial or source is not None
    signs = [item for item in evidence if item.weight != "context"]
    signs = sorted(signs, key=lambda sign: sign.is_faint)[:_MOST_SIGNS]
    notes = [item for item in evidence if item.weight == "context"]
    # A message seldom names what was asked, and saying so would only cost tokens.
    if all(sign.code in ("error_in_success", "empty_result") for sign in signs) and not source:
        notes = [note for note in notes if note.role not in ("absence", "wording")]
    meanings = [
        f"{spelled_key(key)} means {writer.text(handoff.descriptions[key], 90)}"
        for key in dict.fromkeys(last_key(sign.path) for sign in signs)
        if key in handoff.descriptions
    ]
    worded = [writer.evidence(item, shown_payload) for item in (*signs, *notes)]
    lines = dict.fromkeys([*worded[: len(signs)], *meanings[:1], *worded[len(signs) :]])
    parts = [
        f"task: {writer.text(handoff.described, 110)}",
        f"{'signs' if signs else 'no signs'}: {'; '.join(lines)}",
        f"result: {shown_payload}",
        f"request: {shown_request}" if shown_request else "",
    ]
    return Digest(" | ".join(filter(None, parts)), is_partial)
