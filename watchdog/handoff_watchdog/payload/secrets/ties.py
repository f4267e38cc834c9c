"""The value that is tied to a secret's name, by a sign or a verb. It goes whatever its looks."""

import re
from typing import NamedTuple

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.secrets.decoding import Span
from handoff_watchdog.payload.secrets.names import VAGUE, Secrecy, is_plain, is_secret


class Mention(NamedTuple):
    """A secret's name in a text."""

    text: str
    before: str
    """What leads up to the name on its line."""
    name: str
    end: int
    level: Secrecy


_QUOTE, _GAP = r"""\\{0,7}["'`]""", r"[ \t\xa0]{0,60}+"
_TIE = regex(
    rf"(?:{_QUOTE}(?!s ))?\]?\*{{0,2}}(?:"
    # The name is itself a value, as in name="password" value="x".
    rf"(?P<row>[,{{\s]{{1,40}}+(?:\w{{1,20}}={_QUOTE}[\w -]{{0,40}}{_QUOTE} ){{0,3}}(?:{_QUOTE})?"
    rf"(?:\w{{0,12}}[vV]alue|VALUE|content|default)(?:{_QUOTE})? ?[:=])"
    r"|(?P<element>(?: \w[^<>\n=]{0,40}=[^<>\n]{0,200})?>\s{0,40}+(?:<!\[CDATA\[)?)"
    rf"|{_GAP}(?:\([\w ]{{1,30}}\) ?|, [\w ]{{1,30}}, (?=is )"
    r"|(?i:for|of|on) (?:[^\s:=]{1,60}+ ?){1,4}?)?(?:"
    r"(?P<equals>(?:: ?&?\w{1,12} )?(?:=>|[:?]?==?)|<-|:-)"
    r"|(?P<colon>:(?!:|//)|->|[→—–|│]|- |\.{3,60}|(?<=\t)|\?\s{1,4}(?:A|Answer):)"
    r"|(?P<said>(?:(?:is|was|'s|to|now|has been|will be|ist|lautet|es|est|[éè]"
    r"|(?:set|reset|changed)(?= to))[: ]+){1,4}|[是は]))"
    rf"|(?P<call>\(|, ?)|(?P<space> ))(?:\*\*(?=\s))?{_GAP}"
)
_BRACKETS = r"""[\[{](?:"[^"\n]*+"|'[^'\n]*+'|[^\[\]{}]|%s)*+[\]}]?"""
_VALUE = regex(
    # Quotes that are never closed were cut off, so the value runs on.
    r"""(?P<long>"{3}|'{3})(?P<lines>(?s:(?!(?P=long)).)*+)"""
    rf"|(?:Secret\w{{0,5}}\(|[bfruN@])?(?P<quote>{_QUOTE})(?! )"
    r"(?P<quoted>(?:(?!(?P=quote))\\*+.)*+)"
    rf"|(?P<brackets>{_BRACKETS % (_BRACKETS % (_BRACKETS % '(?!)'))})(?!\w)"
    r"|(?:[|>][-+]?|(?!\s*+[\w -]++:))\r?\n(?P<indent>[ \t]++)(?P<block>.*+(?:\n(?P=indent).*+)*+)"
    r"|(?P<digits>\d++(?:[ -]\d{2,}+)++)(?![^\s.,;\"')<|])"
    # A password may hold any sign, so a sign ends it only where a setting or markup begins.
    r"""|(?:(?i:bearer|basic|token|bot) )?(?P<bare>(?:[^ \t\r\n"'`&;,<\\。，]++|["'`](?=\w)"""
    r"""|[&;,](?![\w .\[\]-]{1,40}=|["'\s]|\Z)|<(?![/!])|\\++(?!["']))*+)"""
)
NO_VALUE = regex(
    r"(?i:null|none|nil|true|false|undefined|yes|no|str|string|required)|[*•.x?-]*|\[redacted\]?"
    r"|\$\{?[A-Z_]+\}?|\$?\{\{[\w .-]*\}\}|\$?\{[A-Za-z_]+\}?|<[A-Za-z_ -]+>?|%s|\$\d|[\[{][\]}]"
)
_CODE = regex(
    r"[A-Za-z_.]{1,80}[(\[]|(?:self|os|settings|config|request|args|process|var)\.|await |\$\("
)
_GRAMMAR = (
    "a an the this that it its i you your my our their we not no and or but so if as at by for "
    "from in of on to with is are was be been has have must should can cannot may will only too "
    "already very still also now just about what where please then there here none one via"
)
_STATES = (
    "valid invalid correct incorrect wrong right weak strong secure safe empty blank missing set "
    "reset sent same different new old good bad fine ok okay long short simple easy hard unknown "
    "hidden optional mandatory necessary important available case-sensitive continue below due "
    r"insecure confidential [a-z]{4,}(?:ed|ing|ly|ble) used"
)
_IS_GRAMMAR = rf"(?i:{'|'.join(_GRAMMAR.split())})(?![\w-])"
_CLAUSE_END = r"""[.,;:!?)"'}<]|[ \t|│]*+(?:[\r\n(]|\Z)"""
# What is said of a secret, as in "the password is too short", and is not one.
_REMARK = regex(rf"{_IS_GRAMMAR}|(?i:{'|'.join(_STATES.split())})(?={_CLAUSE_END}| {_IS_GRAMMAR})")
_ENDS = regex(_CLAUSE_END)
_ENDS_A_NAME = regex(rf"{_CLAUSE_END}| {_IS_GRAMMAR}")
_AS_THE = regex(r"""(?:["']? as|["'] (?:is|for)|["']? is(?= my)) (?:my|our|the) (?:\w+ )?""")
_A_USER = regex(r"(?i)login |\buser(?:name)?:? \S+ $")
_COINED = regex(r"[a-z]+(?:pass|auth)|[a-z]*pw")
_MORE_WORDS = regex(rf"(?: (?!{_IS_GRAMMAR})[^\W_][^\s=:;,.<\"']*+(?![=:]))*+")
_REST_OF_LINE = regex(r"(?: ++(?![#|/-]|[^\s;]{1,40}[=:])[^\s;]++)*+")
_REST_OF_HEADER = regex(r"""[^\r\n"'=]{1,60}+=[^=\s](?:(?<==")[^"\n]*+"|="[^"\n]*+"|[^\r\n"'])*+""")
# A value is judged by this many characters, or text full of names would take quadratic time.
_GLANCE = 200


def tied_value(mention: Mention) -> list[Span] | None:
    """None where nothing is tied to the name, and no span where that is only a placeholder."""
    text, before = mention.text, mention.before
    tie = _TIE.match(text, mention.end)
    if not tie or before.endswith("</") or (tie["element"] and "<" not in before):
        return None
    form, at = tie.lastgroup or "", tie.end()
    kind, span = _value_at(text, at, at + _GLANCE)
    if form == "element":
        kind, span = "quoted", (at, at + len(re.split(r"<|\]\]>", text[at : at + 4000])[0]))
    if span[0] < span[1] and NO_VALUE.fullmatch(text, *span):
        return [] if form in ("equals", "colon", "row", "element") else None
    if span[0] == span[1] or not _is_the_secret(mention, tie, kind, span):
        return None
    span = span if form == "element" else _value_at(text, at, len(text))[1]
    rest = _rest(mention, form, at, span[1]) if kind == "bare" and form != "space" else None
    return [span, (span[0], rest.end())] if rest else [span]


def _value_at(text: str, at: int, limit: int) -> tuple[str, Span]:
    match = _VALUE.match(text, at, limit)
    assert match and match.lastgroup
    kind = match.lastgroup
    value = match[kind].rstrip(".:)]}" if kind == "bare" else "")
    return kind, (match.start(kind), match.start(kind) + len(value))


def _is_the_secret(mention: Mention, tie: re.Match[str], kind: str, span: Span) -> bool:
    text, before, name, _, level = mention
    form, value = tie.lastgroup, text[span[0] : span[1]]
    is_option, is_assigned = name.startswith("-"), form in ("equals", "row", "element")
    if form == "call":
        # As in setPassword("x") and a printed ["--token", "x"], but not a list of fields.
        opens = "(" in tie[0] or before.rstrip("\\\"'#").endswith("(")
        is_given = is_option or (opens and level == "password" and not name.startswith("get"))
        return kind == "quoted" and is_given and is_secret(level, value) and value[0] != "-"
    is_stated = is_assigned or is_option or form == "colon"
    if level in VAGUE:
        return is_secret(level if is_stated else "if random", value)
    if not is_secret(level, value) or (level == "if text" and not is_stated):
        return False
    if kind == "block" and text[tie.end()] not in "|>":
        return _begins_its_line(mention)
    is_its_name = value.lower() == name.lstrip("-").lower()
    if kind not in ("bare", "digits") and not (is_its_name and form == "element"):
        return form != "space" or is_option or (level == "password" and kind == "quoted")
    if is_its_name or _CODE.match(text, span[0]) or (name.endswith("PWD") and value[0] == "/"):
        return False
    is_remark, ends = _REMARK.match(text, span[0]), bool(_ENDS.match(text, span[1]))
    if is_assigned or form == "space":
        is_setting = is_option or (ends and _reads_as_a_setting(mention, tie[0]))
        return is_assigned or (is_setting and value[0] not in "-(" and not is_remark)
    if not is_plain(value.rstrip("?!")):
        is_a_place = "://" in value or (form == "said" and value[0] in "/~")
        return len(value) >= 3 and not is_a_place and any(map(str.isalnum, value))
    if form == "colon" and _begins_its_line(mention) and not name.istitle():
        return level == "password" or ends
    # One plain word is left, which may as well be prose.
    if is_remark or level != "password":
        return not is_remark and form == "colon" and ends and value.islower()
    if tie[0].endswith("to "):
        return bool(re.search("(?i)set|chang|updat", before + tie[0]))
    return form == "said" or ends or "secret" not in name.lower()


def is_called_the_password(mention: Mention, span: Span) -> bool:
    """As in "I use X as my password", where even a plain word is one."""
    text, start = mention.text, mention.end - len(mention.name)
    is_linked = _AS_THE.fullmatch(text, span[1], start) and _ENDS_A_NAME.match(text, mention.end)
    is_a_noun = text.endswith((" a ", " the ", " my ", " your "), 0, span[0])
    return (
        bool(is_linked and not is_a_noun)
        and mention.level == "password"
        and not _REMARK.match(text, span[0])
    )


def _reads_as_a_setting(mention: Mention, gap: str) -> bool:
    """A space alone ties a value if the name is no word, is in a column, or follows a user's."""
    name = mention.name.lower()
    is_aligned = len(gap) > 1 and _begins_its_line(mention)
    is_coined = "_" in name or _COINED.fullmatch(name)
    return bool(is_coined or is_aligned or _A_USER.search(mention.before))


def _rest(mention: Mention, form: str, at: int, end: int) -> re.Match[str] | None:
    """A value without quotes may hold spaces, and what surrounds it says how far it can reach."""
    text, before, name, _, level = mention
    if name.lower().endswith(("cookie", "authorization")):
        return _REST_OF_HEADER.match(text, at)
    if form != "said" and (_begins_its_line(mention) or ";" in before[-2:]):
        return _REST_OF_LINE.match(text, end) if level in ("password", "if text") else None
    return _MORE_WORDS.match(text, end) if level == "password" and is_plain(text[at:end]) else None


def _begins_its_line(mention: Mention) -> bool:
    return " " not in mention.before.lstrip(" \t*>#+\"'-")
