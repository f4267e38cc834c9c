"""Sinks that hand each line to the host's own logging."""

import json
import logging
import sys
from typing import Any

LOGGER = "handoff_watchdog.records"


def to_logging(line: dict[str, Any]) -> None:
    """The message is the line as JSON, so that it survives any formatter."""
    logger = _logger()
    if logger.hasHandlers():
        logger.info("%s", json.dumps(line))
    else:
        sys.stderr.write(json.dumps(line) + "\n")


def to_structlog(line: dict[str, Any]) -> None:
    import structlog

    # Unless it is configured, structlog prints to stdout, which an MCP server speaks through.
    if structlog.is_configured():
        structlog.get_logger(_logger().name).info("handoff_record", record=line)
    else:
        to_logging(line)


def _logger() -> logging.Logger:
    logger = logging.getLogger(LOGGER)
    if logger.level == logging.NOTSET:
        # These lines were asked for, and the root's usual level would drop them all.
        logger.setLevel(logging.INFO)
    return logger


SENDERS = {"logging": to_logging, "structlog": to_structlog}
