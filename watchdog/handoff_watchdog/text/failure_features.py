"""What the reader of failure sees of a result: a few places in it, and features of each.

Training uses these same functions, so a change here needs `python -m training.failure`.
"""

import json
import unicodedata
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any, NamedTuple

from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words

Keys = tuple[str, ...]

# A failure is short and lies near the top, so the cost need not grow with the result.
_MOST_PLACES = 24
_MOST_VISITS = 100
_DEEPEST = 7
_CHARACTERS_READ = 2000
_LONGEST_JSON = 10_000

_OPENS_DATA = regex(r"""\s{0,20}\[?\s{0,20}(?:\{\s*|\[\s*)["'\[{]""")
_PAIR = regex(r"""["']([\w. -]{1,40})["']\s?:(?=[\s\[{]{0,30}(?:"([^"]*)|'([^']*)|([\w.-]*)))""")
_TAG = regex(r"<(/?)(?:[\w.-]{1,30}:)?([\w.-]{1,40})([^<>]{0,400})>([^<]*)")
_ATTRIBUTE = regex(r'(?<![\w:])(\w{1,30})="([^"]*)"')
_HEADER = regex(r"\w{1,30}([,;\t|])\w{1,30}(?:\1\w{1,30}){0,9}\r?\n")
_LABELLED = regex(r"\W{0,3}((?:[\w.]{1,60} ){0,2}[\w.]{1,60}): *(.*)")
_NUMBER = regex(r"-?\d{1,12}")
_OPAQUE = regex(r"\S*[\d/@]\S*")
_QUOTED = regex(r"""(?<!\w)(['"`])[^'"`]{1,80}\1|https?://\S+""")
# Scripts that are written without spaces are read a character at a time.
_TOKEN = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[\u0e00-\u0e7f\u2600-\ud7af:%]|[^\W\d_]+")
_ACCENTS = regex("[\u0300-\u036f]")
_LITERALS = {"true": "true", "false": "false", "null": "empty", "none": "empty", "": "empty"}
_SAYS_OK = ("ok", "success", "no error", "no errors")


class ResultPart(NamedTuple):
    """One value of a result, or one line of a text in it."""

    path: Path
    keys: Keys
    """Those of the path, then any tags, column or label inside the text at its end."""
    value: Any
    kind: str
    standing: tuple[str, ...]
    """Whether it is in one of several rows, and which line of how many it is."""
    text: str = ""


def places_in(result: Any) -> list[ResultPart]:
    """The first few places of any plain value or text, the shallowest first."""
    places: list[ResultPart] = []
    waiting: deque[tuple[Path, Keys, Any, tuple[str, ...]]] = deque([((), (), result, ())])
    for _ in range(_MOST_VISITS):
        if not waiting or len(places) >= _MOST_PLACES:
            break
        path, keys, value, standing = waiting.popleft()
        value = _from_json(value) if isinstance(value, str) else value
        if isinstance(value, dict | list | tuple) and value and len(path) >= _DEEPEST:
            continue
        if isinstance(value, dict) and value:
            fields = islice(value.items(), _MOST_VISITS)
            waiting += (((*path, k), (*keys, str(k)[:60]), v, standing) for k, v in fields)
        elif isinstance(value, list | tuple) and value:
            standing = (f"rows {min(len(value), 3)}",) if len(value) > 1 else standing
            waiting += (((*path, at), keys, row, standing) for at, row in enumerate(value[:2]))
        elif isinstance(value, str):
            places += islice(_in_text(path, keys, value, standing), _MOST_PLACES)
        else:
            places.append(ResultPart(path, keys, value, _kind_of(value), standing))
    return places[:_MOST_PLACES]


def _from_json(text: str) -> Any:
    if len(text) < _LONGEST_JSON and _OPENS_DATA.match(text):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    return text


def _in_text(path: Path, keys: Keys, text: str, standing: tuple[str, ...]) -> Iterator[ResultPart]:
    fields = list(islice(_fields(text[:_CHARACTERS_READ].lstrip("\ufeff \r\n")), _MOST_PLACES))
    for inner, value in fields or [((), text)]:
        lines = [line for line in value[:_CHARACTERS_READ].splitlines() if line.strip()] or [""]
        read = {str(at): line for at, line in enumerate(lines[:3])}
        if len(lines) > 3:
            read["last"] = value[-300:].strip().rpartition("\n")[2]
        for position, whole in read.items():
            line = whole.strip()[:200]
            where = (f"line {position}", f"lines {len(lines).bit_length()}") * (len(lines) > 1)
            if position != "0":
                where += (f"after {''.join(_tokens(lines[0][:20])[:1])}",)
            where += ("long",) * (len(value) > 600)
            kind = _kind_of(line)
            words = line if kind in ("word", "words") else ""
            yield ResultPart(path, (*keys, *inner), value, kind, standing + where, words)
            if labelled := _LABELLED.fullmatch(line):
                named, kind = (*keys, *inner, labelled[1]), _kind_of(labelled[2])
                yield ResultPart(
                    path, named, value, kind, (*standing, *where, "label"), labelled[2]
                )


def _fields(text: str) -> Iterator[tuple[Keys, str]]:
    """The named values in markup, in a table of one row, or in data that is not whole JSON."""
    if text.startswith("<"):
        tags: list[str] = []
        for closes, tag, attributes, inner in _TAG.findall(text):
            if closes:
                del tags[-1:]
            elif tag not in ("script", "style", "meta", "link"):
                keys = (*tags[-3:], tag)
                yield from (
                    ((*keys, name), value) for name, value in _ATTRIBUTE.findall(attributes)
                )
                yield from [(keys, inner)] if inner.strip() else []
                tags += [] if attributes.endswith("/") else [tag]
    elif _OPENS_DATA.match(text):
        yield from (((key,), "".join(values)) for key, *values in _PAIR.findall(text))
    elif (header := _HEADER.match(text)) and len(rows := text.strip().splitlines()) == 2:
        names = rows[0].split(header[1])
        cells = rows[1].split(header[1], len(names) - 1)
        yield from (((name,), cell.strip('"')) for name, cell in zip(names, cells, strict=False))


def _kind_of(value: Any) -> str:
    if isinstance(value, str):
        if _NUMBER.fullmatch(value):
            return _kind_of(int(value))
        if value.lower() in _SAYS_OK:
            return "ok"
        one_word = "opaque" if _OPAQUE.fullmatch(value) and value.isascii() else "word"
        return _LITERALS.get(value.lower()) or ("words" if " " in value else one_word)
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, int):
        return "other" if isinstance(value, float) or value else "empty"
    if value <= 1:
        return "negative" if value < 0 else str(value)
    return "2xx" if 200 <= value < 300 else "4xx" if 400 <= value < 600 else "number"


def _tokens(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    found = _TOKEN.findall(text.replace("n't", " not").replace("n’t", " not"))[:24]
    # The start of a word stands for all its forms.
    return [_kind_of(one[:9]) if one.isdecimal() else one[:5].lower() for one in found]


def word_features(text: str) -> set[str]:
    """The words of a line and their pairs. What it quotes is someone else's."""
    tokens = _tokens(_QUOTED.sub(" ", text).strip() or text)
    return {*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))}


@lru_cache(maxsize=4096)
def key_features(keys: Keys, kind: str) -> tuple[str, ...]:
    """What stands under which name. They begin with "=", which no word does."""
    *first, last = (key_words(keys[-1])[-4:] if keys else ()) or ("",)
    above = {word for key in keys[-4:-1] for word in key_words(key)[-2:]}
    holds = "nothing" if kind in ("empty", "0", "false", "ok") else "something"
    return (
        f"={kind}",
        f"=depth {min(len(keys), 4)} {holds}",
        f"=key {last} {holds}",
        f"=key {last} {kind}",
        *(f"=before {word} {holds}" for word in first),
        *(f"=before {word} {last} {kind}" for word in first),
        *(f"=above {word} {holds}" for word in sorted(above)),
    )


def shared_features(places: list[ResultPart]) -> set[str]:
    """What holds for every place: the result's size, and the flags and codes beside it."""
    size = len({p.keys for p in places if p.kind != "empty" and "label" not in p.standing})
    return {f"=size {size if size < 6 else size // 3 * 3}"} | {
        f"=beside {''.join(key_words(place.keys[-1])[-1:])} {place.kind}"
        for place in places[:8]
        if place.keys and place.kind in ("true", "0", "2xx", "ok", "empty")
    }
