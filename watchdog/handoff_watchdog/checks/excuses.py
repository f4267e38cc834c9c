"""Tell the grader when an edge's purpose may explain a sign, as fetching logs explains an error."""

from collections.abc import Iterator, Sequence

from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence


def excuses(survey: Survey, evidence: Sequence[Evidence]) -> Iterator[Evidence]:
    codes, purpose = {item.code for item in evidence if item.weight == "sign"}, survey.purpose
    if codes and survey.kind == "content":
        yield context("the task fetches text")
    for code, subject, applies in (
        ("error_in_success", "errors", purpose.may_hold_errors),
        ("placeholder", "slots", purpose.may_hold_slots),
        ("default_fallback", "defaults", purpose.may_hold_defaults),
        ("truncated", "a part", purpose.may_hold_a_part),
        ("stale", "old data", purpose.may_hold_old_data),
        ("refusal", "a refusal", purpose.may_hold_a_refusal),
        ("grader_directed", "quoted orders", purpose.may_quote_steering),
        ("wrong_entity", "another one", purpose.relates),
        ("wrong_unit", "conversion", purpose.may_convert),
    ):
        if applies and code in codes:
            yield context(f"the task may call for {subject}")
