"""Find known secrets wherever a text repeats them, at a cost that their number does not raise."""

import html
import json
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.limits import REDACTED
from handoff_watchdog.payload.secrets.decoding import Decoded, Span, folded
from handoff_watchdog.payload.secrets.names import is_opaque

# Shorter values would match ordinary text by chance.
_SHORTEST = 4
_SHORTEST_INSIDE_A_WORD = 8
_END = 12
# Up to this many, each is searched for. Past it, each place in the text is looked up.
_FEW = 100
_LONG_PART = regex(r"(?a)[\w+/-]{16,}")
_PART = regex(r"[A-Za-z0-9]{4,}")
_IN_A_WORD = "abcdefghijklmnopqrstuvwxyz0123456789"


def _forms(secret: str) -> set[str]:
    """A secret as it may be escaped, and the parts of it that a cut may leave."""
    forms = {secret}
    if not (secret.isascii() and secret.isalnum()):
        raw = secret.encode(errors="replace")
        forms |= {repr(secret)[1:-1], json.dumps(secret)[1:-1], html.escape(secret)}
        forms |= {quote(raw, safe=""), quote_plus(raw), Decoded(secret).text.strip()}
    for part in filter(is_opaque, _LONG_PART.findall(secret, 0, 4000)):
        longest = max(_PART.findall(part), key=len, default="")
        forms |= {part, longest[:_END], longest[-_END:]} if len(longest) >= 16 else {part}
    return {folded(form) for form in forms if len(form) >= _SHORTEST}


class Echoes:
    """Known secrets. It only grows, so one thread may search while another adds."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets: dict[str, None] = {}
        """In the order in which they were added."""
        self._forms: set[str] = set()
        self._lengths: dict[str, set[int]] = {}
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        if secret not in self.secrets and secret != REDACTED:
            for form in _forms(secret):
                self._forms.add(form)
                self._lengths.setdefault(form[:_SHORTEST], set()).add(len(form))
            self.secrets[secret] = None

    def spans(self, text: str) -> Iterator[Span]:
        lower, reached = folded(text), 0
        for start, end in sorted(self._places(lower), key=lambda span: (span[0], -span[1])):
            form = lower[start:end]
            if len(form) < _SHORTEST_INSIDE_A_WORD and (form.isalpha() or form.isdigit()):
                # The PIN 4821 is not in ORD-48210, nor the password "test" in "latest".
                same_kind = str.isdigit if form.isdigit() else str.isalpha
                if same_kind(lower[start - 1 : start]) or same_kind(lower[end : end + 1]):
                    continue
            elif len(form) == _END and end > reached:
                # One end of a secret that was cut short: the rest of the word belongs to it.
                lead, rest = lower[max(reached, start - 200) : start], lower[end : end + 200]
                start -= len(lead) - len(lead.rstrip(_IN_A_WORD))
                end += len(rest) - len(rest.lstrip(_IN_A_WORD))
            reached = max(reached, end)
            yield start, end

    def fragments(self, short_text: str) -> Iterator[Span]:
        """Words that are pieces of a secret, as a check may pick them out of one."""
        known = "\n".join(tuple(self._forms))
        for word in _PART.finditer(short_text):
            is_a_word = word[0].isalpha() and word[0][1:].islower() and len(word[0]) < 16
            if not is_a_word and word[0].lower() in known:
                yield word.span()

    def _places(self, lower: str) -> Iterator[Span]:
        if len(self._forms) <= _FEW:
            for form in tuple(self._forms):
                at = lower.find(form)
                while at >= 0:
                    yield at, at + len(form)
                    at = lower.find(form, at + len(form))
            return
        for at in range(len(lower) - _SHORTEST + 1):
            for length in tuple(self._lengths.get(lower[at : at + _SHORTEST], ())):
                if at + length <= len(lower) and lower[at : at + length] in self._forms:
                    yield at, at + length
