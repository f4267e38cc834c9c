"""Where a value ends, in text of no known format."""

import re

from handoff_watchdog.payload.secrets.shapes import Span

GLANCE = 200
"""A value is judged by this many characters, or text full of names would take quadratic time."""
_LONGEST_BRACKETED = 4000

_OPENING = re.compile(r"""(?:Secret\w{0,5}\(|[bfru])?(\"\"\"|'''|\\{0,7}["'`]|&quot;|[“‘])""")
_CLOSING = {"“": "”", "‘": "’"}
_BRACKET_OR_STRING = re.compile(r"""[\[\]{}]|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|\\.""")
# A password may hold any sign, so a sign ends it only where the next setting or the markup begins.
_BARE = re.compile(
    r"""(?:[^\s"'`&;,<\\%]++|["'`](?=\w)|[&;,](?![\w .\[\]-]{1,40}=|amp;|quot;|["'\s]|\Z)"""
    r"""|<(?![/!]|br)|\\(?![nr"'\\])|%(?!26))*+"""
)
_BLOCK = re.compile(r"[ \t]*+\r?\n([ \t]++)([^\r\n]*+(?:\r?\n\1[^\r\n]*+)*+)")


def enclosed_value(text: str, at: int, longest: int) -> Span | None:
    """What quotes or brackets enclose. One that is never closed was cut off, and runs on."""
    if opening := _OPENING.match(text, at):
        quote, start = _CLOSING.get(opening[1], opening[1]), opening.end()
        escaped = r"\\.|" if len(quote) == 1 else r"\\\\\\.|" if quote[0] == "\\" else ""
        inside = "(?s:.)" if quote in ('"""', "'''") else r"[^\r\n]"
        unclosed = re.compile(rf"(?:{escaped}(?!{re.escape(quote)}){inside})*+")
        inner = unclosed.match(text, start, start + longest)
        return inner.span() if inner else None
    if text[at : at + 1] not in ("[", "{"):
        return None
    depth, limit = 0, min(len(text), at + min(longest, _LONGEST_BRACKETED))
    for part in _BRACKET_OR_STRING.finditer(text, at, limit):
        depth += (part[0] in "[{") - (part[0] in "]}")
        if not depth:
            return None if text[part.end() : part.end() + 1].isalnum() else (at, part.end())
    return at, limit


def bare_value(text: str, at: int, longest: int = GLANCE) -> Span:
    """Up to a space or the next setting, less the punctuation around it."""
    match = _BARE.match(text, at, at + longest)
    return at, at + len(match[0].rstrip(".:)]}。") if match else "")


def indented_block(text: str, at: int, longest: int = GLANCE) -> Span:
    block = _BLOCK.match(text, at, at + longest)
    return block.span(2) if block else (at, at)
