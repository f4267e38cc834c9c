"""Secrets that show by their own shape: the tokens of known vendors, JWTs and card numbers."""

import re
from collections.abc import Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.secrets.decoding import Span
from handoff_watchdog.payload.secrets.names import is_wordy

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
_HASH = regex(r"[\dA-F-]+")
_LONG_RUN = regex(r"[\w.+/=~:-]{15,}", re.ASCII)
_PREFIX = regex(rf"(?a)(?<![^\W_])({'|'.join(map(re.escape, _PREFIXES))})([\w+/=.-]{{10,200}})")
_BODY = regex(r"[\w+/=-]++(?:\.[\w+/=-]++)*+", re.ASCII)
_FIXED = regex(
    r"(?a)(?<![A-Za-z0-9])(?:(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}[A-Za-z0-9]*+"
    r"|eyJ[\w-]{8,2000}+\.[\w-]{8,}+(?:\.[\w-]*+){1,3}"
    r"|(?:SK|key-)[\da-f]{32}|[\da-f]{32}-us\d\d?|re_[A-Za-z0-9]{8}_[A-Za-z0-9]{20,}"
    r"|pat[A-Za-z0-9]{14}\.\w{20,}|(?:bot)?\d{8,10}:AA[\w-]{20,}|[\w~.]{3}\dQ~[\w~.-]{20,}"
    r"|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,})"
)
_CARD = regex(
    r"(?a)(?<![\w./-])(?<!\d )(?:(?:4\d|5[1-5]|2[2-7]|35|6[025])\d\d(?:[ -]?\d{4}){3}"
    r"|3[47]\d\d[ -]?\d{6}[ -]?\d{5})(?![\w/]|[ .-]\d{4})"
)


def is_a_card(text: str) -> bool:
    """It has an issuer's prefix and a valid check digit, as few other numbers do."""
    if not _CARD.fullmatch(text):
        return False
    digits = [int(digit) for digit in reversed(text) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def shaped_secrets(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _CARD.finditer(text) if is_a_card(match[0]))
    runs = (run for run in _LONG_RUN.finditer(text) if len(run[0]) > 200 or not is_wordy(run[0]))
    for start, end in map(re.Match.span, runs):
        yield from (match.span() for match in _FIXED.finditer(text, start, end))
        while prefix := _PREFIX.search(text, start, end):
            # `hf_hub_download_with_retries` is a name. A few well-known tokens are short.
            shortest = 10 if prefix[0][:3] == "xox" else 16 if prefix[0][:2] in ("sk", "rk") else 20
            body, start = prefix[2], prefix.start() + 1
            if len(body) >= shortest and not _HASH.fullmatch(prefix[0]) and not is_wordy(body):
                start = (_BODY.match(text, prefix.end(1)) or prefix).end()
                yield prefix.start(), start
