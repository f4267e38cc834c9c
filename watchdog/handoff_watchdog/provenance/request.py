"""What the user's open request states for a tool: options, flags, counts, limits and titles."""

import re
from collections.abc import Iterable
from functools import cached_property

from handoff_watchdog.core.text import key_words, singular, word_set
from handoff_watchdog.payload.numbers import SPELLED
from handoff_watchdog.payload.words import squashed, tokens
from handoff_watchdog.provenance.call import Call
from handoff_watchdog.provenance.parameters import Parameter

AT_MOST = (
    r"\b(?:under|below|less than|cheaper than|(?:no|not|n't \w+) (?:more than|over|above)|at most"
    r"|up to|max(?:imum)?(?: of)?|budget(?: of| is)?|n't exceed|not exceed) "
)
AT_LEAST = (
    r"\b(?:(?<!not )(?<!no )(?:over|above|more than)|at least|min(?:imum)?(?: of)?|no less than) "
)
_ALIKE = (
    word_set("people person guest adult passenger traveler traveller party attendee diner seat"),
    word_set("plot chart graph"),
    word_set("cabin class fare"),
    word_set("shipping delivery"),
)
_FILLER = word_set(
    "is has only include use with of the a an at to for type kind number num count max min size by "
    "name id code value mode flag enable maximum minimum total"
)
_DENIES = re.compile(
    r"(?:\b(?:no|not|non|never|without|except|from|than|instead of|if|or|was|were|currently|skip"
    r"|exclud\w+|avoid|whether)|n't)\W+(?:\w+\W+){0,3}$"
)
_LETS_GO = re.compile(
    r"never ?mind|forget|n't (?:matter|care|mind)|no longer|regardless|either|ideally|prefer"
    r"|if possible"
)
_NUMBER = rf"(?<![\w.$€£#:/-])(\d{{1,6}}|{'|'.join(SPELLED)})"
_MONEY = r"(?:[$€£] ?\d[\d,.]*k?|\d[\d,.]* ?(?:dollars|euros?|usd|eur|pounds|€))"
_TITLED = re.compile(
    r"((?:\w+ ){0,3})(?:called|titled|named|title|subject(?: line)?):? "
    r"""["'“‘](.{2,120}?)["'”](?!\w)"""
)
_SET_TO = re.compile(r"\b(?:to|as|into)(?: the| a)? $")
_BY_WAY_OF = re.compile(r"\b(?:in|as|via|by) $")
_AS_A_VERB = re.compile(r"(?:^|please |you )\0 (?:an?|the|my)\b")
_NO_CHOICE = ("all", "any", "none", "other")
_LONGEST = 4000


class Request:
    def __init__(self, call: Call) -> None:
        self._call = call
        self.text = call.conversation.open_request(call.name)[-_LONGEST:].replace("’", "'")

    @property
    def is_firm(self) -> bool:
        return bool(self.text) and not _LETS_GO.search(self.text)

    @cached_property
    def subjects(self) -> set[str]:
        """The words for what the tool acts on."""
        return _with_alike(set(key_words(self._call.name.rpartition(".")[2])[1:]) - _FILLER)

    @property
    def titles(self) -> list[tuple[str, str]]:
        """Each with the words before it."""
        return _TITLED.findall(self.text)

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
            if self._is_denied(found) or _AS_A_VERB.search(f"{before}\0{after}"):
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
        if "".join(words) in ("nonstop", "direct"):
            spelling = "non.?stop|direct"
        found = re.search(rf"\b(?:{spelling})s?\b", self.text)
        return found[0] if found and not self._is_denied(found) else None

    def counts(self, parameter: Parameter, bound: str = "") -> dict[float, str]:
        """The numbers that stand before what the parameter counts: "4 guests"."""
        nouns = "|".join(sorted(map(re.escape, _with_alike(set(_own_words(parameter))))))
        if nouns in ("quantity", "qty") and len(re.findall(rf"{_NUMBER}\b", self.text)) == 1:
            nouns = r"(?!day|week|month|year|hour|minute|dozen|pair|dollar|euro)[a-z]{3,20}s"
        stated = re.finditer(rf"{bound}{_NUMBER}[ -](?:{nouns})s?\b", self.text) if nouns else ()
        return {
            float(found[1] if found[1].isdigit() else SPELLED[found[1]]): found[0]
            for found in stated
            if not self._is_denied(found)
        }

    def limits(self, bound: str) -> list[str]:
        return [words.rstrip(".,") for words in re.findall(bound + _MONEY, self.text)]

    def labelled(self, parameter: Parameter) -> str | None:
        """As in "cc ann@corp.io" and "with coupon SAVE20"."""
        label = " ".join(map(re.escape, _own_words(parameter)))
        value = r"([\w.+-]{1,64}@[\w.-]{1,80}\w|[a-z]{1,20}-?\d[\w-]{0,40})"
        found = re.search(rf"(?<!my )\b{label}(?: code| number)?:? {value}", self.text)
        return found[1] if label and found and not self._is_denied(found) else None

    def _is_denied(self, found: re.Match[str]) -> bool:
        before, after = self.text[: found.start()][-60:], self.text[found.end() :]
        clause = re.split(r"[.,;!?\n] ", before)[-1]
        return bool(_DENIES.search(clause)) or after.startswith((" or ", " is not", " isn't"))


def _own_words(parameter: Parameter) -> list[str]:
    return [word for word in key_words(parameter.name) if word not in _FILLER]


def _with_alike(words: set[str]) -> set[str]:
    return words.union(*(group for group in _ALIKE if group & words))
