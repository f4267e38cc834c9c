"""`guard`, `action` and `handoff`, for a watchdog of one's own and for the default one alike."""

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, Unpack, overload

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge, EdgeOptions
from handoff_watchdog.guarding.action_wrapper import wrap_action
from handoff_watchdog.guarding.block import HandoffBlock
from handoff_watchdog.guarding.guarded import Guard, GuardOptions, Stream
from handoff_watchdog.guarding.nodes import guard_class
from handoff_watchdog.guarding.signatures import PayloadSelector, RequestSelector
from handoff_watchdog.guarding.wrappers import wrap

P = ParamSpec("P")
R = TypeVar("R")


class Decorator(Protocol):
    def __call__(self, function: Callable[P, R], /) -> Callable[P, R]: ...


class Guarding(ABC):
    """The decorators and the block. A subclass says which gate they use."""

    @abstractmethod
    def _find_gate(self) -> Gate: ...

    def _gate_of_an_action(self) -> Callable[[], Gate]:
        return self._find_gate

    @overload
    def guard(self, edge: Callable[P, R]) -> Callable[P, R]: ...

    @overload
    def guard(
        self,
        edge: str | None = None,
        *,
        schema: Any = None,
        incoming: str | None = None,
        request: RequestSelector | None = None,
        payload: PayloadSelector | None = None,
        stream: Stream | None = None,
        retries: int = 0,
        fallback: Callable[..., Any] | None = None,
        node: bool | None = None,
        **options: Unpack[EdgeOptions],
    ) -> Decorator: ...

    def guard(
        self,
        edge: Any = None,
        *,
        schema: Any = None,
        incoming: str | None = None,
        request: RequestSelector | None = None,
        payload: PayloadSelector | None = None,
        stream: Stream | None = None,
        retries: int = 0,
        fallback: Callable[..., Any] | None = None,
        node: bool | None = None,
        **options: Unpack[EdgeOptions],
    ) -> Any:
        """Judge what a function returns or yields, or with `incoming=` one of its arguments.

        The schema is the annotation, the purpose the docstring, and the request the arguments.
        """
        own = GuardOptions(incoming, request, payload, stream, retries, fallback, node)
        return self._decorator(edge, own, {"schema": schema, **options}, _guarded)

    @overload
    def action(self, edge: Callable[P, R]) -> Callable[P, R]: ...

    @overload
    def action(
        self,
        edge: str | None = None,
        *,
        schema: Any = None,
        request: RequestSelector | None = None,
        payload: PayloadSelector | None = None,
        retries: int = 0,
        fallback: Callable[..., Any] | None = None,
        node: bool | None = None,
        **options: Unpack[EdgeOptions],
    ) -> Decorator: ...

    def action(
        self,
        edge: Any = None,
        *,
        schema: Any = None,
        request: RequestSelector | None = None,
        payload: PayloadSelector | None = None,
        retries: int = 0,
        fallback: Callable[..., Any] | None = None,
        node: bool | None = None,
        **options: Unpack[EdgeOptions],
    ) -> Any:
        """Judge a function's arguments against the conversation, run it, and judge its result.

        With `once=` a repeat does not run. It is never run again, whatever `retries=` says.
        """
        rest: dict[str, Any] = {"schema": schema, **options}
        incoming, stream = rest.pop("incoming", None), rest.pop("stream", None)
        own = GuardOptions(incoming, request, payload, stream, retries, fallback, node)
        return self._decorator(edge, own, rest, wrap_action)

    def _decorator(
        self, edge: Any, own: GuardOptions, options: dict[str, Any], around: Callable[[Guard], Any]
    ) -> Any:
        is_bare = edge is not None and not isinstance(edge, str)
        local_names = sys._getframe(2).f_locals

        def decorate(function: Any) -> Any:
            if isinstance(function, staticmethod | classmethod):
                return type(function)(decorate(function.__func__))
            if inspect.isclass(function) or not callable(function):
                raise WatchdogUsageError(
                    f"guard decorates a function, and {function!r} is not one. "
                    "A type goes in schema=, and a framework's own decorator above the guard."
                )
            name, kind = None if is_bare else edge, guard_class(function, own.node)
            gate = self._gate_of_an_action() if around is wrap_action else self._find_gate
            return around(kind(gate, function, name, own, options, local_names))

        return decorate(edge) if is_bare else decorate

    @overload
    def handoff(
        self, edge: str, *, schema: type[R], request: Any = None, **options: Unpack[EdgeOptions]
    ) -> HandoffBlock[R]: ...

    @overload
    def handoff(
        self, edge: str, *, schema: Any = None, request: Any = None, **options: Unpack[EdgeOptions]
    ) -> HandoffBlock[Any]: ...

    def handoff(
        self, edge: str, *, schema: Any = None, request: Any = None, **options: Unpack[EdgeOptions]
    ) -> HandoffBlock[Any]:
        """A `with` or `async with` block whose `send` returns the validated payload, or raises."""
        return HandoffBlock(self._find_gate(), Edge(edge, {"schema": schema, **options}), request)


def _guarded(guard: Guard) -> Callable[..., Any]:
    guard.edge.refuse_once()
    return wrap(guard)
