"""Tell the host's own logging about a halt. An event holds no value from the handoff."""

import json
import logging
import sys

from handoff_watchdog.core.verdict import Verdict

_NAME = "handoff_watchdog"


def announce(verdict: Verdict) -> None:
    event = "handoff_rejected" if verdict.outcome == "reject" else "handoff_unchecked"
    fields = {
        "edge": verdict.edge,
        "id": verdict.id,
        "mode": verdict.mode,
        "confidence": round(verdict.confidence, 3),
        "codes": ",".join(finding.code for finding in verdict.findings),
    }
    # A host that has configured structlog has imported it, and others need not wait for that.
    structlog = sys.modules.get("structlog")
    if structlog and structlog.is_configured():
        structlog.get_logger(_NAME).warning(event, **fields)
    else:
        pairs = (f"{name}={_in_logfmt(str(value))}" for name, value in fields.items())
        logging.getLogger(_NAME).warning("%s", " ".join([f"event={event}", *pairs]))


def _in_logfmt(value: str) -> str:
    is_bare = value.isprintable() and set(value).isdisjoint(' ="')
    return value if is_bare else json.dumps(value, ensure_ascii=False)
