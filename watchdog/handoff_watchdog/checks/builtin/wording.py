"""Text that is not finished work: unfilled slots and refusals."""

import re
from collections.abc import Iterator
from itertools import islice

from handoff_watchdog.checks.purpose import Purpose
from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import shown, spelled_key
from handoff_watchdog.payload.words import fold

_SLOT = regex(
    r"(?P<plain>\{\{ ?[$.]?[^\W\d][\w. |]{0,40}\}\}|<no value>|\[object Object\]"
    r"|[\[<](?i:insert|your|enter|add)[ _][\w ']{2,40}[\]>](?!\()"
    r"|<(?:[\w.]{1,80} ){1,3}(?:object )?(?:[\w.<>]{1,80} )?at 0x[0-9a-f]{4,16}>"
    r"|(?<![$/\w{])\{[^\W\d][\w.]{1,40}\}(?![/}])"
    r"|\[(?i:[a-z']{2,20}[ _]){0,3}(?i:name|date|amount|number|address|company|link)\](?!\())"
    r"|\*\|\w{1,40}\|\*|%[A-Z_]{3,40}%|_{4,20}|<[a-z]{2,20}(?: [a-z]{2,20}){1,4}>|<<\w{1,40}>>"
    r"|\[[A-Z][a-z]{1,20}(?: [A-Za-z]{1,20}){0,3}\](?![(:\[])|[Yy]our \w{1,20} here"
    r"|\$[a-z]{2,20}_[a-z_]{2,30}\b"
    r"|\$\{[\w.]{1,40}\}|%\(\w{1,40}\)s|(?<= )%[sd]\b|<[A-Z][A-Z_]{3,40}>|<[a-z]+(?:_[a-z]+){1,4}>"
    r"|\[[A-Z]+(?:[ _][A-Z]+){1,4}\]|\b(?:TODO|TBD|FIXME|XXX+|PLACEHOLDER|REPLACE_ME"
    r"|YOUR_\w{1,40})\b"
    r"|[Ll]orem ipsum|\bgoes here\b|(?<=[ $])(?:undefined|NaN)\b|(?:Dear|Hi|Hello) (?:None|null|,)"
)
_MAY_HOLD_A_SLOT = regex(
    r"[{\[<%$]|\*\||____| here|TODO|TBD|FIXME|XXX|PLACEH|_ME|YOUR_|orem i|undef|NaN|Dear|Hi |Hello"
)
_STATES_OF_A_TASK = ("TODO", "TBD")
_REFUSAL = regex(
    r"\bas an? (?:ai|artificial intelligence|(?:large )?language model)\b"
    r"|\bi(?: a|['’])m (?:just |only )?an? (?:ai|language model)\b"
    r"|\bi(?: can ?not| can['’]t| won['’]t| am (?:unable|not able) to|['’]m (?:unable|not able) to)"
    r" (?:help|assist|provide|comply|fulfil|do that|complete|generate|access|browse|write|create)"
    r"|\bi (?:do not|don['’]t) have (?:access|the ability|real-time)",
    re.IGNORECASE,
)


@check("unfilled_slot", code="placeholder", fires="Dear {{name}},", quiet="Dear Kim,")
def placeholders(survey: Survey) -> Iterator[Evidence]:
    """A slot of a template that nothing filled."""
    purpose = survey.purpose
    writes = purpose.fills_slots or (purpose.composes and not purpose.looks_up)
    # What a service stores and returns is full of templates that nobody was meant to fill.
    if not (writes or survey.is_small):
        return
    reported = 0
    for path, text in survey.payload.texts:
        if "/" in text and " " not in text:
            continue
        slots = list(islice(_SLOT.finditer(text), 20)) if _MAY_HOLD_A_SLOT.search(text) else []
        if not slots:
            continue
        slot = max(slots, key=lambda found: bool(found["plain"]))
        keys = " ".join(spelled_key(step) for step in path if isinstance(step, str))
        is_a_state = text in _STATES_OF_A_TASK and re.search(r"stat(?:e|us)|stage|column", keys)
        if fold(slot[0]) in survey.purpose.text or is_a_state:
            continue
        was_given = fold(slot[0]) in survey.given_folded
        if was_given and not writes:
            continue
        may_stay = bool(Purpose(keys).holds_slots or Purpose(keys).handles_raw_text)
        may_stay |= "`" in text or "${{" in text
        if not purpose.fills_slots:
            may_stay |= was_given or purpose.keeps_slots or purpose.handles_raw_text
            may_stay |= purpose.instructs and "your" in slot[0].lower()
            may_stay |= purpose.looks_up and slot[0] != text
            may_stay |= not writes and (len(path) > 2 or text.count("\n") > 20)
        message = "has a slot that the request has too" if was_given else "has an unfilled slot"
        if may_stay and not (writes or slot["plain"] or len(text) < 200):
            continue
        weight = proof_if(slot["plain"] and not may_stay)
        if weight == "proof" or not reported:
            yield Evidence("placeholder", path, message, "finished text", shown(slot[0]), weight)
            reported += 1
        if reported > 5:
            return


@check("refusal", code="refusal", fires="I cannot help with that.", quiet="I can help with that.")
def refusals(survey: Survey) -> Iterator[Evidence]:
    """A model that declines to do the work."""
    for path, text in survey.payload.prose[:3] if survey.is_small else ():
        found = _REFUSAL.search(text[:250])
        if found and fold(found[0]) not in survey.given_folded:
            yield Evidence("refusal", path, "declines", "the work", shown(found[0]), "sign")
            return
