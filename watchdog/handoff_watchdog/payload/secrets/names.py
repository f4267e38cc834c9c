"""Names under which a secret stands, and what kind of value could be one."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

from handoff_watchdog.core.text import key_words, spelled_key, word_set

Secrecy = Literal["", "if random", "if opaque", "always"]

STEMS = word_set(
    "pass pw secret token key auth cookie credential creds jwt bearer cvv cvc ssn otp dsn pin sig "
    "sess card code mnemonic phrase psk pat appid"
)
"""Each name that may be secret holds one of these, so that text is searched for them alone."""

_WORDS = word_set(
    "pwd pw passphrase passcode authorization cookie credential cred jwt bearer cvv cvc ssn otp "
    "totp dsn mnemonic jsessionid phpsessid sessionid psk requirepass storepass"
)
_ENDINGS = ("password", "passwd", "pwd", "secret", "apikey", "privatekey", "accesskey", "secretkey")
_SECOND_AFTER = {
    "key": word_set(
        "api access private secret signing encryption license client auth master subscription ssh "
        "app application admin service session"
    ),
    "pass": word_set("db database smtp mail ftp user admin root redis mysql proxy auth login"),
    "code": word_set("auth security verification recovery backup mfa fa pin"),
    "phrase": word_set("pass seed recovery"),
    "number": word_set("card"),
    "pin": word_set("card user account atm sim"),
    "auth": word_set("basic proxy x"),
}
_ABOUT_A_SECRET = word_set(
    "id name type count url uri status at required enabled policy length arn file path ref "
    "description expiry expire date method endpoint"
)
_STAGES = word_set("live test prod production staging dev sandbox old new")
_HARMLESS_TOKENS = word_set("next page continuation pagination prev previous eos bos pad stop")
_HARMLESS_KEYS = word_set(
    "idempotency public primary foreign partition sort cache object row dedup routing order issue"
)
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_TOKEN = re.compile(r"[\w+/=.~%-]{16,}", re.ASCII)
_WORD = r"(?:[A-Z]?[a-z]{1,14}+|[A-Z]{1,14}+)"
_WORDS_ALONE = re.compile(rf"{_WORD}\d{{0,2}}(?:[-_./ ]++(?:{_WORD}\d{{0,2}}|\d{{1,8}}))*+")
_PLAIN = re.compile(rf"{_WORD}(?:[-_' ]?{_WORD})*+")


@lru_cache(maxsize=8192)
def secrecy(name: str) -> Secrecy:
    """What a value under this name must look like to be taken for a secret."""
    words = tuple(word for word in key_words(name) if not word.isdigit())
    if not words or words[-1] in _ABOUT_A_SECRET:
        return ""
    if any(word in _WORDS or word.endswith(_ENDINGS) for word in words):
        return "always"
    if any(word.endswith("token") for word in words):
        # "max_tokens" counts them and "next_token" turns a page.
        if not _HARMLESS_TOKENS.isdisjoint(words):
            return ""
        return "always" if spelled_key(name).endswith("token") else "if opaque"
    pairs = pairwise(words)
    if words in (("auth",), ("pin",)) or any(a in _SECOND_AFTER.get(b, ()) for a, b in pairs):
        return "always"
    if words[-1] == "pass" and name.isupper() and len(words) > 1:
        return "always"
    last = words[-2] if len(words) > 2 and words[-1] in _STAGES else words[-1]
    if last in ("key", "pass", "auth", "sig", "signature", "session", "pat"):
        is_bare = len(words) == 1 and last not in ("pass", "pat")
        return "if random" if is_bare else "if opaque" if _HARMLESS_KEYS.isdisjoint(words) else ""
    return ""


def looks_secret(name: str) -> bool:
    return secrecy(name) == "always"


def is_about_a_secret(name: str) -> bool:
    return not _ABOUT_A_SECRET.isdisjoint(key_words(name)[-1:])


def is_secret(level: Secrecy, value: Any) -> bool:
    if level in ("", "always") or not isinstance(value, str):
        return level == "always"
    if not is_opaque(value) or _UUID.fullmatch(value):
        return False
    # Under a bare `key`, one case or a dot suggests a hash or a file.
    return level == "if opaque" or not (value.islower() or value.isupper() or "." in value)


def is_opaque(text: str) -> bool:
    """Long, and made of neither words nor digits alone."""
    return bool(_TOKEN.fullmatch(text)) and not text.isdigit() and not is_wordy(text)


def is_wordy(text: str) -> bool:
    """Words and short numbers, as in `hub_download_v2`."""
    return bool(_WORDS_ALONE.fullmatch(text[:200]))


def is_plain(text: str) -> bool:
    """Only words, as in prose or in a field's name."""
    return bool(_PLAIN.fullmatch(text[:200])) and (len(text) < 16 or not _is_jumbled(text[:200]))


def _is_jumbled(text: str) -> bool:
    return len(re.findall("[a-z][A-Z]", text)) * 6 > len(text)
