"""A node that puts its request into words must keep to the figures and names in it."""

import itertools
import re
from collections.abc import Iterator
from functools import cached_property

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey, context, word_stems
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import shown
from handoff_watchdog.grounding.references import References, references_in, without_references
from handoff_watchdog.payload.values import as_bool
from handoff_watchdog.text.clock import HALF_A_DAY, times
from handoff_watchdog.text.dates import WRITTEN_DATE, dates, same_day
from handoff_watchdog.text.language import is_foreign
from handoff_watchdog.text.quantities import quantities

PROPER_NAME = regex(r"(?<=[a-z,:] )(?!I')[A-Z][\w'&-]+(?: (?:of |the )?[A-Z][\w'&-]+)*")
# The numbers of list items and footnotes are no claims.
_NUMBERING = regex(r"^\s{0,9}\d\d?[.)] |\[\^?\d{1,3}(?:, ?\d{1,3}){0,9}\]|24/7", re.MULTILINE)
# A drafted reply often promises a usual wait that nobody gave it.
_WAIT = regex(
    r"\b\d\d?(?: ?(?:[-–]|to|or) ?\d\d?)? (?:business |working )?(?:minute|hour|day|week)s?\b"
)
_MOST_OPERANDS = 30
_MOST_CLAIMS = 100
_CHARACTERS_READ = 20_000
# A number up to this may be a count of things in the material.
_SMALL = 12


class _Figures:
    """The dates, times and numbers of one text, to look for those of another."""

    def __init__(self, text: str) -> None:
        self._days = frozenset(day for date in dates(text) for day in date.days)
        self._minutes = {time.minutes % HALF_A_DAY for time in times(text)}
        self._written = [value for one in quantities(text) for value in one.values]
        self._numbers = {*self._written, *map(float, re.findall(r"\d{1,18}", text))}

    @cached_property
    def _worked_out(self) -> set[float]:
        given = self._written[:_MOST_OPERANDS]
        found = {sum(given[i:j]) for i in range(len(given)) for j in range(i, len(given) + 1)}
        for a, b in itertools.permutations(given, 2):
            found |= {a + b, a - b, a * b, a * b / 100, a * (1 + b / 100), a * (1 - b / 100)}
            found |= {a / b, 100 * a / b, abs(100 * (a - b) / b)} if b else set()
        return found | {a * factor for a in given for factor in (12, 60, 1 / 60, 1 / 12, 7, 24)}

    def claims_in(self, text: str) -> Iterator[tuple[str, str, bool]]:
        """Each figure of the other text: its kind, its wording, and whether it is one of these."""
        for date in dates(text):
            # A span may give a day without its month: "from 3 to 5 May".
            is_in_parts = any(day.day in self._written for day in date.days)
            yield "date", date.text, is_in_parts or same_day(date.days, self._days)
        for time in times(text):
            is_a_bare_hour = not self._minutes and time.minutes % HALF_A_DAY / 60 in self._numbers
            yield "time", time.text, is_a_bare_hour or time.minutes % HALF_A_DAY in self._minutes
        for number in quantities(text, in_words=False)[:_MOST_CLAIMS]:
            yield "number", number.text, any(self._has(one, number.step) for one in number.values)

    def _has(self, value: float, step: float) -> bool:
        # A round number may stand for one near it, and a percentage or cents for a fraction.
        slack = max(step / 2, value / 20 if value >= 100 and not value % 10 else 0)
        return (
            not self._numbers.isdisjoint({value, round(value * 100, 6), round(value / 100, 8)})
            or any(abs(value - known) <= slack for known in self._numbers)
            or (value > _SMALL and any(abs(value - one) <= step / 2 for one in self._worked_out))
        )


@check(
    "figure_not_given",
    code="unsupported_claim",
    fires="Your refund of $75 is on its way.",
    quiet="Your refund of $49 is on its way.",
    purpose="Draft a reply.",
    request={"name": "Kim", "refund": 49},
)
def figures_not_given(survey: Survey) -> Iterator[Evidence]:
    """A number, id, date or link in prose that the node was not given."""
    if survey.handoff.sources is not None or not survey.restates:
        return
    purpose, given = survey.purpose, f"{survey.given_text}\n{survey.handoff.purpose}"
    figures, references = _Figures(given[: 5 * _CHARACTERS_READ]), References(given)
    may_add = not (purpose.restates or purpose.keeps_to_its_source)
    may_promise_a_wait = may_add and not _WAIT.search(given[:_CHARACTERS_READ])
    is_strict = purpose.keeps_to_its_source and len(survey.request.text) > 150
    texts = survey.payload.prose[:20]
    if purpose.copies_out:
        # An extractor's fields are claims too.
        fields = (c for c in survey.payload.content if "confidence" not in c.words)
        texts += [(c.paths[0], str(v)) for c in fields if (v := c.values[0]) and " " not in str(v)]
    missing, supported = [], 0
    for path, whole in dict(texts).items():
        text = _NUMBERING.sub(" ", whole[:_CHARACTERS_READ])
        text = _WAIT.sub(" ", text) if may_promise_a_wait else text
        claims = itertools.chain(
            ((kind, one, references.has(kind, one)) for kind, one in references_in(text)),
            figures.claims_in(without_references(text)),
        )
        for kind, claim, is_given in itertools.islice(claims, _MOST_CLAIMS):
            supported += is_given
            if not is_given:
                message, expected = (
                    f"this {kind} is not in the source",
                    "only what the source holds",
                )
                weight = proof_if(is_strict and kind in ("link", "id") and " " in text)
                is_faint = claim.isdecimal() and float(claim) <= _SMALL
                missing.append(
                    Evidence(
                        "unsupported_claim", path, message, expected, shown(claim), weight, is_faint
                    )
                )
    yield from sorted(missing, key=lambda evidence: evidence.weight)[:4]
    if not may_add:
        yield context("must keep to its source")
    if supported and not missing:
        yield context("its figures are in the source")


@check(
    "new_words",
    code="unsupported_claim",
    fires="It was sent by Ravi Osei.",
    quiet="It was sent by Kim.",
    purpose="Word the facts as a reply.",
    request={"sender": "Kim", "state": "sent"},
)
def names_not_given(survey: Survey) -> Iterator[Evidence]:
    """A name in prose that the node was not given."""
    payload, purpose = survey.payload, survey.purpose
    if survey.handoff.sources is not None or not (payload.prose and survey.restates):
        return
    path, text = payload.prose[0][0], payload.prose[0][1][:3000]
    if len(payload.content) > 4 or is_foreign(text) or is_foreign(survey.given_text):
        return
    keys = " ".join(survey.request.key_vocabulary)
    known = word_stems(f"{survey.given_text[: 5 * _CHARACTERS_READ]} {keys} {purpose.text}")
    # A writer who was not told to keep to the material brings names of its own.
    names = PROPER_NAME.findall(text) if purpose.restates or purpose.keeps_to_its_source else []
    names = [n for n in names if not word_stems(n) <= known and not WRITTEN_DATE.search(f"{n} 1")]
    for name in names[:2]:
        message = "this name is not in the source"
        yield Evidence("unsupported_claim", path, message, "", shown(name), "sign", is_faint=True)
    if not survey.material.prose or (len(survey.given_text) < 250 and len(survey.asks) > 1):
        left_out = ", ".join(itertools.islice(_facts_left_out(survey, text), 4))
        yield context("leaves out", left_out) if left_out else context("states every fact")


def _facts_left_out(survey: Survey, text: str) -> Iterator[str]:
    """A wrong name or figure has usually taken the place of the right one."""
    said, figures = word_stems(text), _Figures(text)
    for ask in survey.asks:
        value = str(ask.values[0])
        if as_bool(ask.values[0]) is None and ask.relation != "steers":
            found = [is_said for _, _, is_said in figures.claims_in(value)]
            found = found or [stem in said for stem in word_stems(value)]
            if sum(found) <= len(found) / 2:
                yield f"{' '.join(ask.column.words)} {value}"
