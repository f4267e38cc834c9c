"""Tell the host's own logging about a halt. An event holds no value from the handoff."""

import logging

import structlog

from handoff_watchdog.core.verdict import Verdict

_NAME = "handoff_watchdog"
_through_logging = structlog.wrap_logger(
    logging.getLogger(_NAME),
    processors=[structlog.processors.LogfmtRenderer(key_order=["event"], drop_missing=True)],
    wrapper_class=structlog.stdlib.BoundLogger,
)


def announce(verdict: Verdict) -> None:
    # Unless it is configured, structlog prints to stdout, which an MCP server speaks through.
    logger = structlog.get_logger(_NAME) if structlog.is_configured() else _through_logging
    logger.warning(
        "handoff_rejected" if verdict.outcome == "reject" else "handoff_unchecked",
        edge=verdict.edge,
        id=verdict.id,
        mode=verdict.mode,
        confidence=round(verdict.confidence, 3),
        codes=",".join(finding.code for finding in verdict.findings),
    )
