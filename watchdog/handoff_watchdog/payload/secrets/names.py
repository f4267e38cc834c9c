"""Names under which a secret stands, and what kind of value could be one."""

import re
from functools import lru_cache
from typing import Any, Literal

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set

Secrecy = Literal["", "if random", "if opaque", "if text", "number", "token", "password"]
"""A person chooses a password and a machine a token. Under a vague name, the value decides."""
CERTAIN, VAGUE = ("number", "token", "password"), ("if random", "if opaque")

_FOREIGN = (
    "passwort kennwort contraseña senha wachtwoord hasło lösenord şifre пароль 密码 密碼 "
    "パスワード 비밀번호"
)
STEMS = word_set(
    "pass pw secret token key auth cookie cred jwt bearer cvv cvc ssn otp dsn pin sig sess code "
    f"mnemonic phrase psk pat appid answer securestring {_FOREIGN}"
)
"""Each name that may be secret holds one of these, so that text is searched for them alone."""

_ABOUT_A_SECRET = word_set(
    "id name type count url uri status at required enabled policy length arn file path ref "
    "description expiry expire date method endpoint stdin changed updated created"
)
_BEFORE_AN_ID = _ABOUT_A_SECRET | word_set(
    "commit sha hash digest checksum etag revision version order request trace account user "
    "username customer ticket message record document cursor line port"
)
# The first pattern that is found in a name's words gives its level.
_LEVELS: dict[str, Secrecy] = {
    r"(password|passwd|pwd|passphrase|secret|\b(pw|psk|credential|mnemonic|de passe|secure ?string"
    r"|(pass|seed|recovery) phrase|(security|recovery) answer|(require|store|user)pass))\b"
    r"|\bcred$|^((basic|proxy|x) ?|master)?auth$|^(bind|root)pw$": "password",
    r"\b(cvv|cvc|ssn|t?otp|passcode|card number|(card|user|account|atm|sim) pin|^pin( number)?$"
    r"|(auth|security|verification|recovery|backup|mfa|fa|pin|time|login|sms|door) code"
    r")\b": "number",
    r"\b(next|page|continuation|pagination|prev|previous|eos|bos|pad|stop)\b.*token"
    r"|\b(idempotency|public|primary|foreign|partition|sort|cache|object|row|dedup|routing|order"
    r"|issue) key$|boarding pass": "",
    r"(token|(api|access|priv|private|secret) ?key|\b(authorization(?! number)|cookie|jwt|bearer"
    r"|dsn|phpsessid|j?sessionid|(signing|encryption|hmac|license|client|auth|master|subscription"
    r"|ssh|app|shared|application|admin|service|session) key))\b": "token",
    r"\bpass$": "if text",
    r"^(key|sig|signature|session)$": "if random",
    r"\b(key|auth|sig|signature|session|pat)( (live|test|prod|production|staging|dev|sandbox|old"
    r"|new))?$": "if opaque",
}
_PATTERNS = [(regex(pattern), level) for pattern, level in _LEVELS.items()]

UUID = r"(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})"
_TOKEN = regex(r"(?a)(?=.*[A-Za-z])[\w+/=.~%-]{16,}")
_WORD = r"(?:[A-Z]?[a-z]{1,14}+|[A-Z]{1,14}+)(?:[A-Z][a-z]{2,14}+)*+"
_WORDS_ALONE = regex(rf"[/.]*+{_WORD}\d{{0,2}}(?:[-_./ ]++(?:{_WORD}\d{{0,2}}|\d{{1,8}}))*+")
_PLAIN = regex(rf"{_WORD}(?:[-_' ]{_WORD})*+")


@lru_cache(maxsize=8192)
def secrecy(name: str) -> Secrecy:
    """What kind of secret a value under this name may be."""
    lower = name.lower()
    if not any(map(lower.__contains__, (*STEMS, "card"))) or is_about_a_secret(name):
        return ""
    if any(word in lower for word in _FOREIGN.split()):
        return "password"
    words = " ".join(word for word in key_words(name) if not word.isdigit())
    level: Secrecy = next((level for pattern, level in _PATTERNS if pattern.search(words)), "")
    # "max_tokens" and "token_limit" hold counts.
    is_a_count = "token" in lower and not lower.rstrip("_-0123456789").endswith("token")
    return "if opaque" if level == "token" and is_a_count else level


def secrecy_after(before: str, name: str) -> Secrecy:
    """In text, what comes before a name may change its meaning, as in "API key" and "?code="."""
    level, word = secrecy(name), name.lower().rstrip("s")
    if before.endswith(("?", "&")) and word.endswith(
        ("key", "sig", "signature", "code", "session", "appid")
    ):
        return level if level in CERTAIN else "if opaque"
    if before.endswith((" ", ".")) and word in (
        "key",
        "code",
        "phrase",
        "token",
        "answer",
        "passe",
    ):
        both = secrecy(f"{before[:-1].rpartition(' ')[2]} {name}")
        return level if both in VAGUE else both
    return level


def labels_an_id(word: str) -> bool:
    return not _BEFORE_AN_ID.isdisjoint(key_words(word)[-1:])


def is_about_a_secret(name: str) -> bool:
    return not _ABOUT_A_SECRET.isdisjoint(key_words(name)[-1:])


def is_secret(level: Secrecy, value: Any) -> bool:
    if level == "if text":
        return isinstance(value, str | int) and len(str(value)) > 3
    if level not in VAGUE or not isinstance(value, str):
        return level in CERTAIN
    if not is_opaque(value) or re.fullmatch(UUID, value):
        return False
    # Under a bare `key`, one case or a dot suggests a hash or a file.
    return level == "if opaque" or not (value.islower() or value.isupper() or "." in value)


def is_opaque(text: str) -> bool:
    """Long, and made of neither words nor digits alone."""
    return len(text) >= 16 and bool(_TOKEN.fullmatch(text)) and not is_wordy(text)


def is_random(text: str) -> bool:
    """Both cases and digits, mixed as no word or numbered name mixes them."""
    is_mixed = not (text.islower() or text.isupper()) and any(map(str.isdigit, text))
    return len(text) >= 10 and text.isascii() and text.isalnum() and is_mixed and not is_wordy(text)


def is_wordy(text: str) -> bool:
    """Words and short numbers, as in `hub_download_v2`."""
    return bool(_WORDS_ALONE.fullmatch(text[:200]))


def is_plain(text: str) -> bool:
    """Only words, as in prose or in a field's name."""
    return bool(_PLAIN.fullmatch(text[:200]))
