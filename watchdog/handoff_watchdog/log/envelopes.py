"""Find the gate's entries in lines that loggers, runtimes and collectors have wrapped."""

import ast
import json
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from handoff_watchdog.core.patterns import regex

_TYPES = ("decision", "context", "label")
# However often it was quoted on its way.
_MARK = regex(r"""type[\\"']*[:=] ?[\\"']*(?:decision|context|label)\b""")
_OPENING = regex(r"""\{|(?<![\w\\])["']""")
_PYTHON_TOKEN = regex(r"""[{}]|"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""")
_CSV_FIELD = regex(r'"((?:[^"]++|"")*+)"')
_CRI_LINE = regex(r"\d{4}-\d\d-\d\dT\S+ (stdout|stderr) ([PF]) ")
_MOST_OPENINGS = 50
_MOST_QUOTINGS = 4
_JSON = json.JSONDecoder(strict=False)


def may_hold_an_entry(line: str) -> bool:
    return "version" in line and _MARK.search(line) is not None


def entries_in(line: str, quotings: int = 0) -> list[dict[str, Any]]:
    """Records and labels: bare or after a prefix, as JSON or a repr, nested or quoted."""
    if quotings > _MOST_QUOTINGS or not may_hold_an_entry(line):
        return []
    entries: list[dict[str, Any]] = []
    position = misses = 0
    while misses < _MOST_OPENINGS and (opening := _OPENING.search(line, position)):
        position = opening.end()
        for value, end in _readings(line, opening.start()):
            found = _entries_within(value, quotings)
            # A stray quote may seem to open a string, so only an object is stepped over.
            if found or isinstance(value, dict):
                entries += found
                position = end
                break
        else:
            misses += 1
    return entries


def _readings(text: str, start: int) -> Iterator[tuple[Any, int]]:
    """The values that may begin here, each with its end."""
    for read in (_JSON.raw_decode, _python_literal, _csv_field):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            yield read(text, start)


def _python_literal(text: str, start: int) -> tuple[Any, int]:
    depth = 0
    for token in _PYTHON_TOKEN.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            with warnings.catch_warnings(action="ignore"):
                return ast.literal_eval(text[start : token.end()]), token.end()
    raise ValueError("no literal ends")


def _csv_field(text: str, start: int) -> tuple[Any, int]:
    if field := _CSV_FIELD.match(text, start):
        return field[1].replace('""', '"'), field.end()
    raise ValueError("no field ends")


def _entries_within(root: Any, quotings: int) -> list[dict[str, Any]]:
    entries, waiting = [], [root]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            entries += entries_in(value, quotings + 1)
        elif isinstance(value, dict) and _is_an_entry(value):
            entries.append(value)
        elif isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
    return entries


def _is_an_entry(value: dict[str, Any]) -> bool:
    record = value.get("record") if value.get("type") == "label" else value
    has_fields = isinstance(record, dict) and {"id", "edge", "outcome"} <= record.keys()
    return has_fields and "version" in value and value.get("type") in _TYPES


def rejoined(lines: Iterable[str]) -> Iterator[str]:
    """Docker and Kubernetes store a line of over 16 KB in pieces."""
    pieces: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        if piece := _piece(line):
            stream, text, is_last = piece
            pieces[stream].append(text)
            if is_last:
                yield "".join(pieces.pop(stream))
        else:
            yield line
    yield from map("".join, pieces.values())


def _piece(line: str) -> tuple[str, str, bool] | None:
    """Its stream, its text, and whether it ends a line."""
    if head := _CRI_LINE.match(line):
        return head[1], line[head.end() :].rstrip("\r\n"), head[2] == "F"
    if line.startswith('{"log":'):
        with suppress(ValueError, KeyError, AttributeError, RecursionError):
            data = json.loads(line)
            return str(data["stream"]), data["log"], data["log"].endswith("\n")
    return None
