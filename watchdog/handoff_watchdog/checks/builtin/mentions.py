"""What a request names in passing, against what the payload names instead."""

import re
from collections.abc import Iterator

from handoff_watchdog.checks.builtin.restated import PROPER_NAME
from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import shown
from handoff_watchdog.payload.ids import ID_IN_TEXT
from handoff_watchdog.payload.view import is_wrapper
from handoff_watchdog.payload.words import squashed, tokens
from handoff_watchdog.text.dates import WRITTEN_DATE

_SUBJECT = regex(r"\b(?:in|for|at|of|to) ([A-Z][a-z]{2,30}(?: [A-Z][a-z]{1,30}){0,3})")
_FULL_NAME = regex(r"[A-Z][a-z]+(?: [A-Z][a-z]+){1,3}")
_CLOCK = regex(r"\d\d?:\d\d[\d:.]{0,14}")
_SHORT_REQUEST = 400
_WORTH_SHORTENING = 400
_SAMPLE = "The parcel left the depot on Monday, and reached the customer two days later. " * 6


@check(
    "other_subject",
    code="wrong_entity",
    fires="It is 4 °C in Madrid.",
    quiet="It is 4 °C in Oslo.",
    request={"city": "Oslo"},
)
def other_subjects(survey: Survey) -> Iterator[Evidence]:
    """Another id or name than the one that the request speaks of."""
    request, payload = survey.request.text, survey.payload
    if not (payload.content and survey.is_small) or len(request) > _SHORT_REQUEST:
        return
    asked_keys = {ask.column.words for ask in survey.asks}
    if any(column.words in asked_keys for column in payload.content):
        return
    said = squashed(f"{payload.text[:5000]} {' '.join(column.name for column in payload.content)}")
    texts = payload.texts[:20]
    if not (survey.purpose.creates or survey.purpose.relates):
        for asked in ID_IN_TEXT.findall(WRITTEN_DATE.sub(" ", _CLOCK.sub(" ", request))):
            rivals = (
                (path, other)
                for path, text in texts
                for other in ID_IN_TEXT.findall(text[:500])
                if _shape(other) == _shape(asked) and other not in request
            )
            is_an_id = not asked.isdigit() or len(asked) > 4
            if is_an_id and squashed(asked) not in said and (rival := next(rivals, None)):
                yield _instead("id", rival[0], asked, rival[1])
                return
    yield from _other_names(survey, said)
    yield from _other_places(survey, said)


def _shape(identifier: str) -> str:
    return re.sub(r"\d", "0", identifier.lower())


def _instead(kind: str, path: tuple[str | int, ...], asked: str, named: str) -> Evidence:
    message = f"names another {kind} than the request"
    return Evidence("wrong_entity", path, message, shown(asked), shown(named), "sign")


def _other_names(survey: Survey, said: str) -> Iterator[Evidence]:
    in_text = [name for _, text in survey.request.prose for name in PROPER_NAME.findall(text)]
    in_text = [name for name in in_text if not WRITTEN_DATE.search(f"{name} 1")]
    given = [str(ask.values[0]) for ask in survey.asks if _FULL_NAME.fullmatch(str(ask.values[0]))]
    absent = [name for name in (*given, *in_text) if not all(w in said for w in tokens(name))]
    titles = [
        column
        for column in survey.payload.content
        if column.words in (("name",), ("title",), ("full", "name"))
        and all(map(is_wrapper, column.keys[:-1]))
        and not column.in_rows
    ]
    if absent and titles and len(absent) == len(given) + len(in_text):
        yield _instead("name", titles[0].paths[0], absent[0], str(titles[0].values[0]))
    elif in_text and not survey.restates:
        missing = [name for name in in_text if name in absent]
        names = ", ".join((missing or in_text)[:3])
        yield (
            context("does not mention", names, "absence") if missing else context("mentions", names)
        )


def _other_places(survey: Survey, said: str) -> Iterator[Evidence]:
    """Asked about Paris, a one-line answer speaks of the weather in Madrid."""
    if len(survey.payload.content) != 1 or not survey.payload.prose or survey.restates:
        return
    path, text = survey.payload.prose[0]
    names = [v for ask in survey.asks if isinstance(v := ask.values[0], str) and v.istitle()]
    absent = [name for name in names if not any(word in said for word in tokens(name))]
    others = (name for name in _SUBJECT.findall(text[:300]) if name not in survey.request.text)
    other = next((name for name in others if not WRITTEN_DATE.search(f"{name} 1")), None)
    if absent and other:
        yield _instead("name", path, absent[0], other)


@check(
    "not_shortened",
    code="ignored_constraint",
    fires=_SAMPLE,
    quiet="The parcel arrived.",
    purpose="Summarise it.",
    request=_SAMPLE,
)
def left_as_it_was(survey: Survey) -> Iterator[Evidence]:
    """A long text that was to be summarised comes back whole."""
    if survey.purpose.shortens and len(survey.payload.content) == 1:
        for path, text in survey.payload.prose[:1]:
            given = (original.strip() for _, original in survey.material.prose[:5])
            if len(text) > _WORTH_SHORTENING and text.strip() in given:
                message = "repeats the text that it was given"
                yield Evidence("ignored_constraint", path, message, "a shorter text", shown(text))
