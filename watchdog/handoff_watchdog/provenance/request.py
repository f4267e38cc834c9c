"""What the user's open request states for a tool: options, flags, counts and limits."""

import re
from collections.abc import Iterable
from functools import cached_property

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, singular, word_set
from handoff_watchdog.payload.words import squashed, tokens
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.parameters import Parameter
from handoff_watchdog.text.hedges import EXACTLY, bound_of
from handoff_watchdog.text.quantities import Quantity, quantities

_PEOPLE = word_set(
    "people person guest adult passenger traveler traveller party attendee diner seat"
)
_FILLER = word_set(
    "is has only include use with of the a an at to for type kind number num count max min size by "
    "name id code value mode flag enable maximum minimum total"
)
_DENIES = regex(
    r"(?:\b(?:no|not|non|never|without|except|from|than|instead of|if|or|was|were|currently|skip"
    r"|exclud\w+|avoid|whether)|n't)\W+(?:\w+\W+){0,3}$"
)
_LETS_GO = regex(
    r"never ?mind|forget|n't (?:matter|care|mind)|no longer|regardless|either|ideally|prefer"
    r"|if possible"
)
_SET_TO = regex(r"\b(?:to|as|into)(?: the| a)? $")
_BY_WAY_OF = regex(r"\b(?:in|as|via|by) $")
_AS_A_VERB = regex(r"(?:^|please |you )\0 (?:an?|the|my)\b")
_NOUN = regex(r"[ -]([a-z]{3,20})\b")
_NO_CHOICE = ("all", "any", "none", "other")
_LONGEST = 4000


class UserRequest:
    def __init__(self, call: TracedCall) -> None:
        self._call = call
        self.text = call.conversation.open_request(call.name)[-_LONGEST:].replace("’", "'")

    @property
    def is_firm(self) -> bool:
        return bool(self.text) and not _LETS_GO.search(self.text)

    @cached_property
    def subjects(self) -> set[str]:
        """The words for what the tool acts on."""
        return _with_alike(set(key_words(self._call.name.rpartition(".")[2])[1:]) - _FILLER)

    @cached_property
    def _numbers(self) -> list[Quantity]:
        """Less the tails of ids, which lower case no longer sets apart: "sku-4471"."""
        return [n for n in quantities(self.text) if not self.text.endswith(("-", "#"), 0, n.start)]

    def options(self, parameter: Parameter, among: Iterable[object], are_cued: bool) -> list[str]:
        """With `are_cued`, beside a word for their kind: "high priority", and not "high CPU"."""
        cues = _with_alike(set(_own_words(parameter))) | self.subjects
        choices = (o for o in among if isinstance(o, str) and len(squashed(o)) > 2)
        return [
            option
            for option in choices
            if option.lower() not in _NO_CHOICE
            and self._chooses(option, cues if are_cued else None)
        ]

    def _chooses(self, option: str, cues: set[str] | None) -> bool:
        pattern = r"[\W_]?".join(map(re.escape, tokens(option)))
        for found in re.finditer(rf"(?<![\w-]){pattern}\b", self.text):
            before, after = self.text[: found.start()][-40:], self.text[found.end() :][:40]
            if self._is_denied(*found.span()) or _AS_A_VERB.search(f"{before}\0{after}"):
                continue
            beside = set(map(singular, (*tokens(before)[-2:], *tokens(after)[:1])))
            is_cued = cues is None or cues & beside or _BY_WAY_OF.search(before)
            if _SET_TO.search(before) if self._call.family == "change" else is_cued:
                return True
        return False

    def flag(self, parameter: Parameter) -> str | None:
        """The words that ask for it: "dry run", "pets allowed"."""
        words = _own_words(parameter)
        if set(words) <= {*key_words(self._call.name), "all", "confirm"}:
            return None
        spelling = r"s?\W?".join(map(re.escape, words))
        found = re.search(rf"\b(?:{spelling})s?\b", self.text)
        return found[0] if found and not self._is_denied(*found.span()) else None

    def counts(self, parameter: Parameter, bound: int = EXACTLY) -> dict[float, str]:
        """The numbers that stand before what the parameter counts, with their words: "4 guests"."""
        nouns = _with_alike(set(_own_words(parameter)))
        counts_anything = nouns in ({"quantity"}, {"qty"}) and len(self._numbers) == 1
        found = {}
        for number in self._numbers:
            noun = _NOUN.match(self.text, number.end)
            if not noun or number.money or self._is_denied(number.start, noun.end()):
                continue
            word = singular(noun[1])
            is_a_thing = counts_anything and word != noun[1] and not number.unit and word != "pair"
            stated, words = bound_of(self.text, number.start, noun.end())
            if (is_a_thing or word in nouns) and bound in (EXACTLY, stated):
                found[number.value] = words
        return found

    def limits(self, bound: int) -> dict[float, str]:
        """The sums of money that are stated as such a bound, with their words: "under $200"."""
        sums = (number for number in self._numbers if number.money == "major")
        stated = ((number.value, *bound_of(self.text, number.start, number.end)) for number in sums)
        return {value: words for value, way, words in stated if way == bound}

    def labelled(self, parameter: Parameter) -> str | None:
        """As in "cc ann@corp.io" and "with coupon SAVE20"."""
        label = " ".join(map(re.escape, _own_words(parameter)))
        value = r"([\w.+-]{1,64}@[\w.-]{1,80}\w|[a-z]{1,20}-?\d[\w-]{0,40})"
        found = re.search(rf"(?<!my )\b{label}(?: code| number)?:? {value}", self.text)
        return found[1] if label and found and not self._is_denied(*found.span()) else None

    def _is_denied(self, start: int, end: int) -> bool:
        before, after = self.text[max(start - 60, 0) : start], self.text[end : end + 10]
        clause = re.split(r"[.,;!?\n] ", before)[-1]
        return bool(_DENIES.search(clause)) or after.startswith((" or ", " is not", " isn't"))


def _own_words(parameter: Parameter) -> list[str]:
    return [word for word in key_words(parameter.name) if word not in _FILLER]


def _with_alike(words: set[str]) -> set[str]:
    return words | _PEOPLE if _PEOPLE & words else words
