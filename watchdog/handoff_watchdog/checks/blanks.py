"""Empty payloads, and records that hold only defaults."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from handoff_watchdog.checks.survey import EXTRACTS, Survey, context, stems
from handoff_watchdog.checks.view import is_wrapper
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.text import key_words, shown, word_set

_STAND_INS = frozenset(
    {"", "n/a", "not available", "not set", "not specified", "no data", "00:00", "00:00:00"}
) | word_set(
    "- -- --- ? ... unknown default none null nil na nan undefined string str tbd todo empty "
    "placeholder unspecified unavailable missing untitled unnamed xxx"
)
_ZEROS = word_set("0 0.0 0.00 -1")
_EPOCH = re.compile(r"1970-01-01|0001-01-01|0000-00-00|1900-01-01|0{8}-0{4}")
_SAMPLE = re.compile(
    r"(?:(?:john|jane) doe|(?:test|sample|dummy|mock|fake|default|placeholder|example|fallback"
    r"|unknown)(?:[ _-]\w+){0,2}|foo|bar|baz|lorem ipsum.*|123 main st\w*|(?:test|user"
    r"|foo)@\w+\.com)"
)
_ONLY_A_FRAME = re.compile(
    r"(?:#{1,4} [^\n]*+\s*+){2,}|\w+(?:,\w+)+\r?\n|[^\n`]*\s*```\w*\s*```\s*"
    r"|\|[^\n]*\n[|: -]+\s*|[^\n]{10,}:\s*"
)
_USUALLY_EMPTY = word_set("error warning tag label meta metadata note message")
_MAKES = word_set(
    "book reserve buy purchase order create make schedule rent play write draft generate plan "
    "produce build compose summarise summarize translate answer convert calculate compute"
)
_SEARCHES = word_set("search find list browse explore query filter discover detect scan match")
_MAY_FIND_NOTHING = stems("search matching")
_GETS_MANY = re.compile(
    r"(?:get|fetch|return|retrieve|show)s? (?:(?:all|the) ){0,2}(?:(?!an? )\w+ )?"
    r"(?!detail|content|statu|setting)\w+[^\Ws]s\b"
)
_GEOCODES = stems(r"geocod geolocat coordinates\s(?:of|for)")
_COORDINATES = word_set("lat latitude lon lng long longitude")
_ACTS = word_set("delete remove send save store notify log close clear stop set put publish mark")
_HISTORY = word_set("record entry item row event")
STATE_WORDS = word_set("status state stage phase standing lifecycle")
_TALLIES = word_set("count total num")


def is_empty(value: Any) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())


def empties(survey: Survey) -> Iterator[Evidence]:
    view = survey.payload
    hollow = [(path, value) for path, value in (*view.lists, *view.objects) if not value]
    hollow = [
        (path, value)
        for path, value in hollow
        if not path or _USUALLY_EMPTY.isdisjoint(key_words(last_key(path)))
    ]
    hollow.sort(key=lambda item: (len(item[0]), str(item[0])))
    blank = [(c.paths[0], c.values[0]) for c in view.content if all(map(is_empty, c.values))]
    if len(blank) == len(view.content) and len(blank) < 3:
        if gaps := hollow or blank:
            path, value = gaps[0]
            message = "is an empty list" if value == [] else "is empty"
            yield Evidence("empty_result", path, message, "content", shown(value), "sign")
            yield from _what_is_owed(survey)
        return
    reported: set[str] = set()
    for path, value in hollow:
        if last_key(path) not in reported and len(reported) < 3:
            reported.add(last_key(path))
            message = "is empty inside a record"
            yield Evidence("empty_result", path, message, "content", shown(value), "sign")
    if hollow:
        yield from _around_a_gap(survey, hollow[0][0])


def _what_is_owed(survey: Survey) -> Iterator[Evidence]:
    verb = next(iter(key_words(survey.purpose)), "")
    if not survey.handoff.purpose:
        yield context("the task is not stated")
    if verb in _MAKES:
        yield context("the task makes something")
    elif verb in _SEARCHES or survey.is_for(_MAY_FIND_NOTHING) or _GETS_MANY.match(survey.purpose):
        yield context("the task is a search")
    elif verb in _ACTS:
        yield context("the task is an action")


def _around_a_gap(survey: Survey, path: Path) -> Iterator[Evidence]:
    """What the rest of its record says about an empty list."""
    own = set(key_words(last_key(path)))
    beside = [column for column in survey.payload.columns if column.paths[0][:-1] == path[:-1]]
    if all(map(is_wrapper, path)):
        yield from _what_is_owed(survey)
    if own & survey.purpose_words or ("history" in survey.purpose_words and own & _HISTORY):
        yield context("the task asks for those rows")
    for column in beside:
        words, value = set(column.words), column.values[0]
        if (
            words & STATE_WORDS
            and isinstance(value, str)
            and value.lower() not in ("ok", "success")
        ):
            yield context("no rows in the state", value)
        elif type(value) is int and value > 0 and words & (_TALLIES | own) and "id" not in words:
            yield context("no rows, yet a count of", f"{value} {' '.join(column.words)}")


def hollow_texts(survey: Survey) -> Iterator[Evidence]:
    """A text with its frame and nothing in it, or a blank among a few real fields."""
    view = survey.payload
    for path, text in view.texts[:30] if len(view.content) <= 8 else ():
        is_blank = not text.strip() and len(view.content) > 1
        if is_blank or (len(text) < 500 and _ONLY_A_FRAME.fullmatch(text)):
            message = "is blank inside a record" if is_blank else "has headings but no content"
            yield Evidence("empty_result", path, message, "content", shown(text), "sign", True)
            return


def zero_vectors(survey: Survey) -> Iterator[Evidence]:
    """Some zeros are never real: an embedding of them, or an address geocoded to 0, 0."""
    for path, numbers in survey.payload.lists:
        is_zeros = len(numbers) > 3 and all(number == 0 for number in numbers)
        if is_zeros and "embed" in f"{last_key(path).lower()} {survey.purpose}":
            yield Evidence("default_fallback", path, "is all zeros", "an embedding", "zeros")
            return
    for path, record in survey.payload.objects if survey.is_for(_GEOCODES) else ():
        place = [value for key, value in record.items() if key.lower() in _COORDINATES]
        if place == [0, 0] and "null island" not in survey.given_folded:
            yield Evidence("default_fallback", path, "is no real place", "coordinates", "0, 0")
            return


def _kind_of_default(value: Any) -> str:
    if value is None:
        return "null"
    if not isinstance(value, str):
        return "zero" if value in (0, -1) else ""
    if len(value) > 40:
        return ""
    text = value.strip().lower()
    if text in _STAND_INS or _EPOCH.match(text):
        return "stand-in"
    return "zero" if text in _ZEROS else "sample" if _SAMPLE.fullmatch(text) else ""


def defaults(survey: Survey) -> Iterator[Evidence]:
    asked = {v for ask in survey.asks for v in ask.values if type(v) is str or (v and ask.is_id)}
    asked_keys = {ask.column.words for ask in survey.asks}
    # A record is a row of the outermost list, or else everything outside lists.
    records: dict[Path, list[tuple[str, Any]]] = defaultdict(list)
    real: dict[Path, int] = defaultdict(int)
    for column in survey.payload.content:
        first = column.paths[0]
        index = next((i for i, step in enumerate(first) if isinstance(step, int)), None)
        is_row = index is not None and all(map(is_wrapper, first[:index]))
        is_row |= index == 1 and len(column.values) > 2
        cut = index + 1 if index is not None and is_row else 0
        kinds = {value: _kind_of_default(value) for value in set(column.values)}
        may_echo = column.words in asked_keys
        for path, value in zip(column.paths, column.values, strict=True):
            if value in asked or isinstance(value, bool) or value in ("True", "False"):
                continue
            if kinds[value]:
                records[path[:cut]].append((kinds[value], value))
            elif not may_echo:
                real[path[:cut]] += 1
    if not records:
        return
    path = max(records, key=lambda p: (len(records[p]) / (len(records[p]) + real[p]), str(p)))
    found = records[path]
    total = len(found) + real[path]
    samples = sum(kind == "sample" for kind, _ in found)
    if (len(found) < total / 2 and samples < 2) or (total == 1 and found[0][1] is None):
        return
    if all(kind == "zero" for kind, _ in found) and len(found) < total:
        return
    stand_ins = sum(kind == "stand-in" for kind, _ in found)
    share = "all" if len(found) == total else "most" if len(found) > total / 2 else "some"
    what = "zero" if all(kind == "zero" for kind, _ in found) else "defaults"
    yield Evidence(
        "default_fallback",
        path,
        f"{share} values are {what} ({len(found)} of {total})",
        "real values",
        ", ".join(sorted({shown(value) for _, value in found})[:4]),
        proof_if(share == "all" and total >= 4 and stand_ins >= 3 and not survey.is_for(EXTRACTS)),
        is_faint=len(found) < max(3, 0.75 * total) or what == "zero",
    )
