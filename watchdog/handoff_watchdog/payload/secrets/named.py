"""Secrets that text introduces by name: settings, headers, queries, markup, commands and prose."""

import re
from collections.abc import Iterator
from functools import lru_cache

from handoff_watchdog.payload.secrets.names import (
    STEMS,
    Secrecy,
    is_opaque,
    is_plain,
    is_secret,
    is_wordy,
    secrecy,
)
from handoff_watchdog.payload.secrets.nearby import token_after, value_before
from handoff_watchdog.payload.secrets.shapes import Span
from handoff_watchdog.payload.secrets.tables import column_under
from handoff_watchdog.payload.secrets.values import (
    GLANCE,
    bare_value,
    enclosed_value,
    indented_block,
)

_QUOTE = r"""(?:\\{0,7}["'`]|&quot;)"""
_NAME_END = re.compile(r"[\w-]{0,60}", re.ASCII)
# Read backwards from the name.
_NAME_START = re.compile(r"(?:(?![\dA-Fa-f]{2}%|[nrt]\\)[\w-]){0,60}", re.ASCII)
_WORD_BEFORE = re.compile(r"[ .]([A-Za-z]{2,14})")
_LINE_START = re.compile(r"""[ \t*>#+"'-]*+(?:\n|n\\|\Z)""")
_LINK = re.compile(
    # The value of a row: name="password" value="x", or <key>password</key><string>x</string>.
    rf"(?P<row>{_QUOTE}?(?:,|\s|\\n){{1,40}}+(?:\w{{1,20}}={_QUOTE}[\w -]{{0,40}}{_QUOTE} ){{0,3}}"
    rf"{_QUOTE}?(?:\w{{0,12}}[vV]alue|VALUE|content){_QUOTE}? ?[:=] ?"
    r"|</\w{1,20}>\s{0,40}<(?:\w{0,12}[vV]alue|string|td)>)"
    rf"|{_QUOTE}?\]?\*{{0,2}}[ \t]{{0,40}}+(?:"
    r"(?P<equals>(?:: ?&?\w{1,12} )?(?:=>|[:?]?==?)|%3[Dd])"
    r"|(?P<colon>(?:\([\w ]{1,20}\)|for [\w@.-]{1,60})?[:：](?!:|//)|->|→))"
    r"(?:\*\*(?=\s))?[ \t]{0,40}+"
    rf"|(?P<element>{_QUOTE}?(?: [^<>\n]{{0,200}})?(?<!/)>\s{{0,40}}+"
    r"(?:<!\[CDATA\[)?(?=[^<]{1,4000}+<))"
    rf"|(?P<beside>{_QUOTE}?(?: {{0,40}}+[,|\t(] {{0,40}}+"
    r"| {1,40}+(?:(?:for|of) \S{1,60} (?:\S{1,60} )?(?=is|was))?"
    r"(?:(?:is|was|to|now|set|reset|changed|provided|\d):? ){0,4}))"
)
_SCHEME = re.compile(
    r"(?:Bearer|Basic|Token|Bot|Key|Api-?Key|Negotiate|NTLM|SSWS) +", re.IGNORECASE
)
_REST_OF_LINE = re.compile(r"(?:(?!\\[rn]| #)[^\r\n])*+")
_REST_OF_HEADER = re.compile(r"""(?:=\\?"[^"\n]*+"|(?!\\[rn"'])[^\r\n"'])*+""")
_PARAMETERS = re.compile(r"""[^\r\n"'=]{1,60}+=[^=\s]""")
_NAMES_OR_PROSE = re.compile(r":\s|:$| \w+ ")
_ENDS = re.compile(r"""[.,;)"'}]|[ \t]*+(?:[\r\n]|\Z)""")
_ONE_WORD_LINE = re.compile(r"\s{1,8}+(\S{1,200}+)(?<!:)[ \t]*+(?:[\r\n]|\Z)")
_CODE = re.compile(r"[A-Za-z_.]{1,80}[(\[]|(?:self|os|settings|config)\.|await ")
_NO_VALUE = re.compile(
    r"(?i:null|none|nil|true|false|undefined|yes|no|str|string|required)|[*•.x-]*|\[redacted\]?"
    r"|\$\{?[A-Z_]+\}?|\$?\{\{[\w .-]*\}\}|\$?\{[A-Za-z_]+\}|<[A-Za-z_ -]+>|%s"
)
_CRYPT_HASH = re.compile(r"\$\w{1,10}\$")
_SECRET_IN_A_QUERY = ("key", "sig", "signature", "code", "session", "pass", "appid")


def named_secrets(text: str, also: frozenset[str], if_quoted: frozenset[str]) -> Iterator[Span]:
    """`also` are further secret names. `if_quoted` are secret only as the keys of quoted data."""
    find, position = _stems(also | if_quoted).search, 0
    folded = text.replace("İ", "i").lower()
    while stem := find(folded, position):
        before = text[max(0, stem.start() - 120) : stem.start()][::-1]
        head = _length(_NAME_START, before, 0)
        start, before = stem.start() - head, before[head:]
        position = end = stem.end() + _length(_NAME_END, text, stem.end())
        name = text[start:end]
        is_listed = name in also or (name in if_quoted and before[:1] in ("'", '"'))
        level = "always" if is_listed else _secrecy(name, before)
        if not level:
            continue
        spans = [] if before[:1] == "<" else column_under(text, start, end)
        if not spans:
            spans = list(_value(text, name, before, end, level))
            if not spans and level == "always" and before[:2] != "/<":
                spans = value_before(text, start, before) or token_after(text, name, end)
            spans = [_whole(text, *span) for span in spans]
            position = max([position, *(span[1] for span in spans)])
        yield from (span for span in spans if not _NO_VALUE.fullmatch(text, *span))


def _whole(text: str, start: int, end: int) -> Span:
    """The rest of a value that was longer than the glance at it."""
    is_long = end - start > GLANCE // 2
    return start, max(end, bare_value(text, start, len(text))[1]) if is_long else end


@lru_cache(maxsize=64)
def _stems(names: frozenset[str]) -> re.Pattern[str]:
    return re.compile("|".join(re.escape(stem.lower()) for stem in sorted(STEMS | names) if stem))


def _length(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return len(match[0]) if match else 0


def _secrecy(name: str, before: str) -> Secrecy:
    if before.startswith(("?", "&", ";pma&")) and name.lower().endswith(_SECRET_IN_A_QUERY):
        return secrecy(name) if secrecy(name) == "always" else "if opaque"
    # A name may be two words, as in "API key" and "next token".
    word = _WORD_BEFORE.match(before)
    if word and not name.startswith("-"):
        both = secrecy(f"{word[1][::-1]} {name}")
        if name.lower() in ("key", "code", "phrase") and both == "always":
            return both
        if name.lower() == "token":
            return both
    return secrecy(name)


def _value(text: str, name: str, before: str, at: int, level: Secrecy) -> Iterator[Span]:
    link = _LINK.match(text, at)
    if not link or before[:2] == "/<":
        return
    form, at = link.lastgroup, link.end()
    if form == "element" or (link[0].endswith(">") and form == "row"):
        if ("<" in before and ">" not in before.partition("<")[0]) or form == "row":
            inner = re.split(r"<|\]\]>", text[at : at + 4000], maxsplit=1)[0].rstrip()
            yield from [(at, at + len(inner))] if is_secret(level, inner) else []
        return
    is_certain = level == "always" and form != "beside"
    enclosed = enclosed_value(text, at, len(text) if is_certain else GLANCE)
    start, end = enclosed or bare_value(text, at + _length(_SCHEME, text, at))
    value = text[start:end]
    if level != "always":
        in_query = before.startswith(("?", "&", ";pma&")) and is_opaque(value)
        is_tied = (
            form != "beside" or name.startswith("-") or not (value.islower() or value.isupper())
        )
        if in_query or (is_tied and is_secret(level, value)):
            yield start, end
    elif form == "beside":
        is_option = name.startswith("--") and link[0].isspace() and value[:1] != "-"
        is_said = enclosed and link[0][:1] == " " and "pass" in name.lower()
        if is_option or is_said or _stands_out(name, value, link[0]):
            yield start, end
    elif enclosed or form == "row":
        yield start, end
    elif form == "equals":
        if value and not (" " in link[0] and _CODE.match(text, at)):
            is_own_line = " " in link[0] and _LINE_START.match(before) and is_plain(value)
            yield (at, at + _length(_REST_OF_LINE, text, at)) if is_own_line else (start, end)
    else:
        yield from _after_a_colon(text, name, bool(_LINE_START.match(before)), at, (start, end))


def _after_a_colon(text: str, name: str, is_own_line: bool, at: int, word: Span) -> Iterator[Span]:
    """A colon also stands in prose, as in "Invalid token: expired or revoked"."""
    value, folded = text[word[0] : word[1]], name.lower()
    is_a_password = "pass" in folded or "phrase" in folded
    is_a_setting = is_own_line or is_a_password or not name.isalpha()
    if value in ("", "|", "|-", "|+", ">", ">-"):
        start, end = indented_block(text, word[1])
        # Under a bare name may stand other names, which speak for themselves.
        if value or (is_own_line and not _NAMES_OR_PROSE.search(text[start:end])):
            if value or start < end:
                yield indented_block(text, word[1], len(text))
            elif is_a_password:
                yield from _on_the_next_line(text, name, word[1])
    elif folded.endswith(("cookie", "authorization")) and _PARAMETERS.match(text, at):
        yield at, at + _length(_REST_OF_HEADER, text, at)
    elif is_own_line and is_a_password and not name.istitle():
        yield at, at + _length(_REST_OF_LINE, text, at)
    elif not is_plain(value) or word[0] > at or (is_a_setting and _ENDS.match(text, word[1])):
        yield word
    else:
        # An unknown scheme, as in "Authorization: Acme x81…".
        start, end = bare_value(text, word[1] + 1)
        yield from [(start, end)] if is_opaque(text[start:end]) else []


def _on_the_next_line(text: str, name: str, at: int) -> Iterator[Span]:
    line = _ONE_WORD_LINE.match(text, at)
    if line and _stands_out(name, line[1], ""):
        yield line.span(1)


def _stands_out(name: str, value: str, link: str) -> bool:
    """Whether what merely follows a secret's name is unlike the rest of a sentence or a list."""
    if value.isdigit():
        is_numeric = re.search("pin|otp|cv[vc]|code|pass", name, re.IGNORECASE)
        return bool(is_numeric) and len(value) >= (3 if "is" in link else 4) and "," not in link
    if _CRYPT_HASH.match(value):
        return True
    if len(value) < 6 or is_plain(value) or " " in value or "://" in value or value[0] in "/-({[":
        return False
    if "pass" in name.lower():
        return not is_wordy(value) or (value[-1].isdigit() and not re.match(r"[A-Z]+-", value))
    return is_opaque(value) or ("is" in link and not is_wordy(value))
