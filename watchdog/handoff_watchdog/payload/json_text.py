"""JSON, or Python's repr of data, inside a string."""

import re

_OPENS_DATA = re.compile(r"""\s{0,20}(?:```(?:json)?\s*)?(?:\{\s*["']|\[\s*[-\d\[{"'tfn])""")
# A string that itself holds JSON is kept. The closing quote is optional, or an open one is slow.
_STRING = re.compile(r"""("[\[{](?:[^"\\]++|\\.)*+"?)|"(?:[^"\\]++|\\.)*+"?""")


def looks_like_data(text: str) -> bool:
    return bool(_OPENS_DATA.match(text))


def values_inside(text: str) -> int:
    """About how many values the text would open up to, found without building them."""
    return _STRING.sub(r"\1", text).count(",") if looks_like_data(text) else 0
