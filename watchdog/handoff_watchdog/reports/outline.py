"""JSON as indented lines, each marked if a finding points at it."""

import json
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from handoff_watchdog.core.paths import Path, children, format_path
from handoff_watchdog.core.text import clip, printable
from handoff_watchdog.payload.view import View

_CHILDREN_SHOWN = 30
_MOST_LINES = 400
_LONGEST_TEXT = 2000


class Line(NamedTuple):
    text: str
    is_marked: bool = False


def outline(data: Any, marked: Collection[str] = ()) -> list[Line]:
    """Long lists are shortened, but a marked row is always shown."""
    lines = list(islice(_lines(View(data).root, (), "", marked), _MOST_LINES + 1))
    return [*lines[:_MOST_LINES], Line("…")] if len(lines) > _MOST_LINES else lines


def _lines(value: Any, path: Path, label: str, marked: Collection[str]) -> Iterator[Line]:
    indent, here = "  " * len(path), format_path(path)
    if not value or not isinstance(value, dict | list):
        text = clip(json.dumps(value, ensure_ascii=False), _LONGEST_TEXT)
        yield Line(printable(f"{indent}{label}{text}"), here in marked)
        return
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    yield Line(printable(f"{indent}{label}{opening}"), here in marked)
    hidden, room = 0, _CHILDREN_SHOWN if isinstance(value, dict) else 5
    for position, (step, child) in enumerate(children(value)):
        inner = format_path((*path, step))
        if position >= room and not any(mark.startswith(inner) for mark in marked):
            hidden += 1
            continue
        name = f"{json.dumps(step, ensure_ascii=False)}: " if isinstance(step, str) else ""
        yield from _lines(child, (*path, step), name or (f"[{step}] " if hidden else ""), marked)
    if hidden:
        yield Line(f"{indent}  … {hidden:,} more")
    yield Line(f"{indent}{closing}")
