"""What a payload says about the state of the work: waiting, done, failed or approved."""

import re
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import spelled_key, word_set
from handoff_watchdog.payload.values import as_bool
from handoff_watchdog.payload.view import View

_STATE_KEYS = word_set("status state phase result outcome verdict decision conclusion")
_SUCCESS_KEYS = word_set("ok success succeeded passed pass valid verified")
_FAILURE_KEYS = word_set("failed failure error")
_APPROVAL_KEYS = word_set("approved approve accepted lgtm")
_READY_KEYS = word_set("done ready finished complete completed")
_END_OF_TEXT = 400

_POLLS = regex(r"\b(?:poll|wait|heartbeat|ping\b|status|health|progress|watch|monitor)")
_WAITING = regex(
    r"\b(?:pending|queued|running|processing|waiting|in.progress|not (?:yet|ready)|try again"
    r"|retry|still|building|starting|provisioning)\b",
    re.IGNORECASE,
)
_DONE = regex(
    r"(?:^|[\n.!] {0,3})[^\w\n]{0,6}"
    r"(?:TERMINATE|(?:ALL )?DONE|FINISHED|TASK[ _](?:COMPLETED?|DONE))\W{0,8}\Z"
)
_FAILED_STATE = regex(r"fail(?:ed|ure|ing)?|error|rejected|denied|invalid|red", re.IGNORECASE)
_FAILED_TEXT = regex(
    r"Traceback \(most recent call last\)|^\W{0,4}(?:FAIL(?:ED)?\b|\w{0,40}Error: )"
    r"|\b[1-9]\d{0,5} (?:tests? |checks? )?failed\b|\bexit ?code:? -?[1-9]"
    r"|^(?:The )?(?i:tests?|checks?|build|verification) failed\b",
    re.MULTILINE,
)
_APPROVED_STATE = regex(r"approved?|accept(?:ed)?|pass(?:ed)?|lgtm", re.IGNORECASE)
_APPROVED_TEXT = regex(
    r"(?:^|[\n.!] {0,3})\W{0,4}(?:lgtm|approved|i approve|looks good(?: to me)?|ship it"
    r"|all tests pass(?:ed)?)\W{0,3}?(?:[.!\n]|\Z)",
    re.IGNORECASE,
)


class Signals:
    """Reads only the top of a payload: a failed row in a list is data, not a failure."""

    def __init__(self, payload: View) -> None:
        self._fields = [
            (column.words, column.values[0])
            for column in payload.columns
            if len(column.keys) <= 2 and not column.in_rows
        ]
        self._texts = [value for _, value in self._fields if isinstance(value, str)]

    def _under(self, keys: frozenset[str]) -> list[Any]:
        """A payload that is one bare value stands under every key."""
        return [value for words, value in self._fields if not words or words[-1] in keys]

    def _is_in_state(self, state: re.Pattern[str]) -> bool:
        return any(state.fullmatch(str(value)[:20].strip()) for value in self._under(_STATE_KEYS))

    @property
    def waits(self) -> bool:
        return any(value is False for value in self._under(_READY_KEYS)) or any(
            len(text) <= 120 and _WAITING.search(text) for text in self._texts
        )

    @property
    def is_done(self) -> bool:
        return any(
            _DONE.search(value[-_END_OF_TEXT:].rstrip())
            for words, value in self._fields
            if isinstance(value, str) and (not words or words[-1] not in _STATE_KEYS)
        )

    @property
    def fails(self) -> bool:
        exits = (value for words, value in self._fields if _is_exit_code(words))
        counts = (value for words, value in self._fields if words and words[-1] in _FAILURE_KEYS)
        return (
            any(as_bool(value) is False for value in self._under(_SUCCESS_KEYS))
            or any(isinstance(value, int) and value != 0 for value in (*exits, *counts))
            or self._is_in_state(_FAILED_STATE)
            or any(_FAILED_TEXT.search(_ends(text)) for text in self._texts)
        )

    @property
    def approves(self) -> bool:
        if flags := [as_bool(v) for v in self._under(_APPROVAL_KEYS) if as_bool(v) is not None]:
            return all(flags)
        return self._is_in_state(_APPROVED_STATE) or any(
            _APPROVED_TEXT.search(_ends(text)) for text in self._texts
        )


def is_for_polling(edge: str, purpose: str) -> bool:
    return bool(_POLLS.search(f"{spelled_key(edge)} {purpose[:300].lower()}"))


def _is_exit_code(words: tuple[str, ...]) -> bool:
    return "".join(words) in ("exitcode", "returncode", "exitstatus")


def _ends(text: str) -> str:
    if len(text) <= 2 * _END_OF_TEXT:
        return text
    return f"{text[:_END_OF_TEXT]} … {text[-_END_OF_TEXT:]}"
