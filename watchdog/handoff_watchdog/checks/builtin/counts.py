"""A stated count against the rows that came with it."""

from collections.abc import Iterator
from typing import Any

from handoff_watchdog.checks.registry import EVEN_CONTENT, check
from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import counted, key_words, word_set
from handoff_watchdog.payload.values import as_bool
from handoff_watchdog.payload.view import WRAPPERS, is_paging, is_status_key, is_wrapper
from handoff_watchdog.text.numerals import as_number

_COUNTING = word_set("count total num number n of nb found returned matched")
_MORE = word_set("more next truncated continuation cursor marker")
_ALL_THERE = word_set("complete is_complete is_last isLast last_page done")
_TURNS_PAGES = word_set("offset page cursor skip token marker after start")
_LIMITS = word_set("limit top k max size per n first page offset")
# Each count is tried against every list of its record.
_MOST_COUNTS = 20


@check(
    "count_against_rows",
    code="contradiction",
    fires={"count": 1, "rows": ["a", "b"]},
    quiet={"count": 2, "rows": ["a", "b"]},
    kinds=EVEN_CONTENT,
)
def counts(survey: Survey) -> Iterator[Evidence]:
    """A stated count that disagrees with the rows beside it."""
    reported = 0
    for path, record in survey.payload.objects:
        lists = {key: value for key, value in record.items() if type(value) is list}
        # A row of a listing often counts what only its own page would list.
        if not lists or len(path) > 2 or any(isinstance(step, int) for step in path):
            continue
        for evidence in _count_against_rows(survey, path, record, lists):
            if evidence.code or not path:
                yield evidence
                reported += 1
        if reported > 5:
            return


def _count_against_rows(
    survey: Survey, path: Path, record: dict[str, Any], lists: dict[str, list[Any]]
) -> Iterator[Evidence]:
    stated: dict[Path, Any] = {(key,): value for key, value in record.items()}
    for key, value in record.items():
        if isinstance(value, dict) and is_paging(key):
            stated.update({(key, name): child for name, child in value.items()})
    main = [key for key in lists if not is_status_key(key)]
    is_envelope = len(main) == 1 and all(
        key in lists or is_status_key(key) or is_paging(key) or key in ("query", "object")
        for key in record
    )
    counting = [steps for steps in stated if not _COUNTING.isdisjoint(key_words(str(steps[-1])))]
    for steps in sorted(counting, key=str)[:_MOST_COUNTS]:
        words, number = set(key_words(str(steps[-1]))), as_number(stated[steps])
        if number is None or number < 0 or number % 1:
            continue
        noun = words - _COUNTING
        named = [key for key in lists if noun and noun <= set(key_words(key))]
        if len(named) == 1:
            key = named[0]
        elif (
            len(main) == 1
            and noun <= WRAPPERS
            and (is_envelope or is_wrapper(main[0]) or "count" in words)
        ):
            key = main[0]
        else:
            continue
        rows = lists[key]
        if number == len(rows) or number == _quantity(rows):
            yield context("the count agrees")
            continue
        # A bare `total` beside priced rows is money, unless paging says otherwise.
        more = _says_more(stated)
        if (
            words == {"total"}
            and more is None
            and rows
            and not (is_envelope and number < len(rows))
        ):
            continue
        is_certain = is_envelope or more is not None or bool(named and (rows or len(record) < 6))
        yield from _disagreement(survey, (*path, *steps), number, rows, more, is_certain, stated)


def _disagreement(
    survey: Survey,
    path: Path,
    number: float,
    rows: list[Any],
    more: bool | None,
    is_certain: bool,
    stated: dict[Path, Any],
) -> Iterator[Evidence]:
    expected, seen = counted(int(number), "row"), counted(len(rows), "row")
    if number < len(rows):
        message = "the count is below the number of rows"
        yield Evidence("contradiction", path, message, expected, seen, proof_if(is_certain))
        return
    paging = {(ask.column.words, ask.values[0]) for ask in survey.asks}
    paging |= {(key_words(str(s[-1])), v) for s, v in stated.items() if type(v) in (int, str)}
    is_a_later_page = any(
        not _TURNS_PAGES.isdisjoint(words)
        and {"size", "per", "total", "next"}.isdisjoint(words)
        and str(value) not in (("0", "1") if "page" in words else ("0", ""))
        for words, value in paging
    )
    is_limited = any(not _LIMITS.isdisjoint(words) for words, _ in paging)
    is_limited_to_none = any(
        value == 0 and "offset" not in words and _LIMITS & set(words) for words, value in paging
    )
    if is_a_later_page or is_limited_to_none or more or (rows and is_limited and more is None):
        yield context("is one page of more")
    elif not rows:
        message = "counts rows, but there are none"
        yield Evidence("empty_result", path, message, expected, seen, proof_if(is_certain))
    elif more is False:
        message = "rows are missing, though it says that no more follow"
        yield Evidence("truncated", path, message, expected, seen, proof_if(is_certain))
    else:
        # `total` may count a whole collection; a plain `count` usually counts what is here.
        is_total = not {"total", "found"}.isdisjoint(key_words(str(path[-1])))
        message = f"the {'total' if is_total else 'count'} is above the number of rows"
        is_faint = is_total or not is_certain
        yield Evidence("truncated", path, message, expected, seen, "sign", is_faint)


def _says_more(stated: dict[Path, Any]) -> bool | None:
    flags = [
        value if isinstance(value, bool) else bool(value) and as_bool(value) is not False
        for steps, value in stated.items()
        if not _MORE.isdisjoint(key_words(str(steps[-1])))
    ]
    flags += [
        not value
        for steps, value in stated.items()
        if steps[-1] in _ALL_THERE and type(value) is bool
    ]
    return any(flags) if flags else None


def _quantity(rows: list[Any]) -> float:
    return sum(
        as_number(value) or 0
        for row in rows
        if isinstance(row, dict)
        for key, value in row.items()
        if key in ("quantity", "qty", "count", "units")
    ) or len(rows)
