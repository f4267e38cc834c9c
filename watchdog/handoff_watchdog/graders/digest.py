"""Render a handoff as the short text that the built-in grader reads.

Training uses this same function. A change to it, or to the wording of any check's evidence,
needs the grader to be measured again.
"""

import re
from dataclasses import dataclass
from typing import Any

from handoff_watchdog.checks.builtin.steering import STEERING, steering_in, without_steering
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.text import clip, spelled_key, word_set
from handoff_watchdog.payload.view import View, is_boilerplate, is_wrapper

MAX_TOKENS = 192

_MOST_SIGNS = 4
_PAYLOAD_CHARACTERS = 330
_REQUEST_CHARACTERS = 200
_OPAQUE = re.compile(r"(?<![\w-])(?=[A-Za-z_-]*\d)(?=[\d_-]*[A-Za-z])[\w-]{13,}|\d{9,}")
_LINK = re.compile(r"https?://(?:www\.)?([\w.-]+)\S*")
_CLOCK = re.compile(r"(?<=\d{4}-\d\d-\d\d)[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?")
_NOISE = re.compile(
    r"""["`*#|\\_=~^]+|-{2,}|[\x00-\x1f\ud800-\udfff]|\[(?:CLS|SEP|PAD|MASK|UNK)\]"""
)
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-ZÀ-ɏ]")
_ENGLISH = word_set("the a an of to and is are was in for with on not you your it this that be we")
_OTHER_LANGUAGES = word_set(
    "el la los las del que una por para con es está su le les des est et une pour dans pas vous "
    "nous du au der das und ist nicht ein eine mit für sie wir ihr ihre zu von wurde den dem im "
    "il di che non per della sono è não uma com os foi em seu sua het een van niet op voor zijn "
    "och att är på som nie się jest na ve bir için bu yang dan untuk de en y se al à và của"
)
FOREIGN = "foreign text"


@dataclass(frozen=True, slots=True)
class Digest:
    text: str
    is_partial: bool


def is_foreign(text: str) -> bool:
    sample = text[:300]
    if not sample.isascii() and len(_OTHER_SCRIPT.findall(sample)) > len(sample) / 6:
        return True
    words = re.findall(r"[^\W\d_]+", sample.lower())
    other = sum(word in _OTHER_LANGUAGES or not word.isascii() for word in words)
    english = sum(word in _ENGLISH for word in words)
    return len(words) > 3 and other >= 2 and other > 2 * english and other > len(words) / 8


class _Writer:
    def __init__(self) -> None:
        self.is_partial = False

    def text(self, text: str, limit: int) -> str:
        if is_foreign(text):
            self.is_partial = True
            return FOREIGN
        short = clip(text, 4 * limit)
        if order := STEERING.search(short):
            # The sign says that the order is there; the grader need not read it.
            rest = re.sub(r"^[^.!?\n]*", "", short[order.end() :])
            short = f"{short[: order.start()]} (order){STEERING.sub('', rest)}"
        short = _OPAQUE.sub("id", _CLOCK.sub("", _LINK.sub(r"link \1", short)))
        short = " ".join(_NOISE.sub(" ", _OTHER_SCRIPT.sub("", short)).split())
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
            return self.text(value, budget) or "blank"
        if isinstance(value, float):
            return f"{value:.6g}"
        return {"None": "null", "[]": "empty list", "{}": "empty"}.get(str(value), str(value)[:14])

    def _record(self, record: dict[str, Any], budget: int, path: Path) -> str:
        has_rows = any(isinstance(value, list) for value in record.values())
        fields = {
            key: value
            for key, value in list(record.items())[:60]
            if isinstance(value, dict) or (isinstance(value, list) and (value or is_wrapper(key)))
            or not is_boilerplate((*path, key), value, has_rows)
        } or record  # fmt: skip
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
            return f"{evidence.message} {self.text(evidence.seen, 170)}".strip()
        key = last_key(evidence.path)
        name = "" if is_wrapper(key) else self.text(spelled_key(key), 40)
        line = f"{name} {evidence.message}"
        line = re.sub(rf"the requested {re.escape(name)}(?= in \d|$)", "the request", line)
        if evidence.code in ("empty_result", "grader_directed"):
            return line.strip()
        seen = self.text(evidence.seen, 70)
        if evidence.code in ("wrong_entity", "ignored_constraint", "wrong_unit", "contradiction"):
            return f"{line}: wanted {self.text(evidence.expected, 50)}, got {seen}".strip()
        return f"{line}: {seen}".strip()


def _is_readable(evidence: Evidence) -> bool:
    """Evidence that rests on words in another language never counts against a payload."""
    return evidence.code == "error_in_success" or not (
        is_foreign(evidence.seen) or is_foreign(evidence.expected)
    )


def render(handoff: Handoff) -> Digest:
    writer = _Writer()
    evidence = [
        item
        for item in handoff.evidence
        if _is_readable(item) and not item.chance and item.weight != "warning"
    ]
    source = next((item for item in evidence if item.role == "closest source"), None)
    order = steering_in(handoff.evidence)
    payload = View(without_steering(handoff.payload, order.path)).root if order else handoff.payload
    shown_payload = writer.data(payload, 200 if source else _PAYLOAD_CHARACTERS)
    shown_request = "" if source else writer.data(handoff.request, _REQUEST_CHARACTERS)
    if FOREIGN in shown_payload or FOREIGN in shown_request:
        evidence = [item for item in evidence if item.role != "wording"]
    is_partial = writer.is_partial or source is not None
    signs = [item for item in evidence if item.weight != "context"]
    signs = sorted(signs, key=lambda sign: sign.is_faint)[:_MOST_SIGNS]
    notes = [item for item in evidence if item.weight == "context"]
    meanings = [
        f"{spelled_key(key)} means {writer.text(handoff.descriptions[key], 90)}"
        for key in dict.fromkeys(last_key(sign.path) for sign in signs)
        if key in handoff.descriptions
    ]
    lines = dict.fromkeys(
        [*map(writer.evidence, signs), *meanings[:1], *map(writer.evidence, notes)]
    )
    parts = [
        f"task: {writer.text(handoff.described, 140)}",
        f"{'signs' if signs else 'no signs'}: {'; '.join(lines)}",
        f"result: {shown_payload}",
        f"request: {shown_request}" if shown_request else "",
    ]
    return Digest(" | ".join(filter(None, parts)), is_partial)
