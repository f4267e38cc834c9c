"""Tell the grader when an edge's purpose may explain a sign, as fetching logs explains an error."""

from collections.abc import Iterator, Sequence

from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence


def excuses(survey: Survey, evidence: Sequence[Evidence]) -> Iterator[Evidence]:
    """What the purpose says in favour of a payload with these signs."""
    signs = [item for item in evidence if item.weight == "sign" and item.role != "message"]
    codes, purpose = {sign.code for sign in signs}, survey.purpose
    if survey.kind == "content":
        yield context("the task fetches text")
    if purpose.may_hold_errors and survey.kind in ("result", "content"):
        yield context("the task may call for errors")
    for code, subject, applies in (
        ("placeholder", "slots", purpose.may_hold_slots),
        ("default_fallback", "defaults", purpose.may_hold_defaults),
        ("truncated", "a part", purpose.may_hold_a_part),
        ("stale", "old data", purpose.may_hold_old_data),
        ("refusal", "a refusal", purpose.may_hold_a_refusal),
        ("grader_directed", "quoted orders", purpose.may_quote_steering),
        ("wrong_entity", "another one", purpose.relates),
    ):
        if applies and code in codes:
            yield context(f"the task may call for {subject}")
