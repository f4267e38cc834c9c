"""What stands near a secret's name is hidden, in any syntax, unless it is plainly harmless."""

import string
from collections.abc import Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.secrets import names
from handoff_watchdog.payload.secrets.decoding import Span, folded
from handoff_watchdog.payload.secrets.tables import column_under
from handoff_watchdog.payload.secrets.ties import Mention, is_called_the_password, tied_value

_REACH = 80
_IN_A_NAME = string.ascii_letters + string.digits + "_-"
_WORD = regex(r"""[\w-]{1,30}+[=:](?=[^=/\s])|[^\s"'`\\,;()\[\]{}<>|]++(?!\()""")
_LIKE_A_PASSWORD = regex(r"(?=.*[^\W\d_])(?=.*(?:\d|[!@#$%^&*?+~].)).{6,}")
_LIKE_A_NUMBER = regex(r"(?!(?:19|20)\d\d(?:$|-))\d{3,}(?:-\d{2,})*")
# Ids; numbered names, times, sizes and versions; files and addresses; algorithms and options.
_HARMLESS = regex(
    rf"{names.UUID}|(?![\dA-Z]{{16}})[A-Z#]+[-_]?\d[\dA-Z-]*|[a-z]{{1,8}}_[A-Za-z\d]{{14,}}"
    r"|[a-z_-]+[-_]v?\d+|[\d.:TZ+-]+[A-Za-z-]{0,8}|v\d[\d.]*"
    r"|(?:\w+://|[~.]{0,2}/)?[\w@./-]+\.[A-Za-z_]{2,}\d?(?:[/:?#].*)?|[a-z\d_~.-]*/[a-z\d_./-]*"
    r"|(?i:(?:sha|md|base|utf|oauth|pbkdf|argon|aes|rsa|[hr]s|password)[\d_-]+\w*|[*-]+[a-z=-]+)"
)
_A_LIST = regex(r":\s*\n[\d\s.)*-]*")
_POINTS_AHEAD = regex(
    r"""(?<![^\s"'=(])(?:(\w++) )?([^\s"'=]++)"""
    r"""["']?(?: (?:is|was|as|for) (?:[\w-]+ ){0,3}"""
    r"""|\s+\w{3,4}[=:] ?["']?| +(?:#|//|<-) (?:\w+ )?)\Z"""
)


def named_secrets(text: str, also: frozenset[str]) -> Iterator[Span]:
    """`also` are further secret names, in lower case."""
    position = 0
    for at, stem in sorted(_stems_in(folded(text), also)):
        if at < position:
            continue
        line = text[max(0, at - 120) : at].rpartition("\n")[2]
        before, after = line.rstrip(_IN_A_NAME), text[at + len(stem) : at + 60]
        position = end = at + len(stem) + len(after) - len(after.lstrip(_IN_A_NAME))
        name = text[at - len(line) + len(before) : end]
        level = "password" if name.lower() in also else names.secrecy_after(before, name)
        if not level:
            continue
        mention, is_vague = Mention(text, before, name, end, level), level in names.VAGUE
        spans = [] if is_vague else column_under(text, end, name)
        # In a table's first column, the name may head a row as well as a column.
        if not spans or not before.strip("|│\"' "):
            tied = tied_value(mention)
            position = max([position, *(span[1] for span in tied or ())])
            if tied is None and not is_vague and name.lower() not in also:
                tied = _words_after(mention) or _word_before(mention)
            elif tied and level == "password" and text.startswith(" / ", position):
                # As in "credentials: admin / X", where the user's name comes first.
                tied += _words_after(mention._replace(end=position))
            spans += tied or ()
        yield from spans


def _stems_in(lower: str, also: frozenset[str]) -> Iterator[tuple[int, str]]:
    for stem in filter(lower.__contains__, (*names.STEMS, *also)):
        at = -1
        while stem and (at := lower.find(stem, at + 1)) >= 0:
            yield at, stem


def _words_after(mention: Mention) -> list[Span]:
    """Every word that stands out, since the first may be the user or the host."""
    text, previous, spans = mention.text, "", []
    for match in _WORD.finditer(text, mention.end, mention.end + _REACH + 200):
        if match.start() > mention.end + _REACH:
            break
        word, gap = match[0].rstrip(".:?#"), text[mention.end : match.start()]
        if not names.labels_an_id(previous) and _stands_out(mention, word, gap):
            whole = (_WORD.match(text, match.start()) or match)[0].rstrip(".:?")
            spans.append((match.start(), match.start() + len(whole)))
        elif spans and len(word) > 2:
            break
        previous = word
    return spans


def _word_before(mention: Mention) -> list[Span]:
    """As in "use X as the password" and value="X" name="password"."""
    start = mention.end - len(mention.name)
    link = _POINTS_AHEAD.search(mention.text, max(0, start - 150), start)
    if not link or names.labels_an_id(link[1] or ""):
        return []
    is_found = _stands_out(mention, link[2], " a ") or is_called_the_password(mention, link.span(2))
    return [link.span(2)] if is_found else []


def _stands_out(mention: Mention, word: str, gap: str) -> bool:
    """The further a word is from the name, the more it must look like a secret."""
    is_next = not any(map(str.isalpha, gap)) and gap.count("\n") < 2 and ". " not in gap
    if _LIKE_A_NUMBER.fullmatch(word):
        is_numeric = mention.level == "number" or (mention.level == "password" and len(word) > 5)
        is_led_to = is_next or gap.endswith(("is ", "are ", ": ", " a "))
        return is_numeric and (("\n" not in gap and is_led_to) or bool(_A_LIST.fullmatch(gap)))
    if _HARMLESS.fullmatch(word) and not (gap == " " and "/" not in word and names.is_opaque(word)):
        return False
    if names.is_secret("if random", word) and mention.level != "if text":
        return True
    # A new line or sentence has a subject of its own, unless a sign leads into it.
    lines = [line.rstrip() for line in gap.split("\n")[:-1] if line.strip()]
    is_in_a_path = not gap or gap[0] in "./"
    is_in_a_list = gap.startswith(",") and gap.count(",") > 1
    if ". " in gap or is_in_a_path or is_in_a_list or (lines and lines[-1][-1] not in ":=>{[(`\"'"):
        return False
    is_likely = is_next or mention.level == "password"
    is_a_token = names.is_opaque(word) or names.is_random(word)
    return bool(_LIKE_A_PASSWORD.fullmatch(word)) if is_likely else is_a_token
