"""Find a value among the words that may be its origin, or else those that it nearly is."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping
from itertools import islice
from typing import Any, TypeVar

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.ids import id_pattern
from handoff_watchdog.payload.words import fold, squashed, tokens
from handoff_watchdog.provenance.likeness import slips_of

K = TypeVar("K")
V = TypeVar("V")
Indexer = Callable[[str], Iterable[tuple[K, V]]]

EMAIL = regex(r"(?<![\w.+-])[\w.+-]{1,64}@[A-Za-z\d-]{1,60}(?:\.[A-Za-z\d-]{1,30}){1,4}", re.A)
_TERM = regex(r"[A-Za-z\d]++(?:[_.+@-][A-Za-z\d]++)*+")
_STRING = regex(r'[:,\[] ?"([^"\n]{1,500})"(?!:)')
_FIELD = regex(r'"([^"\n]{1,60})": "?([\w#-]{1,60})')
_PATH = regex(r"[\w~./\\-]++")
_PHONE = regex(r"(?<![\w.])\+?\(?\d(?:[ ().\u00a0/-]{0,2}\d){6,16}(?!\d)", re.A)
_SECRET = regex(
    r"(?:password|passwd|secret|token|api.?key|pin|cvv|ssn)\W{1,6}(?:is\W{1,3})?([^\s\"',}]{3,200})",
    re.IGNORECASE,
)
_ADDRESS_RULE = regex(r"(?:first|last|sur|user)[\w.>}\]]{0,24}@([a-z\d.-]{3,80}[a-z])")
_SPOKEN = regex(r" [(\[]?(at|dot)[)\]]? ")
_PREFIXED = regex(r"#?([a-z][a-z_-]{0,24}?)[-_ #]?0*(\d{1,24})")
_LABELLED_NUMBER = regex(r"(#|(?<![a-z])[a-z]{1,40}+)\W{0,4}0*(\d{1,2})\b")
_NOT_A_LETTER = regex(r"[\W_]+")
_LONGEST_TERM = 200
_MOST_LISTED = 100
_RECENT_CHARACTERS = 20_000


class Origins:
    """Texts, with indexes that are made on first use and then extended by each new text.

    It also holds all that its `base` does, so a call can add a little to its whole conversation.
    """

    def __init__(self, texts: Iterable[str] = (), base: "Origins | None" = None) -> None:
        self._texts: list[str] = []
        self._base = base
        self._indexes: dict[object, tuple[dict[Any, Any], int]] = {}
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        if text:
            self._texts.append(text)

    def index(self, indexer: Indexer[K, V]) -> Mapping[K, V]:
        """The entries that a function of one text gives for all of them, the oldest first."""
        own = self._own(indexer, dict.update)
        return ChainMap(own, self._base._own(indexer, dict.update)) if self._base else own

    def grouped(self, indexer: Indexer[K, V], key: K) -> list[V]:
        """The latest values that the indexer gave with one key, the oldest first."""
        latest = islice(reversed(self._own(indexer, _group).get(key, {})), _MOST_LISTED)
        return [*(self._base.grouped(indexer, key) if self._base else ()), *[*latest][::-1]]

    def _own(self, indexer: Indexer[K, V], merge: Callable[[Any, Any], None]) -> dict[K, Any]:
        entries, count = self._indexes.get(indexer) or ({}, 0)
        for text in self._texts[count:]:
            merge(entries, indexer(text))
        self._indexes[indexer] = entries, len(self._texts)
        return entries

    @property
    def recent(self) -> str:
        """The latest texts without case or accents, for patterns that no index serves."""
        room, texts = _RECENT_CHARACTERS, list[str]()
        for text in islice(reversed(self._own(_letters, dict.update)), _MOST_LISTED):
            texts.append(text)
            if (room := room - len(text)) < 0:
                break
        return "\n".join([*([self._base.recent] if self._base else ()), *reversed(texts)])

    @property
    def terms(self) -> Mapping[str, str]:
        """Each word, id and address as it was written, by its lower case."""
        return self.index(_terms)

    @property
    def values(self) -> KeysView[str]:
        """The strings in JSON, which most arguments are plain copies of."""
        return self.index(_strings).keys()

    @property
    def words(self) -> KeysView[str]:
        return self.index(_words).keys()

    @property
    def addresses(self) -> Mapping[str, str]:
        return self.index(_addresses)

    @property
    def phones(self) -> Mapping[str, str]:
        return self.index(_phones)

    @property
    def paths(self) -> list[str]:
        return self.grouped(_paths, None)

    def mentions(self, part: str) -> bool:
        """Whether it stands anywhere, even inside a word. `part` has no case or accents."""
        return any(part in text for text in self._texts_with(_NOT_A_LETTER.sub("", part)))

    def has(self, value: str) -> bool:
        """Whether it stands there whole, whatever its case, spacing and punctuation."""
        value = fold(value).strip()
        if value.lstrip("#") in self.terms:
            return True
        letters = "".join(tokens(value))
        if not letters or len(letters) > _LONGEST_TERM:
            return self.mentions(value)
        if not letters.isascii():
            return self.mentions(value) or all(map(self.mentions, tokens(value)))
        if not letters.isdigit():
            gap, before, after = r"[\W_]{0,3}", r"(?<![a-z\d].)", r"(?![a-z\d])"
        else:
            gap = r"[ ,.()/-]{0,2}" if len(letters) > 6 or not value.isdigit() else "[, ]?"
            before, after = r"(?<!\d.)(?<!\d[.:/-].)", r"(?![.:/-]?\d)"
        # The first letter leads, so that the search can skip to it.
        pattern = letters[0] + before + "".join(gap + letter for letter in letters[1:]) + after
        return any(re.search(pattern, text) for text in self._texts_with(letters))

    def _texts_with(self, letters: str) -> Iterator[str]:
        for text, its_letters in reversed(self._own(_letters, dict.update).items()):
            if letters in its_letters:
                yield text
        if self._base:
            yield from self._base._texts_with(letters)

    def has_id(self, value: str, noun: str = "") -> bool:
        """A prefix or padding may come and go: 42, ORD-0042, orders/42. `noun` is what it names."""
        if self.has(value):
            return True
        folded = fold(value).strip()
        if folded.isdigit():
            return self._has_number(folded.lstrip("0"), noun)
        if len(parts := [part for part in re.split(r"[/:#,| ]+", folded) if part]) > 1:
            marked = [part for part in parts[:20] if not part.isalpha()]
            return bool(marked) and all(map(self.has_id, marked))
        if re.fullmatch(r"[a-f\d]{7,}", folded) and any(
            whole.startswith(folded) for whole in self.grouped(_hashes, folded[:7])
        ):
            return True
        if not (prefixed := _PREFIXED.fullmatch(folded)):
            return False
        prefix, number = squashed(prefixed[1]), prefixed[2]
        lengths = self.grouped(_lengths_by_prefix, prefix)
        # The last digits of a card do not make its id, where real ids are longer.
        fits = not lengths or min(lengths) <= len(folded) + 1
        return (prefix, number) in self.index(_prefixed) or (
            fits and self._has_number(number, noun)
        )

    def _has_number(self, number: str, noun: str) -> bool:
        """A small number may be anything, unless it is called an id."""
        if len(number) > 2:
            return number in self.index(_numbers)
        labels = self.grouped(_labels, number or "0")
        endings = ("#", "id", "number", noun or "#")
        return any(label == "no" or label.removesuffix("s").endswith(endings) for label in labels)

    def has_address(self, address: str) -> bool:
        address = fold(address)
        if address in self.terms or address in self.addresses:
            return True
        name, _, domain = address.partition("@")
        if domain in self.index(_domains_with_a_rule):
            return any(word[1:] in self.words or word in self.words for word in tokens(name))
        return domain in self.terms and name in self.terms

    def has_phone(self, phone: str) -> bool:
        """With or without its country's code, or the zero that stands for it."""
        ours = squashed(phone).lstrip("0")
        for known in self.phones:
            short, long = sorted((ours, known.lstrip("0")), key=len)
            if len(short) > 6 and len(long) - len(short) < 5 and long.endswith(short[-9:]):
                return True
        return self.has(phone)

    def ids_like(self, value: str) -> list[str]:
        """The latest ids of the same scheme."""
        return self.grouped(_ids_by_scheme, scheme_of(value))

    def ids_near(self, value: str) -> list[str]:
        """The ids that the value is one slip away from. A secret is never among them."""
        slips = slips_of(value.lower())
        near = self._base.ids_near(value) if self._base else []
        ids = self._own(_ids, dict.update)
        return [*near, *(ids[slip] for slip in sorted(slips & ids.keys()))]

    def held_under(self, name: str) -> list[str]:
        """The latest values of the JSON fields of that name."""
        return self.grouped(_FIELD.findall, name)


def scheme_of(value: str) -> str:
    """Ids of one kind share this. Bare numbers and codes go by their length."""
    value = value.lstrip("#")
    if named := re.match(r"[A-Za-z]{1,12}(?:[-_][A-Za-z]{1,12})?[-_](?=[A-Za-z]*\d)", value):
        return named[0].lower()
    pattern = id_pattern(value)
    return f"{pattern}{len(value)}" if pattern in ("#", "x") else pattern


def _group(groups: dict[K, dict[V, None]], entries: Iterable[tuple[K, V]]) -> None:
    for key, value in entries:
        group = groups.setdefault(key, {})
        group.pop(value, None)
        group[value] = None


def _letters(text: str) -> list[tuple[str, str]]:
    return [(folded := fold(text), _NOT_A_LETTER.sub("", folded))]


def _terms(text: str) -> Iterator[tuple[str, str]]:
    return ((term.lower(), term) for term in dict.fromkeys(_TERM.findall(text)))


def _strings(text: str) -> Iterable[tuple[str, None]]:
    return dict.fromkeys(_STRING.findall(text)).items()


def _words(text: str) -> Iterable[tuple[str, None]]:
    return dict.fromkeys(tokens(text)).items()


def _ids(text: str) -> Iterator[tuple[str, str]]:
    secrets = set(_TERM.findall(" ".join(_SECRET.findall(text))))
    for lower, term in _terms(text):
        is_a_code = not term.isalpha() or (term.isupper() and len(term) > 4)
        if is_a_code and len(term) < _LONGEST_TERM and "@" not in term and term not in secrets:
            yield lower, term


def _ids_by_scheme(text: str) -> Iterator[tuple[str, str]]:
    return ((scheme_of(term), term) for _, term in _ids(text))


def _prefixed(text: str) -> Iterator[tuple[tuple[str, str], int]]:
    matches = filter(None, (_PREFIXED.fullmatch(lower) for lower, _ in _ids(text)))
    return (((squashed(match[1]), match[2]), len(match[0])) for match in matches)


def _lengths_by_prefix(text: str) -> Iterator[tuple[str, int]]:
    return ((prefix, length) for (prefix, _), length in _prefixed(text))


def _numbers(text: str) -> Iterator[tuple[str, None]]:
    return ((term.lstrip("0"), None) for term in _TERM.findall(text) if term.isdigit())


def _labels(text: str) -> Iterator[tuple[str, str]]:
    return ((number, label) for label, number in _LABELLED_NUMBER.findall(fold(text)))


def _hashes(text: str) -> Iterator[tuple[str, str]]:
    return ((term[:7].lower(), term.lower()) for term in _TERM.findall(text) if len(term) >= 32)


def _addresses(text: str) -> Iterator[tuple[str, str]]:
    folded = fold(text)
    spoken = _SPOKEN.sub(lambda word: "@" if word[1] == "at" else ".", folded)
    words = [word for word in {*folded.split(), *spoken.split()} if "@" in word]
    return ((address, address) for address in sorted(EMAIL.findall(" ".join(words))))


def _domains_with_a_rule(text: str) -> Iterable[tuple[str, None]]:
    return dict.fromkeys(_ADDRESS_RULE.findall(fold(text)) if "@" in text else ()).items()


def _phones(text: str) -> Iterator[tuple[str, str]]:
    return ((squashed(phone), phone) for phone in _PHONE.findall(text))


def _paths(text: str) -> Iterator[tuple[None, str]]:
    found = (path.rstrip(".") for path in dict.fromkeys(_PATH.findall(text)) if not path.isalnum())
    return ((None, p) for p in found if len(p) < 300 and re.search(r"[/\\]|\.[A-Za-z]", p))
