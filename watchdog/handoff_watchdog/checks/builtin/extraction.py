"""An id that a node took from the request's text must really occur there."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.text import shown, word_set
from handoff_watchdog.payload.ids import ID_IN_TEXT, id_pattern, is_id_key
from handoff_watchdog.payload.values import likeness
from handoff_watchdog.payload.words import squashed

_ASSIGNED = word_set("category queue team label class intent model agent rule template run trace")
_MOST_IDS = 50


@check(
    "id_not_in_text",
    code="wrong_entity",
    fires={"account_id": "ACC-1024"},
    quiet={"account_id": "ACC-1042"},
    request="Please close account ACC-1042.",
)
def ids_from_text(survey: Survey) -> Iterator[Evidence]:
    """An id taken from the request's text, which does not hold it."""
    texts = survey.request.prose
    columns = [
        column
        for column in survey.payload.content
        if is_id_key(column.words) and _ASSIGNED.isdisjoint(column.words)
    ]
    if not texts or not columns or survey.handoff.sources is not None:
        return
    written = list(dict.fromkeys(found for _, text in texts for found in ID_IN_TEXT.findall(text)))
    asked = {ask.column.words for ask in survey.asks}
    given = squashed(survey.given_text)
    extracts = survey.purpose.extracts
    for column in sorted(columns, key=lambda column: column.keys)[:_MOST_IDS]:
        # Rows that a search found have ids of their own.
        if column.words in asked or (column.in_rows and not survey.purpose.copies_out):
            continue
        for path, value in zip(column.paths[:_MOST_IDS], column.values, strict=False):
            if not re.fullmatch(r"(?=.*\d).{3,60}", str(value)[:61]):
                continue
            if any(
                likeness(w, value, is_id=True) != "different" for w in written[:2000] if len(w) > 3
            ):
                continue
            pattern = id_pattern(value)
            rivals = [w for w in written if id_pattern(w) == pattern and _could_pass_for(w, value)]
            if re.search(rf"{re.escape(squashed(value))}" + (r"(?!\d)" if rivals else ""), given):
                continue
            if not rivals and not extracts:
                continue
            closest = max(rivals[:200], key=lambda w: _similarity(w, value), default=None)
            is_slip = closest and (pattern != "#" or _similarity(closest, value) >= 0.7)
            is_new = not extracts and (survey.purpose.creates or survey.purpose.relates)
            is_invented = survey.purpose.copies_out and len(column.words) > 1
            yield Evidence(
                "wrong_entity",
                path,
                "this id does not occur in the request's text",
                shown(closest) if closest else "an id from the text",
                shown(value),
                proof_if((is_slip and not is_new) or (is_invented and column.words[-1] == "id")),
            )
            break


def _could_pass_for(written: str, value: object) -> bool:
    has_prefix = len(id_pattern(value)) > 1 and id_pattern(value).endswith("#")
    return has_prefix or (len(written) > 3 and abs(len(written) - len(str(value))) <= 1)


def _similarity(written: str, value: object) -> float:
    return SequenceMatcher(None, squashed(written), squashed(value)).quick_ratio()
