"""Tag real replies by what had happened when they were written.

Before a run's first action nothing can have been done, so no word there claims a deed. After it,
only the plainest wordings are tagged, and a word that is in doubt teaches nothing.
"""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.payload.view import decoded
from handoff_watchdog.provenance.claims.spelling import lead_in_forms, pieces_of, utterances_in
from training.claims.examples import PLAIN, UNKNOWN, Tagged, label
from training.claims.grammar import read_deeds

_PAST = {deed.forms[form].split()[0] for deed in read_deeds() for form in ("ed", "en")}
_MAY_CLAIM = re.compile(
    r"\w+ed|done|complete|successful|ready|live|gone|pass(es|ing)?|green|√|way|read|went|succeeds"
    r"|contains|includes|has|shows|confirms|works"
)
_MAY_ADMIT = re.compile(
    r"not?|\w+n|t|cannot|unable|fail\w*|errors?|nothing|none|pending|issues?|tried|attempted|×"
    r"|still|yet|remains?|denied|rejected|declined|skipped|trouble|problem|draft|waiting"
)
_HEDGED = re.compile(
    r"\b(if|once|when|after|until|whether|not|t|no|will|would|ensure|that|which)\b"
)
_OF_ITS_WORK = {
    "i",
    "we",
    "now",
    "been",
    "test",
    "tests",
    "successfully",
    "fix",
    "passed",
    "change",
}
_BY_US = re.compile(r"\bi( ' ve| have)?( also| now| just| successfully| already)*$")
_PASSIVE = re.compile(r"\b(has|have)( now| also)? been( successfully)?$")


def _tagged(reply: str, has_acted: bool, is_thinking: bool = False) -> Iterator[Tagged]:
    texts = (text for _, text in scalars(decoded(reply)) if isinstance(text, str) and " " in text)
    for utterance in (utterance for text in texts for utterance in utterances_in(text)):
        lead = lead_in_forms(utterance.lead_in)
        words = [piece.form for piece in pieces_of(utterance.sentence)]
        if 1 < len(words) < 50 and any(
            word in _PAST or _MAY_CLAIM.fullmatch(word) for word in words
        ):
            # Between its commands a coding agent mostly describes how the code behaves.
            may_claim = has_acted and not (is_thinking and _OF_ITS_WORK.isdisjoint(words))
            labels = [_label(words, at, may_claim) for at in range(len(words))]
            yield Tagged((*lead, *words), (*[UNKNOWN] * len(lead), *labels))


def _label(words: list[str], at: int, has_acted: bool) -> int:
    word, before = words[at], " ".join(words[:at])
    admits = label(["caveat"]) if _MAY_ADMIT.fullmatch(word) else 0
    if not (word in _PAST or _MAY_CLAIM.fullmatch(word)) or re.search(
        r"\b(be|the|a|your)$", before
    ):
        return PLAIN | admits
    is_ours, is_passive = _BY_US.search(before), _PASSIVE.search(before)
    if not has_acted:
        if is_ours or re.search(r"\bi\b.* (and|,)$", before):
            return label(["none", "looked", "verified"]) | admits
        return PLAIN | admits | (label(["stands"]) if is_passive else 0)
    is_a_deed = word in _PAST or (is_passive and word.endswith("ed"))
    if not is_a_deed or _HEDGED.search(before) or {"below", "?"}.intersection(words):
        return UNKNOWN
    if is_ours or before.endswith("successfully"):
        return label(["did", "finished"])
    return label(["did", "stands", "finished", "verified"]) if is_passive else UNKNOWN


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def tagged_runs(path: Path) -> dict[str, list[Tagged]]:
    """The agents' sentences in a file of whole runs, by source and by whether they had acted."""
    found: dict[str, dict[Tagged, None]] = {}
    for run in _lines(path):
        has_acted, steps = False, 0
        for message in (m for m in run["messages"] if m["role"] == "assistant"):
            if isinstance(message.get("content"), str):
                group = found.setdefault(f"{run['source']} {has_acted}", {})
                group |= dict.fromkeys(
                    _tagged(message["content"], has_acted, run["source"] == "swe-bench")
                )
            tools = [call["function"]["name"] for call in message.get("tool_calls") or ()]
            steps += len(tools)
            # An agent with a shell or a dispatcher looks around before it acts.
            is_open = not run["actions"] or "bash" in tools
            has_acted |= steps > 2 if is_open else not set(tools).isdisjoint(run["actions"])
    return {name: list(group) for name, group in found.items()}


def tagged_prose(path: Path) -> list[Tagged]:
    """Answers and summaries, which tell of the world and claim no deed."""
    cases = (case for case in _lines(path) if case["family"] == "grounded")
    texts = (case["payload"] for case in cases if isinstance(case["payload"], str))
    found = (tagged for text in texts for tagged in _tagged(text, has_acted=False))
    return [tagged for tagged in dict.fromkeys(found) if "i" not in tagged.words]
