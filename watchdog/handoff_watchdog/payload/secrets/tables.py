"""Secrets that are named by a neighbour: a row's name, a column's heading or a command's option."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Any

from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.secrets.names import (
    is_opaque,
    is_plain,
    is_secret,
    looks_secret,
    secrecy,
)
from handoff_watchdog.payload.secrets.shapes import Span

_NAMING = word_set(
    "name key header field variable var setting parameter param label property type "
    "k id loc selector element"
)
_HOLDING = word_set("value val")
_MAY_HOLD = word_set("v text content data input old new default")
_FLAGS = word_set("secret sensitive masked secure secured")
_HEADING = re.compile(r"""(?:["']?[A-Za-z_][A-Za-z_ -]{0,40}\d?["']?)?""")
_LONGEST_HEADER = 600


@lru_cache(maxsize=8192)
def holds_a_value(key: str) -> bool:
    return not (_HOLDING | _MAY_HOLD).isdisjoint(key_words(key)[-1:])


def is_secret_row(row: dict[str, Any], holder: str) -> bool:
    """As in {"name": "DB_PASSWORD", "value": …} and {"sensitive": true, "value": …}."""
    value, is_sure = row[holder], key_words(holder)[-1] in _HOLDING
    if holder in ("data", "stringData") and row.get("kind") == "Secret":
        return True
    if not is_sure and (not isinstance(value, str) or " " in value or is_plain(value)):
        return False
    for key, name in row.items() if len(row) < 50 else ():
        last = key_words(key)[-1:]
        if is_sure and (name == "SecureString" or (name is True and not _FLAGS.isdisjoint(last))):
            return True
        # A validation error names its field by a path.
        name = name[-1] if isinstance(name, list) and name else name
        is_named = isinstance(name, str) and not _NAMING.isdisjoint(last) and _names(name, value)
        # {"type": "token", "text": "Hi,"} is a piece of a stream.
        if is_named and (is_sure or "pass" in name.lower() or is_opaque(value)):
            return True
    return False


def _names(name: str, value: Any) -> bool:
    # "Secret garden tour" with the value 40 is a product.
    is_a_title = " " in name and (not isinstance(value, str) or " " in value)
    return len(name) < 100 and not is_a_title and is_secret(secrecy(name), value)


def secret_places(items: list[Any]) -> set[int]:
    """As in ["Authorization", …] and ["login", "--password", …]."""
    places = set()
    for place, (name, value) in enumerate(pairwise(items), 1):
        if type(name) is str and type(value) is str:
            is_option = name.startswith("--") and "=" not in name and not value.startswith("-")
            is_pair = len(items) == 2 and is_plain(name) and not is_plain(value)
            is_pair = is_pair or (is_opaque(value) and is_plain(name) and looks_secret(name))
            if (is_option or is_pair) and _names(name, value):
                places.add(place)
    return places


def secret_columns(header: Any) -> set[int]:
    if not isinstance(header, list) or not all(type(name) is str for name in header):
        return set()
    columns = {place for place, name in enumerate(header) if len(name) < 40 and looks_secret(name)}
    return columns if columns and all(map(_HEADING.fullmatch, header)) else set()


def column_under(text: str, start: int, end: int) -> list[Span]:
    """The cells under a heading in CSV, TSV or Markdown. The first column names rows instead."""
    left = text.rfind("\n", max(0, start - _LONGEST_HEADER), start) + 1
    right = text.find("\n", end, end + _LONGEST_HEADER)
    if right < 0 or start - left > _LONGEST_HEADER:
        return []
    header = text[left:right]
    mark = max("|\t,;", key=header.count)
    names = [name.strip() for name in header.split(mark)]
    if not text[left:start].strip("|\"' ") or len(names) < 2 or not secret_columns(names):
        return []
    column = header.count(mark, 0, start - left)
    if not looks_secret(names[column]) or names[column].count(" ") > 1:
        return []
    cell = re.compile(rf'[ ]*+("[^"\n]*+"|[^{mark}\r\n]*+)[ ]*+')
    spans, at = [], right + 1
    while at < len(text):
        cells = []
        while match := cell.match(text, at):
            cells.append((match.start(1), match.start(1) + len(match[1].rstrip())))
            at = match.end() + 1
            if text[at - 1 : at] != mark:
                break
        at += text[at - 1 : at + 1] == "\r\n"
        if len(cells) != len(names):
            break
        spans.append(cells[column])
        if secret_columns([text[a:b] for a, b in cells]):
            break
    return spans
