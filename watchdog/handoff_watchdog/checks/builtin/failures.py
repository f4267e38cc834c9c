"""A failure inside a success: error envelopes, error text and web pages in place of data."""

import re
from collections.abc import Iterator
from typing import Any

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import key_words, shown, word_set
from handoff_watchdog.payload.numbers import as_number
from handoff_watchdog.payload.plain import leaves
from handoff_watchdog.payload.values import as_bool
from handoff_watchdog.payload.view import Column, is_status_key, is_wrapper, says_all_well
from handoff_watchdog.payload.words import fold

_ERROR_WORDS = word_set("error err errmsg exception fault")
_ERROR_DETAILS = word_set(
    "message msg code description detail text type reason info title name status statu path "
    "location line column extension trace stack traceback instance timestamp retry after url "
    "documentation hint note information"
)
_FAILED = word_set("error fail failed failure unauthorized forbidden timeout denied ko nok")
_ERROR_TEXT = re.compile(
    r"\W{0,5}(?:(?:mcp |tool |api |http |fatal |internal |unexpected |an? )?(?:error|exception)"
    r"(?: ?[:(\[>-]| \d| (?:occurred|executing|calling|while|fetching|running))"
    r"|traceback \(most recent call last\)|[\w.]{1,80}(?-i:Error|Exception)[:(]|fatal:|failed to "
    r"|(?:http/?[\d.]* )?[45]\d\d:? (?:bad |unauthori|forbidden|not found|too many|internal "
    r"|service |gateway))",
    re.IGNORECASE,
)
_PAGE = re.compile(r"\s*(?:<\?xml[^>]{0,100}>\s*)?<(?:!doctype html|html[\s>])", re.IGNORECASE)
_PAGE_HEADING = re.compile(r"<(?:title|h1)[^>]{0,200}>([^<]{1,200})", re.IGNORECASE)


@check(
    "failure_report",
    code="error_in_success",
    fires={"error": "Rate limited"},
    quiet={"error": None, "data": [1]},
)
def failures(survey: Survey) -> Iterator[Evidence]:
    """An error envelope, error text or a web page in place of data."""
    data = _data_columns(survey)
    may_be_the_answer = survey.purpose.reports_on_failures
    for path, record in survey.payload.objects:
        if len(path) > 3:
            continue
        at_the_top = all(is_wrapper(step) for step in path)
        is_batch = len(path) > 0 and isinstance(path[-1], int)
        for key in sorted(record) if at_the_top or (is_batch and len(record) <= 2) else ():
            if _reports_failure(key, record[key]):
                is_protocol = key_words(key) == ("is", "error") or "jsonrpc" in record
                yield Evidence(
                    "error_in_success",
                    (*path, key),
                    "reports a failure" + (" beside data" if data else " and holds no data"),
                    "a result",
                    _error_shown(record, key),
                    proof_if(at_the_top and (is_protocol or not (data or may_be_the_answer))),
                )
                return
    texts = [(path, text) for path, text in survey.payload.texts if len(path) <= 4]
    is_all_there_is = len(survey.payload.content) == 1 and len(texts) == 1
    for path, text in texts:
        if text[:1] in "< \n" and _PAGE.match(text):
            yield _page(survey, path, text, is_all_there_is)
        elif is_all_there_is and _ERROR_TEXT.match(text):
            is_quoted = fold(text[:40]) in survey.given_folded or any(
                ask.relation == "steers"
                and " " in (asked := fold(str(ask.values[0])))
                and asked in fold(text[:60])
                for ask in survey.asks
            )
            is_certain = not (may_be_the_answer or is_quoted or survey.purpose.shows_output)
            message = "is an error message"
            yield Evidence(
                "error_in_success", path, message, "a result", shown(text), proof_if(is_certain)
            )
        elif is_all_there_is and path and len(text) < 300:
            yield context("holds only one text")


def _data_columns(survey: Survey) -> list[Column]:
    """Columns that neither describe an error nor repeat the request."""
    asked = {value for ask in survey.asks for value in ask.values}
    return [
        column
        for column in survey.payload.content
        if not (column.keys and _ERROR_WORDS.intersection(key_words(column.keys[0])))
        and not (column.words and _ERROR_WORDS.intersection(column.words))
        and (
            column.in_rows
            or not (is_status_key(column.name) or _ERROR_DETAILS.issuperset(column.words))
        )
        and any(value not in (None, "") and value not in asked for value in column.values)
    ]


def _reports_failure(key: str, value: Any) -> bool:
    words = key_words(key)
    if words in (("ok",), ("success",), ("succeeded",), ("is", "success"), ("successful",)):
        return as_bool(value) is False
    if words in (("is", "error"), ("has", "error")):
        return as_bool(value) is True
    if words and words[0] in _ERROR_WORDS and _ERROR_DETAILS.issuperset(words[1:]):
        # A number under `errors` counts them; under `error` it may be a measurement.
        is_code = words[-1] == "code"
        return any(
            leaf and not says_all_well(str(leaf)) and (is_code or isinstance(leaf, str))
            for leaf in leaves(value)
        ) or (value is True)
    if words in (("status",), ("code",), ("status", "code"), ("http", "status"), ("result",)):
        if isinstance(value, str) and value.lower() in _FAILED:
            return True
        return words != ("result",) and 400 <= (as_number(value) or 0) < 600
    return False


def _error_shown(record: dict[str, Any], key: str) -> str:
    described = [record[key], *(record[name] for name in sorted(record) if name != key)]
    texts = (leaf for leaf in leaves(described) if isinstance(leaf, str) and " " in leaf)
    return shown(next(texts, record[key]))


def _page(survey: Survey, path: Path, text: str, is_all_there_is: bool) -> Evidence:
    heading = _PAGE_HEADING.search(text[:20_000])
    is_wanted = (
        survey.purpose.wants_a_page
        or survey.purpose.handles_raw_text
        or re.search(r"html|https?://", survey.given_folded + str(path).lower())
    )
    return Evidence(
        "error_in_success",
        path,
        "is a web page",
        "data",
        f"a page headed {shown(heading[1].strip())}" if heading else "a page",
        proof_if(is_all_there_is and not is_wanted),
    )
