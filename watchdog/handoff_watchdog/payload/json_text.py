"""JSON, or Python's repr of data, inside a string."""

import json
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.limits import MAX_VALUES

_OPENS_DATA = regex(r"""\s{0,20}(?:```(?:json)?\s*)?(?:\{\s*["']|\[\s*[-\d\[{"'tfn])""")
# A string that itself holds JSON is kept. The closing quote is optional, or an open one is slow.
_STRING = regex(r"""("[\[{](?:[^"\\]++|\\.)*+"?)|"(?:[^"\\]++|\\.)*+"?""")
_ESCAPE = regex(r"\\+[nrt\"]")


def as_text(data: Any) -> str:
    """Data as text to search in. An escaped line break parts two words, as a real one does."""
    if isinstance(data, str):
        return data
    text = json.dumps(data, ensure_ascii=False, default=str, skipkeys=True)
    return _ESCAPE.sub(" ", text).replace("\\\\", "\\") if "\\" in text else text


def looks_like_data(text: str) -> bool:
    return bool(_OPENS_DATA.match(text))


def values_inside(text: str) -> int:
    """About how many values the text would open up to, found without building them."""
    if not looks_like_data(text):
        return 0
    bare = _STRING.sub(r"\1'", text)
    # A comma or an opening bracket stands before each value.
    return sum(map(bare.count, ",[{")) - bare.count("[]") - bare.count("{}")


def parsed_json(text: str, deepest: int) -> Any:
    """The data in JSON text. None if it is no JSON, is past a limit, or repeats a key."""
    if text[:1] not in "{[ \t\r\n" or not looks_like_data(text):
        return None
    if len(text) > MAX_VALUES and values_inside(text) > MAX_VALUES:
        return None
    try:
        data = json.loads(text, object_pairs_hook=_with_distinct_keys, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    level = [data]
    for _ in range(deepest):
        inner = (item.values() if type(item) is dict else item for item in level)
        level = [child for items in inner for child in items if type(child) in (dict, list)]
        if not level:
            return data
    return None


def _with_distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key is repeated")
    return record
