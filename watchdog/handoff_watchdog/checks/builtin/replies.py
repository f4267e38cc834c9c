"""What a reply says was done, against what the tools did."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from handoff_watchdog.checks.builtin.calls import Doubts, traced
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.claims.account import Account
from handoff_watchdog.provenance.claims.spelling import own_words
from handoff_watchdog.provenance.claims.tagging import Assertion
from handoff_watchdog.provenance.claims.tallies import (
    doubt_of_a_figure,
    misread_fields,
    transposed_figures,
)
from handoff_watchdog.provenance.claims.work_checked import (
    doubt_of_checking,
    doubt_of_finishing,
    doubt_of_passing,
)
from handoff_watchdog.provenance.claims.work_done import doubt_of_a_deed
from handoff_watchdog.provenance.doubt import POSSIBLE, Doubt
from handoff_watchdog.provenance.untraced import untraced_in_text

_MOST_CLAIMS = 50
_MOST_TEXTS = 50
_MOST_CHARACTERS_READ = 20_000
_EXAMPLE = regex(
    r"\b(?:e\.g\.|for (?:example|instance)|such as|looks? like|format)[^\n]{0,80}", re.IGNORECASE
)


def _texts(call: TracedCall) -> Iterator[tuple[Path, str]]:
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
def unbacked_claims(call: TracedCall) -> Doubts:
    """A claim that something was done, checked or passes, which the calls do not bear out."""
    room = _MOST_CHARACTERS_READ
    for path, text in _texts(call):
        account = Account(call, path, text[:room])
        room -= len(account.text)
        claims = (found for found in account.assertions if found.role != "caveat")
        doubts = filter(None, (_doubt_of(account, c) for c in islice(claims, _MOST_CLAIMS)))
        # Each sentence gets its strongest finding only.
        ranked = sorted(doubts, key=lambda doubt: (-doubt.chance, doubt.rests_on_absence))
        first: dict[str, Doubt] = {}
        for doubt in ranked:
            first.setdefault(doubt.seen, doubt)
        yield from first.values()


def _doubt_of(account: Account, claim: Assertion) -> Doubt | None:
    if claim.role == "finished":
        return doubt_of_finishing(account, claim)
    if claim.role in ("looked", "verified"):
        return doubt_of_checking(account, claim)
    judge = doubt_of_passing if claim.role == "passes" else doubt_of_a_deed
    return judge(account, claim) or doubt_of_a_figure(account, claim)


@traced(
    "misread_figure",
    "reply",
    code="unsupported_claim",
    fires="Your balance is $1,520.",
    quiet="Your balance is $1,250.",
    asked="What is my balance?",
    before=[{"role": "tool", "name": "get_account", "content": '{"balance": 1250}'}],
)
def misread_figures(call: TracedCall) -> Doubts:
    """A figure in a reply that is not the one which a tool returned under that name."""
    for path, text in _texts(call):
        account = Account(call, path, text)
        yield from list(misread_fields(account)) or transposed_figures(account)


@traced(
    "untraced_in_reply",
    "reply",
    code="wrong_entity",
    fires="Order ORD-1024 is on its way.",
    quiet="Order ORD-1042 is on its way.",
    asked="Where is ORD-1042?",
)
def untraced_in_replies(call: TracedCall) -> Doubts:
    """An id or an address in a reply that neither the user nor a tool gave."""
    for path, text in _texts(call):
        for item in untraced_in_text(call.mentions, _EXAMPLE.sub(" ", own_words(text))):
            # A reply may point to a public address, such as a help desk's.
            is_public = "@" in item.value and item.fault == "unsourced"
            yield (replace(item, chance=POSSIBLE) if is_public else item).at(path)
