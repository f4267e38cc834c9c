"""Chat-completions messages, sorted into what can be an origin and what cannot."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from handoff_watchdog.core.text import word_set
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.provenance.steps import Outcome, Step, as_text, decoded, scalars
from handoff_watchdog.provenance.verbs import FAMILY_OF, READS

Speaker = Literal["user", "system", "agreed", "tool"]

_OUR_FEEDBACK = re.compile(
    r"Rejected by a check on |Handoff on edge .{1,120} (?:was rejected|could not be checked)"
)
_AGREES = re.compile(
    r"\b(?:yes|yeah|yep|yup|ok(?:ay)?|sure|correct|right|confirm\w*|proceed|agreed?|approved?"
    r"|go (?:ahead|for|with|on)|do (?:it|that|so)|please do|sounds?|looks? (?:good|fine)|works"
    r"|perfect|great|fine|good|exactly|absolutely|alright|deal|lgtm|accept|let['’]?s|i['’]ll take"
    r"|(?:that|this|first|second|third|last|\w+er|\w+est) (?:one|option|slot)|option \w|both"
    r"|(?:send|book|use|take|ship) (?:it|that|them|those)|that['’]s (?:it|the one|her|him)"
    r"|si|vale|claro|dale|oui|d['’]accord|ja|genau|gerne|passt|sim|certo|va bene|tak|evet|да)\b"
    r"|^\W*(?:y|\d)\W*$|好|是的|可以|确认|はい|お願い|네|👍"
)
_DEMURS = re.compile(
    r"^\W*(?:no|nope|nein|non|nao|wait|hmm+)\b(?! (?:problem|worries))|^\W*不"
    r"|(?:\bnot|n['’]t) (?:\w+ )?(?:sure|right|correct|know|it|ok|good|confirm|agree)\b|\bwrong\b"
)
_ENGLISH = word_set(
    "the to for and of my is on with it you please at this that from what can in i"
).union(FAMILY_OF, READS)
_FOREIGN = word_set(
    "el la los las de del que y por para mi un una le les des du et pour je mon au der die das "
    "und fur ich bitte ein eine den o os da em com il di che per het een van voor ik w na ve bir"
)
_TURNS_IN_A_REQUEST = 4


@dataclass(frozen=True, slots=True)
class Source:
    """Words that a value may be taken from."""

    speaker: Speaker
    text: str
    position: int


def agrees(answer: str) -> bool:
    opening = fold(answer[:300])
    return bool(_AGREES.search(opening)) and not _DEMURS.search(opening[:80])


class Conversation:
    def __init__(self, messages: Sequence[Mapping[str, Any]] | None, task: str = "") -> None:
        self.said: list[Source] = [Source("user", task, -1)] if task else []
        self.steps: list[Step] = []
        self._waiting: dict[str, Step] = {}
        self._proposals: list[Source] = []
        self._spoken: list[tuple[int, str]] = []
        for position, message in enumerate(messages or ()):
            if isinstance(message, Mapping):
                self._read(message, position)
        self.is_known = messages is not None or bool(task)

    def words_of(self, *speakers: Speaker) -> str:
        return "\n".join(source.text for source in self.said if source.speaker in speakers)

    @cached_property
    def asked(self) -> str:
        """All that the user said, without case or accents."""
        return fold(self.words_of("user"))

    @cached_property
    def request(self) -> str:
        """What the user said last, back to the latest message that is more than a yes."""
        latest: list[str] = []
        for source in reversed(self.said):
            if source.speaker == "user":
                latest.append(fold(source.text))
                if len(source.text) > 40 or not agrees(source.text):
                    break
        return "\n".join(reversed(latest))

    @cached_property
    def last_asked(self) -> int:
        return max((s.position for s in self.said if s.speaker == "user"), default=-1)

    def asked_since(self, position: int) -> str:
        said = (s.text for s in self.said if s.speaker == "user" and s.position >= position)
        return fold("\n".join(said))

    def open_request(self, tool: str) -> str:
        """What the user has said since this tool, or any action, last served them."""
        served = (s for s in self.answered if s.position < self.last_asked)
        ends = (s.position for s in served if s.name == tool or s.acted)
        latest = [s.position for s in self.said if s.speaker == "user"][-_TURNS_IN_A_REQUEST:]
        return self.asked_since(max([*ends, *latest[:1]], default=-1))

    def was_shown(self, value: str, since: int = -1) -> bool:
        """Whether the agent put it to the user, who has answered since."""
        shown = (text for position, text in self._spoken if since < position < self.last_asked)
        return any(fold(value).lstrip("#") in fold(text) for text in shown)

    @cached_property
    def is_english(self) -> bool:
        """Words for days and amounts are read in English only."""
        words = tokens(self.asked[-2000:])
        is_latin = sum(word.isascii() for word in words) >= 0.8 * len(words)
        return is_latin and sum(w in _ENGLISH for w in words) > sum(w in _FOREIGN for w in words)

    @cached_property
    def answered(self) -> list[Step]:
        return [step for step in self.steps if step.outcome in ("worked", "failed")]

    @cached_property
    def sources(self) -> list[Source]:
        returned = (Source("tool", _without_echo(step), step.position) for step in self.answered)
        return sorted([*self.said, *returned], key=lambda source: source.position)

    def _read(self, message: Mapping[str, Any], position: int) -> None:
        role, content = message.get("role"), _joined(message.get("content"))
        text = "" if content is None else as_text(content)
        is_ours = bool(message.get("rejected") or _OUR_FEEDBACK.search(text, 0, 400))
        if role in ("tool", "function"):
            step = self._step_answered_by(message, position)
            step.result, step.marked = decoded(content), _marked(message, is_ours)
        elif role in ("assistant", "ai", "model"):
            if text and not is_ours:
                self._proposals.append(Source("agreed", text, position))
                self._spoken.append((position, text))
            for step_id, step in _calls_in(message, position):
                self.steps.append(step)
                self._waiting[step_id] = step
        elif is_ours:
            self._proposals = []
        elif role in ("system", "developer"):
            self.said.append(Source("system", text, position))
        else:
            self.said += self._proposals[-1:] if self._proposals and agrees(text) else []
            if not (position < 3 and self.said[:1] == [Source("user", text, -1)]):
                self.said.append(Source("user", text, position))
            self._proposals = []

    def _step_answered_by(self, message: Mapping[str, Any], position: int) -> Step:
        name = str(message.get("name") or "")
        step = self._waiting.pop(str(message.get("tool_call_id") or name), None)
        if step is None and self._waiting and not message.get("tool_call_id"):
            step = self._waiting.popitem()[1]
        if step is None:
            step = Step(name, {}, position)
            self.steps.append(step)
        step.position = position
        return step


def _marked(message: Mapping[str, Any], is_ours: bool) -> Outcome | None:
    if is_ours:
        return "rejected"
    return "failed" if message.get("is_error") or message.get("status") == "error" else None


def _calls_in(message: Mapping[str, Any], position: int) -> Iterator[tuple[str, Step]]:
    calls = message.get("tool_calls") or [message.get("function_call")]
    for call in calls if isinstance(calls, list | tuple) else ():
        if isinstance(call, Mapping):
            inner = call["function"] if isinstance(call.get("function"), Mapping) else call
            name, description = str(inner.get("name") or ""), str(inner.get("description") or "")
            arguments = decoded(inner.get("arguments", inner.get("args", {})))
            yield str(call.get("id") or name), Step(name, arguments, position, description)


def _joined(content: Any) -> Any:
    """The text of a message that comes in parts."""
    if not isinstance(content, list) or not content:
        return content
    if not all(isinstance(part, Mapping) and "type" in part for part in content):
        return content
    texts = [part["text"] for part in content if isinstance(part.get("text"), str)]
    return "\n".join(texts) if texts else content


def _without_echo(step: Step) -> str:
    if step.vouches_for_its_arguments or not step.text:
        return step.text
    text = step.text
    for value in list(dict.fromkeys(str(value) for _, value in scalars(step.arguments)))[:50]:
        if 1 < len(value) < 300 and value.lower() in text.lower():
            text = _without(value, text)
    return text


def _without(value: str, text: str) -> str:
    """Whole occurrences only: "No ORD-9, try ORD-91" still offers ORD-91."""
    lowered, value = text.lower(), value.lower()
    text = text if len(text) == len(lowered) else lowered
    kept, start, at = [], 0, lowered.find(value)
    while at >= 0:
        end = at + len(value)
        if not lowered[at - 1 : at].isalnum() and not lowered[end : end + 1].isalnum():
            kept.append(text[start:at])
            start = end
        at = lowered.find(value, end)
    return " ".join([*kept, text[start:]])
