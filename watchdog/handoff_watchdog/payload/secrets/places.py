"""Secrets that nothing names, which their place in an address or a command gives away."""

from collections.abc import Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.secrets.decoding import Span

# Arguments are parted by a space, or by quotes and a comma where a list of them was printed.
_THEN = r"""(?:\\*["'],)?[ =]"""
_OPTION = r"""-(?<=[ "']-)"""
_ARGUMENT = r"""(?:\\*"([^"\n]{3,200}?)\\*"|'([^'\n]{3,200})'|([^\s"']{3,}))"""
_NO_PORT = r"""(?!["']?(?:[\d.:]{1,21}(?:/\w+)?(?:[\s"']|$)|[-/]))"""

# Each pattern is tried only on text that holds one of its marks. Its last group is the secret.
_PLACES = {
    "@": r"""://[^\s/:@"']{0,100}+:(?!\d{1,5}(?:[/?#,]|\s|$))"""
    r"""([^\s"]{1,300}?)@(?![^\s/?"',]{0,200}@)"""
    r"|(?::thin:|:oci:|sqlplus |connect )\w{1,60}/([^\s@]{1,200})@|:([^\s:@]{1,200})@(?:tcp|unix)\("
    r"|:(?<=\w:)(?<!mailto:)(?<!sip:)([^\s:@/]{6,200}+)@[\w.-]{1,100}+:\d{2,5}\b",
    "://": r"://(?=[^\s@]{0,40}\d)([\w-]{16,300}+)(?::[^\s/@]{0,100}+)?@",
    "hook": r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks"
    r"|hooks\.zapier\.com/hooks|webhook\.office\.com/\w{1,20})/([\w/@-]{16,})",
    "private key": r"BEGIN [A-Z\d ]{0,20}PRIVATE KEY[A-Z ]{0,6}-+\s*+((?:[^-]++|-(?!---))++)",
    "basic": r"Basic[ \xa0]+(?![A-Za-z][a-z-]+\b|[A-Z-]+\b)([\w+/]{8,}=*)",
    "-u|-a": rf"""{_OPTION}(?:[uUa]|-user|-proxy-user|-auth)(?:{_THEN})?\\*["']?"""
    rf"""[\w@.\\-]{{0,100}}+[:%]{_NO_PORT}([^\s"']{{3,}})""",
    "echo |printf ": rf"""(?:echo|printf) (?:-\w |["']%s\s?["'] )?{_ARGUMENT} ?\|"""
    r"(?=[^\n|;&]{0,200}?(?i:passw|token|secret|login|kinit|sudo -S))",
    "auth|login|credential": r"(?:[aA]uth(?: ?= ?)?|[lL]ogin|Credentials?)"
    r"""\([^\s,()]{1,100}+, ?["']([^"'\n]{3,200})["']""",
    "identified ": rf"(?:IDENTIFIED|(?i:user \S+ identified))(?i: with \w+)? (?i:by) {_ARGUMENT}",
    "login |log in |sign in |net user |snmp": r"(?i:(?:log|sign) ?in|net user|server community) "
    r"""(?:\S{1,60}+ ){0,3}?((?=\S{0,60}\d)(?=\S{0,60}[A-Z])(?=\S{0,60}[a-z])[^\s"'/]{8,})""",
    "card": r"(?i:card)\D{0,30}(\d(?:[ -]?\d){12,18})\b",
}
_PATTERNS = {mark: regex(f"(?a){rule}") for key, rule in _PLACES.items() for mark in key.split("|")}
_SHORT_OPTION = regex(rf"{_OPTION}(?:[pP](?:{_THEN})?|[wWa]{_THEN}){_NO_PORT}{_ARGUMENT}")
_LOGS_IN = regex(
    rf"{_OPTION}(?:[uUD]|-user)\b|login|mysql|mariadb|sshpass|mongo|redis|zip |7z |rar "
)


def placed_secrets(text: str) -> Iterator[Span]:
    for mark in filter(text.lower().__contains__, _PATTERNS):
        yield from (match.span(match.lastindex or 0) for match in _PATTERNS[mark].finditer(text))
    # A short option holds a password where its command names a user or is known to log in.
    for match in _SHORT_OPTION.finditer(text) if "-" in text else ():
        before = text[max(0, match.start() - 200) : match.start()].rpartition("\n")[2]
        if _LOGS_IN.search(before + text[match.end() : match.end() + 60].partition("\n")[0]):
            yield match.span(match.lastindex or 0)
