"""What a reply says was done, against what the tools did."""

from collections.abc import Iterator
from itertools import islice

from handoff_watchdog.checks.builtin.calls import (
    MOST_FAULTS,
    call_in,
    untraced_evidence,
    user_says,
    weighed,
)
from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.text import shown
from handoff_watchdog.tracing.backing import Backing
from handoff_watchdog.tracing.identifiers import untraced_in_text
from handoff_watchdog.tracing.statements import statements

_MOST_STATEMENTS = 50


@check(
    "unbacked_claim",
    code="unsupported_claim",
    fires="I have cancelled your order.",
    quiet="Shall I cancel your order?",
    kinds=("reply",),
    kind="reply",
    conversation=user_says("Cancel my order."),
)
def unbacked_claims(survey: Survey) -> Iterator[Evidence]:
    """A claim that something was done, when no such call was made or it failed."""
    call = call_in(survey)
    if not call.conversation.is_known:
        return
    backing, reported = Backing(call.conversation), set()
    claims = (
        (path, s)
        for path, text in survey.payload.texts
        if " " in text or not path
        for s in statements(text)
    )
    for path, statement in islice(claims, _MOST_STATEMENTS):
        if statement.sentence in reported or not (fault := backing.fault_in(statement)):
            continue
        reported.add(statement.sentence)
        message, expected = "says that something was done, but no call did it", "a call that did it"
        if fault.failed:
            how = "was rejected" if fault.failed.outcome == "rejected" else "failed"
            message = f"says that something was done, but the call to {fault.failed.name or 'the tool'} {how}"
            expected = "a report of the failure"
        may_be_unseen = not fault.failed and not call.handoff.is_conversation_whole
        yield weighed(
            "unsupported_claim",
            path,
            message,
            expected,
            shown(statement.sentence),
            fault.chance,
            may_be_unseen=may_be_unseen,
        )


@check(
    "untraced_in_reply",
    code="wrong_entity",
    fires="Order ORD-1024 is on its way.",
    quiet="Order ORD-1042 is on its way.",
    kinds=("reply",),
    kind="reply",
    conversation=user_says("Where is ORD-1042?"),
)
def untraced_in_replies(survey: Survey) -> Iterator[Evidence]:
    """An id or an address in a reply that neither the user nor a tool gave."""
    call = call_in(survey)
    for path, text in survey.payload.texts if call.conversation.is_known else ():
        for item in islice(untraced_in_text(call.mentions, text), MOST_FAULTS):
            yield untraced_evidence(call, path, item)
