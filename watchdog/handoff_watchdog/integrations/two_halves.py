"""Guard a tool whose framework runs it itself, and only calls back before and after."""

import types
from collections.abc import Callable, Generator
from typing import Any

from handoff_watchdog.tool_calls.tool_use import ToolUse

RUN_IT = object()
"""What `before` gives when the framework is to run the tool."""


class _Body:
    def __await__(self) -> Generator[object, Any, Any]:
        return (yield RUN_IT)


class TwoHalves:
    """`ToolUse.run`, suspended at the tool's body. Both halves stay in the framework's own task."""

    def __init__(self, use: ToolUse) -> None:
        self._steps = use.run(_Body)

    async def before(self) -> Any:
        """`RUN_IT`, or the first result if the call is a replay."""
        return await self._resume(self._steps.send, None)

    async def after(self, result: Any) -> None:
        await self._resume(self._steps.send, result)

    async def raised(self, error: BaseException) -> None:
        try:
            await self._resume(self._steps.throw, error)
        except BaseException as outcome:
            # The framework goes on with the tool's own error.
            if outcome is not error:
                raise

    @types.coroutine
    def _resume(self, step: Callable[[Any], Any], value: Any) -> Generator[Any, Any, Any]:
        """Pass on to the event loop whatever the steps wait for, until they reach the body."""
        while True:
            try:
                awaited = step(value)
            except StopIteration as end:
                return end.value
            if awaited is RUN_IT:
                return RUN_IT
            try:
                step, value = self._steps.send, (yield awaited)
            except BaseException as error:
                step, value = self._steps.throw, error
