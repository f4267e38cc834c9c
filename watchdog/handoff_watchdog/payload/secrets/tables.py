"""Secrets that are named by a neighbour: a row's name or a column's heading."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.secrets.decoding import Span
from handoff_watchdog.payload.secrets.names import is_opaque, is_plain, is_secret, secrecy

_NAMING = word_set(
    "name key header field variable var setting parameter param label property type "
    "k id loc selector element"
)
_HOLDING = word_set("value val")
_MAY_HOLD = word_set("v text content data input old new default answer")
_FLAGS = word_set("secret sensitive masked secure secured")
_HEADING = regex(r"""["'`]?(?:[^\W\d](?:[^\W\d]|[ .-]){0,40}\d?)?["'`]?""")
_LONGEST_HEADER = 600
_INSERT = regex(r"(?i)[^()]{0,600}+(\))\s*+values")
_PARENTHESES = r"\((?:[^()]|\([^()]*+\))*+\)"
_INSERTED_ROW = regex(rf"[\s,]*+\(((?:'[^']*+'|{_PARENTHESES}|[^()])*+)\)?")
_LINE = regex(r"\n(?:[-=+|:─┼├┤ ]++\r?\n)?(.++)")


@lru_cache(maxsize=8192)
def holds_a_value(key: str) -> bool:
    return not (_HOLDING | _MAY_HOLD).isdisjoint(key_words(key)[-1:])


def is_secret_row(row: dict[str, Any], holder: str) -> bool:
    """As in {"name": "DB_PASSWORD", "value": …} and {"sensitive": true, "value": …}."""
    value, is_sure = row[holder], key_words(holder)[-1] in _HOLDING
    if holder in ("data", "stringData") and row.get("kind") == "Secret":
        return True
    if not is_sure and (not isinstance(value, str) or " " in value):
        return False
    for key, name in row.items() if len(row) < 50 else ():
        last = key_words(key)[-1:]
        if is_sure and name is True and not _FLAGS.isdisjoint(last):
            return True
        # A validation error names its field by a path.
        name = name[-1] if isinstance(name, list) and name else name
        if isinstance(name, str) and len(name) < 100 and not _NAMING.isdisjoint(last):
            # "Secret garden tour" is a product, and {"type": "token", "text": "Hi"} a stream.
            is_a_title = " " in name and (not isinstance(value, str) or " " in value)
            is_likely = (
                is_sure or is_opaque(value) or (secrecy(name) == "password" and key != "type")
            )
            if is_likely and not is_a_title and is_secret(secrecy(name), value):
                return True
    return False


def headings(header: Any) -> list[str]:
    """The names of columns, given bare or described, or nothing if this is no header."""
    header = header.get("fields", header.get("columns")) if isinstance(header, dict) else header
    names: list[Any] = []
    for column in header if isinstance(header, list) else ():
        described = column[0] if isinstance(column, list) and len(column) > 1 else column
        names.append(column.get("name") if isinstance(column, dict) else described)
        if not isinstance(names[-1], str):
            return []
    return names if sum(map(is_plain, names)) * 2 >= len(names) else []


def column_under(text: str, end: int, name: str) -> list[Span]:
    """The cells under the heading that ends here: in CSV, Markdown, aligned text or an INSERT."""
    insert = _INSERT.match(text, end)
    left = text.rfind("(" if insert else "\n", max(0, end - _LONGEST_HEADER), end) + 1
    right = insert.start(1) if insert else text.find("\n", end, end + _LONGEST_HEADER)
    if right < 0 or end - left > _LONGEST_HEADER:
        return []
    line = text[left:right].strip()
    mark = max(("|", "│", "\t", ";", ","), key=line.count)
    mark = mark if mark in line or insert else "  "
    if not insert and (mark not in line or line.endswith((",", ";")) or ", " in line):
        return []
    header = list(_cells(text, left, right, mark))
    column = next((n for n, cell in enumerate(header) if cell[1] >= end), 0)
    if not all(_HEADING.fullmatch(text, *cell) for cell in header):
        return []
    spans, at = [], insert.end() if insert else right
    while row := (_INSERTED_ROW if insert else _LINE).match(text, at):
        cells, at = list(_cells(text, *row.span(1), mark)), row.end()
        # A printed data frame has no heading over its index.
        cells = cells[1:] if mark == "  " and len(cells) == len(header) + 1 else cells
        if len(cells) != len(header) or text.endswith(name, *cells[column]):
            break
        spans.append(cells[column])
    return spans


def _cells(text: str, start: int, end: int, mark: str) -> Iterator[Span]:
    mark = re.escape(mark)
    cell = rf""" *+((?:"[^"]*+"|(?<![^\s,(])'[^']*+'|{_PARENTHESES}|(?!{mark}).)*+)(?:{mark}|$)"""
    for match in re.compile(cell, re.DOTALL).finditer(text, start, end):
        if match[0]:
            value = match[1].strip().strip("\"'")
            at = match.start(1) + match[1].find(value)
            yield at, at + len(value)
