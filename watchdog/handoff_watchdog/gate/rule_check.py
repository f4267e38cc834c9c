"""Hold a call to its written rules. No silence, floor or grader can soften them."""

import json
import re
from contextlib import suppress
from typing import Any

from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.text import clip, shown
from handoff_watchdog.gate.admissions import Book, Books
from handoff_watchdog.gate.findings import BROKEN_RULE
from handoff_watchdog.gate.inspection import Inspection
from handoff_watchdog.gate.transcript import Transcript
from handoff_watchdog.payload.limits import REDACTED, LimitError
from handoff_watchdog.rules.breaches import Breach, Situation
from handoff_watchdog.rules.earlier_calls import Admitted, EarlierCalls
from handoff_watchdog.trace.events import Call
from handoff_watchdog.trace.scribe import UnknownShapeError

_LONGEST_VALUE = 80
_MOST_VALUES = 6


def check_rules(found: Inspection, books: Books | None, is_reviewed: bool) -> None:
    """Add a proof for each broken rule. A rehearsal has no `books`, and so leaves no mark."""
    offer, rules = found.offer, found.terms.policy.rules
    if found.kind != "call" or offer.is_replay or offer.repeats:
        return
    if found.conversation is None:
        # Only a rule that needs the history is broken by the lack of one.
        problem = found.problem
        with suppress(UnknownShapeError):
            found.find_conversation()
        found.problem = problem
    history = offer.admission.history
    own = None if history is None else Transcript(found.terms.shelf, list(history), False)
    try:
        breaches = _admit(found, own or found.conversation, books)
    except Exception as error:
        cause = error if isinstance(error, LimitError) else type(error).__name__
        note = f"the rule cannot be evaluated: the arguments cannot be read ({cause})"
        breaches = [Breach(rule, {}, note) for rule in rules]
    if own:
        own.release()
    if offer.is_approved and not is_reviewed:
        # A person has approved this call in the framework's own flow.
        breaches = [breach for breach in breaches if breach.rule.then == "deny"]
    if breaches:
        breaches.sort(key=lambda breach: breach.rule.then != "deny")
        found.proofs[:0] = [_evidence(breach, found) for breach in breaches]
        found.rejected_by, found.is_denied = "rules", breaches[0].rule.then == "deny"


def _admit(found: Inspection, transcript: Transcript | None, books: Books | None) -> list[Breach]:
    offer, admission = found.offer, found.offer.admission
    chosen = found.plain
    args = chosen if admission.arguments is None else found.copier.request(admission.arguments)
    # A client of the proxy picks its own ids, so one that it uses again proves nothing.
    id = offer.call_id if admission.history is None else None
    call = Call(offer.edge.name, chosen, id=id or "", function=offer.edge.function)
    admission.call, admission.guard = call, offer.edge.settings
    twin = admission.twin()
    rules = [rule for rule in found.terms.policy.rules if not (twin and rule in twin.rules)]
    admission.rules = (*rules, *(twin.rules if twin else ()))
    if transcript is None:
        return Situation(call, args, None).breaches(rules)
    book = _book(found, transcript, books) or Book()
    with book.lock:
        others = (entry for known, entry in book.entries.items() if known is not twin)
        earlier = EarlierCalls(transcript.trace, None if transcript.is_a_runs else call, others)
        breaches = Situation(call, args, earlier).breaches(rules)
        is_denied = any(breach.rule.then == "deny" for breach in breaches)
        is_counted = twin and twin.book is book
        if not (is_counted or (is_denied and found.terms.policy.mode == "enforce")):
            admission.book = book
            book.entries[admission] = Admitted(call, args, len(earlier.finished))
    return breaches


def _book(found: Inspection, transcript: Transcript, books: Books | None) -> Book | None:
    offer, run = found.offer, found.terms.run
    # `check` does not run the call, so only the caller's conversation shows whether it ran.
    if books is None or not (offer.awaits_result or transcript.is_a_runs):
        return None
    if run:
        return books.of_run(run)
    # A framework's conversation already shows the calls that were asked for together.
    is_shown = offer.call_id and any(c.id == offer.call_id for c in transcript.trace.calls[::-1])
    return None if is_shown else books.of_conversation(transcript.messages)


def _evidence(breach: Breach, found: Inspection) -> Evidence:
    rule = breach.rule
    said = rule.message or ("it needs approval" if rule.then == "ask" else "a rule forbids it")
    # The truth value of a part such as `exists(...)` adds nothing to the rule's own text.
    values = [(n, v) for n, v in breach.seen.items() if not (isinstance(v, bool) and "(" in n)]
    seen = (f"{clip(n, _LONGEST_VALUE)} = {_told(n, v, found)}" for n, v in values[-_MOST_VALUES:])
    return Evidence(
        BROKEN_RULE,
        (),
        f"{said} [{breach.note}]" if breach.note else said,
        str(rule) if rule.when is None else f"no breach of: {rule}",
        ", ".join(seen) or "this call",
    )


def _told(spelling: str, value: Any, found: Inspection) -> str:
    """A value is redacted under its own name and path, and only then shortened."""
    names = re.findall(r"\w+", spelling)
    if any(found.redactor.hides(tuple(names[start:])) for start in range(len(names))):
        return REDACTED
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        # A command's secrets are known by the words beside them.
        value = " ".join(value) if value else value
    [value] = found.redactor.data({names[-1] if names else "": value}).values()
    text = shown(value) if isinstance(value, str) else json.dumps(value, default=str)
    return clip(text, _LONGEST_VALUE)
