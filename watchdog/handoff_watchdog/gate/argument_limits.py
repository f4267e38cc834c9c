"""What a user has declared of an action's arguments, held to them before it runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from handoff_watchdog.checks.declared import Declaration
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.payload.plain import Copier, LimitError

Bounds = Callable[[], Iterable[Evidence]]


class ArgumentLimits:
    """The limits on one call. `bounds` gives evidence of each parameter that is out of bounds."""

    def __init__(
        self, declarations: Sequence[Declaration], arguments: Mapping[str, Any], bounds: Bounds
    ) -> None:
        self._declarations, self._arguments, self._bounds = declarations, arguments, bounds

    def evidence(self) -> Iterator[Evidence]:
        yield from self._bounds()
        for check in self._held:
            yield from check.evidence(Handoff(payload=self._plain, request=self._plain))

    def for_the_result(self, declarations: list[Declaration]) -> list[Declaration]:
        """Make the checks of arguments optional, since the result need not repeat an argument."""
        with suppress(LimitError):
            return [replace(c, is_optional=True) if c in self._held else c for c in declarations]
        return declarations

    @cached_property
    def _held(self) -> list[Declaration]:
        return [check for check in self._declarations if check.is_about(self._plain)]

    @cached_property
    def _plain(self) -> dict[str, Any]:
        """The arguments that the checks read. They are copied, since the action may change them."""
        wanted = {
            name: value
            for name, value in self._arguments.items()
            if any(check.may_read(name) for check in self._declarations)
        }
        plain: dict[str, Any] = Copier().payload(wanted)
        return plain
