"""A failure that nothing declares. The checks notice its shape, and the grader reads its words."""

import re
from collections.abc import Iterator

from handoff_watchdog.checks.builtin.failures import ERROR_DETAILS
from handoff_watchdog.checks.failure_words import sounds_like_failure
from handoff_watchdog.checks.registry import EVEN_CONTENT, check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import shown, word_set
from handoff_watchdog.payload.numbers import as_number
from handoff_watchdog.payload.plain import UNREAD
from handoff_watchdog.payload.view import Column, is_status_key, is_wrapper, says_all_well

_STATES = word_set("status state result outcome decision stat")
_STATE_KEYS = (("status",), ("state",))
_EXIT_CODES = {("exit", "code"), ("exit", "status"), ("return", "code"), ("returncode",), ("rc",)}
_DONE = word_set("sent paid done written result")
_SPOKEN = word_set("message msg detail reason stderr warning notice")
_STATUS_LINE = re.compile(r"\W{0,3}(?:HTTP\S{0,4} |Error )?[45]\d\d\W{1,3}[A-Z][\w -]{3,40}\W{0,3}")
_LONGEST_MESSAGE = 600
_MOST_LINES = 6
_MOST_FIELDS = 8


def _faint(path: Path, message: str, seen: str) -> Evidence:
    return Evidence(
        "error_in_success", path, message, "a result", shown(seen), "sign", True, role="message"
    )


def _is_wordy(text: str) -> bool:
    return any(map(str.isalpha, text[:80])) and (" " in text.strip() or not text.isascii())


def _is_spoken(path: Path) -> bool:
    """Whether a text stands where a service speaks for itself."""
    return not _SPOKEN.isdisjoint(str(step).lower() for step in path)


def _is_short(text: str) -> bool:
    return len(text) <= _LONGEST_MESSAGE and text.strip().count("\n") < _MOST_LINES


def _texts(columns: list[Column]) -> list[tuple[Path, str]]:
    """Of fields that are not rows of a table, the shallowest first."""
    found = [
        (path, value)
        for column in columns
        if len(column.values) <= 3 and len(column.keys) <= 4
        for path, value in zip(column.paths, column.values, strict=True)
        if isinstance(value, str) and value.strip() not in ("", UNREAD) and not says_all_well(value)
    ]
    return sorted(found, key=lambda item: (len(item[0]), -len(item[1])))


def _fetch_failed(survey: Survey, text: str) -> bool:
    """Fetched words may say anything, but seldom name the very thing that was fetched."""
    names_it = any(len(value) > 3 and value in text for value in survey.given_values)
    is_one_line = len(text) < 300 and "\n" not in text.strip()
    return bool(_STATUS_LINE.fullmatch(text)) or (
        names_it and is_one_line and sounds_like_failure(text)
    )


@check(
    "only_a_message",
    code="error_in_success",
    fires={"message": "Your plan does not include this."},
    quiet={"city": "Oslo", "sky": "light rain", "celsius": 4},
    kinds=EVEN_CONTENT,
)
def only_a_message(survey: Survey) -> Iterator[Evidence]:
    """A short message where a result was due, or the words of a failure where they would stand."""
    fields = survey.substance
    if survey.is_verbatim:
        for path, text in _texts(fields) if len(fields) <= 3 else ():
            if (_is_spoken(path) and not survey.payload.lists and len(text) < 60) or (
                len(fields) == 1 and _fetch_failed(survey, text)
            ):
                yield _faint(path, "is only a message", text)
                return
        return
    data = [
        column
        for column in fields
        if not (column.keys and (is_status_key(column.name) or {*column.words} <= ERROR_DETAILS))
    ]
    is_bare = len(data) <= 2 and len(fields) <= _MOST_FIELDS
    is_bare = is_bare and all(len(column.values) <= 3 for column in fields)
    if len(fields) > _MOST_FIELDS:
        fields = [c for c in fields if c.words and c.words[-1] in _SPOKEN and _is_at_the_top(c)]
    texts = _texts(fields)
    for path, text in texts:
        if _is_short(text) and sounds_like_failure(text) and not text.startswith("http"):
            message = (
                "is only a message, and sounds like a failure"
                if is_bare
                else "sounds like a failure"
            )
            yield _faint(path, message, text)
            return
    # Beside a state that is no failure, such as "ready", a message only spells that out.
    states = [column.values[0] for column in fields if column.words in _STATE_KEYS]
    if len(fields) > 1 and any(type(state) is str and state.isalpha() for state in states):
        return
    # Fetched words are expected, and with sources they are judged against those.
    for path, text in texts if is_bare and survey.handoff.sources is None else ():
        if _is_short(text) and _is_wordy(text) and (survey.kind != "content" or _is_spoken(path)):
            yield _faint(path, "is only a message", text)
            return
    for path, text in texts[:2] if is_bare else ():
        lines = text.strip().splitlines()
        ends = {"opens": lines[0][:300], "ends": lines[-1][-300:]}
        for where, line in ends.items() if not _is_short(text) else ():
            if sounds_like_failure(line) and (where == "opens" or 1 < len(lines) < 40):
                yield _faint(path, f"{where} like a failure", line)
                return


def _is_at_the_top(column: Column) -> bool:
    return not column.in_rows and all(map(is_wrapper, column.keys[:-1]))


@check(
    "failed_state",
    code="error_in_success",
    fires={"refund": "R-1", "status": "declined"},
    quiet={"refund": "R-1", "status": "sent"},
    kinds=EVEN_CONTENT,
)
def failed_states(survey: Survey) -> Iterator[Evidence]:
    """A record whose own state or exit code says that the work was not done."""
    does_something = survey.purpose.acts or survey.purpose.makes
    if survey.payload.root is False and does_something:
        yield Evidence("error_in_success", (), "says that it was not done", "true", "false", "sign")
    for column in survey.payload.columns:
        if not column.words or len(column.values) > 1 or survey.is_nested(column.keys):
            continue
        path, value = column.paths[0], column.values[0]
        if column.words in _EXIT_CODES and as_number(value):
            yield Evidence("error_in_success", path, "is not zero", "0", shown(value), "sign")
            return
        is_a_deed = column.words[-1].endswith("ed") or column.words[-1] in _DONE
        if value is False and is_a_deed and does_something and len(survey.payload.columns) <= 3:
            message = "says that it was not done"
            yield Evidence("error_in_success", path, message, "true", "false", "sign")
            return
        # A record that is looked up may be in any state.
        is_a_state = column.words[-1] in _STATES and isinstance(value, str) and len(value) < 40
        is_a_state = is_a_state and not (survey.purpose.looks_up and not survey.purpose.runs)
        if is_a_state and str(value) not in survey.given_values and sounds_like_failure(value):
            message = "says that it did not succeed"
            yield Evidence("error_in_success", path, message, "success", shown(value), "sign")
            return
