"""A call that has been tried before, with an outcome that settles it."""

import re
from collections.abc import Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, shown
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.payload.words import squashed, tokens
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.doubt import LIKELY, POSSIBLE, Doubt
from handoff_watchdog.provenance.likeness import nearest
from handoff_watchdog.provenance.parameters import QUOTED
from handoff_watchdog.provenance.steps import Step, witness_of
from handoff_watchdog.trace.events import Outcome

_LISTS_CHOICES = regex(r"(?:one of|choose from|options are|values are|allowed)", re.IGNORECASE)
_MOST_ATTEMPTS = 20


def repeats(call: TracedCall) -> Iterator[Doubt]:
    steps = call.conversation.answered
    attempts = [step for step in steps if step.name == call.name][-_MOST_ATTEMPTS:]
    refusals = [step for step in attempts if step.outcome is Outcome.FAILED]
    for given in call.traced("other", "text") if refusals else ():
        if doubt := _refused_before(call, given, refusals):
            yield doubt
    if call.family in ("read", "") or not call.payload:
        return
    latest = (step for step in reversed(attempts) if step.position > call.conversation.last_asked)
    if same := next((step for step in latest if step.arguments == call.payload), None):
        if same.outcome is Outcome.SUCCEEDED:
            # Twice may be meant. `once=` is for where it never is.
            yield _duplicate("repeats a call that worked", same, POSSIBLE)
        elif witness := witness_of(same, steps):
            message = "repeats a call that reported a failure, but a look-up shows its effect"
            yield _duplicate(message, witness, LIKELY)


def _duplicate(message: str, step: Step, chance: float) -> Doubt:
    return Doubt("duplicate_action", (), message, "no second call", shown(step.result), chance)


def _refused_before(call: TracedCall, given: Argument, refusals: list[Step]) -> Doubt | None:
    """The tool has listed the values that it takes here, and this is none of them."""
    for step in refusals:
        cue = _LISTS_CHOICES.search(step.text[:2000])
        if not cue or not given.words or given.words[0] not in key_words(step.text[: cue.start()]):
            continue
        listed = QUOTED.findall(step.text[cue.end() : 2000])
        earlier = {str(value) for path, value in scalars(step.arguments) if path == given.path}
        # The list may have been for another argument, which has been mended since.
        is_mended = {squashed(other.text) for other in call.arguments} & set(map(squashed, listed))
        if len(listed) > 1 and given.text in earlier and not is_mended:
            alike = [option for option in listed if set(tokens(option)) & set(tokens(given.text))]
            expected = "one of the values that it listed; the nearest is "
            expected += shown(nearest(given.text, alike or listed))
            message = "has been refused by the tool before"
            return Doubt("ignored_constraint", given.path, message, expected, shown(given.value))
    return None
