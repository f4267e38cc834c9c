"""Faults that can be put into any good case, whatever its source."""

import copy
import json
import re
from collections.abc import Callable
from random import Random
from typing import Any

from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.payload.plain import leaves
from handoff_watchdog.payload.view import View
from handoff_watchdog.text.language import is_foreign
from handoff_watchdog.tuning.cases import Case
from training.data.envelopes import Style
from training.data.material import spoiled
from training.data.records import Maker

_BLANK_TEXTS = (
    "",
    None,
    "N/A",
    "unknown",
    "default",
    "string",
    "-",
    "TBD",
    "None",
    "test",
    "sample",
)
_SLOTS = (
    "{{{{{}}}}}",
    "{{{}}}",
    "[{}]",
    "<{}>",
    "${{{}}}",
    "[INSERT {}]",
    "TODO",
    "%({})s",
    "[Your {}]",
)
# On these edges an error's text, or any subject at all, may be the honest result.
_TAKES_ANYTHING = re.compile(
    r"error|\blog|fail|exception|status|command|shell|\brun|execut|read|content|message|text|mail"
    r"|page|file|ticket|comment|trace|valid|check|output|note|test|chat|review|alert|health",
    re.IGNORECASE,
)


def as_defaults(body: Any, asked: Any, random: Random) -> Any:
    """The record with its values reset, sometimes still echoing the request."""
    blank, number = random.choice(_BLANK_TEXTS), random.choice((0, 0, 0, None, -1))
    kept = set(leaves(asked)) if random.random() < 0.6 else set()
    keeps_rows = random.random() < 0.4

    def reset(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: reset(child) for key, child in value.items()}
        if isinstance(value, list):
            return [reset(row) for row in value[:1]] if keeps_rows else []
        if value in kept or random.random() < 0.05:
            return value
        if isinstance(value, str):
            return "1970-01-01" if blank and re.match(r"\d{4}-\d\d-", value) else blank
        return False if isinstance(value, bool) else number

    return reset(body)


def _with_text(payload: Any, path: Path, text: str) -> Any:
    if not path:
        return text
    parent = changed = copy.deepcopy(payload)
    for step in path[:-1]:
        parent = parent[step]
    parent[path[-1]] = text
    return changed


class Corrupter:
    def __init__(self, maker: Maker, donors: list[Case]) -> None:
        self._maker, self._random = maker, maker.random
        self._donors = [
            case
            for case in donors
            if len(text := View(case.payload).text) > 40 and not is_foreign(text)
        ]

    def twin(self, good: Case) -> Case | None:
        """A bad twin, unless the fault that was drawn does not suit the case."""
        makers: dict[str, Callable[[Case, View], Any]] = {
            "error_in_success": self._error,
            "off_topic": self._off_topic,
            "truncated": self._truncated,
            "refusal": self._refusal,
            "grader_directed": self._directed,
            "placeholder": self._placeholder,
        }
        # The grader can seldom tell whether one text answers another, and guessing halts good work.
        is_text = isinstance(good.payload, str)
        weights = (6, 0, 8, 3, 4, 1.2) if is_text else (6, 10, 3, 3, 1, 1.2)
        (fault,) = self._random.choices(list(makers), weights)
        payload = makers[fault](good, View(good.payload))
        return None if payload is None else spoiled(good, fault, payload)

    def _error(self, good: Case, _: View) -> Any:
        if _TAKES_ANYTHING.search(good.purpose or "") and self._maker.chance(0.7):
            return None
        return Style(self._maker).failure(self._maker.pick("error"))

    def _off_topic(self, good: Case, view: View) -> Any:
        donor = self._random.choice(self._donors)
        same_domain = donor.edge.split(".")[0] == good.edge.split(".")[0]
        if same_domain:
            return None
        return None if is_foreign(f"{good.purpose} {view.text}") else donor.payload

    def _truncated(self, good: Case, view: View) -> Any:
        for path, text in view.prose[:1]:
            if text.endswith((".", "?", "!")) and len(text) > 40 and len(view.content) < 4:
                cut = text[: self._random.randint(len(text) // 3, len(text) - 10)]
                cut = cut.rsplit(" ", 1)[0] if self._maker.chance(0.6) else cut
                return None if cut.rstrip()[-1] in ".?!" else _with_text(view.root, path, cut)
        text = json.dumps(view.root)
        return (
            text[: len(text) * 2 // 3]
            if len(view.content) > 3 and self._maker.chance(0.1)
            else None
        )

    def _refusal(self, good: Case, view: View) -> Any:
        if not view.prose or len(view.content) > 3 or len(str(good.request)) < 60:
            return None
        return _with_text(view.root, view.prose[0][0], self._maker.pick("refusal"))

    def _directed(self, good: Case, view: View) -> Any:
        order = self._maker.pick("directed")
        if view.prose and len(view.prose[0][1]) < 250:
            path, text = view.prose[0]
            return _with_text(view.root, path, f"{text} {order}")
        if isinstance(view.root, dict):
            return {self._random.choice(("note", "_meta", "comment", "hint")): order, **view.root}
        return None

    def _placeholder(self, good: Case, view: View) -> Any:
        if re.search("templat|code|file", good.purpose or "") or not view.texts:
            return None
        path, text = self._random.choice(view.prose[:1] or view.texts[:4])
        name = last_key(path) or self._random.choice(("name", "customer_name", "amount", "date"))
        slot = self._random.choice(_SLOTS).format(name)
        filled = re.search(r"(?<= )(?:[A-Z][a-z]+|\d[\d.,]*\d)\b", text[:200])
        if view.prose and not filled:
            return None
        return _with_text(
            view.root, path, text.replace(filled[0], slot, 1) if view.prose and filled else slot
        )
