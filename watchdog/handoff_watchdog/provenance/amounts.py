"""Trace an amount of money: copied, worked out, out of scale, or from nowhere."""

import re
from collections.abc import Iterator
from functools import cached_property

from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.doubt import CERTAIN, FROM_NOWHERE, LIKELY, POSSIBLE, Doubt
from handoff_watchdog.provenance.figures import (
    MAY_BE_A_RATE,
    Denomination,
    Number,
    figures_in,
    indexed_figures,
    is_money_key,
    unit_of,
)
from handoff_watchdog.provenance.reckoning import follows_from, is_close
from handoff_watchdog.text.numerals import as_number
from handoff_watchdog.text.sentences import sentences

# Among more amounts than this, an honest sum may be beyond what `follows_from` tries.
_FEW = 8
_MOST_IN_TEXT = 20
_LEAVES_IT_OPEN = regex(
    r"\b(?:up to|at most|at least|between|under|over|below|above|less than|more than|max\w*|min\w*"
    r"|budget|around|about \W?\d|roughly|reasonable|fair|appropriate|suitable|discretion|estimat\w+"
    r"|suggest\w*|decide|round\w*|pro.?rat\w+|unused|interest|convert|equivalent|worth)"
)
_CHOSEN_FREELY = word_set("min max minimum maximum limit budget estimated threshold")
_ABOUT_MONEY = word_set(
    "money currency payment pay account invoice bill loan fund bank transaction expense price "
    "cost dollar cent euro refund credit order iban donation bid"
)
# There are too many ways to write a currency to list them: "Rs.4500", "R500", "RM80".
_AFTER_A_CURRENCY = regex(r"\b[a-z]{1,2}\.?([0-9]{1,12}(?:\.[0-9]{2})?)\b")
_WITHOUT_CENTS = ("JPY", "KRW", "VND", "CLP")
_IN_CENTS = regex(
    r"(?<!not )\b(?:in|of) (?:\S+ ){0,2}(?:cents|pence|minor units?|smallest)", re.IGNORECASE
)


class Amounts:
    def __init__(self, call: TracedCall) -> None:
        self._call = call

    def _found(self, key: float | str) -> list[Number]:
        return [number for number, _ in self._call.origins.grouped(indexed_figures, key)]

    @cached_property
    def _asked(self) -> list[Number]:
        return list(figures_in(self._call.conversation.asked, in_words=True))

    @cached_property
    def _others(self) -> list[Number]:
        """The counts and rates, with the user's last, since only the latest few are tried."""
        said = [number for number in self._asked if not number.is_money]
        return [*(number for number in self._found("other") if number not in said), *said]

    @cached_property
    def _bare(self) -> list[Number]:
        """People leave out the currency: "refund 49.9", "it goes up by 100"."""
        said = figures_in(self._call.conversation.asked)
        return [
            Number(n.value, "major" if n.value % 1 else "money") for n in said if n.unit == "count"
        ]

    @cached_property
    def _money(self) -> list[Number]:
        money = [number for number in self._found("money") if number.value]
        money += [number for number in self._asked if number.is_money and number not in money]
        return money + [number for number in self._bare if number.value % 1 or not money]

    def of_argument(self, given: Argument) -> Doubt | None:
        value, unit = abs(as_number(given.value) or 0), stated_unit(self._call, given)
        rates = (Number(value, "percent"), Number(round(value * 100, 6), "percent"))
        if MAY_BE_A_RATE.intersection(given.words) and any(rate in self._others for rate in rates):
            return None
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
        if call.family == "pay" or _ABOUT_MONEY & words:
            return True
        return any(number.unit != "money" for number in self._found("money"))

    def in_text(self, text: str, path: Path) -> Iterator[Doubt]:
        written = [f for f in dict.fromkeys(figures_in(text)) if f.unit == "major"]
        # "1.250 €" has two readings, of which one will do.
        values = {figure.value for figure in written}
        for figure in written[:_MOST_IN_TEXT]:
            is_ambiguous = figure.value * 1000 in values or figure.value / 1000 in values
            doubt = self._trace(figure.value, "major", path, _shown(figure.value))
            if doubt and not is_ambiguous:
                yield doubt

    def _trace(self, value: float, unit: Denomination, path: Path, seen: str) -> Doubt | None:
        alike = (n for times in (1, 100, 0.01) for n in self._found(round(value * times, 2)))
        if not value or any(_is_copied(value, unit, n) for n in alike):
            return None
        if any(_is_copied(value, unit, number) for number in self._asked):
            return None
        scale = 100 if unit == "minor" else 1
        amounts = [amount for figure in self._money for amount in _in_major(figure, unit)]
        meant = [amount * scale for amount in reversed(amounts)]
        others = self._others
        # What the user gave without a currency may be added to the rest.
        terms = [*(f.value for f in self._bare if f.value >= 10 and f not in self._money), *amounts]
        for times in (100, 10):
            real = next((m for m in meant if _is_off_by(times, value, m)), None)
            if real is None or _is_scaled_by(times, others):
                continue
            # A round sum such as 2 is a hundredth of some other amount by chance.
            is_plain = times == 100 and _is_telling(real)
            if is_plain or not follows_from(value / scale, amounts, others):
                return self._out_of_scale(times, path, real, seen, unit)
        if any(follows_from(value / scale, some, others) for some in (amounts, terms)):
            return None
        if unit == "money" and follows_from(value, [f.value for f in self._money], others):
            return None
        if value / scale in map(float, _AFTER_A_CURRENCY.findall(self._call.conversation.asked)):
            return None
        return self._from_nowhere(value, meant, path, seen)

    def _out_of_scale(
        self, times: int, path: Path, real: float, seen: str, unit: Denomination
    ) -> Doubt:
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
        rules = _rules(conversation.words_of("system").lower())
        about_money = (rule for rule in rules if re.search(r"[$€£]|amount|credit|price", rule))
        return bool(_LEAVES_IT_OPEN.search(" ".join([conversation.asked, *about_money])))


def stated_unit(call: TracedCall, given: Argument) -> Denomination:
    """The tool, or a rule that speaks of it, may state the unit once: "Amounts are in cents"."""
    if any(other.text.upper() in _WITHOUT_CENTS for other in call.arguments[:_MOST_IN_TEXT]):
        return "major"
    unit = unit_of(given.words, given.parameter.description)
    if unit != "money" or _IN_CENTS.search(call.handoff.purpose):
        return "minor" if unit == "money" else unit
    system = call.conversation.words_of("system")
    rules = filter(_IN_CENTS.search, _rules(system) if _IN_CENTS.search(system) else ())
    return (
        "minor" if any(call.name in rule or "amounts" in rule.lower() for rule in rules) else unit
    )


def _rules(system_message: str) -> list[str]:
    return [sentence.text for sentence in sentences(system_message)]


def _is_copied(value: float, unit: Denomination, figure: Number) -> bool:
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


def _in_major(figure: Number, unit: Denomination) -> list[float]:
    if figure.unit == "minor":
        return [figure.value / 100]
    return (
        [figure.value / 100, figure.value]
        if (figure.unit, unit) == ("money", "minor")
        else [figure.value]
    )


def _is_off_by(times: int, value: float, real: float) -> bool:
    return abs(value - real * times) < 1e-6 * value or abs(value * times - real) < 1e-6 * real


def _is_scaled_by(times: int, others: list[Number]) -> bool:
    """A hundred of them, or one percent."""
    return Number(times, "count") in others or Number(100 / times, "percent") in others


def _is_telling(amount: float) -> bool:
    """Whether it has too many digits to be met by chance."""
    return len(f"{amount:.2f}".replace(".", "").strip("0")) > 2


def _shown(amount: float) -> str:
    return f"{amount:.3f}".rstrip("0").rstrip(".")
