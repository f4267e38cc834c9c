"""The JSON values in a file, each with its line, going on past any that are damaged."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.trace.exports.plain_runs import is_a_message
from handoff_watchdog.trace.exports.recorded_run import Damage

_BLANK = b" \t\r\n\xef\xbb\xbf"
_NOT_BLANK = regex(r"[^\s\ufeff]")
_CHUNK = 1 << 22
_DECODER = json.JSONDecoder()


def entries_of(path: Path) -> Iterator[tuple[str, Any] | Damage]:
    """A line or an item of a list is read at a time. A list of messages is one value."""
    try:
        with gzip.GzipFile(path) if path.suffix == ".gz" else open(path, "rb") as file:
            start = file.read(_CHUNK)
            file.seek(0)
            if _are_json_lines(start):
                yield from _by_line(path, enumerate(file, 1))
            else:
                text = io.TextIOWrapper(file, json.detect_encoding(start))
                yield from _by_value(path, _Cursor(text))
    except (OSError, EOFError, zlib.error) as error:
        yield Damage(str(path), f"It cannot be read ({getattr(error, 'strerror', None) or error}).")


def _are_json_lines(start: bytes) -> bool:
    """One whole value among the first lines is enough, since the very first may be damaged."""
    lines = [line for line in start.split(b"\n", 100) if line.strip(_BLANK)][:3]
    first = lines[0].strip(_BLANK) if lines else b"{"
    if len(lines) == 1 and len(start) == _CHUNK:
        return first.startswith(b"{")
    if first in (b"[", b"{") or b"\0" in first:
        return False
    for line in lines:
        with suppress(ValueError, RecursionError):
            if line == lines[0] or line.startswith(b"{"):
                return isinstance(json.loads(line), dict | list)
    return False


def _by_line(path: Path, lines: Iterable[tuple[int, bytes]]) -> Iterator[tuple[str, Any] | Damage]:
    for number, line in lines:
        if line.strip(_BLANK):
            try:
                yield f"{path}, line {number}", json.loads(line)
            except (ValueError, RecursionError) as error:
                yield Damage(f"{path}, line {number}", _problem(error))


def _by_value(path: Path, text: "_Cursor") -> Iterator[tuple[str, Any] | Damage]:
    """Several values may follow each other, as `jq` prints them."""
    is_json = False
    try:
        while (first := text.skip()) and (is_json := is_json or first in "[{"):
            place = f"{path}, line {text.line}"
            if first != "[":
                yield place, text.value()
                continue
            messages: list[Any] = []
            for number, (line, item) in enumerate(text.items(), 1):
                if messages or (number == 1 and is_a_message(item)):
                    messages.append(item)
                else:
                    yield f"{path}, line {line}, item {number}", item
            yield from [(place, messages)] if messages else ()
        # What does not even begin as JSON is an entry of no known format.
        yield from [(str(path), None)] if first else ()
    except (ValueError, RecursionError) as error:
        yield Damage(f"{path}, line {text.line}", _problem(error))


class _Cursor:
    """Reads JSON values from a text, of which it holds little more than the next value."""

    def __init__(self, file: TextIO) -> None:
        self.line = 1
        self._file, self._text, self._at = file, "", 0

    def skip(self) -> str:
        """Go to the next character that is not blank, and give it. At the end there is none."""
        while not (found := _NOT_BLANK.search(self._text, self._at)):
            self._move_to(len(self._text))
            if not self._read_more():
                return ""
        self._move_to(found.start())
        return found[0]

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not self._read_more():
                    self._move_to(error.pos)
                    raise
            else:
                self._move_to(end)
                return value

    def items(self) -> Iterator[tuple[int, Any]]:
        """The items of the list that begins here, each with its line."""
        self._at += 1
        while self.skip() != "]":
            yield self.line, self.value()
            self._at += self.skip() == ","
        self._at += 1

    def _move_to(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        """It doubles what is held, so that a long value is parsed only a few times."""
        if more := self._file.read(max(_CHUNK, len(self._text) - self._at)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


def _problem(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "This is not UTF-8 text. Save the file as UTF-8."
    return f"This is not JSON ({getattr(error, 'msg', 'it is nested too deeply or too long')})."
