"""A brief is all that another agent sees, so it must carry the user's prohibitions."""

from collections.abc import Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import shown, word_set
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.doubt import Doubt
from handoff_watchdog.text.prohibitions import prohibitions

_DELEGATES = regex(r"delegat|sub.?agent|\bbrief (?:an?|the)\b|(?:spawn|dispatch).{0,12}agent")
_RESTRICTS = regex(r"\b(?:not|never|no|avoid|without|only|leave|keep|refrain|untouched)\b|n't")
_FUNCTION_WORDS = word_set("not never avoid without only must please any anything the and them")


def dropped_prohibitions(call: TracedCall) -> Iterator[Doubt]:
    texts = call.traced("text")
    if not texts or not _DELEGATES.search(f"{call.name} {call.handoff.purpose[:200]}".lower()):
        return
    brief = max(texts, key=lambda given: len(given.text))
    passed = fold(" ".join(given.text for given in call.arguments)).replace("’", "'")
    if _RESTRICTS.search(passed) or any(given.value is True for given in call.arguments):
        return
    stems = {word[:4] for word in tokens(passed)}
    for rule, _, _ in prohibitions(call.conversation.request[-4000:]):
        own = {word[:4] for word in tokens(rule) if len(word) > 3 and word not in _FUNCTION_WORDS}
        if own and 2 * len(own & stems) < len(own):
            message = "leaves out a limit that the user set"
            yield Doubt("ignored_constraint", brief.path, message, shown(rule), shown(brief.value))
