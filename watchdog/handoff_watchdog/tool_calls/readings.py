"""What a framework's envelope holds of a tool's result."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from handoff_watchdog.checks.examine import examine
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.payload.plain import Copier, LimitError

_LONGEST_FAILURE = 2000


@dataclass(frozen=True)
class Reading:
    payload: Any = None
    """What the tool returned. `schema=` and the user's own functions get this."""
    aside: Any = None
    """What came with it, such as an artifact, or text beside structured data."""
    is_judged: bool = True
    has_failed: bool = False
    """The framework or the server flags it as an error."""
    is_paused: bool = False
    """Nothing was done yet: the tool asks for input, or the server refused the call."""
    is_document: bool = False

    def whole(self) -> Any:
        """The payload with its aside, or None where that adds nothing. A record keeps its paths."""
        try:
            aside = Copier().payload(self.aside) if self.aside is not None else None
            payload = Copier().payload(self.payload) if aside else None
        except LimitError:
            return None
        if not aside or aside == payload:
            return None
        if payload is None:
            return aside
        if not self.is_document and (
            failure := next(filter(_is_a_failure, (aside, payload)), None)
        ):
            return failure
        if isinstance(payload, str) and isinstance(aside, dict):
            payload, aside = aside, payload
        record = payload if isinstance(payload, dict) else {"result": payload}
        key = "message" if isinstance(aside, str) else "data"
        while key in record:
            key += "_"
        return {**record, key: aside}


def loud_failure(message: Any) -> Reading:
    """A result that is flagged as an error. It misleads nobody, so the model handles it."""
    return Reading(message, is_judged=False, has_failed=True)


def _is_a_failure(part: Any) -> bool:
    """Whether a part is an error. That is judged alone, since it would be missed in a record."""
    if len(str(part)) > _LONGEST_FAILURE:
        return False
    evidence = examine(Handoff(purpose="", payload=part)).evidence
    return any(item.code == "error_in_success" and item.weight == "proof" for item in evidence)


def data_or_text(payload: Any) -> Any:
    """The data in a JSON text, so that `schema=` and checks get data. Else the payload itself."""
    if isinstance(payload, str) and payload.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(payload)
    return payload
