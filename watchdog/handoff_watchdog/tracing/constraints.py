"""What the user stated for a parameter, and the call leaves out or goes against."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property

from handoff_watchdog.core.text import key_words, shown, singular, word_set
from handoff_watchdog.payload.numbers import SPELLED, as_number
from handoff_watchdog.payload.words import fold, squashed, tokens
from handoff_watchdog.tracing.arguments import Argument
from handoff_watchdog.tracing.call import Call
from handoff_watchdog.tracing.days import days_meant
from handoff_watchdog.tracing.doubt import LIKELY, Doubt
from handoff_watchdog.tracing.figures import figures_in_text, is_money_key, spelled_figures, unit_of
from handoff_watchdog.tracing.parameters import QUOTED, Parameter

_ALIKE = (
    word_set("people person guest adult passenger traveler traveller party attendee diner seat"),
    word_set("plot chart graph"),
    word_set("cabin class fare"),
    word_set("shipping delivery"),
    word_set("nonstop direct"),
)
_FILLER = word_set(
    "is has only include use with of the a an to for type kind number num count max min size by "
    "name id code value mode flag enable"
)
_DENIES = re.compile(
    r"(?:\b(?:no|not|non|never|without|except|from|than|instead of|if|or|was|were|currently|skip"
    r"|exclud\w+|avoid|whether)|n't)\W+(?:\w+\W+){0,3}$"
)
_LETS_GO = re.compile(
    r"never ?mind|forget|n't (?:matter|care|mind)|no longer|regardless|either|ideally|prefer|if possible"
)
_AT_MOST = r"\b(?:under|below|less than|cheaper than|(?:no|not|n't \w+) (?:more than|over|above)|at most|up to|max(?:imum)?(?: of)?|budget(?: of| is)?|n't exceed|not exceed)"
_AT_LEAST = (
    r"\b(?:(?<!not )(?<!no )(?:over|above|more than)|at least|min(?:imum)?(?: of)?|no less than)"
)
_NUMBER = rf"(?<![\w.$€£#:/-])(\d{{1,6}}|{'|'.join(SPELLED)})"
_TITLED = re.compile(
    r"""((?:\w+ ){0,3})(?:called|titled|named|title|subject(?: line)?):? ["'“‘](.{2,120}?)["'”’](?!\w)"""
)
_MOST_PARAMETERS = 60
_LONGEST_REQUEST = 4000


class Constraints:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._request = call.conversation.open_request(call.name)[-_LONGEST_REQUEST:].replace(
            "’", "'"
        )

    def dropped(self) -> Iterator[Doubt]:
        payload = self._call.payload
        if not isinstance(payload, dict) or not self._request or _LETS_GO.search(self._request):
            return
        for parameter in list(self._call.parameters)[:_MOST_PARAMETERS]:
            value = payload.get(parameter.name)
            if value in (None, "", []) and not self._was_given_before(parameter):
                stated = self._stated_for(parameter)
            else:
                stated = self._flag(parameter) if value is False else None
            if stated and not self._call.holds(stated):
                message = "leaves out what the user asked for"
                seen = "false" if value is False else "nothing"
                yield Doubt(
                    "ignored_constraint", (parameter.name,), message, shown(stated), seen, LIKELY
                )

    def contradicted(self) -> Iterator[Doubt]:
        if not self._request:
            return
        for given in self._call.arguments[:_MOST_PARAMETERS]:
            stated = self._other_option(given) or self._other_count(given)
            if stated := stated or self._passed_limit(given) or self._other_title(given):
                message = "goes against what the user asked for"
                yield Doubt(
                    "ignored_constraint",
                    given.path,
                    message,
                    shown(stated),
                    shown(given.value),
                    LIKELY,
                )

    def _was_given_before(self, parameter: Parameter) -> bool:
        """A search that found nothing may be widened."""
        since = self._call.conversation.last_asked
        steps = (
            s
            for s in self._call.conversation.answered
            if s.name == self._call.name and s.position > since
        )
        return any(isinstance(s.arguments, dict) and s.arguments.get(parameter.name) for s in steps)

    def _stated_for(self, parameter: Parameter) -> str | None:
        words, default = key_words(parameter.name), parameter.schema.get("default")
        if parameter.options:
            named = self._options_named(parameter, parameter.options)
            is_left_to_default = default in named or any(
                re.search(
                    rf"default\W+(?:\w+\W+){{0,2}}{re.escape(o)}", parameter.description, re.I
                )
                for o in named
            )
            return named[0] if len(named) == 1 and not is_left_to_default else None
        if parameter.is_a("bool"):
            return None if default else self._flag(parameter)
        bound = (
            _AT_MOST
            if {"max", "maximum", "budget"} & set(words)
            else _AT_LEAST
            if {"min", "minimum"} & set(words)
            else ""
        )
        if bound and is_money_key(words):
            found = re.search(
                rf"{bound} (?:[$€£] ?\d[\d,.]*k?|\d[\d,.]* ?(?:dollars|euros?|usd|eur|pounds|€))",
                self._request,
            )
            return found[0].rstrip(".,") if found and not self._is_passed(found[0]) else None
        if parameter.is_a("int", "number", "float"):
            counts = self._counts(parameter, bound)
            is_news = (
                len(counts) == 1 and default not in counts and (bound or default or 1 not in counts)
            )
            return (
                next((w for n, w in counts.items() if not self._is_passed(w)), None)
                if is_news
                else None
            )
        if "date" in words and not {
            "min",
            "max",
            "from",
            "to",
            "start",
            "end",
            "return",
            "birth",
        } & set(words):
            return self._day()
        return self._labelled(words)

    def _is_passed(self, words: str) -> bool:
        """Whether its number is in the call under some other name."""
        passed = {f.value for a in self._call.arguments for f in figures_in_text(a.text)}
        stated = [*figures_in_text(words), *spelled_figures(words)]
        return any({figure.value, figure.value * 100} & passed for figure in stated)

    def _flag(self, parameter: Parameter) -> str | None:
        words = [word for word in key_words(parameter.name) if word not in _FILLER]
        spellings = [
            r"\W?".join(words),
            *(
                w
                for group in _ALIKE[-1:]
                if group & {"".join(words), *words}
                for w in (r"non.?stop", "direct")
            ),
        ]
        found = re.search(rf"\b(?:{'|'.join(spellings)})s?\b", self._request) if words else None
        if (
            not found
            or self._is_denied(found)
            or set(words) <= set(key_words(self._call.name)) | {"all", "confirm"}
        ):
            return None
        return None if found[0] in self._texts else found[0]

    def _day(self) -> str | None:
        named = [
            m.words
            for m in days_meant(self._request, None)
            if not m.words.startswith(("to" + "day", "tonight", "this "))
        ]
        is_a_new_thing = self._call.family in ("make", "read", "pay")
        if (
            len(named) != 1
            or self._call.traced("date")
            or named[0] in self._texts
            or not is_a_new_thing
        ):
            return None
        is_about_it = self._tool_words & set(key_words(self._request[-200:]))
        return named[0] if is_about_it and not self._call.conversation.steps else None

    def _labelled(self, words: tuple[str, ...]) -> str | None:
        """As in "cc ann@corp.io" and "with coupon SAVE20"."""
        own = [word for word in words if word not in _FILLER]
        if not own or self._call.family in ("read", "change"):
            return None
        value = r"([\w.+-]+@[\w.-]+\w|[a-z]+-?\d[\w-]*)"
        found = re.search(rf"(?<!my )\b{' '.join(own)}(?: code| number)?:? {value}", self._request)
        is_used = found and any(
            found[1] in step.asked
            for step in self._call.conversation.steps
            if step.outcome != "pending"
        )
        return found[1] if found and not is_used and not self._is_denied(found) else None

    def _other_option(self, given: Argument) -> str | None:
        if not isinstance(given.value, str):
            return None
        listed = [] if given.value in given.parameter.options else self._listed_with(given.value)
        options = listed or given.parameter.options
        said = {singular(word)[:5] for word in tokens(self._call.told.folded)}
        if given.value not in options or any(word[:5] in said for word in key_words(given.value)):
            return None
        named = self._options_named(given.parameter, options, needs_a_cue=not listed)
        is_settled = any(self._call.holds(option) for option in named)
        return named[0] if named and not is_settled else None

    def _listed_with(self, value: str) -> list[str]:
        """A tool that refuses a value often lists those that it takes."""
        refusals = (
            s.text
            for s in self._call.conversation.answered
            if s.name == self._call.name and s.outcome == "failed"
        )
        return next(
            (listed for text in refusals if value in (listed := QUOTED.findall(text[:2000]))), []
        )

    def _options_named(
        self, parameter: Parameter, options: list[object], needs_a_cue: bool = True
    ) -> list[str]:
        """Beside a word for what they are options of: "high priority", and not "high CPU"."""
        subject = _with_alike(set(key_words(parameter.name)) - _FILLER) | self._tool_words
        named = []
        for option in (o for o in options[:100] if isinstance(o, str) and len(squashed(o)) > 2):
            pattern = r"[\W_]?".join(map(re.escape, tokens(option)))
            for found in re.finditer(rf"(?<![\w-]){pattern}\b", self._request):
                before, after = (
                    tokens(self._request[: found.start()][-40:]),
                    tokens(self._request[found.end() :][:40]),
                )
                is_set = before[-1:] in (("to",), ("as",), ("into",)) or before[-2:] in (
                    ("to", "the"),
                    ("to", "a"),
                )
                is_cued = subject & {singular(w) for w in (*before[-2:], *after[:1])} or before[
                    -1:
                ] in (("in",), ("as",), ("via",), ("by",))
                is_a_verb = before[-1:] in ((), ("please",), ("you",)) and after[:1] in (
                    ("a",),
                    ("an",),
                    ("the",),
                    ("my",),
                )
                is_meant = is_set if self._call.family == "change" else is_cued or not needs_a_cue
                if (
                    is_meant
                    and not is_a_verb
                    and not self._is_denied(found)
                    and option.lower() not in ("all", "any", "none", "other")
                ):
                    named.append(option)
        return list(dict.fromkeys(named))

    def _counts(self, parameter: Parameter, bound: str = "") -> dict[float, str]:
        """The numbers that stand before what the parameter counts: "4 guests"."""
        words = set(key_words(parameter.name)) - _FILLER - {"maximum", "minimum", "total"}
        nouns = "|".join(sorted(map(re.escape, _with_alike(words))))
        stated = re.finditer(
            rf"{bound + ' ' if bound else ''}{_NUMBER}[ -](?:{nouns})s?\b", self._request
        )
        found = (f for f in stated if nouns and not self._is_denied(f))
        return {float(SPELLED.get(f[1]) or (f[1] if f[1].isdigit() else 0)): f[0] for f in found}

    def _other_count(self, given: Argument) -> str | None:
        value = as_number(given.value)
        if given.sort != "number" or not value or self._call.family == "change":
            return None
        counts = self._counts(given.parameter)
        told = self._call.told.folded
        said = {figure.value for figure in (*figures_in_text(told), *spelled_figures(told))}
        adds_up = re.search(
            r"\b(?:more|another|extra|plus|add|each|per|me and|and (?:me|i|my\w*|our|an?|\d+)|with (?:me|my)|kids?|child\w*|at least|us)\b",
            self._request,
        )
        if len(counts) != 1 or value in said or adds_up:
            return None
        return next(iter(counts.values()))

    def _passed_limit(self, given: Argument) -> str | None:
        value = as_number(given.value) if given.sort == "amount" else None
        limits = (
            list(re.finditer(rf"{_AT_MOST} [$€£] ?\d[\d,.]*k?", self._request)) if value else []
        )
        if (
            len(limits) != 1
            or not value
            or re.search(r"\b(?:each|per|if|when|a (?:night|day|month))\b", self._request)
        ):
            return None
        limit = max(figure.value for figure in figures_in_text(limits[0][0] + " 0"))
        scale = (
            100
            if unit_of(given.words, given.parameter.description or self._call.handoff.purpose)
            == "minor"
            else 1
        )
        is_agreed = any(f.value * scale == value for f in figures_in_text(self._call.told.folded))
        return limits[0][0].rstrip(".,") if value > limit * scale and not is_agreed else None

    def _other_title(self, given: Argument) -> str | None:
        if self._call.family not in ("make", "send") or given.words[-1:] not in (
            ("title",),
            ("subject",),
            ("name",),
        ):
            return None
        titles = _TITLED.findall(self._request)
        if any(
            squashed(title) in squashed(a.text) for _, title in titles for a in self._call.arguments
        ):
            return None
        for before, title in titles:
            is_known = any(
                title in fold(step.text) or title in step.asked
                for step in self._call.conversation.answered
                if step.outcome == "worked"
            )
            is_alike = SequenceMatcher(None, title, fold(given.text[:200])).ratio() > 0.7
            if (
                not is_known
                and given.sort != "person"
                and (is_alike or self._tool_words & set(key_words(before)[-1:]))
            ):
                return str(title)
        return None

    def _is_denied(self, found: re.Match[str]) -> bool:
        clause = re.split(r"[.,;!?\n] ", self._request[max(found.start() - 60, 0) : found.start()])[
            -1
        ]
        return bool(_DENIES.search(clause)) or self._request[found.end() :].startswith(
            (" or ", " is not", " isn't")
        )

    @cached_property
    def _tool_words(self) -> set[str]:
        """What the tool acts on."""
        return _with_alike(set(key_words(self._call.name.rpartition(".")[2])[1:]) - _FILLER)

    @cached_property
    def _texts(self) -> str:
        """A search may carry a constraint in its words."""
        return fold(" ".join(a.text for a in self._call.arguments if isinstance(a.value, str)))


def _with_alike(words: set[str]) -> set[str]:
    return words.union(*(group for group in _ALIKE if group & words))
