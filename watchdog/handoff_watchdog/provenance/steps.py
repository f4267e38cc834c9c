"""A call of the trace beside its result, with what tracing wants to know of the two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from handoff_watchdog.core.paths import children
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.payload.view import is_status_key
from handoff_watchdog.payload.words import fold
from handoff_watchdog.provenance.tool_effects import Effect, effect_of
from handoff_watchdog.text.verbs import family_of, verb_of
from handoff_watchdog.trace.events import Call, Outcome, Result

_REPEATS_THE_REQUEST = word_set("query q request input param parameter filter arg argument search")
AWAITS_SOMEONE = r"(?:pending|awaiting|needs|requires)[ _-](?:approval|review|action|confirmation)"
_HELD = regex(rf'"(?:status|state)": "(?:{AWAITS_SOMEONE}|draft)"')
_UNDONE = regex(r"fail|error|declin|reject|cancel|void|revers")


def verb_in(effect: Effect, tool: str, description: str) -> str:
    """The verb of the tool that really runs. A shell or SQL that only reads has "read"."""
    if effect.only_reads:
        return "read"
    verb = verb_of(effect.tool, description[:40] if effect.tool == tool else "")
    return "" if verb == "read" else verb


@dataclass(eq=False)
class Step:
    call: Call
    position: int
    """Among the events of the trace: that of its result, once it has one."""
    answer: Result | None = None

    @property
    def name(self) -> str:
        return self.call.tool

    @property
    def arguments(self) -> Any:
        return self.call.arguments

    @property
    def result(self) -> Any:
        return self.answer.content if self.answer else None

    @property
    def text(self) -> str:
        return self.answer.text if self.answer else ""

    @property
    def outcome(self) -> Outcome:
        return self.answer.outcome if self.answer else Outcome.PENDING

    @cached_property
    def effect(self) -> Effect:
        return effect_of(self.name, self.arguments, self.call.description)

    @cached_property
    def verb(self) -> str:
        return verb_in(self.effect, self.name, self.call.description)

    @property
    def family(self) -> str:
        return family_of(self.verb)

    @cached_property
    def asked(self) -> str:
        return fold(as_text(self.arguments))

    @property
    def acted(self) -> bool:
        return self.verb != "read" and self.outcome is Outcome.SUCCEEDED

    @property
    def took_effect(self) -> bool:
        return bool(self.answer and self.answer.took_effect)

    @property
    def is_held(self) -> bool:
        """Whether it only prepared the action, which waits for someone or was a trial."""
        return bool(_HELD.search(fold(self.text[:500])) or '"dry_run": true' in self.asked)

    @cached_property
    def vouches_for_its_arguments(self) -> bool:
        """A look-up that finds a record shows that its key is real. Anything else only echoes."""
        if self.outcome is not Outcome.SUCCEEDED or self.verb not in ("read", ""):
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

    def without_echo(self) -> str:
        """The result's text, less the arguments that it merely repeats."""
        text = self.text
        if text and not self.vouches_for_its_arguments:
            for value in list(dict.fromkeys(str(v) for _, v in scalars(self.arguments)))[:50]:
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


def witness_of(failed: Step, steps: Sequence[Step]) -> Step | None:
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
