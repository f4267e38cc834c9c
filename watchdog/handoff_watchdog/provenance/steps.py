"""One tool call and what came of it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from handoff_watchdog.core.paths import Path, children
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.plain import MAX_DEPTH
from handoff_watchdog.payload.view import View, is_status_key, is_wrapper
from handoff_watchdog.payload.words import fold
from handoff_watchdog.provenance.verbs import FAMILY_OF, verb_of

Outcome = Literal["worked", "failed", "rejected", "pending"]

_FAILURE = re.compile(
    r"\b(?:\w*error|\w*exception|traceback|fatal|fail(?:s|ed|ure)?|invalid|unable|cannot|denied"
    r"|declined|refused|rejected|forbidden|unauthori[sz]ed|unavailable|insufficient|missing"
    r"|timed? ?out|exceed(?:s|ed)|unknown|unsupported|conflict|bounced|aborted|sorry|expired"
    r"|(?:ca|could|does|did|is|was)n['’]t|not|must be|is required|please (?:provide|choose|try)"
    r"|too many|sold out|fully booked|fehler|erreur|erro|nicht|introuvable)\b"
    r"|^\W{0,3}(?:no|nothing|[45]\d\d [a-z]+)\b|\bno (?:such|\w+ (?:found|with|match))"
    r"|exit(?:ed with)? (?:code|status):? [1-9]|错误|失败|エラー"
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
_REPEATS_THE_REQUEST = word_set("query q request input param parameter filter arg argument search")
_RAN = re.compile(r"\bdid run\b|duplicate_action.{0,300}\breturned")
_HELD = re.compile(
    r'"(?:status|state)": "(?:(?:pending|awaiting|needs|requires)[ _-](?:approval|review|action'
    r'|confirmation)|draft)"'
)
_UNDONE = re.compile(r"fail|error|declin|reject|cancel|void|revers")
_ESCAPE = re.compile(r"\\+[nrt\"]")


def decoded(content: Any) -> Any:
    """The data in a message, which may be JSON or Python's repr in a string."""
    if not isinstance(content, str) or content.lstrip()[:1] not in ("{", "[", '"'):
        return content
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return View(content).root


def as_text(data: Any) -> str:
    if isinstance(data, str):
        return data
    text = json.dumps(data, ensure_ascii=False, default=str, skipkeys=True)
    return _ESCAPE.sub(" ", text).replace("\\\\", "\\") if "\\" in text else text


def scalars(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if not isinstance(data, dict | list):
        yield path, data
    elif len(path) < MAX_DEPTH:
        for step, child in children(data):
            yield from scalars(child, (*path, step))


@dataclass
class Step:
    name: str
    arguments: Any
    position: int
    description: str = ""
    result: Any = None
    marked: Outcome | None = "pending"
    """What the messages say of it outright. None leaves it to the result."""

    @property
    def verb(self) -> str:
        return verb_of(self.name, self.description[:40])

    @property
    def family(self) -> str:
        return FAMILY_OF.get(self.verb, self.verb)

    @cached_property
    def text(self) -> str:
        return "" if self.result is None else as_text(self.result)

    @cached_property
    def asked(self) -> str:
        return fold(as_text(self.arguments))

    @cached_property
    def outcome(self) -> Outcome:
        return self.marked or ("failed" if self._reports_failure(self.result) else "worked")

    @property
    def acted(self) -> bool:
        return self.verb != "read" and self.outcome == "worked"

    @property
    def took_effect(self) -> bool:
        """Our own feedback may say so: the result was rejected, or the call was a repeat."""
        return self.outcome == "worked" or (
            self.outcome == "rejected" and bool(_RAN.search(self.text))
        )

    @property
    def is_held(self) -> bool:
        """Whether it only prepared the action, which waits for someone or was a trial."""
        return bool(_HELD.search(fold(self.text[:500])) or '"dry_run": true' in self.asked)

    @cached_property
    def vouches_for_its_arguments(self) -> bool:
        """A look-up that finds a record shows that its key is real. Anything else only echoes."""
        if self.outcome != "worked" or self.verb not in ("read", ""):
            return False
        if not isinstance(self.result, dict):
            return isinstance(self.result, list) or len(self.text) > len(self.asked) + 15
        if any(_REPEATS_THE_REQUEST.intersection(key_words(str(key))[:1]) for key in self.result):
            return False
        is_hollow = any(value in ([], None) for value in self.result.values())
        news = (
            path
            for path, value in scalars(self.result)
            if value and fold(str(value)) not in self.asked
            if not is_status_key(str(path[-1]))
            or (path[-1] in ("status", "total") and not is_hollow)
        )
        return next(news, None) is not None

    def _reports_failure(self, result: Any, depth: int = 0) -> bool:
        if isinstance(result, str):
            # What a look-up fetched may well speak of failures further down.
            head = fold(result.strip()[:200]).partition("\n")[0]
            head = _QUOTED.sub("", re.split(r"(?<=\w{3})[.!] ", head)[0])
            return bool(_FAILURE.search(head)) and not _SUCCESS.search(head)
        if isinstance(result, list):
            return len(result) == 1 and depth < 3 and self._reports_failure(result[0], depth + 1)
        if not isinstance(result, dict):
            return result is False
        return any(self._is_bad_news(str(k), v, len(result), depth) for k, v in result.items())

    def _is_bad_news(self, key: str, value: Any, size: int, depth: int) -> bool:
        words = key_words(key)
        if not words:
            return False
        if words[0] in ("error", "err", "exception") or words == ("is", "error"):
            return bool(value) and str(value).lower() not in ("none", "null", "0", "no error")
        if value is False:
            is_its_verb = self.verb not in ("", "read") and words[-1].startswith(self.verb[:3])
            return words[-1] in _SAYS_IT_WORKED or is_its_verb
        if words in (("exit", "code"), ("returncode",), ("return", "code")):
            return bool(value)
        if words[-1] in _STATES and type(value) in (str, int) and (self.verb != "read" or size < 4):
            return bool(_FAILED_STATE.match(str(value).lower()))
        if value == 0 and words[0] in ("deleted", "updated", "affected", "matched", "row"):
            return size < 3
        is_all_it_says = size < 3 and (words[0] in ("message", "detail") or is_wrapper(key))
        return is_all_it_says and depth < 3 and self._reports_failure(decoded(value), depth + 1)


def witness_of(failed: Step, steps: list[Step]) -> Step | None:
    """A later look-up that shows the record which a call was to make, though it seemed to fail."""
    wanted, made = _values(failed.arguments), key_words(failed.name)[-1:]
    if failed.family not in ("make", "pay", "send") or len(wanted) < 2:
        return None
    earlier = {step.text for step in steps if step.position < failed.position}
    for step in (s for s in steps if s.position > failed.position and s.verb == "read"):
        if step.text not in earlier and set(made) <= set(key_words(step.name)):
            records = (_values([record, step.arguments]) for record in _objects(step.result))
            extras = (held - wanted for held in records if wanted < held)
            if any(not any(map(_UNDONE.match, extra)) for extra in extras):
                return step
    return None


def _values(data: Any) -> set[str]:
    return {fold(str(value)).removesuffix(".0") for _, value in scalars(data)}


def _objects(data: Any, depth: int = 0) -> Iterator[Any]:
    """The records of a result, which may lie in an envelope."""
    rows = [child for _, child in children(data)] if isinstance(data, dict | list) else []
    if isinstance(data, dict) and not any(isinstance(row, list) for row in rows):
        yield data
    elif depth < 3:
        for row in rows:
            yield from _objects(row, depth + 1)
