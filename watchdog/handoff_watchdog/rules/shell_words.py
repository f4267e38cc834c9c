"""The words that a shell makes of what was typed: quotes removed, braces and variables expanded."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_WORDS = 10_000
_MOST_CHARACTERS = 1_000_000

# Quoted characters must not split a word or open a brace list. Until that is done they are swapped
# for lone surrogates, which no UTF-8 text holds. One more keeps an empty "" alive as a word.
_SPECIAL, _STAND_INS, _QUOTED = " \t\n{},", "\ud800\ud801\ud802\ud803\ud804\ud805", "\ud806"
_HIDE = str.maketrans(_SPECIAL, _STAND_INS)
_SHOW = str.maketrans(_STAND_INS, _SPECIAL, _QUOTED)
_LETTER_ESCAPES = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))


class UnreadableCommandError(ValueError):
    """A shell argument does not show what it would run. The message says why."""


def source_of(node: "Node") -> str:
    """The text of a node as it was typed."""
    return (node.text or b"").decode()


def words_of(parts: Iterable["Node"], variables: Mapping[str, str | None]) -> list[str]:
    """The words of nodes that touch. What only the running shell knows stays as it was typed."""
    pending, words = ["".join(_expanded(part, variables) for part in parts)], list[str]()
    room = _MOST_CHARACTERS
    while pending:
        text = pending.pop()
        room -= len(text)
        if room < 0 or len(words) > _MOST_WORDS:
            raise UnreadableCommandError("a word expands to too much")
        if braces := re.search(r"\{([^{},]*,[^{}]*)\}", text):
            before, after = text[: braces.start()], text[braces.end() :]
            pending += [before + choice + after for choice in reversed(braces[1].split(","))]
        else:
            words += [word.translate(_SHOW) for word in re.findall(r"[^ \t\n]+", text)]
    return words


def _expanded(node: "Node", variables: Mapping[str, str | None]) -> str:
    text = source_of(node)
    match node.type:
        case "raw_string":
            return _quoted(text[1:-1])
        case "ansi_c_string":
            escape = r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|[0-7]{1,3}|.)"
            return _quoted(re.sub(escape, _unescaped, text[2:-1]))
        case "string":
            return _quoted(_double_quoted(text[1:-1], variables))
        case "simple_expansion" | "expansion":
            value = variables.get(text.strip("${}"))
            return _quoted(text) if value is None else value
        case "concatenation" | "command_name":
            return "".join(_expanded(child, variables) for child in node.children)
        case "translated_string":
            return _expanded(node.children[-1], variables)
        case "word":
            return re.sub(r"\\(.)", lambda escape: _quoted(escape[1]), text.replace("\\\n", ""))
    return _quoted(text)


def _double_quoted(text: str, variables: Mapping[str, str | None]) -> str:
    def replacement(found: re.Match[str]) -> str:
        if found[1]:
            return found[1].strip("\n")
        value = variables.get(found[0].strip("${}"))
        return found[0] if value is None else value

    return re.sub(r'\\([$`"\\\n])|\$\w+|\$\{\w+\}', replacement, text)


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if code[0] in "xu" and code[1:]:
        return chr(int(code[1:], 16))
    return _LETTER_ESCAPES.get(code, escape[0])


def _quoted(text: str) -> str:
    return _QUOTED + text.translate(_HIDE)
