"""A condition that the user has written, which must hold before a call runs."""

import inspect
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

from handoff_watchdog.core.errors import WatchdogUsageError

if TYPE_CHECKING:
    from handoff_watchdog.rules.expression import Expression

NAMES = ("tool", "args", "calls", "last", "confirmed", "commands")

Condition = str | Callable[[Any], bool]


@dataclass(frozen=True)
class Rule:
    """It is broken when `when` holds or is absent, and `require` does not hold or is absent.

    Each is a CEL expression, or a function of one object, over the names `tool`, `args`, `calls`,
    `last`, `confirmed` and `commands`. A rule that cannot be evaluated counts as broken.
    `then="ask"` lets `review=` approve the call. Nobody can approve one under `then="deny"`.
    """

    require: Condition | None = None
    message: str = ""
    _: KW_ONLY
    when: Condition | None = None
    then: Literal["deny", "ask"] = "deny"

    def __post_init__(self) -> None:
        if self.then not in ("deny", "ask"):
            raise WatchdogUsageError(f'A rule\'s then is "deny" or "ask", not {self.then!r}.')
        if not isinstance(self.message, str):
            raise WatchdogUsageError("A rule's message is a string. Give a condition as when=.")
        for condition in (self.require, self.when):
            if isinstance(condition, str):
                compiled(condition)
            elif condition is not None and not _takes_one_argument(condition):
                raise WatchdogUsageError(
                    "A rule's condition is a CEL expression in a string, or a plain function of "
                    f"one argument, and {condition!r} is neither."
                )

    def __hash__(self) -> int:
        # A condition may be a callable object that has no hash.
        return hash((self.message, isinstance(self.require, str) and self.require))

    def __str__(self) -> str:
        parts = (("when", self.when), ("require", self.require))
        said = (f"{word} {_spelling(part)}" for word, part in parts if part is not None)
        return ", ".join(said) or "never"


@lru_cache(maxsize=4096)
def compiled(source: str) -> "Expression":
    """Kept apart from the rule, which can then be compared, copied and pickled."""
    from handoff_watchdog.rules.expression import Expression

    try:
        return Expression(source, NAMES)
    except (ValueError, RecursionError) as error:
        raise WatchdogUsageError(f"The rule {source[:200]!r} cannot be used: {error}") from None


def _takes_one_argument(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        return False
    return not inspect.iscoroutinefunction(function)


def _spelling(condition: Condition) -> str:
    if isinstance(condition, str):
        return " ".join(condition.split())
    return f"{getattr(condition, '__name__', type(condition).__name__)}(call)"
