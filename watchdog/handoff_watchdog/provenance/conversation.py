"""A trace, sorted into what can be an origin and what cannot."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.words import fold
from handoff_watchdog.provenance.novelty import established_by
from handoff_watchdog.provenance.origins import Origins
from handoff_watchdog.provenance.steps import Step
from handoff_watchdog.text.language import is_english
from handoff_watchdog.text.numerals import spoken_digits
from handoff_watchdog.trace.events import Call, Event, Outcome, Result, Said
from handoff_watchdog.trace.trace import Trace

Voice = Literal["user", "system", "agreed"]

_AGREES = regex(
    r"\b(?:yes|yeah|yep|yup|ok(?:ay)?|sure|correct|right|confirm\w*|proceed|agreed?|approved?"
    r"|go (?:ahead|for|with|on)|do (?:it|that|so)|please do|sounds?|looks? (?:good|fine)|works"
    r"|perfect|great|fine|good|exactly|absolutely|alright|deal|lgtm|accept|let['’]?s|i['’]ll take"
    r"|(?:that|this|first|second|third|last|\w+er|\w+est) (?:one|option|slot)|option \w|both"
    r"|(?:send|book|use|take|ship) (?:it|that|them|those)|that['’]s (?:it|the one|her|him)"
    r"|si|vale|claro|dale|oui|d['’]accord|ja|genau|gerne|passt|sim|certo|va bene|tak|evet|да)\b"
    r"|^\W*(?:y|\d)\W*$|好|是的|可以|确认|はい|お願い|네|👍"
)
_DEMURS = regex(
    r"^\W*(?:no|nope|nein|non|nao|wait|hmm+)\b(?! (?:problem|worries))|^\W*不"
    r"|(?:\bnot|n['’]t) (?:\w+ )?(?:sure|right|correct|know|it|ok|good|confirm|agree)\b|\bwrong\b"
)
_TURNS_IN_A_REQUEST = 4
# Values are traced through the whole conversation. What the user means is read from its opening
# and its end only, so that a step costs the same however long the conversation has grown.
_OPENING_TURNS, _RECENT_TURNS, _RECENT_STEPS = 3, 40, 50


@dataclass(frozen=True, slots=True)
class Source:
    """Words that a value may be taken from. The agent's count once the user has agreed to them."""

    speaker: Voice
    text: str
    position: int


def agrees(answer: str) -> bool:
    opening = fold(answer[:300])
    return bool(_AGREES.search(opening)) and not _DEMURS.search(opening[:80])


class Sources:
    """The view of a trace that tracing rests on."""

    def __init__(self) -> None:
        self.origins = Origins()
        self.told = Origins()
        """The part of the origins that the user said or agreed to."""
        self.mentions = Origins()
        """The origins, and all that was tried, which a reply may repeat: "I found no ORD-9"."""
        self.opening: list[Source] = []
        self.recent: deque[Source] = deque(maxlen=_RECENT_TURNS)
        self.steps: deque[Step] = deque(maxlen=_RECENT_STEPS)
        self.spoken: deque[tuple[int, str]] = deque(maxlen=_RECENT_TURNS)
        self._waiting: dict[Call, Step] = {}
        self._proposal: Source | None = None
        self._position = -1

    def read(self, event: Event) -> None:
        self._position += 1
        if isinstance(event, Said):
            self._hear(event)
        elif isinstance(event, Call):
            self._waiting[event] = Step(event, self._position)
            self.steps.append(self._waiting[event])
            self.mentions.add(as_text(event.arguments))
        elif isinstance(event, Result):
            step = self._waiting.pop(event.call, None) or Step(event.call, 0)
            step.position, step.answer = self._position, event
            self.mentions.add(event.text)
            if event.outcome is Outcome.SUCCEEDED:
                self.origins.add("\n".join(established_by(step)))
            if event.outcome is not Outcome.REJECTED:
                self.origins.add(step.without_echo())

    def _hear(self, said: Said) -> None:
        if said.speaker == "agent":
            self._proposal = Source("agreed", said.text, self._position)
            self.spoken.append((self._position, said.text))
        elif said.speaker == "system":
            self._add(Source("system", said.text, self._position))
        else:
            proposal, self._proposal = self._proposal, None
            if said.speaker == "user":
                if proposal and agrees(said.text):
                    self._add(proposal)
                self._add(Source("user", said.text, self._position))
                self.origins.add("\n".join(spoken_digits(fold(said.text))))

    def _add(self, source: Source) -> None:
        (self.opening if len(self.opening) < _OPENING_TURNS else self.recent).append(source)
        self.origins.add(source.text)
        self.mentions.add(source.text)
        if source.speaker != "system":
            self.told.add(source.text)


class Conversation:
    """What one call or reply is compared with: a trace as it stands now, and the run's task."""

    def __init__(self, trace: Trace | None, task: str = "") -> None:
        self.is_known = trace is not None or bool(task)
        self.trace = trace or Trace()
        self.sources = self.trace.view(Sources)
        self.said = [*self.sources.opening, *self.sources.recent]
        self.task = "" if any(s.text == task for s in self.sources.opening) else task
        """The run's task, unless the trace opens with it anyway."""
        if self.task:
            self.said.insert(0, Source("user", task, -1))
        self.steps = list(self.sources.steps)

    def words_of(self, *speakers: Voice) -> str:
        return "\n".join(source.text for source in self.said if source.speaker in speakers)

    @cached_property
    def asked(self) -> str:
        """What the user said, without case or accents."""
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
        shown = (
            text for position, text in self.sources.spoken if since < position < self.last_asked
        )
        return any(fold(value).lstrip("#") in fold(text) for text in shown)

    @cached_property
    def is_english(self) -> bool:
        """Words for days and amounts are read in English only."""
        return is_english(self.asked)

    @cached_property
    def answered(self) -> list[Step]:
        return [step for step in self.steps if step.outcome in (Outcome.SUCCEEDED, Outcome.FAILED)]
