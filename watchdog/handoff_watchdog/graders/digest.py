"""Render a handoff as the short text that the built-in grader reads.

Training uses this same function. A change to it, or to the wording of any check's evidence,
needs the grader to be measured again.
"""

import re
from dataclasses import dataclass
from typing import Any

from handoff_watchdog.checks.builtin.steering import STEERING, steering_in, without_steering
from handoff_watchdog.checks.purpose import read_purpose
from handoff_watchdog.checks.remarks import find_remark
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import clip, key_words, spelled_key, word_set
from handoff_watchdog.payload.view import View, is_boilerplate, is_wrapper, says_all_well
from handoff_watchdog.text.language import OTHER_SCRIPT, is_foreign

MAX_TOKENS = 160

_MOST_SIGNS = 3
_PAYLOAD_CHARACTERS = 280
_REQUEST_CHARACTERS = 130
# A text in another language that is longer than this is no error message, and is not read.
_LONGEST_FOREIGN = 200
_FEW_LINES = 3
_OPAQUE = regex(r"(?<![\w-])(?=[A-Za-z_-]*\d)(?=[\d_-]*[A-Za-z])[\w-]{13,}|\d{9,}")
_LINK = regex(r"https?://(?:www\.)?([\w.-]+)\S*")
_CLOCK = regex(r"(?<=\d{4}-\d\d-\d\d)[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?")
_TAG = regex(r"<[/?!][^<>]{0,300}>|<(?:\w{1,20}:)?(\w{1,40})(?: [^<>]{0,300}=[^<>]{0,300})?/?>")
_NOISE = regex(r"""["`*#|\\_=~^]+|-{2,}|[\x00-\x1f\ud800-\udfff]|\[(?:CLS|SEP|PAD|MASK|UNK)\]""")
_UNWORDED = ("remark", "message", "failure")
_OUTCOME = word_set("code status error err errno")
_SUCCESS = word_set("ok success succeeded")


@dataclass(frozen=True, slots=True)
class Digest:
    text: str
    is_partial: bool


def _is_shown(path: Path, value: Any, has_rows: bool) -> bool:
    if isinstance(value, dict | list):
        return isinstance(value, dict) or bool(value) or not is_boilerplate(path, value, has_rows)
    words = key_words(last_key(path))
    if _SUCCESS.intersection(words):
        is_bad_news = value is False
    else:
        is_bad_news = bool(value and _OUTCOME.intersection(words))
        is_bad_news &= value is True or not says_all_well(str(value))
    return is_bad_news or not is_boilerplate(path, value, has_rows)


class _Writer:
    def __init__(self) -> None:
        self.is_partial = False

    def text(self, text: str, limit: int) -> str:
        if not is_foreign(text):
            return self._english(text, limit)
        self.is_partial = True
        if len(text) > _LONGEST_FOREIGN:
            return "long foreign text"
        return f"foreign text {self._english(text, min(limit, 70))}".strip()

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

    def evidence(self, evidence: Evidence) -> str:
        if evidence.weight == "context":
            return f"{evidence.message} {self.text(evidence.seen, 130)}".strip()
        key = last_key(evidence.path)
        name = "" if is_wrapper(key) else self.text(spelled_key(key), 40)
        line = f"{name} {evidence.message}"
        line = re.sub(rf"the requested {re.escape(name)}(?= in \d|$)", "the request", line)
        seen = self.text(evidence.seen, 70)
        if evidence.code in ("empty_result", "grader_directed", "off_topic"):
            return line.strip()
        if evidence.code in ("wrong_entity", "ignored_constraint", "wrong_unit", "contradiction"):
            return f"{line}: wanted {self.text(evidence.expected, 50)}, got {seen}".strip()
        return f"{line}: {seen}".strip()


def _is_worded(evidence: Evidence) -> bool:
    """The encoder reads a message or a failure for itself, as a second opinion."""
    if evidence.chance or evidence.weight == "warning" or evidence.role in _UNWORDED:
        return False
    # Evidence that rests on words in another language never counts against a payload.
    return not (is_foreign(evidence.seen) or is_foreign(evidence.expected))


def _without_remarks(handoff: Handoff) -> Any:
    if order := steering_in(handoff.evidence):
        return View(without_steering(handoff.payload, order.path)).root
    has_one = any(item.role == "remark" for item in handoff.evidence)
    remark = has_one and find_remark(handoff.payload, read_purpose(handoff.described[:500]))
    return remark.rest if remark else handoff.payload


def _failure_first(payload: Any, handoff: Handoff) -> Any:
    """The digest has room for only the start of a wide record."""
    keys = (e.path[0] for e in handoff.evidence if e.code == "error_in_success" and e.path)
    key = next(keys, None) if isinstance(payload, dict) else None
    return {key: payload[key], **payload} if key is not None and key in payload else payload


def render(handoff: Handoff) -> Digest:
    """The purpose, the first few signs, and the start of the payload and of the request."""
    writer = _Writer()
    evidence = [item for item in handoff.evidence if _is_worded(item)]
    payload = _failure_first(_without_remarks(handoff), handoff)
    shown_payload = writer.data(payload, _PAYLOAD_CHARACTERS)
    shown_request = writer.data(handoff.request, _REQUEST_CHARACTERS)
    is_partial = writer.is_partial
    signs = [item for item in evidence if item.weight != "context"]
    signs = sorted(signs, key=lambda sign: sign.is_faint)[:_MOST_SIGNS]
    notes = [item for item in evidence if item.weight == "context"]
    # An empty or very short result seldom names what was asked, and saying so costs tokens.
    if all(sign.code == "empty_result" for sign in signs) and (signs or len(shown_payload) < 40):
        notes = [note for note in notes if note.role != "absence"]
    meanings = [
        f"{spelled_key(key)} means {writer.text(handoff.descriptions[key], 90)}"
        for key in dict.fromkeys(last_key(sign.path) for sign in signs)
        if key in handoff.descriptions
    ]
    worded = [writer.evidence(item) for item in (*signs, *notes)]
    lines = dict.fromkeys([*worded[: len(signs)], *meanings[:1], *worded[len(signs) :]])
    parts = [
        f"task: {writer.text(handoff.described, 110)}",
        f"{'signs' if signs else 'no signs'}: {'; '.join(lines)}",
        f"result: {shown_payload}",
        f"request: {shown_request}",
    ]
    return Digest(" | ".join(parts), is_partial)
