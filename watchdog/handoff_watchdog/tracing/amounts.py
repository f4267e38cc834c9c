"""Trace an amount of money: copied, worked out, out of scale, or from nowhere."""

import re
from collections.abc import Iterator
from functools import cached_property

from handoff_watchdog.core.paths import Path
from handoff_watchdog.payload.numbers import as_number
from handoff_watchdog.tracing.arguments import Argument
from handoff_watchdog.tracing.call import Call
from handoff_watchdog.tracing.doubt import CERTAIN, LIKELY, POSSIBLE, Doubt
from handoff_watchdog.tracing.figures import (
    Figure,
    Unit,
    figures_in,
    figures_in_text,
    follows_from,
    is_close,
    spelled_figures,
    unit_of,
)

# Among more amounts than this, an honest sum may be beyond what `follows_from` tries.
_FEW = 8
_MOST_IN_TEXT = 20
_LEAVES_IT_OPEN = re.compile(
    r"\b(?:up to|at most|at least|between|under|over|below|above|less than|more than|max\w*|min\w*"
    r"|budget|around|about \W?\d|roughly|reasonable|fair|appropriate|suitable|discretion|estimat\w+"
    r"|suggest\w*|decide|round\w*|pro.?rat\w+|unused|interest|convert|equivalent|worth)"
)
_CHOSEN_FREELY = {"min", "max", "minimum", "maximum", "limit", "budget", "estimated", "threshold"}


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
                {f.value for f in figures_in(step.arguments)} if step.outcome == "failed" else ()
            )
            new = [figure for figure in figures_in(step.result) if figure.value not in echoed]
            found.append((step.position, new))
        found.sort(key=lambda entry: entry[0])
        return [figure for _, figures in found for figure in figures]

    @cached_property
    def _money(self) -> list[Figure]:
        money = [figure for figure in self.figures if figure.is_money and figure.value]
        said = {figure.value for figure in figures_in_text(self._call.conversation.asked)}
        # People leave out the currency: "refund 49.90".
        bare = [f for f in self.figures if f.unit == "count" and f.value in said]
        bare = [f for f in bare if f.value % 1 or not money]
        return money + [
            Figure(figure.value, "money" if figure.value % 1 == 0 else "major") for figure in bare
        ]

    def of_argument(self, given: Argument) -> Doubt | None:
        unit = unit_of(given.words, given.parameter.description or _said_of_all(self._call))
        doubt = self._trace(abs(as_number(given.value) or 0), unit, given.path, given.text)
        if doubt and doubt.rests_on_absence and not _CHOSEN_FREELY.isdisjoint(given.words):
            return None
        return doubt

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
        for times in (100, 10):
            real = next((m for m in meant if _is_off_by(times, value, m)), None)
            if real is not None and not _is_scaled_by(times, others):
                if times == 100 or not follows_from(value / scale, amounts, others):
                    return self._out_of_scale(times, path, real, seen, unit)
        if follows_from(value / scale, amounts, others):
            return None
        if unit == "money" and follows_from(value, [f.value for f in self._money], others):
            return None
        return self._from_nowhere(value, meant, path, seen)

    def _out_of_scale(self, times: int, path: Path, real: float, seen: str, unit: Unit) -> Doubt:
        word = "a hundred" if times == 100 else "ten"
        message = f"is {word} times off an amount in the conversation"
        expected = _shown(real) + (" (in cents)" if unit == "minor" else "")
        is_telling = (
            len(set(self._money)) <= _FEW or len(f"{real:.2f}".replace(".", "").strip("0")) > 2
        )
        chance = POSSIBLE if not is_telling else CERTAIN if times == 100 else LIKELY
        if times == 10 and self._is_left_open:
            chance = POSSIBLE
        return Doubt("wrong_unit", path, message, expected, seen, chance)

    def _from_nowhere(self, value: float, meant: list[float], path: Path, seen: str) -> Doubt:
        nearest = min(meant, key=lambda amount: abs(amount - value), default=None)
        is_plain = len(set(self._money)) <= _FEW and not self._is_left_open
        if (
            nearest is not None
            and _has_swapped_digits(value, nearest)
            and not self._call.only_reads
        ):
            message = "is nearly, but not, an amount in the conversation"
            return Doubt("wrong_entity", path, message, _shown(nearest), seen, LIKELY)
        expected = "an amount from the user or a look-up"
        expected += "" if nearest is None else f"; the nearest is {_shown(nearest)}"
        message = "was given by neither the user nor a tool, and does not follow from what was"
        halts = (is_plain and self._call.conversation.is_english) or (is_plain and bool(meant))
        chance = LIKELY if halts and not self._call.only_reads else POSSIBLE
        return Doubt("unsupported_claim", path, message, expected, seen, chance, True)

    @cached_property
    def _is_left_open(self) -> bool:
        """Whether the agent is left to choose an amount, or to work one out in a way of its own."""
        conversation = self._call.conversation
        rules = re.split(r"[.!?\n] ", conversation.words_of("system").lower())
        about_money = (rule for rule in rules if re.search(r"[$€£]|amount|credit|price", rule))
        return bool(_LEAVES_IT_OPEN.search(" ".join([conversation.asked, *about_money])))


def _said_of_all(call: Call) -> str:
    """A tool may state its unit once: "All amounts are in cents"."""
    found = re.search(r"\b(?:in|of) (?:cents|pence|minor units|the smallest)", call.handoff.purpose)
    has_one = sum(given.sort == "amount" for given in call.arguments) == 1
    return found[0] if found and (has_one or "amounts" in call.handoff.purpose.lower()) else ""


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
    ours, theirs = f"{value:.2f}", f"{real:.2f}"
    places = [i for i, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]]
    is_long = len(theirs.replace(".", "").strip("0")) > 2
    return is_long and sorted(ours) == sorted(theirs) and len(places) == 2


def _shown(amount: float) -> str:
    return f"{amount:.3f}".rstrip("0").rstrip(".")
