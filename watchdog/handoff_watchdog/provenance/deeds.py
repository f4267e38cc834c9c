"""Whether a call is of the kind that could have done what a reply claims."""

import re

from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.words import tokens
from handoff_watchdog.provenance.statements import Statement
from handoff_watchdog.provenance.steps import Step
from handoff_watchdog.provenance.verbs import BACKS, FAMILY_OF, OPEN_ENDED

# A shell does these only by a command of that name, or by a script.
_BY_NAME = word_set("push commit merge")
_SCRIPT = re.compile(r"\.sh\b|\bmake |\brun |\bgh ")
_MOVES_MONEY = re.compile(r"money|payment|fund|certificate|voucher")
_FILES = word_set("submit file raise make issue place apply")
_PLAIN_WORDS = word_set("the your his her their and for with from has have been all that this")


def stem(verb: str) -> str:
    return verb.rstrip("ey")


def own_verb(step: Step) -> str:
    """An unfamiliar tool is named for what it does, unless it can do anything."""
    words = key_words(step.name.rpartition(".")[2])
    return step.verb or (words[0] if words and OPEN_ENDED.isdisjoint(words) else "")


def may_do(step: Step, claim: Statement) -> bool:
    verb, family = claim.verb, FAMILY_OF.get(claim.verb)
    if not step.verb and verb in _BY_NAME:
        return bool(verb in f"{step.name} {step.asked} {step.text}" or _SCRIPT.search(step.asked))
    if not family or not step.verb or step.family in (family, *BACKS[family]):
        return True
    # A mail that speaks of a cancellation cancels nothing.
    said = "" if step.family == "send" else step.asked
    about = f"{step.name} {step.call.description} {said} {step.text[:2000]}".lower()
    if claim.word in about or (family != "send" and re.search(rf"(?<![a-z]){stem(verb)}", about)):
        return True
    if family == "send":
        # An invitation or a refund goes out as part of something else. A mail does not.
        is_mail = verb in ("email", "forward", "reply", "text", "message")
        is_mail |= bool(re.search(r"\b(?:e?mail|message|reply)\b", claim.object))
        is_mail |= "draft" in step.name.lower()
        return not is_mail or (not claim.is_ours and "confirmation" in claim.clause)
    if family == "pay":
        # Cancelling or changing an order may pay money back.
        comes_with_it = not claim.is_ours and step.family in ("make", "change", "remove")
        is_a_move = verb == "transfer" and step.family != "remove"
        return comes_with_it or is_a_move or bool(_MOVES_MONEY.search(step.name.lower()))
    is_named = set(key_words(step.name)).intersection(tokens(claim.clause))
    return step.family == "send" and family == "make" and bool(is_named or verb in _FILES)


def is_named_for(step: Step, claim: Statement) -> bool:
    """As `cancel_order` is for "cancelled", and `create_transfer` for "transferred"."""
    words = key_words(step.name.rpartition(".")[2])
    if not claim.verb:
        return bool(words) and len(words[0]) > 3 and claim.word.startswith(words[0])
    return step.verb == claim.verb or (step.verb == "create" and words[-1] == claim.verb)


def is_about(step: Step, claim: Statement) -> bool:
    """Whether the call names the claim's verb, or what it was done to."""
    about = f"{step.name} {step.call.description} {step.asked} {step.text[:2000]}".lower()
    words = [w for w in key_words(claim.object) if len(w) > 2 and w not in _PLAIN_WORDS]
    return not words or any(word[:4] in about for word in (stem(claim.verb), *words))
