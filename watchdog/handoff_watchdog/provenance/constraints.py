"""What the user stated for a parameter, and the call leaves out or goes against."""

from collections.abc import Iterator
from functools import cached_property

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, shown, singular
from handoff_watchdog.payload.words import fold
from handoff_watchdog.provenance.amounts import stated_unit
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.doubt import Doubt
from handoff_watchdog.provenance.figures import figures_in, is_money_key
from handoff_watchdog.provenance.parameters import QUOTED, Parameter
from handoff_watchdog.provenance.request import UserRequest
from handoff_watchdog.provenance.steps import Step
from handoff_watchdog.text.hedges import AT_LEAST, AT_MOST, EXACTLY
from handoff_watchdog.text.numerals import as_number
from handoff_watchdog.text.quantities import quantities
from handoff_watchdog.trace.events import Outcome

_CODE = "ignored_constraint"
_ADDS_UP = regex(
    r"\b(?:more|another|extra|plus|add|each|per|me and|and (?:me|i|my\w*|our|an?|\d+)"
    r"|with (?:me|my)|kids?|child\w*|at least|us)\b"
)
_IS_A_RATE = regex(r"\b(?:each|per|if|when|a (?:night|day|month))\b")
_MOST_PARAMETERS = 60
_MOST_OPTIONS = 100


class Constraints:
    def __init__(self, call: TracedCall) -> None:
        self._call, self._request = call, UserRequest(call)

    def dropped(self) -> Iterator[Doubt]:
        payload = self._call.payload
        if not isinstance(payload, dict):
            return
        for parameter in list(self._call.parameters)[:_MOST_PARAMETERS]:
            value, stated = payload.get(parameter.name), None
            if value is False:
                stated = self._request.flag(parameter)
            elif value in (None, "", []):
                stated = self._stated_for(parameter)
            # A search may carry a constraint in its words.
            is_lost = stated and stated not in self._texts and self._request.is_firm
            if is_lost and not self._was_given_before(parameter):
                message = "leaves out what the user asked for"
                seen = "false" if value is False else "nothing"
                yield Doubt(_CODE, (parameter.name,), message, shown(stated), seen)

    def contradicted(self) -> Iterator[Doubt]:
        rules = (self._other_option, self._other_count, self._passed_limit)
        for given in self._call.arguments[:_MOST_PARAMETERS] if self._request.text else ():
            if stated := next(filter(None, (rule(given) for rule in rules)), None):
                message = "goes against what the user asked for"
                yield Doubt(_CODE, given.path, message, shown(stated), shown(given.value))

    @cached_property
    def _attempts(self) -> list[Step]:
        return [step for step in self._call.conversation.answered if step.name == self._call.name]

    @cached_property
    def _texts(self) -> str:
        return fold(" ".join(a.text for a in self._call.arguments if isinstance(a.value, str)))

    def _was_given_before(self, parameter: Parameter) -> bool:
        """A search that found nothing may be widened, and a dry run followed by the real one."""
        since = (s for s in self._attempts if s.position > self._call.conversation.last_asked)
        return any(isinstance(s.arguments, dict) and s.arguments.get(parameter.name) for s in since)

    def _stated_for(self, parameter: Parameter) -> str | None:
        if parameter.options:
            named = self._request.options(parameter, parameter.options[:_MOST_OPTIONS], True)
            is_news = len(named) == 1 and not parameter.defaults_to(named[0])
            return named[0] if is_news and not self._call.holds(named[0]) else None
        if parameter.is_a("bool"):
            return None if parameter.defaults_to(True) else self._request.flag(parameter)
        if parameter.is_a("int", "number", "float"):
            stated = self._number_for(parameter)
            return None if not stated or self._is_passed(stated) else stated
        if self._call.family in ("read", "change"):
            return None
        value = self._request.labelled(parameter)
        tried = (step.asked for step in self._call.conversation.answered)
        return value if value and not any(value in asked for asked in tried) else None

    def _number_for(self, parameter: Parameter) -> str | None:
        words, bound = key_words(parameter.name), EXACTLY
        if {"max", "maximum", "budget"}.intersection(words):
            bound = AT_MOST
        elif {"min", "minimum"}.intersection(words):
            bound = AT_LEAST
        if bound and is_money_key(words):
            return next(iter(self._request.limits(bound).values()), None)
        counts = self._request.counts(parameter, bound)
        if len(counts) != 1:
            return None
        ((count, stated),) = counts.items()
        is_implied = count == 1 and not (bound or parameter.schema.get("default"))
        return None if is_implied or parameter.defaults_to(int(count)) else stated

    def _is_passed(self, words: str) -> bool:
        """Whether its number is in the call under some other name."""
        passed = {as_number(given.value) for given in self._call.arguments}
        return any({number.value, number.value * 100} & passed for number in quantities(words))

    def _other_option(self, given: Argument) -> str | None:
        value, parameter = given.value, given.parameter
        if not isinstance(value, str):
            return None
        listed = [] if value in parameter.options else self._listed_with(value)
        options = (listed or parameter.options)[:_MOST_OPTIONS]
        if value not in options:
            return None
        said = {singular(word)[:5] for word in self._call.told.words}
        if any(word[:5] in said for word in key_words(value)):
            return None
        named = self._request.options(parameter, options, are_cued=not listed)
        return named[0] if named and not any(map(self._call.holds, named)) else None

    def _listed_with(self, value: str) -> list[str]:
        """A tool that refuses a value often lists those that it takes."""
        refusals = (
            QUOTED.findall(s.text[:2000]) for s in self._attempts if s.outcome is Outcome.FAILED
        )
        return next((listed for listed in refusals if value in listed), [])

    def _other_count(self, given: Argument) -> str | None:
        value = as_number(given.value) if given.sort == "number" else None
        if not value or self._call.family == "change" or _ADDS_UP.search(self._request.text):
            return None
        # "A pizza and two colas" takes two calls, or two rows.
        is_an_article = value == 1 and given.words[-1:] in (("quantity",), ("qty",))
        counts = {} if is_an_article else self._request.counts(given.parameter)
        if len(counts) != 1 or value in self._told_figures:
            return None
        return next(iter(counts.values()))

    @cached_property
    def _told_figures(self) -> set[float]:
        return {figure.value for figure in figures_in(self._call.told.recent, in_words=True)}

    def _passed_limit(self, given: Argument) -> str | None:
        value = as_number(given.value) if given.sort == "amount" else None
        limits = self._request.limits(AT_MOST) if value else {}
        if not value or len(limits) != 1 or _IS_A_RATE.search(self._request.text):
            return None
        value /= 100 if stated_unit(self._call, given) == "minor" else 1
        ((limit, words),) = limits.items()
        return words if value > limit and value not in self._told_figures else None
