"""Remove secrets from whatever leaves the gate: records, findings and prompts."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from handoff_watchdog.core.paths import Path, parse_pattern
from handoff_watchdog.core.text import key_words, spelled_key, word_set
from handoff_watchdog.payload.plain import REDACTED, leaves

_SECRET_WORDS = word_set(
    "password passwd pwd passphrase passcode secret apikey authorization cookie credential "
    "privatekey accesskey secretkey accesstoken authtoken apitoken jwt bearer cvv cvc ssn otp dsn"
)
_KINDS_OF_KEY = word_set(
    "api access private secret signing encryption license client auth master subscription ssh"
)
_HARMLESS_TOKENS = word_set("next page continuation pagination prev previous eos bos pad stop")
_ABOUT_A_SECRET = word_set("id name type count url status at required enabled policy length arn")
_SECRET_SHAPES = re.compile(
    r"\b(?:(?:Bearer|Basic) (?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{12,}"
    r"|[sr]k[-_](?=[\w-]{0,200}\d)[\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}"
    r"|xox[abprs]-[\w-]{10,}|AKIA[A-Z0-9]{16}|AIza[\w-]{30,}|eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]+)"
    r"|(?<=-----BEGIN )[A-Z ]{0,20}PRIVATE KEY-----[^-]*"
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)")
# A key and its value inside text: a query string, a header, or JSON in a string.
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])([\w-]{3,40})(\\?["']\s?:\s?\\?["']|=["']?|:\ )"""
    r"""(?=((?<=["'])[^"'\\]{1,2000}|[^\s"'&,;\\]{1,2000}))"""
)
# Shorter values would match ordinary text by chance.
_SHORTEST_ECHO = 4
_MOST_ECHOES = 2000


@lru_cache(maxsize=8192)
def looks_secret(key: str) -> bool:
    words = key_words(key)
    if not words or words[-1] in _ABOUT_A_SECRET:
        return False
    if words[-1] == "token":
        # "max_tokens" counts them and "next_token" turns a page.
        is_plural = spelled_key(key).endswith("s")
        return not is_plural and _HARMLESS_TOKENS.isdisjoint(words)
    if words[-1] == "key":
        return not _KINDS_OF_KEY.isdisjoint(words)
    return not _SECRET_WORDS.isdisjoint(words) or words in (("auth",), ("pin",), ("card", "number"))


class Redactor:
    """Knows the secrets of one handoff, and removes them wherever they are repeated."""

    def __init__(
        self, data: Iterable[Any], paths: Iterable[str], keys: frozenset[str], known: Iterable[str]
    ) -> None:
        self._paths = tuple(paths)
        self._patterns = [parse_pattern(_anywhere_if_bare(path)) for path in self._paths]
        self._keys = keys
        self._secrets = set(known)
        self._echoes: re.Pattern[str] | None = None
        for value in data:
            self.data(value)
        forms = {
            form
            for secret in self._secrets
            if len(secret) >= _SHORTEST_ECHO and secret != REDACTED
            for form in (secret, repr(secret)[1:-1], json.dumps(secret)[1:-1])
        }
        if forms:
            longest = sorted(forms, key=len, reverse=True)[:_MOST_ECHOES]
            self._echoes = re.compile("|".join(map(re.escape, longest)), re.IGNORECASE)

    @property
    def has_secrets(self) -> bool:
        return bool(self._secrets)

    def hides(self, path: Path) -> bool:
        return any(pattern.covers(path) for pattern in self._patterns) or any(
            isinstance(step, str) and self._is_secret(step) for step in path
        )

    def data(self, value: Any) -> Any:
        for pattern in self._patterns:
            value = pattern.replace(value, self._remove)
        return self._walk(value)

    def text(self, text: str) -> str:
        if self._echoes:
            text = self._echoes.sub(REDACTED, text)
        if len(text) < 8:
            return text
        text = _URL_PASSWORD.sub(rf"\1{REDACTED}", _SECRET_SHAPES.sub(REDACTED, text))
        pieces, position = [], 0
        for match in _ASSIGNMENT.finditer(text):
            if match.start() >= position and self._is_secret(match[1]):
                pieces += [text[position : match.end()], self._remove(match[3])]
                position = match.end(3)
        return "".join(pieces) + text[position:]

    def _is_secret(self, key: str) -> bool:
        return key in self._keys or key in self._paths or looks_secret(key)

    def _remove(self, value: Any) -> Any:
        if value is None or value == "" or isinstance(value, bool):
            return value
        self._secrets.update(str(leaf) for leaf in leaves(value) if leaf and leaf is not True)
        return REDACTED

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self._walk(item) for item in value]
        if isinstance(value, dict):
            return {
                self.text(key): self._remove(item) if self._is_secret(key) else self._walk(item)
                for key, item in value.items()
            }
        return value


def _anywhere_if_bare(path: str) -> str:
    """Missing a secret costs more than hiding too much, so `email` means `$..email`."""
    return path if path.startswith(("$", "[")) else f"$..{path}"
