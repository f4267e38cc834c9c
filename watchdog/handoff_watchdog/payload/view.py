"""One pass over plain data, indexed by column, so that every check stays linear in size."""

import ast
import json
import re
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.plain import MAX_DEPTH, Copier, LimitError

WRAPPERS = word_set(
    "data result response item record row body content payload value output hit entry text "
    "structured list document match object resource"
)
_PAGING = word_set("meta metadata pagination paging page info link response header extension")
_STATUS = word_set(
    "status ok success succeeded code msg message error err errno is total count num number of "
    "result has more next previous cursor token page per size limit offset jsonrpc request id "
    "took warning detail http found returned item record hit row match matched truncated "
    "marker elapsed ms"
)
_NOT_STATUS_ALONE = word_set("id item record row match result number size token request hit")
_ALL_WELL = regex(
    r"(?:no (?:error|problem|issue)s?(?: \w+)?"
    r"|(?:(?!not? |never |cannot )\w+ ){0,3}(?:succe\w+|ok|okay|done|completed?)"
    r"(?: successfully)?|none|null|true|false|created|accepted|0+|20\d(?: \w+)?|2\.0|成功|)[.!]?",
    re.IGNORECASE,
)
_OPENS_JSON = regex(r"""\s{0,20}(?:\{\s*["'}]|\[\s*[\[{"'\]]|\[\s*\d+\s*[,\]])""")
_FENCED = regex(r"```(?:json)?\s*([\[{].*[\]}])\s*```", re.DOTALL)
_LONGEST_REMARK = 400
_AFTER_A_REMARK = regex(r"""(?:[^{\[]{1,400}[.!])?\s{0,20}(?=\{\s*["}]|\[\s*[\[{"\]])""")
# Python's parser needs far more memory a character than JSON's.
_LONGEST_REPR = 100_000


@dataclass(slots=True)
class Column:
    """The scalars that share a path once list indexes are left out."""

    keys: tuple[str, ...]
    paths: list[Path] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.keys[-1] if self.keys else ""

    @property
    def words(self) -> tuple[str, ...]:
        return key_words(self.name)

    @property
    def parent_words(self) -> tuple[str, ...]:
        return key_words(self.keys[-2]) if len(self.keys) > 1 else ()

    @property
    def in_rows(self) -> bool:
        return any(isinstance(step, int) for step in self.paths[0])


def is_wrapper(key: str | int) -> bool:
    return isinstance(key, str) and bool(words := key_words(key)) and WRAPPERS.issuperset(words)


def is_paging(key: str | int) -> bool:
    return isinstance(key, str) and bool(words := key_words(key)) and _PAGING.issuperset(words)


def says_all_well(value: Any) -> bool:
    return isinstance(value, str) and len(value) < 80 and bool(_ALL_WELL.fullmatch(value.strip()))


def is_status_key(key: str) -> bool:
    words = key_words(key)
    return bool(words) and _STATUS.issuperset(words) and not _NOT_STATUS_ALONE.issuperset(words)


def is_boilerplate(path: Path, value: Any, has_rows: bool) -> bool:
    """Whether a value belongs to the envelope, as `"status": "ok"` does, and not to the data."""
    if not path or not isinstance(key := path[-1], str):
        return False
    is_a_figure = key.lower() in ("total", "count") and type(value) in (int, float) and value
    if is_a_figure and (value % 1 or not has_rows):
        return False
    if key == "type" and value == "text":
        return True
    if not all(is_wrapper(step) or is_paging(step) for step in path[:-1]):
        return False
    if len(path) > 1 and is_paging(path[-2]) and not is_wrapper(path[-2]):
        return True
    if key_words(key) in (("request", "id"), ("trace", "id")):
        return True
    if not is_status_key(key):
        return False
    turns_a_page = not {"cursor", "token", "next", "marker"}.isdisjoint(key_words(key))
    return not isinstance(value, str) or turns_a_page or value.isdigit() or says_all_well(value)


def _decoded(text: str) -> Any:
    """The data that a string holds as JSON or as Python's repr, or None."""
    try:
        return Copier().payload(json.loads(text))
    except (ValueError, RecursionError, LimitError):
        if len(text) > _LONGEST_REPR or "'" not in text:
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return Copier().payload(ast.literal_eval(text.strip()))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, LimitError):
        return None


def decoded(content: Any) -> Any:
    """The data in a message, which may be JSON or Python's repr in a string."""
    if not isinstance(content, str) or content.lstrip()[:1] not in ("{", "[", '"'):
        return content
    try:
        return json.loads(content, parse_constant=str)
    except (ValueError, RecursionError):
        return View(content).root


def json_beside_remark(value: Any) -> Any:
    """The data in a text that is JSON with a sentence or two before or after it, or None."""
    if not (isinstance(value, str) and (found := _AFTER_A_REMARK.match(value))):
        return None
    try:
        data, end = json.JSONDecoder().raw_decode(value, found.end())
        rest = value[end:].strip()
        is_alone = len(rest) < _LONGEST_REMARK and (not rest or rest[0] not in "{[,")
        return Copier().payload(data) if is_alone else None
    except (ValueError, RecursionError, LimitError):
        return None


class View:
    """`root` is the data with any JSON inside strings opened up.

    The rest is indexed in the order of sorted keys, so that key order changes no finding.
    """

    def __init__(self, data: Any, *, opens_fields: bool = True) -> None:
        self._deepest_opened = MAX_DEPTH if opens_fields else 1
        self._columns: dict[tuple[str, ...], Column] = {}
        self.objects: list[tuple[Path, dict[str, Any]]] = []
        self.lists: list[tuple[Path, list[Any]]] = []
        self.unparsed: list[tuple[Path, str]] = []
        self.root = self._walk(data, (), ())
        self.columns = list(self._columns.values())

    def _walk(self, value: Any, path: Path, keys: tuple[str, ...]) -> Any:
        kind = type(value)
        if kind is str and value[:1] in "{[ \n`" and len(path) < self._deepest_opened:
            fenced = value.startswith("```") and _FENCED.fullmatch(value.strip())
            text = fenced[1] if fenced else value
            if _OPENS_JSON.match(text):
                if isinstance(inner := _decoded(text), dict | list):
                    value, kind = inner, type(inner)
                else:
                    self.unparsed.append((path, text))
        if kind is dict:
            opened: dict[str, Any] = {}
            self.objects.append((path, opened))
            for key in sorted(value):
                opened[key] = self._walk(value[key], (*path, key), (*keys, key))
            return {key: opened[key] for key in value}
        if kind is list:
            rows: list[Any] = []
            self.lists.append((path, rows))
            rows += [self._walk(row, (*path, index), keys) for index, row in enumerate(value)]
            return rows
        column = self._columns.get(keys) or self._columns.setdefault(keys, Column(keys))
        column.paths.append(path)
        column.values.append(value)
        return value

    @cached_property
    def content(self) -> list[Column]:
        """The columns that are data rather than envelope."""
        is_rpc = isinstance(self.root, dict) and "jsonrpc" in self.root
        return [
            column
            for column in self.columns
            if not is_boilerplate(column.paths[0], column.values[0], bool(self.lists))
            and not (is_rpc and column.keys == ("id",))
        ]

    @cached_property
    def texts(self) -> list[tuple[Path, str]]:
        """Each distinct string of each column, where it first stands."""
        found = []
        for column in self.content:
            first = dict(zip(reversed(column.values), reversed(column.paths), strict=True))
            found += [(path, text) for text, path in reversed(first.items()) if type(text) is str]
        return found

    @cached_property
    def prose(self) -> list[tuple[Path, str]]:
        """Texts of several words, longest first."""
        wordy = [item for item in self.texts if item[1].count(" ", 0, 400) >= 3 or not item[0]]
        return sorted(wordy, key=lambda item: (-len(item[1]), item[1]))

    @cached_property
    def text(self) -> str:
        """Every distinct value, a line each."""
        values = (value for column in self.columns for value in dict.fromkeys(column.values))
        return "\n".join(str(value) for value in values if value is not None)

    @cached_property
    def key_vocabulary(self) -> frozenset[str]:
        keys = {key for column in self.columns for key in column.keys}
        keys.update(
            step for path, rows in self.lists if not rows for step in path if type(step) is str
        )
        return frozenset(word for key in keys for word in key_words(key))
