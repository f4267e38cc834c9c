import asyncio
import inspect
from collections.abc import AsyncIterator, Iterator

import pytest

from handoff_watchdog import HandoffRejectedError, WatchdogUsageError
from tests.support import Account, log_lines


def test_each_item_is_checked_before_it_is_yielded(dog):
    closed = []

    @dog.guard(stream="items")
    def accounts() -> Iterator[Account]:
        try:
            yield Account(account_id="A-1", balance=1)
            yield "not an account"
        finally:
            closed.append(True)

    assert inspect.isgeneratorfunction(accounts)
    stream = accounts()
    assert next(stream).balance == 1
    with pytest.raises(HandoffRejectedError):
        next(stream)
    assert closed


def test_joined_text_is_checked_once_at_its_end(dog):
    @dog.guard(stream="joined")
    def letter():
        yield from ("Dear {{", "name}}, thank you.")

    pieces = []
    with pytest.raises(HandoffRejectedError, match="placeholder"):
        for piece in letter():
            pieces.append(piece)
    assert len(pieces) == 2 and len(log_lines()) == 1


def test_send_throw_and_the_return_value_are_kept(dog):
    @dog.guard(stream="items")
    def echo():
        try:
            yield (yield 1)
        except KeyError:
            yield 3
        return "done"

    stream = echo()
    assert (next(stream), stream.send(2), stream.throw(KeyError())) == (1, 2, 3)
    with pytest.raises(StopIteration, match="done"):
        next(stream)


def test_async_generators(dog):
    @dog.guard(stream="items")
    async def numbers() -> AsyncIterator[int]:
        for item in (1, "two"):
            yield item

    @dog.guard(stream="joined", payload=lambda chunk: chunk["text"])
    async def words():
        for text in ("Hello ", None, "{{name}}."):
            yield {"text": text}

    async def drain(stream, into):
        async for item in stream:
            into.append(item)

    assert inspect.isasyncgenfunction(numbers)
    for function, length in ((numbers, 1), (words, 3)):
        seen = []
        with pytest.raises(HandoffRejectedError) as caught:
            asyncio.run(drain(function(), seen))
        assert (len(seen), caught.value.verdict.outcome) == (length, "reject")


def test_a_generator_must_say_how_to_judge_it(dog):
    def numbers():
        yield 1

    with pytest.raises(WatchdogUsageError, match="stream="):
        dog.guard(numbers)
