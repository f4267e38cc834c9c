"""Declarations for an edge's `checks=`. The built-in checks need none."""

from handoff_watchdog.checks.declared import (
    equals,
    in_range,
    max_age,
    may_be_empty,
    not_empty,
    sums_to,
    unit,
)

__all__ = ["equals", "in_range", "max_age", "may_be_empty", "not_empty", "sums_to", "unit"]
