"""Judge what a generator yields, keeping `send`, `throw` and `close` as they were."""

from collections.abc import AsyncGenerator, Callable, Generator, Iterable
from typing import Any

from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.offer import Offer
from handoff_watchdog.guarding.guarded import Guard


class Flow:
    """What there is to judge before a stream, at each item and at its end."""

    def __init__(self, guard: Guard, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.gate: Gate = guard.find_gate()
        self._guard, self._pieces = guard, list[Any]()
        self.call = guard.call(self.gate, args, kwargs)
        self.before = guard.incoming(self.gate, args, kwargs) if guard.options.incoming else None
        self._request = None if guard.options.incoming else guard.request(self.gate, args, kwargs)
        self.start: Callable[[], Any] = lambda: guard.function(*args, **kwargs)

    def at_item(self, item: Any) -> Offer | None:
        if self._guard.options.stream == "joined":
            self._pieces.append(item)
        elif self._request:
            return self._guard.offer(item, self._request)
        return None

    def at_end(self) -> Offer | None:
        if self._guard.options.stream != "joined" or not self._request:
            return None
        offer = self._guard.offer(self._pieces, self._request)
        pick = offer.select or (lambda piece: piece)
        offer.select = lambda pieces: "".join(pick(piece) or "" for piece in pieces)
        return offer


def relay(flow: Flow) -> Generator[Any, Any, Any]:
    def judge(offer: Offer | None) -> None:
        if offer:
            flow.gate.judge(offer).enforce()

    judge(flow.before)
    judge(flow.call)
    source = _as_generator(flow.start())
    resume: Callable[[Any], Any] = source.send
    message = None
    try:
        while True:
            try:
                item = resume(message)
            except StopIteration as end:
                result = end.value
                break
            judge(flow.at_item(item))
            try:
                resume, message = source.send, (yield item)
            except Exception as error:
                resume, message = source.throw, error
    finally:
        source.close()
    judge(flow.at_end())
    return result


def _as_generator(items: Iterable[Any]) -> Generator[Any, Any, Any]:
    return items if isinstance(items, Generator) else (item for item in items)


def async_relay(start: Callable[..., Flow]) -> Callable[..., AsyncGenerator[Any, Any]]:
    """Async generators have no `yield from`, so this is the whole wrapper."""

    async def relay(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        flow = start(args, kwargs)

        async def judge(offer: Offer | None) -> None:
            if offer:
                (await flow.gate.ajudge(offer)).enforce()

        await judge(flow.before)
        await judge(flow.call)
        items = flow.start()
        source: Any = items if hasattr(items, "asend") else (item async for item in items)
        resume, message = source.asend, None
        try:
            while True:
                try:
                    item = await resume(message)
                except StopAsyncIteration:
                    break
                await judge(flow.at_item(item))
                try:
                    resume, message = source.asend, (yield item)
                except Exception as error:
                    resume, message = source.athrow, error
        finally:
            await source.aclose()
        await judge(flow.at_end())

    return relay
