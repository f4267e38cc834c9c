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
from handoff_watchdog.payload.ids import LINK, PREFIXED_ID
from handoff_watchdog.payload.words import fold, squashed
from handoff_watchdog.text.clock import HALF_A_DAY, times
from handoff_watchdog.text.dates import Day, dates, same_day
from handoff_watchdog.text.implied import implied_quantities
from handoff_watchdog.text.quantities import Quantity, quantities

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
        return frozenset(day for date in dates(self.text) for day in date.days)

    @cached_property
    def minutes(self) -> set[int]:
        return {time.minutes % HALF_A_DAY for time in times(self.text)}

    @cached_property
    def numbers(self) -> set[float]:
        """Those inside ids and dates too, and "3 million" as 3, which a claim may cite alone."""
        found = {float(digits) for digits in re.findall(r"\d{1,18}", self.text)}
        for quantity in (*quantities(self.text), *implied_quantities(self.text)):
            found.update(quantity.values, [quantity.value / quantity.scale])
        return found

    @cached_property
    def derived(self) -> set[float]:
        written = [quantity.value for quantity in quantities(self.text[:20_000])][:_MOST_OPERANDS]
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
    for date in dates(text):
        yield "date", date.text, same_day(date.days, source.days) or _is_in_parts(date.days, source)
    for time in times(text):
        hour, minute = divmod(time.minutes % HALF_A_DAY, 60)
        is_a_bare_hour = not (minute or source.minutes) and source.numbers & {hour, hour + 12}
        yield "time", time.text, bool(is_a_bare_hour) or hour * 60 + minute in source.minutes
    for number in quantities(text, in_words=False):
        in_cents = {round(number.value * 100, 6), round(number.value / 100, 8)}
        yield (
            "number",
            number.text,
            not source.numbers.isdisjoint(in_cents.union(number.values))
            or _is_rounded_from(source.numbers, number, 0.99 * _coarsest_step(number))
            or (number.value > 12 and _is_rounded_from(source.derived, number, 0.51 * number.step)),
        )


def _is_in_parts(days: frozenset[Day], source: _Source) -> bool:
    """A source may give a day without its month: "from 3 to 5 May"."""
    if not source.days:
        return all(day.day in source.numbers for day in days)
    months = {known.month for known in source.days}
    in_a_span = r"\b{0}(?:st|nd|rd|th)? ?(?:to|and|[-–])|(?:to|and|the|–) ?{0}(?!\d)"
    return any(d.month in months and re.search(in_a_span.format(d.day), source.text) for d in days)


def _coarsest_step(number: Quantity) -> float:
    """A figure such as 1,200 may have been rounded to hundreds."""
    digits = f"{number.value / number.scale:.0f}"
    zeros = len(digits) - len(digits.rstrip("0")) if number.step == number.scale else 0
    return number.step * 10.0**zeros


def _is_rounded_from(candidates: set[float], number: Quantity, slack: float) -> bool:
    slack = min(slack, 0.1 * number.value)
    return any(abs(candidate - number.value) <= slack for candidate in candidates)
