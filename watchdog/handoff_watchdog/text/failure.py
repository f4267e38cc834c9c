"""The one reader of whether a tool's result says that the tool failed."""

import json
import re
from typing import Any

from handoff_watchdog.core.text import key_words, word_set

_FAILURE = re.compile(
    r"\b(?:\w*error|\w*exception|traceback|fatal|fail(?:s|ed|ure)?|invalid|unable|cannot|denied"
    r"|declined|refused|rejected|forbidden|unauthori[sz]ed|unavailable|insufficient|missing"
    r"|timed? ?out|exceed(?:s|ed)|exhausted|limited|unknown|unsupported|conflict|bounced|aborted"
    r"|sorry|expired|(?:ca|could|does|did|is|was)n['’]t|not(?! yet)|must be|is required"
    r"|please (?:provide|choose|try)|too many|sold out|fully booked|fehler|erreur|erro|nicht)\b"
    r"|^\W{0,3}(?:no|nothing|[45]\d\d [a-z]+)\b|\bno (?:such|\w+ (?:found|with|match))"
    r"|exit(?:ed with)? (?:code|status):? [1-9]|<returncode>[1-9]|错误|失败|エラー"
)
_SUCCESS = re.compile(
    r"(?<!not )(?<!un)\bsuccess|^\W{0,3}(?:ok|done|sent|created|updated|deleted|saved|wrote)\b"
    r"|\b(?:no|0|without) (?:errors?|failures?|failed|conflicts?|issues|problems)\b"
)
_QUOTED = re.compile(r"""(?<!\w)(['"])[^'"\n]{1,200}\1""")
_FAILED_STATE = re.compile(
    r"error|fail|denied|declin|reject|refus|invalid|not[ _]|unauthor|forbid|time[d_ ]*out|bounce"
    r"|unavailable|insufficient|conflict|[45]\d\d$"
)
_STATES = word_set("status state result outcome code")
_SAYS_IT_WORKED = word_set("ok success succeeded successful found exist")
_MESSAGES = word_set("message detail result data response output content body")


def did_fail(result: Any) -> bool:
    """Whether a result, which is any plain value or text, reports a failure."""
    return _reports_failure(result, 0)


def _reports_failure(result: Any, depth: int) -> bool:
    if depth > 3:
        return False
    if isinstance(result, str):
        if result[:1] in ("{", "[") and len(result) < 5000:
            try:
                return _reports_failure(json.loads(result), depth)
            except (ValueError, RecursionError):
                pass
        # What a look-up fetched may well speak of failures further down.
        head = result[:400].strip()[:200].lower().partition("\n")[0]
        head = _QUOTED.sub("", re.split(r"(?<=\w{3})[.!] ", head)[0])
        return bool(_FAILURE.search(head)) and not _SUCCESS.search(head)
    if isinstance(result, list):
        return len(result) == 1 and _reports_failure(result[0], depth + 1)
    if not isinstance(result, dict):
        return result is False
    return any(_is_bad_news(str(key), value, len(result), depth) for key, value in result.items())


def _is_bad_news(key: str, value: Any, size: int, depth: int) -> bool:
    words = key_words(key)
    if not words:
        return False
    if words[0] in ("error", "err", "exception") or words == ("is", "error"):
        return bool(value) and str(value).lower() not in ("none", "null", "0", "no error")
    if value is False:
        return words[-1] in _SAYS_IT_WORKED or (size < 3 and words[-1].endswith(("ed", "sent")))
    if words in (("exit", "code"), ("returncode",), ("return", "code")):
        return bool(value)
    if words[-1] in _STATES and type(value) in (str, int):
        return bool(_FAILED_STATE.match(str(value).lower()))
    if value == 0 and words[0] in ("deleted", "updated", "affected", "matched", "row"):
        return size < 3
    return size < 3 and words[0] in _MESSAGES and _reports_failure(value, depth + 1)
