"""Numbers, ids, dates and links in prose must come from the source material."""

import itertools
import re
from collections.abc import Iterator
from functools import cached_property

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import shown
from handoff_watchdog.payload.dates import (
    WRITTEN_DATE,
    WRITTEN_TIME,
    Day,
    as_days,
    as_minutes,
    same_day,
)
from handoff_watchdog.payload.ids import LINK, PREFIXED_ID
from handoff_watchdog.payload.numbers import (
    SPELLED,
    SPELLED_NUMBER,
    WRITTEN_NUMBER,
    is_rounded_from,
    value_of,
)
from handoff_watchdog.payload.words import fold, squashed

_NOT_A_CLAIM = re.compile(
    r"^\s{0,9}\d\d?[.)] |\[\^?\d{1,3}(?:, ?\d{1,3}){0,9}\]|24/7", re.MULTILINE
)
# A drafted reply often promises a usual wait that nobody gave it.
_WAIT = re.compile(
    r"\b\d\d?(?: ?(?:[-–]|to|or) ?\d\d?)? (?:business |working )?(?:minute|hour|day|week)s?\b"
)
_MOST_OPERANDS = 30
_MOST_CLAIMS = 200


def restates_material(survey: Survey) -> bool:
    """Whether the node words what it was given, rather than looking something up."""
    if survey.handoff.sources is not None:
        return True
    shortest = 25 if survey.purpose.copies_out else 60
    has_material = len(survey.request.text) > shortest or len(survey.request.columns) > 1
    if not has_material or survey.purpose.looks_up or len(survey.payload.content) > 8:
        return False
    # What is extracted or summed up from a mere title was fetched from somewhere else.
    is_longer = len(survey.payload.text) > 2 * len(survey.request.text) + 100
    if is_longer and (survey.purpose.copies_out or survey.purpose.shortens):
        return False
    # A bare question holds no material: its answer comes from what the node knows.
    text = survey.request.text.strip()
    only_asks = len(text) < 200 and text.endswith("?") and not re.search(r"[\d.:]", text)
    return survey.purpose.restates or (survey.purpose.composes and not only_asks)


class _Source:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def squashed(self) -> str:
        return squashed(self.text)

    @cached_property
    def days(self) -> frozenset[Day]:
        written = set(WRITTEN_DATE.findall(self.text))
        return frozenset(day for text in written for day in as_days(text))

    @cached_property
    def minutes(self) -> set[int]:
        times = (as_minutes(match[0]) for match in WRITTEN_TIME.finditer(self.text))
        return {time % 720 for time in times if time is not None}

    @cached_property
    def numbers(self) -> set[float]:
        found = {float(digits) for digits in re.findall(r"\d{1,18}", self.text)}
        for match in WRITTEN_NUMBER.finditer(self.text):
            found |= {value_of(match), float(match[1].replace(",", "") + (match[2] or ""))}
        # Much of the world writes 1.234,56.
        for whole, cents in re.findall(
            r"(?<![\d.])(\d{1,3}(?:[. ]\d{3}){0,4}),(\d\d?)\b", self.text
        ):
            found.add(float(re.sub("[. ]", "", whole) + "." + cents))
        for first, second in SPELLED_NUMBER.findall(self.text.lower()):
            a, b = SPELLED[first], SPELLED.get(second, 0)
            found |= {a, b, a + b, a * b}
        return found

    @cached_property
    def derived(self) -> set[float]:
        plain = WRITTEN_TIME.sub(
            " ", WRITTEN_DATE.sub(" ", PREFIXED_ID.sub(" ", self.text[:20_000]))
        )
        written = [value_of(match) for match in WRITTEN_NUMBER.finditer(plain)][:_MOST_OPERANDS]
        written += [SPELLED[word] for word, _ in SPELLED_NUMBER.findall(plain.lower())[:5]]
        found = {sum(written[i:j]) for i in range(len(written)) for j in range(i, len(written) + 1)}
        for a, b in itertools.permutations(written, 2):
            found |= {a + b, a - b, a * b, a * b / 100, a * (1 + b / 100), a * (1 - b / 100)}
            if b:
                found |= {a / b, 100 * a / b, abs(100 * (a - b) / b)}
        return found | {a * factor for a in written for factor in (12, 60, 1 / 60, 1 / 12, 7, 24)}


@check(
    "figure_not_given",
    code="unsupported_claim",
    fires="Your refund of $75 is on its way.",
    quiet="Your refund of $49 is on its way.",
    purpose="Draft a reply.",
    request={"name": "Kim", "refund": 49},
)
def unsupported_claims(survey: Survey) -> Iterator[Evidence]:
    """A number, id, date or link in prose that the node was not given."""
    if survey.handoff.sources is not None or not restates_material(survey):
        return
    source = _Source(f"{survey.given_text}\n{survey.handoff.purpose}")
    is_strict = survey.purpose.keeps_to_its_source and len(survey.request.text) > 150
    may_add = not (survey.purpose.restates or survey.purpose.keeps_to_its_source)
    may_promise_a_wait = may_add and not _WAIT.search(source.text[:20_000])
    missing, supported = [], 0
    for path, text in survey.payload.prose[:_MOST_CLAIMS]:
        if may_promise_a_wait:
            text = _WAIT.sub(" ", text)
        for kind, claim, is_found in itertools.islice(_claims(text, source), _MOST_CLAIMS):
            supported += is_found
            if not is_found:
                missing.append(_unsupported(path, kind, claim, is_strict))
        if supported + len(missing) > _MOST_CLAIMS:
            break
    if survey.purpose.copies_out:
        missing += _values_not_in_source(survey, source)
    yield from sorted(missing, key=lambda evidence: evidence.weight)[:4]
    if not may_add:
        yield context("must keep to its source")
    if supported and not missing:
        yield context("its figures are in the source")


def _values_not_in_source(survey: Survey, source: _Source) -> Iterator[Evidence]:
    """An extractor's fields are claims too, though it may have converted them."""
    for column in survey.payload.content:
        for path, value in zip(column.paths[:10], column.values, strict=False):
            if (
                value
                and len(str(value)) < 40
                and " " not in str(value)
                and "confidence" not in column.words
            ):
                for kind, claim, is_found in _claims(str(value), source):
                    if not is_found:
                        yield _unsupported(path, kind, claim, is_strict=False)


def _unsupported(path: Path, kind: str, claim: str, is_strict: bool) -> Evidence:
    # A small number may be a count of things in the source, and a date may be worked out.
    is_small = kind == "number" and claim.isdigit() and int(claim) <= 12
    is_certain = is_strict and kind in ("link", "id")
    message = f"this {kind} is not in the source"
    expected = "only what the source holds"
    return Evidence(
        "unsupported_claim", path, message, expected, shown(claim), proof_if(is_certain), is_small
    )


def _claims(text: str, source: _Source) -> Iterator[tuple[str, str, bool]]:
    for link in LINK.findall(text):
        link = link.rstrip(".,;:!?")
        bare = re.sub(r"^https?://(?:www\.)?|#.*", "", fold(link))
        yield "link", link, squashed(bare) in source.squashed
    text = _NOT_A_CLAIM.sub(" ", LINK.sub(" ", text))
    for identifier in PREFIXED_ID.findall(text):
        yield "id", identifier, squashed(identifier) in source.squashed
    text = PREFIXED_ID.sub(" ", text)
    for date in WRITTEN_DATE.findall(text):
        if days := as_days(date):
            # A source may give a day without its month: "from 3 to 5 May".
            is_in_parts = not source.days and all(day.day in source.numbers for day in days)
            in_a_span = any(
                day.month == known.month
                and re.search(
                    rf"\b{day.day}(?:st|nd|rd|th)? ?(?:to|and|[-–])|(?:to|and|the|[–]) "
                    rf"?{day.day}(?!\d)",
                    source.text,
                )
                for day in days
                for known in source.days
            )
            yield "date", date, same_day(days, source.days) or is_in_parts or in_a_span
    text = WRITTEN_DATE.sub(" ", text)
    for time in WRITTEN_TIME.finditer(text):
        minutes = (as_minutes(time[0]) or 0) % 720
        is_a_bare_hour = not minutes % 60 and not source.minutes and int(time[1]) in source.numbers
        yield "time", time[0], minutes in source.minutes or is_a_bare_hour
    for match in WRITTEN_NUMBER.finditer(WRITTEN_TIME.sub(" ", text)):
        value = value_of(match)
        yield (
            "number",
            match[0],
            not source.numbers.isdisjoint({value, round(value * 100, 6), round(value / 100, 8)})
            or is_rounded_from(match, source.numbers, loosely=True)
            or (value > 12 and is_rounded_from(match, source.derived, loosely=False)),
        )
