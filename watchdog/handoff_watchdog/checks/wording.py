"""Text that is not finished work: unfilled slots and refusals."""

import re
from collections.abc import Iterator
from itertools import islice

from handoff_watchdog.checks.orders import is_reported
from handoff_watchdog.checks.survey import HANDLES_RAW_TEXT, QUOTES_PEOPLE, Survey, stems
from handoff_watchdog.checks.values import fold
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.text import shown, spelled_key

_SLOT = re.compile(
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
_MAY_HOLD_A_SLOT = re.compile(
    r"[{\[<%$]|\*\||____| here|TODO|TBD|FIXME|XXX|PLACEH|_ME|YOUR_|orem i|undef|NaN|Dear|Hi |Hello"
)
_HOLDS_SLOTS = "templat pattern format prompt macro locali placeholder canned i18n"
_KEY_OF_A_TEMPLATE = stems(_HOLDS_SLOTS)
_KEEPS_SLOTS = stems(f"{_HOLDS_SLOTS} example blank reusab redact anonymi mask")
_FILLS_SLOTS = stems(r"(?<!to\s)fill render personali populat substitut")
_RETRIEVES = stems(
    r"search retriev fetch get\b list read look page describ information return\sthe\stext"
)
_RETRIEVES_WRITING = stems(rf"{QUOTES_PEOPLE} issue bug\b")
_INSTRUCTS = stems(r"explain how\b instruct guide tutorial docs\b")
_STATES_OF_A_TASK = ("TODO", "TBD")
_REFUSAL = re.compile(
    r"\bas an? (?:ai|artificial intelligence|(?:large )?language model)\b"
    r"|\bi(?: a|['’])m (?:just |only )?an? (?:ai|language model)\b"
    r"|\bi(?: can ?not| can['’]t| won['’]t| am (?:unable|not able) to|['’]m (?:unable|not able) to)"
    r" (?:help|assist|provide|comply|fulfil|do that|complete|generate|access|browse|write|create)"
    r"|\bi (?:do not|don['’]t) have (?:access|the ability|real-time)",
    re.IGNORECASE,
)


def placeholders(survey: Survey) -> Iterator[Evidence]:
    reported = 0
    for path, text in survey.payload.texts:
        slots = list(islice(_SLOT.finditer(text), 20)) if _MAY_HOLD_A_SLOT.search(text) else []
        if not slots:
            continue
        slot = max(slots, key=lambda found: bool(found["plain"]))
        keys = " ".join(spelled_key(step) for step in path if isinstance(step, str))
        is_a_state = text in _STATES_OF_A_TASK and re.search(r"stat(?:e|us)|stage|column", keys)
        if fold(slot[0]) in survey.purpose or is_a_state:
            continue
        was_given = fold(slot[0]) in survey.given_folded
        must_fill = survey.is_for(_FILLS_SLOTS)
        may_stay = bool(_KEY_OF_A_TEMPLATE.search(keys) or HANDLES_RAW_TEXT.search(keys))
        may_stay |= "`" in text
        if not must_fill:
            may_stay |= was_given or survey.is_for(_KEEPS_SLOTS) or survey.is_for(HANDLES_RAW_TEXT)
            may_stay |= survey.is_for(_INSTRUCTS) and "your" in slot[0].lower()
            is_fetched = survey.is_for(_RETRIEVES) and slot[0] != text
            if is_fetched and survey.is_for(_RETRIEVES_WRITING) and is_reported(text, slot.start()):
                continue
            may_stay |= is_fetched and "{{" not in slot[0]
        message = "has a slot that the request has too" if was_given else "has an unfilled slot"
        weight = proof_if(slot["plain"] and not may_stay)
        if weight == "proof" or not reported:
            yield Evidence("placeholder", path, message, "finished text", shown(slot[0]), weight)
            reported += 1
        if reported > 5:
            return


def refusals(survey: Survey) -> Iterator[Evidence]:
    for path, text in survey.payload.prose[:3]:
        found = _REFUSAL.search(text[:250])
        if found and fold(found[0]) not in survey.given_folded:
            yield Evidence("refusal", path, "declines", "the work", shown(found[0]), "sign")
            return
