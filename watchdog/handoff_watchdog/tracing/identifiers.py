"""Trace the values that must be copied exactly: ids, addresses, phone numbers, paths, names."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from handoff_watchdog.core.text import word_set
from handoff_watchdog.payload.words import fold, squashed, tokens
from handoff_watchdog.tracing.arguments import Argument
from handoff_watchdog.tracing.call import Call
from handoff_watchdog.tracing.doubt import CERTAIN, LIKELY, POSSIBLE
from handoff_watchdog.tracing.origins import EMAIL, Origins, is_a_slip, nearest, scheme_of
from handoff_watchdog.tracing.placeholders import is_a_sample

Fault = Literal["slip", "sample", "unsourced"]

_RESERVED = word_set(
    "me self primary default main master head root all any none null auto current latest inbox "
    "general public admin system new 0 -1 *"
)
_USUAL_FILES = word_set(
    "readme license changelog contributing makefile dockerfile package pyproject setup "
    "requirements cargo go pom build tsconfig index main app config settings init conftest env "
    "gitignore docker compose lock ci gemfile tox hosts passwd os release syslog"
)
_ID_IN_TEXT = re.compile(
    r"(?<![\w/.-])(?:#?[A-Z]{1,8}[-_]?\d[A-Z\d-]{0,40}|[a-z]{2,12}_[A-Za-z]{0,9}\d\w{2,40}|#\d{3,12})"
    r"(?<!-)(?![\w@]|\.\w)",
    re.ASCII,
)
_LABELLED = re.compile(
    r"\b(?:id|order|ticket|invoice|booking|reservation|confirmation|tracking|reference|case"
    r"|account|transaction|refund)(?: (?:number|code|no\.?|id|reference))?(?: is)?[ :*`#]{1,8}"
    r"(?-i:(?=[A-Z_a-z-]{0,12}\d)([A-Za-z][\w-]{3,40}|\d{5}[\w-]{0,30}|\d+[A-Z][A-Z\d]{4,30}))"
    r"(?<!-)(?![\w@]|[.,]\d)",
    re.IGNORECASE | re.ASCII,
)
_LATIN = re.compile(r"[^\W\d_a-z]{2}")


@dataclass(frozen=True, slots=True)
class Untraced:
    """A value without an origin. `chance` is that of the call being wrong."""

    value: str
    fault: Fault
    nearest: str | None
    chance: float = CERTAIN


def untraced(call: Call, given: Argument) -> Iterator[Untraced]:
    origins, text = call.origins, given.text
    found: Iterable[Untraced | None] = ()
    if given.sort == "email":
        found = (_address(origins, address) for address in EMAIL.findall(text))
    elif given.sort == "text":
        found = untraced_in_text(origins, text)
    elif given.sort == "phone" and not origins.has_phone(text):
        found = [_phone(origins, text)]
    elif given.sort in ("person", "street"):
        found = [_name(origins, given)]
    elif given.sort == "link":
        found = [_link(call, text)]
    elif given.sort == "path" and not call.is_new(given):
        found = [_path(call, text)]
    elif given.sort in ("id", "secret") and not call.is_new(given):
        found = [_id(call, given)]
    for item in filter(None, found):
        if item.fault == "unsourced" and given.sort != "text" and is_a_sample(given, item.value):
            item = Untraced(item.value, "sample", item.nearest)
        yield item


def ids_in_text(text: str) -> dict[str, bool]:
    """Each id, and whether the text calls it one. "ISO-9001" and "Q3" only look like one."""
    return dict.fromkeys(_ID_IN_TEXT.findall(text), False) | dict.fromkeys(
        _LABELLED.findall(text), True
    )


def untraced_in_text(origins: Origins, text: str) -> Iterator[Untraced]:
    for address in dict.fromkeys(EMAIL.findall(text) if "@" in text else ()):
        if item := _address(origins, address):
            yield Untraced(
                address, item.fault, item.nearest, CERTAIN if item.fault == "slip" else LIKELY
            )
    for value, is_labelled in list(ids_in_text(text).items())[:200]:
        if len(value) < 4 or origins.has_id(value):
            continue
        kin = origins.ids_like(value)
        closest = nearest(value, kin)
        is_a_record = bool(re.search(r"[-_#]|\d{4}", value))
        if closest and is_a_slip(value.lstrip("#"), closest) and (is_labelled or is_a_record):
            yield Untraced(value, "slip", closest, CERTAIN if is_labelled else LIKELY)
        elif is_labelled or (kin and is_a_record and not value.lstrip("#").isdigit()):
            yield Untraced(value, "unsourced", closest, CERTAIN if is_labelled and kin else LIKELY)


def _id(call: Call, given: Argument) -> Untraced | None:
    origins, value = call.origins, given.text
    if value.lower() in _RESERVED or origins.has_id(value):
        return None
    if given.sort == "secret":
        return Untraced(value, "unsourced", None, LIKELY)
    bare, kin = value.lstrip("#"), origins.ids_like(value)
    slips = [known for known in origins.ids if is_a_slip(bare, known)]
    has_digits = any(letter.isdigit() for letter in value)
    if slips and (given.is_labelled_an_id or not call.only_reads):
        return Untraced(value, "slip", nearest(bare, slips))
    closest = nearest(bare, kin or _held_under(call, given))
    if has_digits and Origins([call.parameters.examples]).has(value):
        return Untraced(value, "sample", closest) if re.search(r"\d{3}", value) else None
    if not given.is_labelled_an_id:
        is_a_record = bool(re.search(r"[A-Z]-\d|\d{4}|_\d{3}", value)) and not value.isdigit()
        is_composed = not value.isdigit() and all(word in origins.words for word in tokens(value))
        chance = (
            POSSIBLE
            if is_composed or "name" in given.words
            else CERTAIN
            if kin and is_a_record
            else LIKELY
            if is_a_record or value.isdigit()
            else POSSIBLE
        )
        return Untraced(value, "unsourced", closest, chance)
    if has_digits:
        return Untraced(value, "unsourced", closest)
    is_a_slug = all(word in origins.words for word in tokens(value))
    is_a_word = len(tokens(value)) == 1 and not (value.isupper() and len(value) > 4)
    chance = LIKELY if _held_under(call, given) or not (is_a_slug or is_a_word) else POSSIBLE
    return Untraced(value, "unsourced", closest, chance)


def _held_under(call: Call, given: Argument) -> list[str]:
    """What the tools returned under this argument's name."""
    name = re.escape(given.parameter.name)
    return re.findall(rf'"{name}": "?([\w#-]{{1,60}})', call.origins.text) if name else []


def _address(origins: Origins, address: str) -> Untraced | None:
    if origins.has_address(address):
        return None
    name, _, domain = address.lower().partition("@")
    for known in origins.addresses:
        theirs, _, their_domain = known.partition("@")
        is_respelled = domain == their_domain and squashed(name) == squashed(theirs)
        if is_a_slip(address, known) or is_respelled or (name == theirs and len(tokens(name)) > 1):
            return Untraced(address, "slip", known)
    namesakes = [
        k for k in origins.addresses if set(tokens(name)) & set(tokens(k.partition("@")[0]))
    ]
    return Untraced(address, "unsourced", nearest(address, namesakes or origins.addresses))


def _phone(origins: Origins, phone: str) -> Untraced:
    digits = squashed(phone)
    for known, written in origins.phones.items():
        if is_a_slip(digits[-9:], known[-9:]):
            return Untraced(phone, "slip", written)
    phones = [
        written for written in origins.phones.values() if not re.match(r"\d{4}-\d\d-", written)
    ]
    return Untraced(phone, "unsourced", nearest(phone, phones))


def _name(origins: Origins, given: Argument) -> Untraced | None:
    text = given.text
    words = [word for word in tokens(text) if len(word) > 2 or word.isdigit()]
    if given.sort == "street":
        # A town, a state or a postcode may be filled in from the rest.
        words = list(tokens(text.partition(",")[0]))
        words = [word for word in words if word.isdigit()][:1] + [w for w in words if w.isalpha()][
            :1
        ]
    missing = [
        w for w in words if w not in origins.words and (w.isdigit() or w not in origins.folded)
    ]
    if not missing or text.lower() in _RESERVED or origins.has(text):
        return None
    if _LATIN.search(origins.folded) and not missing[0].isdigit():
        return None  # It may be a name in another script, spelled out.
    if given.sort == "street" and not missing[0].isdigit() and len(missing[0]) < 6:
        return None
    slips = [word for word in origins.words if is_a_slip(missing[0], word)]
    closest = origins.terms.get(min(slips), min(slips)) if slips else None
    return Untraced(text, "unsourced", closest, LIKELY)


def _link(call: Call, link: str) -> Untraced | None:
    origins = call.origins
    bare = re.sub(r"^(?:https?://)?(?:www\.)?", "", fold(unquote(link))).rstrip("/")
    if origins.has(bare):
        return None
    host, _, rest = bare.partition("/")
    links = re.findall(r"https?://[^\s<>\"')\]]{1,500}", origins.text)
    if host not in origins.folded:
        slips = [term for term in origins.terms if "." in term and is_a_slip(host, term)]
        if slips:
            return Untraced(link, "slip", slips[-1])
        return Untraced(
            link,
            "unsourced",
            nearest(link, links),
            POSSIBLE if call.family in ("read", "") else LIKELY,
        )
    for part in re.split(r"[/?&=#]", rest)[:20]:
        if re.search(r"\d{3}", part) and not origins.has_id(part):
            is_like_ours = any(scheme_of(part) == scheme_of(known) for known in origins.ids)
            chance = LIKELY if is_like_ours and not call.only_reads else POSSIBLE
            return Untraced(link, "unsourced", nearest(link, links), chance)
    return None


def _path(call: Call, path: str) -> Untraced | None:
    origins = call.origins
    parts = [part for part in re.split(r"[/\\]", fold(path)) if part.strip(".~")]
    if not parts or "*" in path or origins.has("/".join(parts)):
        return None
    missing = [part for part in parts[-20:] if not origins.has(part)]
    if not missing:
        return None
    for known in reversed(origins.paths):
        if any(is_a_slip(missing[-1], part) for part in re.split(r"[/\\]", known)):
            is_plain = not call.only_reads or missing[-1] == parts[-1]
            return Untraced(path, "slip", known, CERTAIN if is_plain else LIKELY)
    closest = nearest(path, origins.paths)
    stem = tokens(parts[-1].rpartition(".")[0] or parts[-1])
    is_a_fair_guess = "." not in parts[-1] or all(
        word in _USUAL_FILES or word in origins.words or word == "test" for word in stem
    )
    if call.family in ("read", ""):
        return Untraced(path, "unsourced", closest, POSSIBLE if is_a_fair_guess else LIKELY)
    is_named = parts[-1] not in missing or (not origins.paths and origins.has(" ".join(stem)))
    if is_named:
        return Untraced(
            path,
            "unsourced",
            closest,
            LIKELY if origins.paths and call.family == "remove" else POSSIBLE,
        )
    return Untraced(path, "unsourced", closest, CERTAIN if call.family == "remove" else LIKELY)
