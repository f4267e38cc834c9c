"""Find a value among the words that may be its origin, or else the nearest one that is there."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from handoff_watchdog.payload.ids import id_pattern
from handoff_watchdog.payload.words import fold, squashed, tokens

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[A-Za-z\d-]{1,60}(?:\.[A-Za-z\d-]{1,30}){1,4}", re.A)
_TERM = re.compile(r"[A-Za-z\d]++(?:[_.+@-][A-Za-z\d]++)*+")
_STRING = re.compile(r'[:,\[] ?"([^"\n]{1,500})"(?!:)')
_PATH = re.compile(r"[\w~./\\-]++")
_PHONE = re.compile(r"(?<![\w.])\+?\(?\d(?:[ ().\u00a0/-]{0,2}\d){6,16}(?!\d)", re.A)
_SECRET = re.compile(
    r"(?:password|passwd|secret|token|api.?key|pin|cvv|ssn)\W{1,6}(?:is\W{1,3})?([^\s\"',}]{3,200})",
    re.IGNORECASE,
)
_ADDRESS_RULE = re.compile(r"(?:first|last|sur|user)[\w.>}\]]{0,24}@([a-z\d.-]{3,80}[a-z])")
_SPOKEN = re.compile(r" [(\[]?(at|dot)[)\]]? ")
_PREFIXED = re.compile(r"#?([a-z][a-z_-]{0,24}?)[-_ #]?0*(\d{1,24})")
_LONGEST_TERM = 200


class Origins:
    def __init__(self, texts: Iterable[str]) -> None:
        self.text = "\n".join(texts)
        self.folded = fold(self.text)

    @cached_property
    def terms(self) -> dict[str, str]:
        """Each word, id and address as it was written, by its lower case."""
        return {term.lower(): term for term in dict.fromkeys(_TERM.findall(self.text))}

    @cached_property
    def values(self) -> frozenset[str]:
        """The strings in JSON, which most arguments are plain copies of."""
        return frozenset(_STRING.findall(self.text))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(tokens(" ".join(set(self.folded.split()))))

    @cached_property
    def ids(self) -> list[str]:
        """What may be named as the nearest id. A secret may not."""
        secrets = set(_TERM.findall(" ".join(_SECRET.findall(self.text))))
        return [
            term
            for term in self.terms.values()
            if len(term) < _LONGEST_TERM and "@" not in term and term not in secrets
            if not term.isalpha() or (term.isupper() and len(term) > 4)
        ]

    @cached_property
    def addresses(self) -> dict[str, str]:
        spoken = _SPOKEN.sub(lambda word: "@" if word[1] == "at" else ".", self.folded)
        lines = [word for word in {*self.folded.split(), *spoken.split()} if "@" in word]
        return {address: address for address in sorted(EMAIL.findall(" ".join(lines)))}

    @cached_property
    def phones(self) -> dict[str, str]:
        return {squashed(phone): phone for phone in _PHONE.findall(self.text)}

    @cached_property
    def paths(self) -> list[str]:
        found = (path.rstrip(".") for path in dict.fromkeys(_PATH.findall(self.text)))
        return [path for path in found if len(path) < 300 and re.search(r"[/\\]|\.[A-Za-z]", path)]

    def has(self, value: str) -> bool:
        """Whether it stands there whole, whatever its case, spacing and punctuation."""
        value = fold(value).strip()
        if value.lstrip("#") in self.terms:
            return True
        letters = "".join(tokens(value))
        if not letters or len(letters) > _LONGEST_TERM:
            return value in self.folded
        if not letters.isascii():
            return value in self.folded or all(word in self.folded for word in tokens(value))
        if not letters.isdigit():
            gap, before, after = r"[\W_]{0,3}", r"(?<![a-z\d].)", r"(?![a-z\d])"
        else:
            gap = r"[ ,.()/-]{0,2}" if len(letters) > 6 or not value.isdigit() else "[, ]?"
            before, after = r"(?<!\d.)(?<!\d[.:/-].)", r"(?![.:/-]?\d)"
        # The first letter leads, so that the search can skip to it.
        pattern = letters[0] + before + "".join(gap + letter for letter in letters[1:]) + after
        return bool(re.search(pattern, self.folded))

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
        if re.fullmatch(r"[a-f\d]{7,}", folded) and any(t.startswith(folded) for t in self._hashes):
            return True
        if not (prefixed := _PREFIXED.fullmatch(folded)):
            return False
        kin = self._by_prefix.get(squashed(prefixed[1]), {})
        # The last digits of a card do not make its id, where real ids are longer.
        fits = not kin or min(kin.values()) <= len(folded) + 1
        return prefixed[2] in kin or (fits and self._has_number(prefixed[2], noun))

    def _has_number(self, number: str, noun: str) -> bool:
        """A small number may be anything, unless it is called an id."""
        if len(number) > 2:
            return number in self._numbers
        labels = "|".join(filter(None, ("#", "id", "number", r"\bno", re.escape(noun))))
        return bool(re.search(rf"(?:{labels})s?\W{{0,4}}0*{number or 0}\b", self.folded))

    def has_address(self, address: str) -> bool:
        address = fold(address)
        if address in self.terms or address in self.addresses:
            return True
        name, _, domain = address.partition("@")
        if domain in _ADDRESS_RULE.findall(self.folded):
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
        return self._by_scheme.get(scheme_of(value), [])

    @cached_property
    def _by_scheme(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for term in self.ids:
            found[scheme_of(term)].append(term)
        return found

    @cached_property
    def _by_prefix(self) -> dict[str, dict[str, int]]:
        """The numbers that follow each prefix, with the length of the whole id."""
        found: dict[str, dict[str, int]] = defaultdict(dict)
        for match in filter(None, (_PREFIXED.fullmatch(term.lower()) for term in self.ids)):
            found[squashed(match[1])][match[2]] = len(match[0])
        return found

    @cached_property
    def _numbers(self) -> set[str]:
        return {term.lstrip("0") for term in self.terms if term.isdigit()}

    @cached_property
    def _hashes(self) -> list[str]:
        return [term for term in self.terms if len(term) >= 32]


def scheme_of(value: str) -> str:
    """Ids of one kind share this. Bare numbers and codes go by their length."""
    value = value.lstrip("#")
    if named := re.match(r"[A-Za-z]{1,12}(?:[-_][A-Za-z]{1,12})?[-_](?=[A-Za-z]*\d)", value):
        return named[0].lower()
    pattern = id_pattern(value)
    return f"{pattern}{len(value)}" if pattern in ("#", "x") else pattern
