"""A call or a reply beside everything that it can be compared with."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.plain import REDACTED, UNREAD
from handoff_watchdog.payload.words import tokens
from handoff_watchdog.provenance.arguments import Argument, Sort, argument
from handoff_watchdog.provenance.conversation import Conversation
from handoff_watchdog.provenance.figures import spoken_digits
from handoff_watchdog.provenance.origins import Origins
from handoff_watchdog.provenance.parameters import Parameters
from handoff_watchdog.provenance.steps import as_text, scalars
from handoff_watchdog.provenance.verbs import FAMILY_OF, verb_of

_CHOSEN_BY_THE_CALLER = word_set("idempotency correlation trace nonce dedupe dedup output")
_CREATES = word_set("create new register generate insert make save")
_KEYS = word_set("id new key code sku name slug number")
_A_PATH = re.compile(r"[^\s/.]*[/.]\S*")
_TARGETS = word_set("new destination dest dst target to output out")


class Call:
    def __init__(self, handoff: Handoff, payload: Any) -> None:
        self.handoff, self.payload = handoff, payload
        self.name = handoff.edge.rpartition("<locals>.")[2].partition(":")[0]
        self.verb = verb_of(self.name, handoff.purpose[:40])
        self.family = FAMILY_OF.get(self.verb, self.verb)
        self.parameters = Parameters(handoff.parameters, handoff.purpose)
        self.conversation = Conversation(handoff.conversation, handoff.task)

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
        said = (source.text for source in self.conversation.sources)
        spoken = spoken_digits(self.conversation.asked)
        return Origins([self.parameters.offered, self.given, *self._established, *said, *spoken])

    @cached_property
    def told(self) -> Origins:
        """The part of the origins that the user said or agreed to."""
        return Origins([self.conversation.words_of("user", "agreed")])

    @cached_property
    def mentions(self) -> Origins:
        """A reply may also repeat what was tried, as in "I found no ORD-9"."""
        tried = (f"{as_text(step.arguments)} {step.text}" for step in self.conversation.steps)
        return Origins([self.given, *(source.text for source in self.conversation.said), *tried])

    @cached_property
    def writes_verbatim(self) -> bool:
        """Whether its text is a file or a template, in which anything may stand."""
        words = {*key_words(self.name), *key_words(self.handoff.purpose[:80])}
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
        return is_described or _is_new(given.words, given.sort, self.name, self.family)

    @property
    def _established(self) -> Iterator[str]:
        """The names that earlier calls chose for what they made, and the paths that opened."""
        for step in (step for step in self.conversation.answered if step.outcome == "worked"):
            for path, value in scalars(step.arguments):
                words, text = key_words(last_key(path)), str(value)
                if not step.family and words[-1:] in (("command",), ("cmd",)):
                    yield text
                elif "@" not in text and "://" not in text:
                    sort: Sort = "path" if _A_PATH.fullmatch(text[:300]) else "id"
                    has_opened = sort == "path" and step.vouches_for_its_arguments
                    if has_opened or (step.acted and _is_new(words, sort, step.name, step.family)):
                        yield text

    def _name_of(self, path: Path) -> str:
        """In {"field": "due_date", "value": ...} the value goes by the field's name."""
        name = last_key(path)
        if len(path) == 1 and key_words(name)[-1:] == ("value",):
            field = self.payload.get("field") or self.payload.get("attribute")
            return f"new_{field}" if isinstance(field, str) else name
        return name


def _is_new(words: tuple[str, ...], sort: Sort, tool: str, family: str) -> bool:
    named = key_words(tool.rpartition(".")[2])
    is_a_request_id = words == ("request", "id") and family != "read" and "request" not in named
    if is_a_request_id or _CHOSEN_BY_THE_CALLER.intersection(words):
        return True
    if sort == "secret":
        return "new" in words or (family == "make" and "password" in words)
    if sort == "path":
        takes_a_file = {"upload", "attach", "copy", "cp", "open"}.intersection(named)
        return bool(_TARGETS.intersection(words)) or (family == "make" and not takes_a_file)
    if family != "make":
        return False
    if _CREATES.isdisjoint(named):
        return words[-1:] == ("name",)
    own = tuple(word for word in words if word not in _KEYS)
    return not own or own == named[-len(own) :] or own in (("username",), ("reference",))
