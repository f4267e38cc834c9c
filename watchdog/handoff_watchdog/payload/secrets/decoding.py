"""Text as a person would see it, so that no rule needs to know of escapes, colours or markup."""

import html
import unicodedata
from bisect import bisect_right

from handoff_watchdog.core.patterns import regex

Span = tuple[int, int]

_STYLE = r'(?: (?:class|style)="[^"<>]{0,200}")*'
_MAY_BEGIN_ONE = regex(r"[\x1b\\%&<\xad\u200b-\u201d\u2060\ufeff-\uff5e]")
_DISGUISE = regex(
    r"(?P<unseen>(?:\x1b|\\{1,8}(?:u001[bB]|x1[bB]|033|e))\[[\d;]{0,20}[A-Za-z]"
    r"|\\\r?\n[ \t]*+"
    rf"|[\xad\u200b-\u200f\u2060\ufeff]|</?(?:b|i|em|strong|span|code|pre|tr|t[dh]|dt){_STYLE}>"
    r"(?!(?<=</t[dh]>)\s*+<t[dh]|(?<=</dt>)|(?<=</tr>)))"
    rf"|(?P<cell></(?:t[dh]|dt|key|name)>\s*+<(?:t[dh]|dd|string|value){_STYLE}>)"
    r"|(?P<line>(?:\\{1,8}r)?\\{1,8}n|<br ?/?>|</tr>\s*+)|(?P<tab>\\{1,8}t)"
    r"|(?:%(?:25)?(?=[2-7])|\\{1,8}(?:u00|x))(?P<code>[\da-fA-F]{2})"
    r"|&#?\w{2,6};|(?P<single>[‘’])|(?P<double>[“”])|[\uff01-\uff5e]"
)
_STANDS_FOR = {"unseen": "", "cell": "|", "line": "\n", "tab": "\t", "single": "'", "double": '"'}


def folded(text: str) -> str:
    """In lower case, and of the same length."""
    return text.replace("İ", "i").lower()


class Decoded:
    """The decoded text, and the way back to places in the original."""

    def __init__(self, original: str) -> None:
        pieces, self._places, self._origins = list[str](), [0], [0]
        for sign in _MAY_BEGIN_ONE.finditer(original):
            match = sign.start() >= self._origins[-1] and _DISGUISE.match(original, sign.start())
            if not match:
                continue
            meant = _STANDS_FOR.get(match.lastgroup or "")
            if match["code"]:
                # An encoded space may lie inside a value, so it becomes one that ends none.
                meant = chr(int(match["code"], 16)).replace(" ", "\xa0")
            elif meant is None:
                meant = unicodedata.normalize("NFKC", html.unescape(match[0]))
            pieces.append(original[self._origins[-1] : match.start()] + meant)
            self._places.append(self._places[-1] + len(pieces[-1]))
            self._origins.append(match.end())
        self.text = "".join(pieces) + original[self._origins[-1] :]

    def origin(self, span: Span) -> Span:
        first, last = (bisect_right(self._places, place) - 1 for place in span)
        start = self._origins[first] + span[0] - self._places[first]
        return start, self._origins[last] + span[1] - self._places[last]
