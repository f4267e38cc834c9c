"""What a decorator knows about one function, and how it makes offers for it."""

import inspect
import re
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import typing_extensions

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.paths import parse_pattern
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.offer import (
    Offer,
    Request,
    call_request,
    capture,
    named_parts,
    source_names,
)
from handoff_watchdog.gate.schema import Schema, annotated_schema
from handoff_watchdog.guarding.signatures import (
    PayloadSelector,
    RequestSelector,
    Signature,
    first_paragraph,
    resolved,
    select_by_path,
    select_request,
)

Stream = Literal["items", "joined"]

_NO_REQUEST = Request()


@dataclass(frozen=True)
class GuardOptions:
    """The options that only a decorator has. The others belong to its edge."""

    incoming: str | None
    request: RequestSelector | None
    payload: PayloadSelector | None
    stream: Stream | None
    retries: int
    fallback: Callable[..., Any] | None
    node: bool | None = None


class Guard:
    """One decorated function with its edge. It turns each call and result into an offer."""

    signature_class = Signature

    def __init__(
        self,
        find_gate: Callable[[], Gate],
        function: Callable[..., Any],
        name: str | None,
        options: GuardOptions,
        edge_options: Mapping[str, Any],
        local_names: Mapping[str, Any],
    ) -> None:
        self.find_gate, self.function, self.options = find_gate, function, options
        self.signature = self.signature_class(function)
        target = getattr(function, "func", function)
        own_name = getattr(target, "__qualname__", type(target).__name__)
        default = f"{own_name}.{options.incoming}" if options.incoming else own_name
        self.is_named = name is not None
        self.edge = Edge(default if name is None else name, edge_options)
        if name is None and not options.incoming:
            self.edge.function = own_name.rpartition(".")[2]
        self._purpose = "" if options.incoming else first_paragraph(function)
        self._annotation = self.signature.annotation(options.incoming or "return")
        # A string annotation may name a class of the enclosing function, which will be gone.
        wanted = re.findall(
            r"\w+", str([self._annotation, *map(self.signature.annotation, self.signature.names)])
        )
        self.local_names = {word: local_names[word] for word in wanted if word in local_names}
        selector = options.payload
        self._select = partial(select_by_path, selector) if isinstance(selector, str) else selector
        self._refuse_misuse()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_schema"}

    def _refuse_misuse(self) -> None:
        options, require, function = self.options, self.signature.require, self.function
        require([options.incoming] if options.incoming else [], "incoming=")
        require(source_names(options.request), "request=")
        if isinstance(options.payload, str):
            parse_pattern(options.payload)
        if not callable(options.request):
            conversation = self.edge.conversation
            require([conversation] if isinstance(conversation, str) else [], "conversation=")
            require(source_names(self.edge.sources), "sources=")
            for check in self.edge.custom:
                require(sorted(check.required - {"request"}), f"The check {check.code}")
        yields = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
        corrects = options.retries or options.fallback
        problems = {
            'stream= is "items" or "joined"': options.stream not in (None, "items", "joined"),
            'a generator needs stream="items" or stream="joined"': (
                yields and not (options.stream or options.incoming)
            ),
            "stream= judges what is yielded, and incoming= an argument; use two guards": (
                options.stream and options.incoming
            ),
            "retries= is a whole number from 0": type(options.retries) is not int
            or options.retries < 0,
            "fallback= is a function that takes the same arguments": (
                options.fallback is not None and not callable(options.fallback)
            ),
            "an async fallback= needs an async function": (
                inspect.iscoroutinefunction(options.fallback)
                and not inspect.iscoroutinefunction(function)
            ),
            "retries= and fallback= cannot undo what was streamed or passed in": (
                corrects and (options.stream or options.incoming)
            ),
        }
        for problem, applies in problems.items():
            if applies:
                raise WatchdogUsageError(f"Edge {self.edge.name!r}: {problem}.")

    @cached_property
    def _schema(self) -> Schema | None:
        """The payload's schema. It is found at the first call, once its classes are defined."""
        return self.edge.schema() or annotated_schema(self._payload_type, self.edge.name)

    def _payload_type(self) -> Any:
        annotation = resolved(self._annotation, self.function, self.local_names)
        if self.options.stream == "joined":
            return Any
        if self.options.stream == "items":
            return next(iter(typing.get_args(annotation)), Any)
        return annotation

    @cached_property
    def _is_an_update(self) -> bool:
        """A graph's node takes its state and returns the keys that changed, under one type."""
        takes_it = self.signature.annotation("state") == self._annotation
        if self.options.incoming or self.edge.annotation or not takes_it or not self._schema:
            return False
        return typing_extensions.is_typeddict(self._payload_type())

    def request(self, gate: Gate, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Request:
        if not gate.reads_request(self.edge):
            return _NO_REQUEST
        arguments = self.signature.bind(args, kwargs) or {}
        try:
            request = select_request(self.options.request, arguments)
        except Exception as error:
            return Request(problem=f"request= raised {type(error).__name__}")
        if self.options.request is None:
            request.pop(self.options.incoming, None)
        return capture(self.edge, request, {**named_parts(request), **arguments})

    def call(self, gate: Gate, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Offer | None:
        """An offer of the call itself, if the edge has rules of its own to hold it to."""
        if (
            not gate.policy(self.edge, "call").has_own_rules
            or gate.policy(self.edge).kind == "call"
        ):
            return None
        if (bound := self.signature.bind(args, kwargs)) is None:
            return None
        arguments, request = select_request(None, bound), call_request(self.edge, bound)
        for name in [self.edge.conversation] if isinstance(self.edge.conversation, str) else []:
            arguments.pop(name, None)
        offer = Offer(self.edge.for_calls(), arguments, request, None, kind="call")
        offer.awaits_result = offer.is_only_ruled = True
        return offer

    def incoming(self, gate: Gate, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Offer | None:
        arguments = self.signature.bind(args, kwargs)
        if arguments is None:
            return None
        payload = arguments.get(self.options.incoming or "")
        return self.offer(payload, self.request(gate, args, kwargs))

    def offer(self, payload: Any, request: Request) -> Offer:
        is_annotated = self.edge.annotation is None
        return Offer(
            self.edge,
            payload,
            request,
            self._schema,
            is_annotated,
            self._is_an_update,
            self._purpose,
            self._select,
        )
