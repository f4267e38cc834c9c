"""A failure that was returned as if it were a result.

`text.failure` reads the payload. Here the edge's purpose decides how much that reading proves.
"""

import re
from collections.abc import Iterator
from typing import Any

from handoff_watchdog.checks.registry import EVEN_CONTENT, check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, shown, word_set
from handoff_watchdog.payload.plain import leaves
from handoff_watchdog.payload.view import Column, is_status_key, is_wrapper, says_all_well
from handoff_watchdog.payload.words import fold
from handoff_watchdog.text.failure import Failure, did_fail, likeliest_failure

_ERROR_KEYS = word_set("error err errmsg errcode errno exception fault")
_FAILED = word_set("error fail failed failure unauthorized forbidden timeout denied")
_DETAILS = word_set(
    "message msg code description detail text type reason info title name status path location "
    "line column extension trace stack traceback instance timestamp retry after url documentation "
    "hint note information more summary class"
)
_PAGE = regex(r"\s*(?:<[?!](?!doctype html)[^>]{0,300}>\s*){0,5}<(?:!doctype html|html[\s>])", re.I)
_PAGE_HEADING = regex(r"<(?:title|h1)[^>]{0,200}>([^<]{1,200})", re.IGNORECASE)
_STATUS_LINE = regex(r"\W{0,3}(?:HTTP\S{0,4} |Error )?[45]\d\d\W{1,3}[A-Z][\w -]{3,40}\W{0,3}")
_LONGEST_ERROR = 3000
_FULL_RECORD = 6
# In log-odds.
_DOUBTFUL, _SURE = 0.0, 2.0


@check(
    "failure_report",
    code="error_in_success",
    fires={"error": "Rate limited"},
    quiet={"error": None, "data": [1]},
    kinds=EVEN_CONTENT,
)
def failure_reports(survey: Survey) -> Iterator[Evidence]:
    """A result that reports a failure, by its envelope or in its words."""
    root = survey.payload.root
    if isinstance(root, dict) and root.get("isError") is True:
        yield Evidence(
            "error_in_success", ("isError",), "reports a failure", "a result", _said(root, True)
        )
        return
    failure = likeliest_failure(root)
    if not failure:
        return
    # The grader's second opinion is of use only on words that the node itself chose.
    if failure.odds < _DOUBTFUL and (survey.kind == "content" or not failure.place.text):
        return
    place = failure.place
    is_under_error = any(map(_names_an_error, place.keys))
    is_declared = failure.is_declared or (is_under_error and failure.odds > _SURE)
    is_envelope = is_declared and len(place.keys) == sum(type(step) is str for step in place.path)
    if survey.is_verbatim and not (is_envelope or _fetch_failed(survey, str(place.value))):
        return
    # A list of errors is reported as a whole.
    ends = (at for at, step in enumerate(place.path, 1) if _names_an_error(step))
    path = place.path[: next(ends, None)]
    data = [column for column in survey.substance if _is_data(column, path)]
    # A full record that mentions a failure, such as a delivery's, is what was asked for.
    if len(data) > _FULL_RECORD and not (is_under_error or survey.purpose.acts):
        return
    if is_envelope:
        message = f"reports a failure {'beside data' if data else 'and holds no data'}"
        seen = _said(_at(root, path[:-1]), place.value)
    else:
        message = "is an error message" if failure.odds > _SURE else "may report a failure"
        seen = shown(place.value)
    may_be_the_answer = _may_be_the_answer(survey, failure, path, is_envelope)
    is_alone = all(map(is_wrapper, path[:-1])) and not data
    is_certain = is_declared and is_alone and _is_plain(failure) and not may_be_the_answer
    yield Evidence(
        "error_in_success",
        path,
        message,
        "a result",
        seen,
        proof_if(is_certain),
        is_faint=not is_declared,
        role="failure" if is_declared else "message",
        leaning=min(failure.odds, 0) if may_be_the_answer else failure.odds,
    )


def _is_plain(failure: Failure) -> bool:
    place = failure.place
    if place.text and any(map(_names_an_error, place.keys)):
        return not says_all_well(place.text)
    # A state such as "declined" may be the answer of any node.
    return failure.odds > _SURE and (place.kind != "word" or place.text.lower() in _FAILED)


def _names_an_error(step: str | int) -> bool:
    return not _ERROR_KEYS.isdisjoint(key_words(str(step)))


def _at(value: Any, path: Path) -> Any:
    for step in path:
        value = value if isinstance(value, str) else value[step]
    return value


def _said(record: Any, value: Any) -> str:
    """A flag or a code says little, so show the message that came with it."""
    texts = (leaf for leaf in leaves([value, record]) if isinstance(leaf, str) and " " in leaf)
    return shown(next(texts, value))


def _is_data(column: Column, failure: Path) -> bool:
    if column.paths[0][: len(failure)] == failure or any(map(_names_an_error, column.keys)):
        return False
    # Nothing done, and a count of what failed, are how a batch describes its error.
    if "failed" in column.words or column.values == [0] or column.keys[:1] == ("details",):
        return False
    return column.in_rows or not (is_status_key(column.name) or _DETAILS.issuperset(column.words))


def _may_be_the_answer(survey: Survey, failure: Failure, path: Path, is_envelope: bool) -> bool:
    """Whether the node may have been asked for this: a log's text, a job's state, a yes or no."""
    purpose, place = survey.purpose, failure.place
    if purpose.reports_errors:
        return True
    if place.kind in ("false", "0") and {"ok", "success"}.isdisjoint(
        key_words("_".join(place.keys))
    ):
        return not (purpose.acts or purpose.makes)
    if is_envelope or (place.kind == "word" and place.keys):
        record = _at(survey.payload.root, path[:-1])
        fields = record if isinstance(record, dict) else {}
        states = [
            value
            for key, value in fields.items()
            if key.lower() in ("status", "state", "ok", "success")
        ]
        is_in_a_state = any(
            str(state).isalpha() and str(state).lower() != "error" for state in states
        )
        names_its_subject = any(
            not survey.given_values.isdisjoint(map(str, column.values[:1]))
            for column in survey.payload.content
        )
        # A record that is looked up may be in any state.
        is_a_record = names_its_subject or len(survey.substance) > 2
        is_looked_up = purpose.looks_up and not purpose.runs and is_in_a_state and is_a_record
        return is_looked_up or bool(purpose.reports_states and states)
    text = str(place.value)
    is_quoted = fold(text[:40]) in survey.given_folded or any(
        " " in asked and fold(asked) in fold(text[:60]) for asked in survey.given_values
    )
    is_output = survey.kind == "content" and (text.count("\n") > 2 or purpose.runs)
    shows_text = purpose.reports_states or purpose.shows_output
    return is_quoted or is_output or shows_text or len(text) > _LONGEST_ERROR


def _fetch_failed(survey: Survey, text: str) -> bool:
    """Fetched words may say anything, but seldom name the very thing that was fetched."""
    names_it = any(len(value) > 3 and value in text for value in survey.given_values)
    is_one_line = len(survey.substance) == 1 and len(text) < 300 and "\n" not in text.strip()
    is_spoken = (
        is_one_line and not is_wrapper(name := survey.substance[0].name) and is_status_key(name)
    )
    return is_one_line and bool(names_it or is_spoken or _STATUS_LINE.fullmatch(text))


@check(
    "error_markup",
    code="error_in_success",
    fires="<!DOCTYPE html><title>Sign in</title>",
    quiet="<b>12.50</b>",
    purpose="Get the price.",
    kinds=EVEN_CONTENT,
)
def web_pages(survey: Survey) -> Iterator[Evidence]:
    """A web page in place of data."""
    for path, text in survey.payload.texts if len(survey.substance) <= 4 else ():
        if text[:1] not in "< \r\n" or not _PAGE.match(text):
            continue
        found = _PAGE_HEADING.search(text[:20_000])
        heading = found[1].strip() if found else ""
        is_wanted = (
            survey.kind == "content"
            or survey.purpose.wants_a_page
            or survey.purpose.handles_raw_text
            or re.search(r"html|https?://", survey.given_folded + str(path).lower())
        )
        is_an_error = did_fail(heading)
        if is_an_error or not survey.is_verbatim:
            is_alone = len(survey.payload.content) == 1
            weight = proof_if(
                is_alone and not is_wanted and (survey.handoff.purpose or is_an_error)
            )
            seen = f"a page headed {shown(heading)}" if heading else "a page"
            yield Evidence(
                "error_in_success", path, "is a web page", "data", seen, weight, role="failure"
            )
