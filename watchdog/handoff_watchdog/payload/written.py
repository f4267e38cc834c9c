"""Every id, number, date and name in a text or a field, in a form that can be compared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import clip, key_words
from handoff_watchdog.payload.plain import REDACTED
from handoff_watchdog.payload.words import tokens
from handoff_watchdog.text.dates import WRITTEN_DATE, as_days

Kind = Literal["id", "number", "date", "name", "flag", "blank"]
Field = tuple[str, ...]
_VALUE = regex(
    r"(?P<link>https?://[^\s<>\"')\]]{1,500}(?<![.,;:])"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,60}(?:\.[\w-]{1,30}){1,4})"
    rf"|(?P<date>(?i:{WRITTEN_DATE.pattern}))"
    r"|(?P<id>(?<![\w-])(?=[\w-]{0,60}\d)"
    r"(?:[A-Za-z]|\d{1,12}[A-Za-z]{1,12}\d|\d{2,12}-\d{3})[\w-]{1,60}(?<!-))"
    r"|(?P<number>(?<![\w.])-?(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,18})?)"
    r"|(?P<name>(?<=[\w,:] )[A-Z][^\W\d_]{2,30}(?: [A-Z][^\W\d_]{1,30}){0,3}\b(?!-?\d))"
)
_NUMBERING = regex(r"^[ #*]{0,9}(?:step )?\d\d?[.):] ", re.MULTILINE | re.IGNORECASE)
_LONGEST_NAME = 60
LONGEST_TEXT = 100_000


@dataclass(frozen=True, slots=True)
class Value:
    """Equal values have the same `key`, however they are written. `is_whole` fills its field."""

    kind: Kind
    key: str
    text: str
    path: Path = ()
    is_whole: bool = False

    @property
    def field(self) -> Field:
        return key_words(last_key(self.path))

    @property
    def is_distinctive(self) -> bool:
        """Whether two steps are unlikely to hold it by chance."""
        if self.kind == "number":
            return "." in self.key or len(self.key) > 2 or float(self.key) > 12
        return self.kind not in ("flag", "blank")

    def __str__(self) -> str:
        return f'"{clip(self.text, 60)}"' if self.kind in ("id", "name", "date") else self.text


def _number(number: float, text: str, path: Path, is_whole: bool) -> Value:
    key = str(number) if isinstance(number, int) else f"{number:.6f}".rstrip("0").rstrip(".")
    return Value("number", key, text, path, is_whole)


def values_in_text(text: str, path: Path = ()) -> Iterator[Value]:
    text = _NUMBERING.sub(" ", clip(text, LONGEST_TEXT))
    for match in _VALUE.finditer(text):
        written = match[0]
        is_whole = len(written) >= len(text) - 1
        if match["number"]:
            digits = written.replace(",", "")
            yield _number(float(digits) if "." in digits else int(digits), written, path, is_whole)
        elif match["date"] and (days := as_days(written)):
            year, month, day = min(days, key=lambda day: day[1:])
            yield Value("date", f"{month}/{day}/{year or ''}", written, path, len(text) < 36)
        elif match["name"]:
            yield Value("name", " ".join(tokens(written)), written, path)
        else:
            yield Value("id", "".join(tokens(written)), written, path, is_whole)


def values_in_field(value: Any, path: Path) -> Iterator[Value]:
    if value is None or value in ([], {}) or (isinstance(value, str) and not value.strip()):
        yield Value("blank", "", "nothing", path, True)
    elif isinstance(value, bool):
        yield Value("flag", str(value), str(value).lower(), path, True)
    elif isinstance(value, int | float):
        if abs(value) < 1e30:
            yield _number(value, str(value), path, True)
    elif isinstance(value, str) and value != REDACTED:
        inner = list(values_in_text(value, path))
        is_short = len(value) <= _LONGEST_NAME and 0 < len(tokens(value)) <= 6
        if is_short and not any(part.is_whole for part in inner):
            yield Value("name", " ".join(tokens(value)), value, path, True)
            inner = [part for part in inner if part.kind != "name"]
        yield from inner
