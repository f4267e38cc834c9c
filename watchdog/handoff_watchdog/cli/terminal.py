"""Print users' text as text: never as markup, and never as terminal codes."""

import json
from collections.abc import Iterable
from typing import Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from handoff_watchdog.core.text import printable

T = TypeVar("T")

console = Console(markup=False, highlight=False, emoji=False)
errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

OUTCOME_STYLES = {"pass": "green", "reject": "red", "unchecked": "yellow"}


def plain(value: object, style: str = "") -> Text:
    return Text(printable(str(value)), style)


def say(value: object = "", style: str = "") -> None:
    console.print(plain(value, style), soft_wrap=True)


def print_json(value: Any, flush: bool = False) -> None:
    print(json.dumps(value), flush=flush)


def print_table(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for position, header in enumerate(headers):
        table.add_column(header, justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    console.print(table)


def with_progress(items: Iterable[T], description: str) -> Iterable[T]:
    return track(
        items,
        description=description,
        console=errors,
        transient=True,
        disable=not errors.is_terminal,
    )
