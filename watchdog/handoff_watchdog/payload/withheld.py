"""What earlier steps kept out of the log, which a later step's finding must not bring in."""

from dataclasses import replace
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.payload.limits import REDACTED
from handoff_watchdog.payload.plain import leaves
from handoff_watchdog.payload.secrets.echoes import Echoes
from handoff_watchdog.payload.view import decoded

_WORD = regex(r"[^\W_](?:[\w@.,:/+-]*[^\W_])?")
_MOST_WORDS = 100_000


def words_in(data: Any) -> set[str]:
    """Those of the values in plain data. The names of fields are not private."""
    return {word for leaf in leaves(decoded(data)) for word in _WORD.findall(str(leaf).lower())}


class Withheld:
    """The secrets of a run or a conversation, and the words of it that may not be logged."""

    def __init__(self) -> None:
        self.echoes = Echoes()
        self._words: set[str] = set()
        self._has_numbers = False

    def __bool__(self) -> bool:
        return bool(self._words)

    def note(self, data: Any, logged: Any = "") -> None:
        """`logged` is what the log may hold of the data."""
        if len(self._words) < _MOST_WORDS:
            words = words_in(data) - words_in(logged)
            self._has_numbers |= any(map(_is_a_number, words))
            self._words |= words

    def without(self, findings: tuple[Finding, ...], own: set[str]) -> tuple[Finding, ...]:
        """`own` are the words of the step that the findings are about, which it logs anyway."""
        cleaned = []
        for finding in findings:
            # What a message adds in brackets may be an error that quotes the data.
            said, mark, note = finding.message.partition(" [")
            quotes = (note, finding.expected, finding.seen)
            note, expected, seen = (self._blanked(quote, own) for quote in quotes)
            cleaned.append(
                replace(finding, message=said + mark + note, expected=expected, seen=seen)
            )
        return tuple(cleaned)

    def _blanked(self, quote: str, own_words: set[str]) -> str:
        """A check may spell a number anew or work one out, so no strange number stays either."""

        def shown(word: str) -> str:
            lower = word.lower()
            is_known = lower in self._words or len(self._words) >= _MOST_WORDS
            is_private = is_known or (self._has_numbers and _is_a_number(lower))
            return REDACTED if is_private and lower not in own_words else word

        return _WORD.sub(lambda match: shown(match[0]), quote)


def _is_a_number(word: str) -> bool:
    """Dates and times count too."""
    return not word.strip("0123456789.,:/+-tz") and word[0].isdigit()
