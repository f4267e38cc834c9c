"""Records that hold only defaults or stand-ins."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from handoff_watchdog.checks.registry import EVEN_CONTENT, check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import shown, word_set
from handoff_watchdog.payload.view import is_wrapper

_STAND_INS = frozenset(
    {"", "n/a", "not available", "not set", "not specified", "no data", "00:00", "00:00:00"}
) | word_set(
    "- -- --- ? ... unknown default none null nil na nan undefined string str tbd todo empty "
    "placeholder unspecified unavailable missing untitled unnamed xxx"
)
_ZEROS = word_set("0 0.0 0.00 -1")
_EPOCH = regex(r"1970-01-01|0001-01-01|0000-00-00|1900-01-01|0{8}-0{4}")
_SAMPLE = regex(
    r"(?:(?:john|jane) doe|(?:test|sample|dummy|mock|fake|default|placeholder|example|fallback"
    r"|unknown)(?:[ _-]\w+){0,2}|foo|bar|baz|lorem ipsum.*|123 main st\w*|(?:test|user"
    r"|foo)@\w+\.com)"
)
_COORDINATES = word_set("lat latitude lon lng long longitude")


@check(
    "impossible_zeros",
    code="default_fallback",
    fires={"embedding": [0, 0, 0, 0]},
    quiet={"embedding": [0, 0, 0, 1]},
)
def zero_vectors(survey: Survey) -> Iterator[Evidence]:
    """Some zeros are never real: an embedding of them, or an address geocoded to 0, 0."""
    for path, numbers in survey.payload.lists:
        is_zeros = len(numbers) > 3 and all(number == 0 for number in numbers)
        if is_zeros and "embed" in f"{last_key(path).lower()} {survey.purpose.text}":
            yield Evidence("default_fallback", path, "is all zeros", "an embedding", "zeros")
            return
    for path, record in survey.payload.objects if survey.purpose.geocodes else ():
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


@check(
    "default_record",
    code="default_fallback",
    fires={"name": "", "city": "unknown", "plan": "N/A"},
    quiet={"name": "Kim", "city": "unknown", "plan": "pro"},
    kinds=EVEN_CONTENT,
)
def defaults(survey: Survey) -> Iterator[Evidence]:
    """A record that holds mostly blanks and stand-ins."""
    # In a record of flags, the flags are the data.
    flags = sum(isinstance(column.values[0], bool) for column in survey.payload.content)
    if flags > max(3, len(survey.payload.content) / 2):
        return
    # The cursors and counts of an empty page are blank for a good reason.
    lists = [rows for _, rows in survey.payload.lists]
    if lists and not any(lists) and (survey.purpose.searches or not survey.handoff.purpose):
        return
    asked = {v for ask in survey.asks for v in ask.values if type(v) is str or (v and ask.is_id)}
    asked_keys = {ask.column.words for ask in survey.asks}
    # A record is a row of the outermost list, or else everything outside lists.
    records: dict[Path, list[tuple[str, Any]]] = defaultdict(list)
    real: dict[Path, int] = defaultdict(int)
    for column in survey.payload.content:
        first = column.paths[0]
        # Cells of a grid have no names to be defaults of.
        if len(first) > 1 and all(isinstance(step, int) for step in first[-2:]):
            return
        index = next((i for i, step in enumerate(first) if isinstance(step, int)), None)
        is_row = index is not None and all(map(is_wrapper, first[:index]))
        is_row |= index == 1 and len(column.values) > 2
        cut = index + 1 if index is not None and is_row else 0
        kinds = {value: _kind_of_default(value) for value in set(column.values)}
        may_echo = column.words in asked_keys
        for path, value in zip(column.paths, column.values, strict=True):
            if value in asked or (
                value and value in survey.given_values and kinds[value] == "sample"
            ):
                continue
            if isinstance(value, bool) or value in ("True", "False"):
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
    # Services fill most of a wide record with null, and their test accounts with samples.
    filled = sum(kind != "null" for kind, _ in found)
    if real[path] and filled < total / 2:
        return
    is_of_no_weight = len(survey.substance) > 2 or survey.is_verbatim
    if total == 1 and (found[0][1] in (None, "None", "") or is_of_no_weight):
        return
    zeros = sum(kind == "zero" for kind, _ in found)
    if zeros == len(found) < total:
        return
    stand_ins = sum(kind == "stand-in" for kind, _ in found)
    share = "all" if len(found) == total else "most" if len(found) > total / 2 else "some"
    what = "zero" if zeros == len(found) else "defaults"
    is_sparse = not survey.handoff.purpose and real[path] > 0
    is_the_only_record = not (any(real.values()) or survey.purpose.extracts)
    yield Evidence(
        "default_fallback",
        path,
        f"{share} values are {what} ({len(found)} of {total})",
        "real values",
        ", ".join(sorted({shown(value) for _, value in found})[:4]),
        proof_if(share == "all" and total >= 4 and stand_ins >= 3 and is_the_only_record),
        is_faint=len(found) < max(3, 0.75 * total) or filled <= zeros or is_sparse,
    )
