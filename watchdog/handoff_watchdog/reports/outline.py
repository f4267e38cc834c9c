"""JSON as indented lines, each marked if a finding points at it."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from handoff_watchdog.core.paths import Path, children, format_path
from handoff_watchdog.core.text import clip, printable
from handoff_watchdog.payload.view import View

Span = tuple[int, int]
Marks = dict[str, list[Span]]
"""By path. With no span the whole value is marked, and otherwise those parts of its text."""

_CHILDREN_SHOWN = 30
_MOST_LINES = 400
_LONGEST_TEXT = 2000
_LONGEST_BESIDE_A_MARK = 600


class OutlineLine(NamedTuple):
    text: str
    is_marked: bool = False


def outline(data: Any, marks: Marks, rows: int = 5) -> list[OutlineLine]:
    """Long lists and texts are shortened, but what is marked is always shown."""
    shown: list[OutlineLine] = []
    for number, line in enumerate(_lines(View(data).root, (), "", marks, rows)):
        if number < _MOST_LINES or line.is_marked:
            shown.append(line)
        elif shown[-1].text != "…":
            shown.append(OutlineLine("…"))
    return shown


def _lines(
    value: Any, path: Path, label: str, marks: Marks, rows: int = 5
) -> Iterator[OutlineLine]:
    indent, here = "  " * len(path), format_path(path)
    if isinstance(value, str) and marks.get(here):
        yield from _parted(value, marks[here], indent, label)
        return
    if not value or not isinstance(value, dict | list):
        text = clip(json.dumps(value, ensure_ascii=False), _LONGEST_TEXT)
        yield OutlineLine(printable(f"{indent}{label}{text}"), here in marks)
        return
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    yield OutlineLine(printable(f"{indent}{label}{opening}"), here in marks)
    hidden, room = 0, _CHILDREN_SHOWN if isinstance(value, dict) else rows
    for position, (step, child) in enumerate(children(value)):
        inner = format_path((*path, step))
        if position >= room and not any(mark.startswith(inner) for mark in marks):
            hidden += 1
            continue
        name = f"{json.dumps(step, ensure_ascii=False)}: " if isinstance(step, str) else ""
        yield from _lines(child, (*path, step), name or (f"[{step}] " if hidden else ""), marks)
    if hidden:
        yield OutlineLine(f"{indent}  … {hidden:,} more")
    yield OutlineLine(f"{indent}{closing}")


def _parted(text: str, spans: list[Span], indent: str, label: str) -> Iterator[OutlineLine]:
    """Each marked part has a line of its own, so that it shows without colour too."""
    parts, position = [], 0
    for start, end in sorted(spans):
        parts += [(text[position:start], False), (text[max(start, position) : end], True)]
        position = max(position, end)
    parts = [part for part in (*parts, (text[position:], False)) if part[0].strip()]
    for number, (part, is_marked) in enumerate(parts):
        limit = _LONGEST_TEXT if is_marked else _LONGEST_BESIDE_A_MARK
        words = json.dumps(clip(part.strip(), limit), ensure_ascii=False)[1:-1]
        before, after = " " if number else f'{label}"', '"' * (number == len(parts) - 1)
        yield OutlineLine(printable(f"{indent}{before}{words}{after}"), is_marked)
