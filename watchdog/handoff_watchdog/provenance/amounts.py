"""Trace an amount of money: copied, worked out, out of scale, or from nowhere."""

import re
from collections.abc import Iterator
from functools import cached_property

from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import key_words, shown, word_set
from handoff_watchdog.payload.numbers import as_number
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import Call
from handoff_watchdog.provenance.doubt import CERTAIN, FROM_NOWHERE, LIKELY, POSSIBLE, Doubt
from handoff_watchdog.provenance.figures import (
    Figure,
    Unit,
    figures_in,
    figures_in_text,
    follows_from,
    is_close,
    is_money_key,
    spelled_figures,
    unit_of,
)
from handoff_watchdog.provenance.likeness import is_a_swap
from handoff_watchdog.provenance.statements import Statement
from handoff_watchdog.provenance.steps import Step
from handoff_watchdog.text.verbs import FAMILY_OF
from handoff_watchdog.trace.events import Outcome

# Among more amounts than this, an honest sum may be beyond what `follows_from` tries.
_FEW = 8
_MOST_IN_TEXT = 20
_LEAVES_IT_OPEN = re.compile(
    r"\b(?:up to|at most|at least|between|under|over|below|above|less than|more than|max\w*|min\w*"
    r"|budget|around|about \W?\d|roughly|reasonable|fair|appropriate|suitable|discretion|estimat\w+"
    r"|suggest\w*|decide|round\w*|pro.?rat\w+|unused|interest|convert|equivalent|worth)"
)
_CHOSEN_FREELY = word_set("min max minimum maximum limit budget estimated threshold")
_ABOUT_MONEY = word_set(
    "money currency payment pay account invoice bill loan fund bank transaction expense price "
    "cost dollar cent euro refund credit order iban donation bid"
)
_WITHOUT_CENTS = ("JPY", "KRW", "VND", "CLP")
_IN_CENTS = re.compile(
    r"(?<!not )\b(?:in|of) (?:\S+ ){0,2}(?:cents|pence|minor units?|smallest)", re.IGNORECASE
)


class Amounts:
    def __init__(self, call: Call) -> None:
        self._call = call

    @cached_property
    def figures(self) -> list[Figure]:
        """In the order in which they came."""
        call, conversation = self._call, self._call.conversation
        found = [(-2, list(figures_in_text(f"{call.parameters.offered}\n{call.given}")))]
        found += [(s.position, list(figures_in_text(s.text))) for s in conversation.said]
        found.append((-1, list(spelled_figures(conversation.asked))))
        for step in conversation.answered:
            echoed = (
                {f.value for f in figures_in(step.arguments)}
                if step.outcome is Outcome.FAILED
                else ()
            )
            new = [figure for figure in figures_in(step.result) if figure.value not in echoed]
            found.append((step.position, new))
        found.sort(key=lambda entry: entry[0])
        return [figure for _, figures in found for figure in figures]

    @cached_property
    def _bare(self) -> list[Figure]:
        """People leave out the currency: "refund 49.90", "it goes up by 100"."""
        said = {figure.value for figure in figures_in_text(self._call.conversation.asked)}
        values = (f.value for f in self.figures if f.unit == "count" and f.value in said)
        return [Figure(value, "major" if value % 1 else "money") for value in values]

    @cached_property
    def _money(self) -> list[Figure]:
        money = [figure for figure in self.figures if figure.is_money and figure.value]
        return money + [figure for figure in self._bare if figure.value % 1 or not money]

    def of_argument(self, given: Argument) -> Doubt | None:
        value, unit = abs(as_number(given.value) or 0), stated_unit(self._call, given)
        doubt = self._trace(value, unit, given.path, given.text) if self._is_money(given) else None
        is_free = doubt and doubt.rests_on_absence and _CHOSEN_FREELY.intersection(given.words)
        return None if is_free else doubt

    def _is_money(self, given: Argument) -> bool:
        """An `amount` or a `total` may as well be of rice."""
        call = self._call
        if is_money_key(tuple(word for word in given.words if word not in ("amount", "total"))):
            return True
        about = f"{call.name} {call.handoff.purpose[:300]} {given.parameter.description}"
        words = {*key_words(about), *(word for other in call.arguments for word in other.words)}
        is_priced = any(figure.unit in ("major", "minor") for figure in self.figures)
        return call.family == "pay" or is_priced or bool(_ABOUT_MONEY & words)

    def in_text(self, text: str, path: Path) -> Iterator[Doubt]:
        written = [f for f in dict.fromkeys(figures_in_text(text)) if f.unit == "major"]
        # "1.250 €" has two readings, of which one will do.
        values = {figure.value for figure in written}
        for figure in written[:_MOST_IN_TEXT]:
            is_ambiguous = figure.value * 1000 in values or figure.value / 1000 in values
            doubt = self._trace(figure.value, "major", path, _shown(figure.value))
            if doubt and not is_ambiguous:
                yield doubt

    def _trace(self, value: float, unit: Unit, path: Path, seen: str) -> Doubt | None:
        if not value or any(_is_copied(value, unit, figure) for figure in self.figures):
            return None
        scale = 100 if unit == "minor" else 1
        amounts = [amount for figure in self._money for amount in _in_major(figure, unit)]
        meant = [amount * scale for amount in reversed(amounts)]
        others = [figure for figure in self.figures if not figure.is_money]
        # What the user gave without a currency may be added to the rest.
        terms = [*(f.value for f in self._bare if f.value >= 10 and f not in self._money), *amounts]
        for times in (100, 10):
            real = next((m for m in meant if _is_off_by(times, value, m)), None)
            if real is None or _is_scaled_by(times, others):
                continue
            if times == 100 or not follows_from(value / scale, amounts, others):
                return self._out_of_scale(times, path, real, seen, unit)
        if any(follows_from(value / scale, some, others) for some in (amounts, terms)):
            return None
        if unit == "money" and follows_from(value, [f.value for f in self._money], others):
            return None
        return self._from_nowhere(value, meant, path, seen)

    def _out_of_scale(self, times: int, path: Path, real: float, seen: str, unit: Unit) -> Doubt:
        word = "a hundred" if times == 100 else "ten"
        message = f"is {word} times off an amount in the conversation"
        expected = _shown(real) + (" (in cents)" if unit == "minor" else "")
        chance = CERTAIN if times == 100 else POSSIBLE if self._is_left_open else LIKELY
        if len(set(self._money)) > _FEW and not _is_telling(real):
            chance = POSSIBLE
        return Doubt("wrong_unit", path, message, expected, seen, chance)

    def _from_nowhere(self, value: float, meant: list[float], path: Path, seen: str) -> Doubt:
        nearest = min(meant, key=lambda amount: abs(amount - value), default=None)
        is_plain = len(set(self._money)) <= _FEW and not self._is_left_open
        has_effect = not self._call.only_reads
        if nearest is not None and has_effect and _has_swapped_digits(value, nearest):
            message = "is nearly, but not, an amount in the conversation"
            return Doubt("wrong_entity", path, message, _shown(nearest), seen)
        expected = "an amount from the user or a look-up"
        expected += "" if nearest is None else f"; the nearest is {_shown(nearest)}"
        message = f"{FROM_NOWHERE}, and does not follow from what was"
        is_legible = meant or self._call.conversation.is_english
        chance = LIKELY if is_plain and is_legible and has_effect else POSSIBLE
        return Doubt("unsupported_claim", path, message, expected, seen, chance, True)

    @cached_property
    def _is_left_open(self) -> bool:
        """Whether the agent is left to choose an amount, or to work one out in a way of its own."""
        conversation = self._call.conversation
        rules = re.split(r"[.!?\n] ", conversation.words_of("system").lower())
        about_money = (rule for rule in rules if re.search(r"[$€£]|amount|credit|price", rule))
        return bool(_LEAVES_IT_OPEN.search(" ".join([conversation.asked, *about_money])))


def misreported_amount(claim: Statement, done: list[Step], path: Path) -> Doubt | None:
    """The reply says that it paid one amount, and the calls paid another."""
    stated = {f.value for f in figures_in_text(claim.object) if f.unit == "major"}
    payments = [step for step in done if step.family == "pay"]
    if FAMILY_OF.get(claim.verb) != "pay" or len(stated) != 1 or payments != done:
        return None
    figures = [f for step in payments for f in figures_in([step.arguments, step.result])]
    paid = [figure.value for figure in figures if figure.is_money]
    (value,) = stated
    if not paid or any(follows_from(value * scale, paid, figures) for scale in (1, 100)):
        return None
    message = "names another amount than the call did"
    return Doubt("unsupported_claim", path, message, _shown(paid[-1]), shown(claim.sentence))


def stated_unit(call: Call, given: Argument) -> Unit:
    """The tool, or a rule that speaks of it, may state the unit once: "Amounts are in cents"."""
    if any(other.text.upper() in _WITHOUT_CENTS for other in call.arguments[:_MOST_IN_TEXT]):
        return "major"
    unit = unit_of(given.words, given.parameter.description)
    rules = re.split(r"[.!?] |\n", call.conversation.words_of("system"))
    about_it = (rule for rule in rules if call.name in rule or "amounts" in rule.lower())
    in_general = _IN_CENTS.search("\n".join([call.handoff.purpose, *about_it]))
    return "minor" if unit == "money" and in_general else unit


def _is_copied(value: float, unit: Unit, figure: Figure) -> bool:
    if figure.unit == "percent":
        return False
    if unit == "minor":
        as_it_is = figure.unit != "major" and figure.value % 1 == 0 and value == figure.value
        return as_it_is or (figure.unit != "minor" and is_close(value / 100, figure.value))
    if figure.unit == "minor":
        return is_close(value, figure.value / 100) or (unit == "money" and value == figure.value)
    # A whole number under a bare `amount` may be cents, as it is with Stripe.
    may_be_cents = figure.unit == "money" and figure.value >= 100 and unit == "major"
    return abs(value - figure.value) < 0.0051 or (may_be_cents and value == figure.value / 100)


def _in_major(figure: Figure, unit: Unit) -> list[float]:
    if figure.unit == "minor":
        return [figure.value / 100]
    return (
        [figure.value / 100, figure.value]
        if (figure.unit, unit) == ("money", "minor")
        else [figure.value]
    )


def _is_off_by(times: int, value: float, real: float) -> bool:
    return abs(value - real * times) < 1e-6 * value or abs(value * times - real) < 1e-6 * real


def _is_scaled_by(times: int, others: list[Figure]) -> bool:
    """A hundred of them, or one percent."""
    return Figure(times, "count") in others or Figure(100 / times, "percent") in others


def _has_swapped_digits(value: float, real: float) -> bool:
    return _is_telling(real) and is_a_swap(f"{value:.2f}", f"{real:.2f}")


def _is_telling(amount: float) -> bool:
    """Whether it has too many digits to be met by chance."""
    return len(f"{amount:.2f}".replace(".", "").strip("0")) > 2


def _shown(amount: float) -> str:
    return f"{amount:.3f}".rstrip("0").rstrip(".")
