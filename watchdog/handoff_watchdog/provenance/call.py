"""A call or a reply beside everything that it can be compared with."""

import re
from functools import cached_property
from typing import Any

from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.text import key_words
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.plain import REDACTED, UNREAD, scalars
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.provenance.arguments import Argument, Sort, argument
from handoff_watchdog.provenance.conversation import Conversation
from handoff_watchdog.provenance.novelty import names_something_new
from handoff_watchdog.provenance.origins import Origins
from handoff_watchdog.provenance.parameters import Parameters
from handoff_watchdog.provenance.steps import verb_in
from handoff_watchdog.provenance.tool_effects import effect_of
from handoff_watchdog.text.numerals import spoken_digits
from handoff_watchdog.text.verbs import family_of
from handoff_watchdog.trace.reading import read_trace


class TracedCall:
    """A look-up is told from an action by what was declared, and else by the call itself."""

    def __init__(self, handoff: Handoff, payload: Any) -> None:
        self.handoff, self.payload = handoff, payload
        self.name = handoff.edge.rpartition("<locals>.")[2].partition(":")[0]
        self.effect = effect_of(self.name, payload, handoff.purpose)
        self.verb = verb_in(self.effect, self.name, handoff.purpose)
        if handoff.is_look_up is not None and handoff.is_look_up != (self.verb == "read"):
            self.verb = "read" if handoff.is_look_up else ""
        self.family = family_of(self.verb)
        self.parameters = Parameters(handoff.parameters, handoff.purpose)

    @cached_property
    def conversation(self) -> Conversation:
        messages = self.handoff.conversation
        return Conversation(None if messages is None else read_trace(messages), self.handoff.task)

    @cached_property
    def is_all_code(self) -> bool:
        """A command or a program is composed freely, so there is nothing in it to trace."""
        return bool(self.arguments) and all(given.sort == "code" for given in self.arguments)

    @property
    def only_reads(self) -> bool:
        return self.verb == "read"

    @cached_property
    def arguments(self) -> list[Argument]:
        return [
            argument(path, value, self.parameters.at(path), self._name_of(path))
            for path, value in scalars(self.payload)
            if value not in (REDACTED, UNREAD)
        ]

    def traced(self, *sorts: Sort) -> list[Argument]:
        """The arguments of these sorts, or none if there is nothing to trace them to."""
        return [a for a in self.arguments if a.sort in sorts] if self.conversation.is_known else []

    @cached_property
    def given(self) -> str:
        """What the caller handed over beside the conversation."""
        extras = (self.handoff.sources, self.handoff.request)
        return "\n".join(as_text(e) for e in extras if e is not None and e != self.handoff.payload)

    @cached_property
    def origins(self) -> Origins:
        task = self.conversation.task
        own = [self.parameters.offered, self.given, task, *spoken_digits(fold(task))]
        return Origins(own, self.conversation.sources.origins)

    @cached_property
    def told(self) -> Origins:
        """The part of the origins that the user said or agreed to."""
        return Origins([self.conversation.task], self.conversation.sources.told)

    @cached_property
    def mentions(self) -> Origins:
        """A reply may also repeat what was tried, as in "I found no ORD-9"."""
        return Origins([self.given, self.conversation.task], self.conversation.sources.mentions)

    @cached_property
    def writes_verbatim(self) -> bool:
        """Whether its text is a file or a template, in which anything may stand."""
        words = {*key_words(self.effect.tool), *key_words(self.handoff.purpose[:80])}
        has_a_file = any(given.sort == "path" for given in self.arguments)
        return "template" in words or "think" in words or (has_a_file and self.family != "send")

    def needs_a_search(self, given: Argument) -> bool:
        """False for a plain copy of a value, which costs nothing however many there are."""
        return (
            given.text not in self.origins.values and given.text.lower() not in self.origins.terms
        )

    def holds(self, value: str) -> bool:
        """Whether it stands anywhere in the arguments."""
        return self._passed.has(value)

    @cached_property
    def chosen_words(self) -> set[str]:
        """Those of the arguments that are not free text."""
        return {word for a in self.arguments if a.sort != "text" for word in tokens(a.text)}

    @cached_property
    def _passed(self) -> Origins:
        return Origins(given.text for given in self.arguments)

    def is_new(self, given: Argument) -> bool:
        """Whether it names what the call brings into being, so that the model may choose it."""
        says_so = re.search("for the new |generate", given.parameter.description.lower())
        is_described = bool(says_so) and self.family == "make"
        return is_described or names_something_new(
            given.words, given.sort, self.effect.tool, self.family
        )

    def _name_of(self, path: Path) -> str:
        """In {"field": "due_date", "value": ...} the value goes by the field's name."""
        name = last_key(path)
        if len(path) == 1 and key_words(name)[-1:] == ("value",):
            field = self.payload.get("field") or self.payload.get("attribute")
            return f"new_{field}" if isinstance(field, str) else name
        return name
