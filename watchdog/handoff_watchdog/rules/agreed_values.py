"""Whether a call's values are the ones that were put to the user."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, singular, word_set
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.text.clock import HALF_A_DAY, as_minutes, times
from handoff_watchdog.text.dates import Day, as_days, dates, same_day
from handoff_watchdog.text.quantities import quantities

_TOKEN = regex(r"[\w~./][\w@./+-]*\w|\w")
_WORD = regex(r"[^\W_]+")
_PREFIXED = regex(r"([a-z][a-z_-]*?)[-_]?(\d+)")
_A_PATH = regex(r"[~.]*/\w|[\w./-]{2,}\.[a-z]\w{0,4}$")
_A_NUMBER = regex(r"-?\d+(?:\.\d+)?")
_MONEY = word_set("amount price cost fee total sum value cent usd eur dollar")
# The agent words these itself, so nobody expects to be shown them.
_FREE_TEXT = word_set(
    "reason note body description message comment summary subject text content memo title "
    "currency country type key"
)
_WRONG_WAY = {"from": "to", "source": "to", "to": "from", "destination": "from", "target": "from"}
_MOST_WORDS = 4
_SHORT = 300


class Wording:
    """The values that one message names."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def tokens(self) -> frozenset[str]:
        return frozenset(_TOKEN.findall(self.text.casefold()))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(map(singular, _WORD.findall(self.text.casefold())))

    @cached_property
    def by_kind(self) -> dict[str, set[Any]]:
        found: dict[str, set[Any]] = {}
        for token in self.tokens:
            for kind in () if token.isalpha() else _kinds_of(token)[:1]:
                found.setdefault(kind, set()).add(token)
        return found

    @property
    def named(self) -> list[str]:
        """Its ids, paths and addresses."""
        return sorted(token for tokens in self.by_kind.values() for token in tokens)

    @cached_property
    def numbers(self) -> dict[str, set[Any]]:
        found: dict[str, set[Any]] = {"money": set(), "measure": set(), "number": set()}
        for quantity in quantities(self.text):
            scale = 100 if quantity.money == "minor" else 1
            kind = "money" if quantity.money else "measure" if quantity.unit else "number"
            found[kind] |= {value / scale for value in quantity.values}
        return found

    @cached_property
    def days(self) -> set[Any]:
        return {date.days for date in dates(self.text)}

    def of_kind(self, kind: str) -> set[Any]:
        if kind in ("money", "number"):
            # In a long text, a plain number is seldom the one that an argument means.
            money, measures, plain = self.numbers.values()
            if len(self.text) > _SHORT:
                return money if kind == "money" else set()
            return money or plain if kind == "money" else plain | measures
        if kind.endswith("date"):
            return {days for days in self.days if _kind_of_date(days) == kind}
        if kind == "time":
            told = list(times(self.text))
            return {t.minutes + pm for t in told for pm in (0, HALF_A_DAY * t.may_be_pm)}
        return self.by_kind.get(kind, set())


wording_of = lru_cache(maxsize=64)(Wording)


class Term(NamedTuple):
    """One of a call's values."""

    name: str
    value: Any
    kinds: tuple[str, ...]
    """Another value of one of these kinds, named in its place, is a change."""
    place: Literal["alone", "list", "row"]
    """A row is a record in a list."""

    def is_in(self, wording: Wording) -> bool:
        kind, value = self.kinds[0], self.value
        if kind in ("money", "number"):
            return any(value in numbers for numbers in wording.numbers.values())
        if kind.endswith("date"):
            return any(same_day(value, days) for days in wording.days)
        if kind == "time":
            return value in wording.of_kind(kind)
        if kind == "words":
            return wording.words.issuperset(value)
        if kind == "path":
            ours = "/" + value.removeprefix("./").lstrip("/")
            theirs = ("/" + token.removeprefix("./").lstrip("/") for token in wording.tokens)
            return any(ours.endswith(other) for other in theirs)
        if kind == "address" and not wording.of_kind(kind):
            return _WORD.findall(value)[0] in wording.words
        number = _PREFIXED.fullmatch(value)
        return value in wording.tokens or bool(number and number[2] in wording.tokens)

    def is_turned_round_in(self, text: str) -> bool:
        """Whether the text sends things to the call's source, or takes them from its target."""
        wrong = next((_WRONG_WAY[w] for w in key_words(self.name) if w in _WRONG_WAY), None)
        value = re.escape(self.value) if isinstance(self.value, str) else None
        words = " ".join(_TOKEN.findall(text.casefold()))
        return bool(wrong and value and re.search(rf"\b{wrong} (?:account )?{value}\b", words))


def terms_of(value: Any, name: str = "", place: Any = "alone") -> Iterator[Term]:
    """The values in some arguments that a user would expect to have been told."""
    key = key_words(name)
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from terms_of(inner, field, "alone" if place == "alone" else "row")
    elif isinstance(value, list):
        for inner in value:
            yield from terms_of(inner, name, "list")
    elif isinstance(value, bool) or not value or _FREE_TEXT.intersection(key[-1:]):
        return
    elif _A_NUMBER.fullmatch(text := str(value).casefold().lstrip("#")) and (
        len(text) < 4 or "." in text or not (is_id_key(key) or isinstance(value, str))
    ):
        number = abs(float(text)) / (100 if "cent" in key else 1)
        is_money = _MONEY.intersection(key[-1:])
        yield Term(name, number, ("money" if is_money else "number",), place)
    elif (minutes := as_minutes(value)) is not None:
        yield Term(name, minutes, ("time",), place)
    elif days := as_days(value):
        yield Term(name, days, (_kind_of_date(days),), place)
    elif " " not in text and (kinds := _kinds_of(text, is_id_key(key))):
        yield Term(name, text.rstrip("/"), kinds, place)
    elif 0 < len(words := _WORD.findall(text)) <= _MOST_WORDS:
        yield Term(name, frozenset(map(singular, words)), ("words",), place)
    else:
        yield from (Term(name, token, _kinds_of(token), place) for token in Wording(text).named)


def first_unagreed(
    terms: Sequence[Term], messages: Sequence[Sequence[Wording]], must_be_told: bool
) -> Term | None:
    """A value that the user did not agree to. `messages` are in groups, the latest first.

    The latest group that names any value of a kind settles the values of that kind. An id that was
    never named is the agent's own business, but an amount, an address or a path is not.
    """
    names = {term.value: term.name for term in terms}
    for term in terms:
        for group in messages:
            if any(term.is_in(wording) for wording in group):
                break
            named = {value for w in group for kind in term.kinds for value in w.of_kind(kind)}
            # To name two files is not to name a third, so a list's other items are rivals too.
            rivals = (None,) if term.place == "alone" else (None, term.name)
            if any(names.get(value) in rivals for value in named):
                return term
        else:
            if must_be_told and term.kinds[0] in ("money", "address", "path", "words"):
                return term
    return None


def _kind_of_date(days: frozenset[Day]) -> str:
    """A date of birth is never a rival to the date of a trip."""
    return "old date" if any(day.year and day.year < 2010 for day in days) else "date"


def _kinds_of(token: str, is_an_id: bool = False) -> tuple[str, ...]:
    """Its own kind, and then any that it could be confused with."""
    if "@" in token.strip("@"):
        return ("address",)
    if _A_PATH.match(token):
        return ("path",)
    if token.isdigit():
        return (f"digits {len(token)}",) if len(token) > 3 else ()
    code = (f"code {len(token)}",) if len(token) > 4 else ()
    if prefixed := _PREFIXED.fullmatch(token):
        # People drop a short prefix, and a random code may look as if it had one.
        alike = (f"digits {len(prefixed[2])}", *code) if len(prefixed[1]) < 4 else ()
        return (f"prefix {prefixed[1]}", *(kind for kind in alike if "_" not in token))
    is_mixed = any(map(str.isdigit, token)) and any(map(str.isalpha, token))
    return code if is_mixed or (is_an_id and token.isalnum()) else ()
