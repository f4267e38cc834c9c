"""A CEL expression as tokens nested by bracket. The library has already checked its syntax."""

from collections.abc import Container
from typing import NamedTuple

from handoff_watchdog.core.patterns import regex

_TOKEN = regex(
    r"""(?sx) //[^\n]*
    | [bB]?[rR] (?: \"\"\".*?\"\"\" | '''.*?''' | ".*?" | '.*?' )
    | [bB]? (\"\"\"|'''|"|') (?:\\.|.)*? \1
    | 0[xX]\w+ | (?:\d*\.)?\d+ (?:[eE][-+]?\d+|[uU])? | \w+
    | && | \|\| | [=!<>]= | \S"""
)
CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    """A name, a literal, an operator, or an opening bracket with all that it holds."""

    text: str
    start: int
    end: int
    inside: list["Token"]


def tokens_of(source: str) -> list[Token]:
    """The top level of an expression."""
    levels: list[list[Token]] = [[]]
    for found in _TOKEN.finditer(source):
        if found[0] in CLOSERS.values():
            inside = levels.pop()
            levels[-1][-1] = levels[-1][-1]._replace(end=found.end(), inside=inside)
        elif not found[0].startswith("//"):
            levels[-1].append(Token(found[0], *found.span(), []))
            if found[0] in CLOSERS:
                levels.append([])
    return levels[0]


def split_at(tokens: list[Token], separators: Container[str]) -> list[list[Token]]:
    """The stretches between separators, and each separator as a stretch of its own."""
    stretches: list[list[Token]] = [[]]
    for token in tokens:
        if token.text in separators:
            stretches += [[token], []]
        else:
            stretches[-1].append(token)
    return [stretch for stretch in stretches if stretch]
