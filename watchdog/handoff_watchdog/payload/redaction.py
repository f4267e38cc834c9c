"""Remove secrets from whatever leaves the gate: records, findings and prompts."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from handoff_watchdog.core.paths import START, Path, States, parse_pattern
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import clip
from handoff_watchdog.payload.json_text import parsed_json
from handoff_watchdog.payload.limits import MAX_DEPTH, REDACTED
from handoff_watchdog.payload.secrets.decoding import Span
from handoff_watchdog.payload.secrets.echoes import Echoes
from handoff_watchdog.payload.secrets.names import (
    CERTAIN,
    VAGUE,
    is_about_a_secret,
    is_opaque,
    is_plain,
    is_secret,
    secrecy,
)
from handoff_watchdog.payload.secrets.scanning import secrets_in
from handoff_watchdog.payload.secrets.shapes import is_a_card
from handoff_watchdog.payload.secrets.tables import headings, holds_a_value, is_secret_row

# This much of each end of a value is read, far more than a quote goes on to show.
_SCANNED = 30_000
_LONGEST_COMMAND = 200
_NUMBER_OR_QUOTED = regex(r'(?<![\w.-])\d++(?:,\d{3})*+(?:\.\d++)?(?!\w)|"[^"]{1,3}"')


class Redactor:
    """Knows the secrets of one handoff, and removes them wherever they are repeated.

    `paths` are the user's own, `keys` are further secret names, and `known` are secret values.
    `earlier` hold the secrets of a run or a conversation, which are not read again for each step.
    """

    def __init__(
        self,
        data: Iterable[Any],
        paths: Iterable[str],
        keys: frozenset[str],
        known: Iterable[str],
        earlier: Iterable[Echoes] = (),
    ) -> None:
        self._patterns = [parse_pattern(_anywhere_if_bare(path)) for path in paths]
        bare_names = (pattern.text.removeprefix("$..") for pattern in self._patterns)
        self._keys = frozenset(name.lower() for name in (*keys, *bare_names))
        last_steps = (step for pattern in self._patterns for step in pattern.steps[-1:])
        self._names_in_text = self._keys | {s.lower() for s in last_steps if isinstance(s, str)}
        self._echoes = Echoes(known)
        self._earlier = [echoes for echoes in earlier if echoes.secrets]
        self._spans: dict[str, list[Span]] = {}
        self._cleaned: dict[int, tuple[Any, Any, int]] = {}
        self._is_learning = False
        for value in data:
            self._learn(value)

    @property
    def has_secrets(self) -> bool:
        return bool(self._echoes.secrets or self._earlier)

    @property
    def secrets(self) -> Collection[str]:
        """Those of this handoff itself."""
        return self._echoes.secrets

    @property
    def _count(self) -> int:
        return len(self._echoes.secrets) + len(self._earlier)

    def _knows(self, value: str) -> bool:
        return any(value in echoes.secrets for echoes in (self._echoes, *self._earlier))

    def hides(self, path: Path) -> bool:
        return any(pattern.covers(path) for pattern in self._patterns) or any(
            isinstance(step, str) and (step.lower() in self._keys or secrecy(step) in CERTAIN)
            for step in path
        )

    def data(self, value: Any) -> Any:
        """A copy of plain data without its secrets. JSON inside a string is read as data."""
        if id(value) not in self._cleaned:
            self._learn(value)
        if self._cleaned[id(value)][2] != self._count:
            cleaned = self._walk(value, (START,) * len(self._patterns), 0)
            self._cleaned[id(value)] = value, cleaned, self._count
        return self._cleaned[id(value)][1]

    def text(self, text: str) -> str:
        cleaned: str = self.data(text)
        return cleaned

    def quoted(self, text: str, limit: int) -> str:
        """Clipped text in which no piece of a secret is left, though a check cut it out of one."""
        short = clip(self.text(clip(text, _SCANNED)), limit)
        if not self.has_secrets:
            return short
        spans = [
            span for echoes in (self._echoes, *self._earlier) for span in echoes.fragments(short)
        ]
        # A check spells an amount in its own way, and a short value is no echo.
        for word in _NUMBER_OR_QUOTED.finditer(short):
            bare = word[0].strip('"').replace(",", "")
            whole = bare.rstrip("0").rstrip(".") if "." in bare else bare
            spans += [word.span()] if any(map(self._knows, (bare, whole, f"{whole}.0"))) else []
        return _blanked(short, spans)

    def _learn(self, value: Any) -> None:
        """A first walk, whose copy serves for as long as no secret is known."""
        self._is_learning = True
        try:
            cleaned = self._walk(value, (START,) * len(self._patterns), 0)
        finally:
            self._is_learning = False
        # The value is kept so that no other takes its id.
        self._cleaned[id(value)] = value, cleaned, 0

    def _walk(self, value: Any, states: tuple[States, ...], depth: int) -> Any:
        if states and self._is_met(states):
            return self._remove(value)
        if isinstance(value, str):
            return self._string(value, states, depth)
        if isinstance(value, dict):
            return self._record(value, states, depth + 1)
        if isinstance(value, list | tuple):
            return self._items(list(value), states, depth + 1)
        if type(value) is int and 10**14 < value < 10**16 and is_a_card(str(value)):
            return self._remove(value)
        is_telling = self.has_secrets and type(value) in (int, float) and abs(value) > 999
        return REDACTED if is_telling and self._knows(str(value)) else value

    def _record(self, record: dict[str, Any], states: tuple[States, ...], depth: int) -> Any:
        cleaned = {}
        for key, item in record.items():
            inner = states and self._advance(states, key)
            if self._is_hidden(key, item) or (holds_a_value(key) and is_secret_row(record, key)):
                item = self._remove(item)
            elif type(item) is list:
                if secrecy(key) in VAGUE:
                    item = [self._remove(i) if self._is_hidden(key, i) else i for i in item]
                if item and type(item[0]) is list and len(record) < 50:
                    for header in (other for other in record.values() if other is not item):
                        item = self._table(headings(header), item, inner)
                item = self._walk(item, inner, depth)
            else:
                item = self._walk(item, inner, depth)
            cleaned[self._plain_text(key)] = item
        return cleaned

    def _is_hidden(self, name: str, value: Any) -> bool:
        level = secrecy(name)
        return (bool(level) and is_secret(level, value)) or name.lower() in self._keys

    def _items(self, items: list[Any], states: tuple[States, ...], depth: int) -> Any:
        if len(items) > 1 and type(items[0]) is list:
            items[1:] = self._table(headings(items[0]), items[1:], states)
            # Below the first row, a name and one plain word are no list of headings.
            items[1:] = map(self._as_a_pair, items[1:])
        elif 1 < len(items) < _LONGEST_COMMAND and type(items[0]) is str:
            self._read_together(items)
        return [
            self._walk(item, states and self._advance(states, place), depth)
            for place, item in enumerate(items)
        ]

    def _table(self, names: list[str], rows: list[Any], states: tuple[States, ...]) -> list[Any]:
        """A cell is hidden if it would be as a field that is named by its heading."""
        in_a_row = self._advance(states, 0)
        listed = {name for name in names if self._is_met(self._advance(in_a_row, name))}
        if not listed and not any(secrecy(name) or name.lower() in self._keys for name in names):
            return rows
        return [
            [
                self._remove(cell) if name in listed or self._is_hidden(name, cell) else cell
                for name, cell in zip(names, row, strict=False)
            ]
            + row[len(names) :]
            if type(row) is list and 0 < len(row) <= len(names)
            else row
            for row in rows
        ]

    def _as_a_pair(self, row: Any) -> Any:
        is_a_pair = (
            type(row) is list and len(row) == 2 and type(row[0]) is str and " " not in row[0]
        )
        return [row[0], self._remove(row[1])] if is_a_pair and self._is_hidden(*row) else row

    def _read_together(self, items: list[Any]) -> None:
        """Neighbours name each other, as in ["Authorization", …] and a command's arguments."""
        name, value = items[:2]
        is_a_pair = type(value) is str and (
            is_opaque(value) or (len(items) == 2 and not is_plain(value))
        )
        if is_a_pair and is_plain(name) and " " not in name and self._is_hidden(name, value):
            items[1] = self._remove(value)
        elif self._is_learning and any(type(item) is str and item[:1] == "-" for item in items):
            words = [str(item) for item in items]
            quoted = [f'"{word}"' if " " in word else word for word in words]
            spans, at = self._find(f" {' '.join(quoted)}"), 1
            for word, written in zip(words, quoted, strict=True):
                left = at + (word != written)
                own = [
                    (max(a - left, 0), b - left)
                    for a, b in spans
                    if a < left + len(word) and b > left
                ]
                self._spans[word] = [*self._spans.get(word, self._find(word)), *own]
                at += len(written) + 1

    def _is_met(self, states: tuple[States, ...]) -> bool:
        return any(p.is_met(s) for p, s in zip(self._patterns, states, strict=True))

    def _advance(self, states: tuple[States, ...], step: str | int) -> tuple[States, ...]:
        return tuple(p.advance(s, step) for p, s in zip(self._patterns, states, strict=True))

    def _string(self, text: str, states: tuple[States, ...], depth: int) -> str:
        inner = parsed_json(text, MAX_DEPTH - depth)
        if inner is None:
            return self._plain_text(text)
        # A path may lead through the string, or begin inside it.
        cleaned = self._walk(inner, tuple(state | START for state in states), depth)
        return text if cleaned == inner else json.dumps(cleaned, ensure_ascii=False)

    def _plain_text(self, text: str) -> str:
        spans = self._spans.get(text)
        if spans is None:
            spans = self._spans[text] = self._find(text)
        if self._is_learning or not self.has_secrets:
            return text
        echoed = (span for echoes in (self._echoes, *self._earlier) for span in echoes.spans(text))
        return _blanked(text, [*spans, *echoed])

    def _find(self, text: str) -> list[Span]:
        spans = secrets_in(text, self._names_in_text)
        for start, end in spans:
            self._echoes.add(text[start:end])
        return spans

    def _remove(self, value: Any) -> Any:
        if value is None or value == "" or isinstance(value, bool):
            return value
        self._remember(value)
        # So that even a secret with nothing to echo counts as one.
        self._echoes.add("")
        return REDACTED

    def _remember(self, value: Any) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                # The "basic" in {"auth": {"type": "basic"}} tells nothing.
                if self._patterns or not is_about_a_secret(key):
                    self._remember(item)
        elif isinstance(value, list):
            for item in value:
                self._remember(item)
        elif value and value is not True:
            self._echoes.add(str(value))
            self._plain_text(str(value))


def redacted(value: Any, paths: Iterable[str] = (), known: Iterable[str] = ()) -> Any:
    """Plain data or text, without its secrets."""
    return Redactor([value], paths, frozenset(), known).data(value)


def _blanked(text: str, spans: Iterable[Span]) -> str:
    pieces, position = list[str](), 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _anywhere_if_bare(path: str) -> str:
    """Missing a secret costs more than hiding too much, so `email` means `$..email`."""
    return path if path.startswith(("$", "[")) else f"$..{path}"
