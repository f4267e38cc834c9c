"""What a reply says was done, against what the tools did."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from handoff_watchdog.checks.builtin.calls import Doubts, traced
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import shown
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.provenance.amounts import misreported_amount
from handoff_watchdog.provenance.backing import Backing, Unbacked
from handoff_watchdog.provenance.call import Call
from handoff_watchdog.provenance.doubt import POSSIBLE, Doubt
from handoff_watchdog.provenance.statements import own_words, statements
from handoff_watchdog.provenance.untraced import untraced_in_text

_MOST_STATEMENTS = 50
_MOST_TEXTS = 50
_EXAMPLE = re.compile(
    r"\b(?:e\.g\.|for (?:example|instance)|such as|looks? like|format)[^\n]{0,80}", re.IGNORECASE
)


def _texts(call: Call) -> Iterator[tuple[Path, str]]:
    found = scalars(call.payload) if call.conversation.is_known else ()
    texts = ((path, v) for path, v in found if isinstance(v, str) and (" " in v or not path))
    return islice(texts, _MOST_TEXTS)


@traced(
    "unbacked_claim",
    "reply",
    code="unsupported_claim",
    fires="I have cancelled your order.",
    quiet="Shall I cancel your order?",
    asked="Cancel my order.",
)
def unbacked_claims(call: Call) -> Doubts:
    """A claim that something was done, when no such call was made or it failed."""
    for path, text in _texts(call):
        claims = list(islice(statements(text), _MOST_STATEMENTS))
        backing = Backing(call.conversation, text, claims)
        found: dict[str, Doubt] = {}
        for claim in claims:
            if fault := backing.fault_in(claim):
                doubt: Doubt | None = _unbacked(path, claim.sentence, fault)
            else:
                doubt = misreported_amount(claim, backing.done_for(claim), path)
            if doubt:
                found[claim.sentence] = max(doubt, found.get(claim.sentence, doubt), key=_weight)
        yield from found.values()


def _weight(doubt: Doubt) -> tuple[float, bool]:
    return doubt.chance, not doubt.rests_on_absence


def _unbacked(path: Path, sentence: str, fault: Unbacked) -> Doubt:
    why, expected = "no call did it", "a call that did it"
    if step := fault.failed:
        how = {"rejected": "was rejected", "failed": "failed"}.get(step.outcome, "is not final")
        why, expected = f"the call to {step.name or 'the tool'} {how}", "a report of that"
    message = f"says that something was done, but {why}"
    values = expected, shown(sentence)
    return Doubt("unsupported_claim", path, message, *values, fault.chance, not fault.failed)


@traced(
    "untraced_in_reply",
    "reply",
    code="wrong_entity",
    fires="Order ORD-1024 is on its way.",
    quiet="Order ORD-1042 is on its way.",
    asked="Where is ORD-1042?",
)
def untraced_in_replies(call: Call) -> Doubts:
    """An id or an address in a reply that neither the user nor a tool gave."""
    for path, text in _texts(call):
        for item in untraced_in_text(call.mentions, _EXAMPLE.sub(" ", own_words(text))):
            # A reply may point to a public address, such as a help desk's.
            is_public = "@" in item.value and item.fault == "unsourced"
            yield (replace(item, chance=POSSIBLE) if is_public else item).at(path)
