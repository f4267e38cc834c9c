"""A failure that the payload declares: by its envelope, its opening words or its markup."""

import re
from collections.abc import Iterator
from typing import Any

from handoff_watchdog.checks.failure_words import sounds_like_failure
from handoff_watchdog.checks.registry import EVEN_CONTENT, check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, Weight, proof_if
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import key_words, shown, word_set
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.numbers import as_number
from handoff_watchdog.payload.plain import leaves
from handoff_watchdog.payload.values import as_bool
from handoff_watchdog.payload.view import Column, is_status_key, is_wrapper, says_all_well
from handoff_watchdog.payload.words import fold

_ERROR_WORDS = word_set("error err errmsg errcode errno exception fault")
ERROR_DETAILS = word_set(
    "message msg code description detail text type reason info title name status statu path "
    "location line column extension trace stack traceback instance timestamp retry after url "
    "documentation hint note information more summary class"
)
_FAILED = word_set("error fail failed failure unauthorized forbidden timeout denied ko nok")
_SUCCESS_FLAGS = (("ok",), ("success",), ("succeeded",), ("is", "success"), ("successful",))
_STATUSES = (("status",), ("code",), ("status", "code"), ("http", "status"), ("result",), ("stat",))
_ERROR_TEXT = re.compile(
    r"\W{0,5}(?:(?:mcp |tool |api |http |fatal |internal |unexpected |an? )?(?:error|exception)"
    r"(?: ?[:(\[>]| - | \d| (?:occurred|executing|calling|while|fetching|running))"
    r"|traceback \(most recent call last\)|[\w.]{0,80}\w(?-i:Error|Exception)[:(]|fatal:|failed to "
    r"|(?:http/?[\d.]* )?[45]\d\d:? (?:bad |unauthori|forbidden|not found|too many|internal "
    r"|service |gateway))",
    re.IGNORECASE,
)
_PROLOGUE = r"\s*(?:<[?!](?!doctype html)[^>]{0,300}>\s*){0,5}"
_PAGE = re.compile(rf"{_PROLOGUE}<(?:!doctype html|html[\s>])", re.IGNORECASE)
_PAGE_HEADING = re.compile(r"<(?:title|h1)[^>]{0,200}>([^<]{1,200})", re.IGNORECASE)
_XML_ERROR = re.compile(
    rf"{_PROLOGUE}((?:<[^>]{{1,600}}>\s*){{0,4}}?)<(?:\w{{1,20}}:)?"
    r"(?:errors?(?:response)?|fault|exception(?:report)?)(?:\s[^>]{0,600})?(?<!/)>(?!\s*</)",
    re.IGNORECASE,
)
_LONGEST_ERROR = 3000


def _failure(path: Path, message: str, seen: str, weight: Weight = "sign") -> Evidence:
    return Evidence("error_in_success", path, message, "a result", seen, weight)


@check(
    "failure_report",
    code="error_in_success",
    fires={"error": "Rate limited"},
    quiet={"error": None, "data": [1]},
    kinds=EVEN_CONTENT,
)
def failure_reports(survey: Survey) -> Iterator[Evidence]:
    """An envelope that reports an error."""
    for path, record in survey.payload.objects:
        if len(path) > 3:
            continue
        at_the_top = all(is_wrapper(step) for step in path)
        is_of_a_batch = bool(path) and isinstance(path[-1], int) and len(record) <= 3
        for key in sorted(record) if at_the_top or is_of_a_batch else ():
            if _reports_failure(key, record[key]):
                has_data = any(map(_is_data, survey.substance))
                is_protocol = key_words(key) == ("is", "error") or "jsonrpc" in record
                is_certain = is_protocol or not (has_data or _may_be_well(survey, record))
                message = "reports a failure " + (
                    "beside data" if has_data else "and holds no data"
                )
                seen = _error_shown(record, key)
                yield _failure((*path, key), message, seen, proof_if(at_the_top and is_certain))
                return


def _may_be_well(survey: Survey, record: dict[str, Any]) -> bool:
    """What was asked about may be in a failed state, and a code of zero is no error."""
    values = {key_words(key): str(value) for key, value in record.items()}
    states_a_state = any(words in values for words in (*_STATUSES, *_SUCCESS_FLAGS))
    if survey.purpose.reports_errors or (survey.purpose.reports_states and states_a_state):
        return True
    is_the_record = any(is_id_key(k) and v in survey.given_values for k, v in values.items())
    has_a_state = values.get(("status",), "").isalpha() and ("error",) not in values
    has_code_zero = "0" in (values.get(("errcode",)), values.get(("error", "code")))
    return (is_the_record and has_a_state) or (has_code_zero and ("error",) not in values)


def _is_data(column: Column) -> bool:
    describes_an_error = any(_ERROR_WORDS.intersection(key_words(key)) for key in column.keys)
    describes_an_error |= bool(column.keys) and key_words(column.keys[0]) == ("detail",)
    # Nothing done, and a count of what failed, are how a batch describes its error.
    describes_an_error |= "failed" in column.words or column.values == [0]
    is_a_detail = is_status_key(column.name) or ERROR_DETAILS.issuperset(column.words)
    return not describes_an_error and (column.in_rows or not is_a_detail)


def _reports_failure(key: str, value: Any) -> bool:
    words = key_words(key)
    if words in _SUCCESS_FLAGS:
        return as_bool(value) is False
    if words in (("is", "error"), ("has", "error")):
        return as_bool(value) is True
    if words and words[0] in _ERROR_WORDS and ERROR_DETAILS.issuperset(words[1:]):
        # A number under `errors` counts them; under `error` it may be a measurement.
        is_code = words[-1] in ("code", "errcode", "errno")
        return any(
            leaf and not says_all_well(str(leaf)) and (is_code or isinstance(leaf, str))
            for leaf in leaves(value)
        ) or (value is True)
    if words in _STATUSES:
        if isinstance(value, str) and value.lower() in _FAILED:
            return True
        return words != ("result",) and 400 <= (as_number(value) or 0) < 600
    return False


def _error_shown(record: dict[str, Any], key: str) -> str:
    described = [record[key], *(record[name] for name in sorted(record) if name != key)]
    texts = (leaf for leaf in leaves(described) if isinstance(leaf, str) and " " in leaf)
    return shown(next(texts, record[key]))


def _lone_text(survey: Survey) -> list[tuple[Path, str]]:
    is_alone = len(survey.payload.content) == 1 and len(survey.payload.texts) == 1
    return survey.payload.texts if is_alone else []


@check(
    "error_text",
    code="error_in_success",
    fires="Error: timed out",
    quiet="12.50, with no error",
    kinds=EVEN_CONTENT,
)
def error_texts(survey: Survey) -> Iterator[Evidence]:
    """Nothing but a text that opens as error messages do."""
    for path, text in _lone_text(survey) if not survey.is_verbatim else ():
        if _ERROR_TEXT.match(text):
            is_quoted = fold(text[:40]) in survey.given_folded or any(
                " " in asked and fold(asked) in fold(text[:60]) for asked in survey.given_values
            )
            may_be_the_answer = (
                survey.purpose.reports_errors
                or survey.purpose.reports_states
                or survey.purpose.shows_output
                or (survey.kind == "content" and (text.count("\n") > 2 or survey.purpose.runs))
                or len(text) > _LONGEST_ERROR
            )
            weight = proof_if(not (may_be_the_answer or is_quoted))
            yield _failure(path, "is an error message", shown(text), weight)


@check(
    "error_markup",
    code="error_in_success",
    fires="<response><error>No such city</error></response>",
    quiet="<response><error/><city>Oslo</city></response>",
    kinds=EVEN_CONTENT,
)
def error_markup(survey: Survey) -> Iterator[Evidence]:
    """A web page in place of data, or XML that opens with an error."""
    for path, text in survey.payload.texts if len(survey.substance) <= 4 else ():
        if text[:1] not in "< \r\n":
            continue
        if _PAGE.match(text):
            yield from _page(survey, path, text)
        elif not survey.is_verbatim and (found := _XML_ERROR.match(text)):
            words = re.sub(r"<[^>]*>", " ", text[found.end() : found.end() + 2000]).split()
            yield _failure(path, "is XML that reports a failure", shown(" ".join(words[:30])))


def _page(survey: Survey, path: Path, text: str) -> Iterator[Evidence]:
    found = _PAGE_HEADING.search(text[:20_000])
    heading = found[1].strip() if found else ""
    is_wanted = (
        survey.kind == "content"
        or survey.purpose.wants_a_page
        or survey.purpose.handles_raw_text
        or re.search(r"html|https?://", survey.given_folded + str(path).lower())
    )
    is_an_error = sounds_like_failure(heading) or bool(re.match(r"[45]\d\d\b", heading))
    if is_an_error or not survey.is_verbatim:
        is_certain = (
            _lone_text(survey) and not is_wanted and (survey.handoff.purpose or is_an_error)
        )
        seen = f"a page headed {shown(heading)}" if heading else "a page"
        yield Evidence(
            "error_in_success", path, "is a web page", "data", seen, proof_if(is_certain)
        )
