"""The checks that need no configuration, a file for each subject."""

import pkgutil
from importlib import import_module

from handoff_watchdog.checks.registry import REGISTRY, Check

# The grader's digest has room for only the first few signs. Other files come after these.
_FIRST = (
    "failures", "steering", "truncation", "counts", "defaults", "matching", "bounds", "extraction",
    "mentions", "blanks", "wording", "sums", "consistency", "measures", "restated", "hints",
    "endings", "topic",
)  # fmt: skip


def all_checks() -> tuple[Check, ...]:
    names = dict.fromkeys([*_FIRST, *(module.name for module in pkgutil.iter_modules(__path__))])
    modules = [import_module(f"{__name__}.{name}").__name__ for name in names]
    return tuple(sorted(REGISTRY.values(), key=lambda c: modules.index(c.find.__module__)))
