"""How a caller waits, so that the chain is written once for sync and async code."""

import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.threads import Threads, off_loop
from handoff_watchdog.graders.protocol import Grade
from handoff_watchdog.graders.workers import Workers

T = TypeVar("T")

# A reviewer may take hours, so each gets a thread that no check waits for.
_reviewers = Threads("handoff-review", sys.maxsize)


class Pace:
    """Blocks its thread and never suspends, so `finish` can run it without an event loop."""

    async def do(self, work: Callable[..., T], *arguments: Any) -> T:
        return work(*arguments)

    async def ask(self, reviewer: Callable[..., T], *arguments: Any) -> T:
        return reviewer(*arguments)

    async def grade(self, workers: Workers, handoff: Handoff) -> Grade:
        return workers.grade(handoff)


class _Awaiting(Pace):
    async def do(self, work: Callable[..., T], *arguments: Any) -> T:
        return await off_loop(work, *arguments)

    async def ask(self, reviewer: Callable[..., T], *arguments: Any) -> T:
        import asyncio

        return await asyncio.wrap_future(_reviewers.submit(reviewer, *arguments))

    async def grade(self, workers: Workers, handoff: Handoff) -> Grade:
        return await workers.agrade(handoff)


BLOCKING, AWAITING = Pace(), _Awaiting()


def finish(steps: Coroutine[Any, Any, T]) -> T:
    """The result of steps that were given a blocking pace."""
    try:
        steps.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise RuntimeError("a blocking pace must not suspend")
