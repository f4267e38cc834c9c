"""The `with dog.handoff(...)` block."""

from typing import Any, Generic, Self, TypeVar

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.offer import Offer, capture, named_parts
from handoff_watchdog.gate.ruling import Ruling

T = TypeVar("T")


class HandoffBlock(Generic[T]):
    """`verdict` is that of the last payload sent."""

    def __init__(self, gate: Gate, edge: Edge, request: Any) -> None:
        edge.refuse_once()
        gate.refuse_idle_rules(edge)
        self._gate, self._edge = gate, edge
        self._request = capture(edge, request, named_parts(request))
        self.verdict: Verdict | None = None

    def send(self, payload: Any) -> T:
        """The validated payload, or an error if the edge halts it."""
        return self._settle(self._gate.judge(self._offer(payload)))

    async def asend(self, payload: Any) -> T:
        return self._settle(await self._gate.ajudge(self._offer(payload)))

    def _offer(self, payload: Any) -> Offer:
        return Offer(self._edge, payload, self._request, self._edge.schema())

    def _settle(self, ruling: Ruling) -> T:
        self.verdict = ruling.told
        ruling.enforce()
        value: T = ruling.value
        return value

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None and self.verdict is None:
            raise WatchdogUsageError(
                f"The handoff block of edge {self._edge.name!r} ended without send(), so nothing "
                "was checked. Pass the payload through send(), or await asend()."
            )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.__exit__(kind)
