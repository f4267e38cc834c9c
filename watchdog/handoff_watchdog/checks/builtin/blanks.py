"""Payloads that are empty, in whole or in part."""

from collections.abc import Iterator

from handoff_watchdog.checks.registry import EVEN_CONTENT, check
from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence, Role
from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, shown, word_set
from handoff_watchdog.payload.values import is_empty
from handoff_watchdog.payload.view import is_wrapper

_ONLY_A_FRAME = regex(
    r"(?:#{1,4} [^\n]*+\s*+){2,}|\w+(?:,\w+)+\r?\n|[^\n`]*\s*```\w*\s*```\s*"
    r"|\|[^\n]*\n[|: -]+\s*|[^\n]{10,}:\s*"
)
_USUALLY_EMPTY = word_set("error warning tag label meta metadata note message")
_WIDEST_RECORD = 30
_SMALL_RECORD = 6
STATE_WORDS = word_set("status state stage phase standing lifecycle")
_TALLIES = word_set("count total num")


@check("empty", code="empty_result", fires={"rows": []}, quiet={"rows": [1]}, kinds=EVEN_CONTENT)
def empties(survey: Survey) -> Iterator[Evidence]:
    """An empty payload, or an empty list inside a record."""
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
        is_an_acknowledgement = not (view.lists or _owes_something(survey))
        if (gaps := hollow or blank) and (survey.purpose.returns or not is_an_acknowledgement):
            path, value = gaps[0]
            message = "is an empty list" if value == [] else "is empty"
            yield _gap(path, message, value, _may_find_nothing(survey, value))
            yield from _what_is_owed(survey)
        return
    # Wide records, and those inside others, always have some list with nothing in it.
    gaps = [
        (path, value)
        for path, value in hollow
        if (value == [] or is_wrapper(path[-1]))
        and isinstance(path[-1], str)
        and (_is_asked_for(survey, path) or len(view.content) <= _WIDEST_RECORD)
        and all(is_wrapper(step) or (step == path[0] and len(view.root) == 1) for step in path[:-1])
    ]
    # An action on a record answers with the record, whatever that holds.
    gaps = [gap for gap in gaps if _is_asked_for(survey, gap[0]) or not survey.purpose.acts]
    gaps.sort(key=lambda gap: not _is_asked_for(survey, gap[0]))
    around = list(_around_a_gap(survey, gaps[0][0])) if gaps else []
    # With no purpose to go by, only a small record's own state or count can say that rows are owed.
    may_be_owed = len(view.content) <= _SMALL_RECORD and any(note.seen for note in around)
    for path, value in gaps[:3]:
        is_a_search = survey.purpose.searches and is_wrapper(path[-1])
        is_usual = not may_be_owed and (is_a_search or not survey.handoff.purpose)
        yield _gap(path, "is empty inside a record", value, is_usual)
    yield from around


def _may_find_nothing(survey: Survey, value: object) -> bool:
    purpose, relations = survey.purpose, {ask.relation for ask in survey.asks}
    # A look-up that takes a range, a page or nothing at all, and answers with a list, is a listing.
    is_a_listing = value == [] and purpose.looks_up and relations != {"equals"}
    return not purpose.makes and (purpose.searches or is_a_listing or not survey.handoff.purpose)


def _gap(path: Path, message: str, value: object, is_usual: bool) -> Evidence:
    role: Role = "usual" if is_usual else ""
    return Evidence("empty_result", path, message, "content", shown(value), "sign", role=role)


def _owes_something(survey: Survey) -> bool:
    """There are few verbs of making and fetching, and no end of verbs of doing."""
    purpose = survey.purpose
    if purpose.acts or purpose.runs:
        return False
    writes = purpose.restates or purpose.composes or purpose.extracts or purpose.rewrites
    return not survey.handoff.purpose or purpose.makes or purpose.looks_up or writes


def _is_asked_for(survey: Survey, path: Path) -> bool:
    return is_wrapper(path[-1]) or not survey.purpose.words.isdisjoint(key_words(last_key(path)))


def _what_is_owed(survey: Survey) -> Iterator[Evidence]:
    if survey.purpose.makes:
        yield context("the task makes something")
    elif survey.purpose.searches:
        yield context("the task is a search")
    elif survey.purpose.acts:
        yield context("the task is an action")
    elif survey.purpose.looks_up:
        yield context("the task gets one thing")


def _around_a_gap(survey: Survey, path: Path) -> Iterator[Evidence]:
    """What the rest of its record says about an empty list."""
    own = set(key_words(last_key(path)))
    beside = [column for column in survey.payload.columns if column.paths[0][:-1] == path[:-1]]
    if all(map(is_wrapper, path)):
        yield from _what_is_owed(survey)
    if _is_asked_for(survey, path):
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


@check(
    "hollow_text",
    code="empty_result",
    fires="# Findings\n# Advice\n",
    quiet="# Findings\nNone so far.",
)
def hollow_texts(survey: Survey) -> Iterator[Evidence]:
    """A text with its frame and nothing in it, or a blank among a few real fields."""
    view = survey.payload
    for path, text in view.texts[:30] if len(view.content) <= 8 else ():
        is_blank = not text.strip() and len(view.content) > 1 and len(path) <= 2
        is_blank = is_blank and _USUALLY_EMPTY.isdisjoint(key_words(last_key(path)))
        if is_blank or (len(text) < 500 and _ONLY_A_FRAME.fullmatch(text)):
            message = "is blank inside a record" if is_blank else "has headings but no content"
            yield Evidence("empty_result", path, message, "content", shown(text), "sign", True)
            return
