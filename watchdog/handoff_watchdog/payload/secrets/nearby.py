"""A value that stands near a secret's name, in a syntax that nothing else here knows."""

import re

from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.secrets.names import is_about_a_secret, is_secret
from handoff_watchdog.payload.secrets.shapes import Span

_REACH = 60
_TELLING_NAME = re.compile("pass|pw|secret|token|key", re.IGNORECASE)
_ESCAPE = re.compile(r"\\u[\da-fA-F]{4}|\\[nrt]|%[\dA-F]{2}|&\w{2,4};")
_ESCAPE_OR_TOKEN = re.compile(rf"{_ESCAPE.pattern}|([A-Za-z\d][\w+-]{{15,}}+=*)", re.ASCII)
_PREFIXED_ID = re.compile(r"[A-Za-z]{1,8}[_-]")
_NAMES_AN_ID = word_set(
    "commit sha hash digest checksum etag revision version order request trace account user "
    "customer ticket message record document cursor"
)
_NEW_SUBJECT = re.compile(r"[.!?]\s|://|[}\]],")
_ENDS_AS_A_LINK = re.compile(r"""(?:[:=>→"'`;(\[]| -|\A/)\s*\Z""")
_NAMING_BACKWARDS = re.compile(r"""["']? ?[:=] ?["']?(?:ema[nN]|ye[kK])""")
_VALUE_BEFORE = re.compile(
    r"""[vV]alue["']? ?[:=] ?["']?([^\s"']++)["']?[,\s]++["']?\w{3,4}["']? ?[:=] ?["']?\Z"""
)


def token_after(text: str, name: str, at: int) -> list[Span]:
    """The first random-looking word, unless what leads up to it makes it an id or a hash."""
    if not _TELLING_NAME.search(name):
        return []
    parts = _ESCAPE_OR_TOKEN.finditer(text, at, at + _REACH + 200)
    token = next((part for part in parts if part[1] and is_secret("if opaque", part[1])), None)
    if not token or token.start() > at + _REACH or _PREFIXED_ID.match(token[1]):
        return []
    gap = _ESCAPE.sub('"', text[at : token.start()])
    last_words = [word for word in key_words(gap) if not word.isdigit()][-2:]
    if _NEW_SUBJECT.search(gap) or any(map(_names_an_id, last_words)):
        return []
    # In one case it could be a hash, so mere nearness is not enough.
    is_tied = is_secret("if random", token[1]) or _ENDS_AS_A_LINK.search(gap)
    return [token.span()] if is_tied else []


def _names_an_id(word: str) -> bool:
    return word in _NAMES_AN_ID or is_about_a_secret(word)


def value_before(text: str, start: int, reversed_before: str) -> list[Span]:
    """As in value="…" name="password"."""
    if not _NAMING_BACKWARDS.match(reversed_before):
        return []
    match = _VALUE_BEFORE.search(text, max(0, start - 400), start)
    return [match.span(1)] if match else []
