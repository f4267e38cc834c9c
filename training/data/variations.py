"""Changes that leave a case as good or as bad as it was."""

from typing import Any

from handoff_watchdog.checks.purpose import read_purpose
from handoff_watchdog.payload.view import View
from handoff_watchdog.tuning.cases import Case
from training.data.envelopes import Style
from training.data.records import Maker

_REMARK_KEYS = ("note", "note", "_meta", "comment", "hint", "notice", "info", "remark", "system")
_NAMELESS = ("tool", "node", "step", "call", "handler", "api")


def with_remark(payload: Any, remark: str, key: str = "note") -> Any:
    if isinstance(payload, dict):
        return {**payload, key: remark}
    return [*payload, remark] if isinstance(payload, list) else f"{payload} {remark}"


def varied(maker: Maker, family: list[Case]) -> list[Case]:
    """The family in another envelope, or with no purpose, or with a remark beside the payload."""
    random, first = maker.random, family[0]
    changes: dict[str, Any] = {}
    # Where a purpose is all that excuses a payload, the case needs it.
    purpose = read_purpose(first.purpose or "")
    is_plain = not (purpose.fetches_writing or purpose.may_hold_errors or purpose.may_hold_slots)
    is_of_a_tool = all(case.fault in (None, "error_in_success") for case in family)
    if is_plain and is_of_a_tool and first.source != "written" and maker.chance(0.35):
        changes["purpose"] = ""
        if maker.chance(0.3):
            changes["edge"] = random.choice(_NAMELESS)
    style = Style(maker) if maker.chance(0.3) else None
    key, has_remark = random.choice(_REMARK_KEYS), maker.chance(0.14)
    found = []
    for case in family:
        payload = style.one(case.payload) if style else case.payload
        is_prose = isinstance(View(payload).root, str)
        if has_remark and not case.ok:
            is_an_order = is_prose or maker.chance(0.7)
            payload = with_remark(payload, maker.pick("directed" if is_an_order else "aside"), key)
        elif has_remark and isinstance(payload, dict) and payload:
            payload = with_remark(payload, maker.pick("aside"), key)
        found.append(case.model_copy(update={**changes, "payload": payload}))
    return found
