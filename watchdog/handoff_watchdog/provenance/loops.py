"""Notice an agent that goes round in a circle: the same call or message, and nothing new."""

import operator
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.payload.words import tokens
from handoff_watchdog.provenance.tool_effects import Effect, effect_of
from handoff_watchdog.trace.events import Event, Outcome, Result, Said

LOOP = "loop"
T = TypeVar("T")

# How many fruitless tries are let through. A call that differs a little, or that has an effect
# each time, is more often meant.
_TRIES, _TRIES_IF_IN_DOUBT, _MESSAGES = 5, 8, 4
_MOST_KEPT = 100
_SHARED_WORDS = 0.7
_LONGEST = 4000
_MEANT_TO_REPEAT = word_set("poll wait sleep watch tail output inbox progress scroll next press")
_NOT_READY = regex(
    r"pending|running|queued|progress|processing|waiting|starting|creating|building|deploying"
    r"|provisioning|not (?:yet|ready|finished|done)|no new|\"(?:done|ready|\w*complete\w*)\": false"
)
# A failure often holds a time, a duration or a request's id, which differs on each try.
_PASSING = regex(r"[\da-f-]{12,}|\d+(?:[.:T-]\d+)+|\d+ ?m?s\b")


def is_not_ready(result: Any) -> bool:
    """Whether a brief result says that what was asked after is still under way."""
    text = as_text(result)
    return len(text) < 600 and bool(_NOT_READY.search(text.lower()))


class Repeats(Generic[T]):
    """Counts how often a message has come since the last one that was new."""

    def __init__(self, is_same: Callable[[T, T], bool] = operator.eq) -> None:
        self.since_new: deque[T] = deque(maxlen=_MOST_KEPT)
        self._known: deque[int] = deque(maxlen=_MOST_KEPT)
        self._is_same = is_same

    def times(self, message: T) -> int:
        return sum(self._is_same(message, earlier) for earlier in self.since_new)

    def add(self, message: T) -> None:
        if hash(message) not in self._known and not self.times(message):
            self.since_new.clear()
        self._known.append(hash(message))
        self.since_new.append(message)


@dataclass(frozen=True)
class _Try:
    tool: str
    arguments: Any
    result: Result | None = None

    @cached_property
    def effect(self) -> Effect:
        return effect_of(self.tool, self.arguments)

    @cached_property
    def words(self) -> dict[object, tuple[str, ...]]:
        words = {path: tokens(str(value)[:_LONGEST]) for path, value in scalars(self.arguments)}
        # A coding agent describes each try of a command in other words.
        is_a_command = ("command",) in words
        return {p: w for p, w in words.items() if not (is_a_command and p == ("description",))}

    @property
    def has_acted(self) -> bool:
        return bool(self.result and self.result.took_effect) and not self.effect.only_reads

    @property
    def waits(self) -> bool:
        """Polling and paging ask the same thing again on purpose."""
        result = self.result
        if result and result.outcome is Outcome.SUCCEEDED and is_not_ready(result.text):
            return True
        is_delayed = any("sleep" in words for words in self.words.values())
        return is_delayed or not _MEANT_TO_REPEAT.isdisjoint(key_words(self.effect.tool))

    def is_like(self, other: "_Try") -> bool:
        """The same, or with a text reworded. Another number, id or file makes another call."""
        if self.tool != other.tool:
            return False
        if self.words == other.words:
            return True
        if self.words.keys() != other.words.keys() or (other.has_acted and other.effect.commands):
            return False
        return all(_is_reworded(words, other.words[path]) for path, words in self.words.items())


def _is_reworded(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    differing, every = set(ours) ^ set(theirs), set(ours) | set(theirs)
    is_wording = all(map(str.isalpha, differing))
    return is_wording and len(differing) <= (1 - _SHARED_WORDS) * len(every)


class Progress:
    """The view of a trace that holds what has been tried and said since anything was new."""

    def __init__(self) -> None:
        self._known: set[int] = set()
        self._tries: deque[_Try] = deque(maxlen=_MOST_KEPT)
        self._messages = Repeats(_is_reworded)

    def read(self, event: Event) -> None:
        if isinstance(event, Result):
            tried = _Try(event.call.tool, event.call.arguments, event)
            is_new_call = self._learns((tried.tool, as_text(tried.arguments)))
            if self._learns(_lesson(event)) or (is_new_call and self._changes_something(tried)):
                self._start_afresh()
            self._tries.append(tried)
        elif isinstance(event, Said) and event.speaker == "agent":
            self._messages.add(tokens(event.text[:_LONGEST]))
        elif isinstance(event, Said) and event.speaker == "user":
            # A person who asks again is owed another try.
            self._start_afresh()

    def loop_in_call(self, tool: str, arguments: Any) -> Evidence | None:
        if len(self._tries) < _TRIES:
            return None
        proposed = _Try(tool, arguments)
        alike = [tried for tried in self._tries if proposed.is_like(tried)]
        same = [tried for tried in alike if tried.words == proposed.words and not tried.has_acted]
        if len(same) < _TRIES and len(alike) < _TRIES_IF_IN_DOUBT:
            return None
        if any(tried.waits for tried in self._tries):
            return None
        message = f"{tool} has been called like this {len(alike)} times, and nothing new came of it"
        return Evidence(LOOP, (), f"{message}. Try another way, or say what is stuck", "", "")

    def loop_in_result(self, result: Result) -> Evidence | None:
        """For a call that was not judged before it ran."""
        evidence = self.loop_in_call(result.call.tool, result.call.arguments)
        return evidence if evidence and hash(_lesson(result)) in self._known else None

    def loop_in_reply(self, reply: Any) -> Evidence | None:
        times = self._messages.times(tokens(as_text(reply)[:_LONGEST]))
        if times < _MESSAGES or any(tried.waits for tried in self._tries):
            return None
        message = f"this has been said {times} times, with nothing new in between"
        return Evidence(LOOP, (), message, "", "")

    def _changes_something(self, tried: _Try) -> bool:
        """After a change, an old call may well give a new answer."""
        return tried.has_acted and not any(map(tried.is_like, self._tries))

    def _learns(self, fact: object) -> bool:
        is_new = hash(fact) not in self._known
        self._known.add(hash(fact))
        return is_new

    def _start_afresh(self) -> None:
        self._tries.clear()
        self._messages.since_new.clear()


def _lesson(result: Result) -> tuple[str, str]:
    """What a result tells, less what merely repeats the call or changes by itself."""
    text = result.text
    for _, value in scalars(result.call.arguments):
        if isinstance(value, str) and " " in value:
            text = text.replace(value, "")
    return result.call.tool, text if result.outcome is Outcome.SUCCEEDED else _PASSING.sub("", text)
