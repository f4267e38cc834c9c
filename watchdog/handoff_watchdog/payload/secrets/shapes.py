"""Secrets that show by their own shape: vendors' tokens, private keys and logins in addresses."""

import re
from collections.abc import Iterator

from handoff_watchdog.core.text import word_set
from handoff_watchdog.payload.secrets.names import is_opaque, is_plain, is_wordy

Span = tuple[int, int]

VENDORS = {
    "OpenAI, Anthropic, Stripe and the like": "sk- sk_ rk- rk_ sess- whsec_ pk_live_",
    "Models and search": "hf_ api_org_ xai- gsk_ pplx- r8_ nvapi- csk- fw_ tgp_v1_ tvly- pcsk_ "
    "lsv2_ jina_ fc- e2b_ llx- wandb_v1_",
    "GitHub": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab": "glpat- gldt- glrt- glptt- glcbt- glft- glimt- gloas- glsoat- glagent- GR1348941",
    "Registries": "npm_ pypi- rubygems_ dckr_pat_ dckr_oat_ CLOJARS_ AKCp cmVmd",
    "Google": "AIza ya29. GOCSPX- 1//0",
    "Clouds": "ABSK bedrock-api-key- LTAI dop_v1_ doo_v1_ dor_v1_ HRKU- fo1_ fm2_ nfp_ vcp_ rnd_ "
    "dapi cfut_ tskey-",
    "Databases": "sbp_ sb_secret_ pscale_tkn_ pscale_pw_ pscale_oauth_ napi_ AstraCS:",
    "Vaults": "hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. ops_ AGE-SECRET-KEY- pul-",
    "Slack": "xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxo- xoxp- xoxr- xoxs- xapp-",
    "Mail": "SG. xkeysib- xsmtpsib- mlsn.",
    "Commerce": "shpat_ shpca_ shppa_ shpss_ sq0atp- sq0csp- EAAA EZAK EZTK shippo_live_ "
    "shippo_test_ duffel_live_ duffel_test_ rzp_live_ FLWSECK- access-production- access-sandbox-",
    "Work": "ATATT ATBB ATCTT lin_api_ lin_oauth_ ntn_ secret_ figd_ pat-na1- pat-eu1- PMAK- tfp_ "
    "CFPAT- apify_api_ EAA",
    "Monitoring and builds": "glsa_ glc_ sntrys_ sntryu_ NRAK- NRII- dt0c01. phx_ squ_ sqp_ sqa_ "
    "CCIPAT_ bkua_ sgp_ pnu_",
}
"""Prefixes that vendors publish, as gitleaks' rules and the vendors' own docs give them."""

_PREFIXES = sorted(" ".join(VENDORS.values()).split(), key=len, reverse=True)
_ALSO_IN_NAMES = word_set(
    "sk- sk_ rk- rk_ sess- hf_ api_org_ xai- csk- fw_ jina_ fc- e2b_ npm_ pypi- rubygems_ rnd_ "
    "napi_ ops_ pul- SG. secret_ tfp_ phx_ glc_ vcp_ nfp_ dapi EAA EAAA CLOJARS_ apify_api_"
)
_HASH = re.compile(r"[\dA-F-]+")
_LONG_RUN = re.compile(r"[\w.+/=~:-]{16,}", re.ASCII)
_PREFIX = re.compile(rf"(?:{'|'.join(map(re.escape, _PREFIXES))})(?=[\w.+/=-]{{10}})", re.ASCII)
_BODY = re.compile(r"[\w+/=-]++(?:\.[\w+/=-]++)*+", re.ASCII)
_FIXED = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}[A-Za-z0-9]*+"
    r"|eyJ[\w-]{8,2000}+\.[\w-]{8,}+(?:\.[\w-]*+){1,3}"
    r"|(?:SK|key-)[\da-f]{32}|[\da-f]{32}-us\d\d?|re_[A-Za-z0-9]{8}_[A-Za-z0-9]{20,}"
    r"|pat[A-Za-z0-9]{14}\.\w{20,}|(?:bot)?\d{8,10}:AA[\w-]{20,}|[\w~.]{3}\dQ~[\w~.-]{20,}"
    r"|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,})",
    re.ASCII,
)
_ESCAPE_BEFORE = re.compile(r"(?:\\[nrt]|%[\dA-F]{2}|\\u[\da-f]{4})\Z", re.IGNORECASE)

# Each is tried only on text that holds its mark. The secret is the first group that matched.
_MARKED = {
    "PRIVATE KEY": re.compile(
        r"BEGIN [A-Z\d ]{0,20}PRIVATE KEY[A-Z ]{0,6}-{4,5}\s*+((?:[^-]++|-(?!---))++)"
    ),
    "@": re.compile(
        r"""://[^\s/:@"']{0,100}+:(?!\d{1,5}(?:[/?#,]|\s|$))"""
        r"""([^\s"]{1,300}?)@(?![^\s/?"',]{0,200}@)"""
        r"|:(?:thin|oci):\w{1,60}/([^\s@]{1,200})@"
        r"|:([^\s:@]{1,200})@(?:tcp|unix)\("
        r"|(?<=\w)(?<!mailto)(?<!sip):([^\s:@/]{6,200}+)@[\w.-]{1,100}+:\d{2,5}\b"
    ),
    "hook": re.compile(
        r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks|hooks\.zapier\.com/hooks"
        r"|webhook\.office\.com/\w{1,20})/([\w/@-]{16,})"
    ),
    " -": re.compile(
        r"""\ (?:-u|--user|--proxy-user)[ =]?["']?[^\s:"']{0,100}+:(?!\d+\s)([^\s"']{3,})"""
        r"""|\b(?:mysql\w{0,8}|mariadb)\ [^\n]{0,200}?(?<=\ )-p["']?([^\s"']{3,})"""
        r"""|\b(?:sshpass|login|redis-cli|sqlcmd)\ [^\n]{0,200}?"""
        r"""(?<=\ )-[pPa]\ ?["']?(?!\d{1,5}\s)([^\s"']{3,})"""
    ),
    ",": re.compile(
        r"""(?:[aA]uth(?: ?= ?)?|login|Credentials?)\([^\s,()]{1,100}+, ?["']([^"'\n]{3,200})["']"""
    ),
    "IDENTIFIED": re.compile(r"""IDENTIFIED (?:WITH \w{1,40} )?BY ["']([^"'\n]+)"""),
}
_URL_USER = re.compile(r"://([^\s/:@]{16,300}+)(?::[^\s/@]{0,100}+)?@")
_SCHEME = re.compile(r"(?:Bearer|bearer|BEARER|Basic)(?: +|%20)([\w.~+/=-]{8,})(?<!\.)", re.ASCII)


def shaped_secrets(text: str) -> Iterator[Span]:
    for run in _LONG_RUN.finditer(text):
        yield from _tokens(text, *run.span())
    for mark, pattern in _MARKED.items():
        if mark in text:
            yield from (match.span(match.lastindex or 0) for match in pattern.finditer(text))
    if "@" in text:
        yield from (match.span(1) for match in _URL_USER.finditer(text) if is_opaque(match[1]))
    for match in _SCHEME.finditer(text):
        if not is_plain(match[1]) and (len(match[1]) >= 12 or match[0][1] != "a"):
            yield match.span(1)


def _tokens(text: str, start: int, end: int) -> Iterator[Span]:
    yield from (match.span() for match in _FIXED.finditer(text, start, end))
    while prefix := _PREFIX.search(text, start, end):
        start = prefix.start() + 1
        head = _BODY.match(text, prefix.end(), prefix.end() + 200)
        if head and _begins_a_word(text, prefix.start()) and _is_a_body(prefix[0], head[0]):
            start = (_BODY.match(text, prefix.end()) or head).end()
            yield prefix.start(), start


def _begins_a_word(text: str, at: int) -> bool:
    before = text[max(0, at - 6) : at]
    return not (before[-1:].isalnum() and before[-1].isascii()) or bool(
        _ESCAPE_BEFORE.search(before)
    )


def _is_a_body(prefix: str, body: str) -> bool:
    """`hf_hub_download_with_retries` is a name. A few well-known tokens are short."""
    shortest = 10 if prefix.startswith("xox") else 16 if prefix[:2] in ("sk", "rk") else 20
    if len(body) < shortest or _HASH.fullmatch(prefix + body):
        return False
    return not (prefix in _ALSO_IN_NAMES and is_wordy(body))
