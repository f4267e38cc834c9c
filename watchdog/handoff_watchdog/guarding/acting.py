"""What `action` puts around a function."""

import functools
import inspect
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from handoff_watchdog.actions.identity import data_among
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.gate.acting import Action
from handoff_watchdog.gate.conversation import named_by
from handoff_watchdog.gate.offer import Offer, source_names
from handoff_watchdog.gate.pace import AWAITING, BLOCKING, Pace, finish
from handoff_watchdog.guarding.arguments import resolved, select_request
from handoff_watchdog.guarding.guarded import Guard
from handoff_watchdog.guarding.retrying import Call
from handoff_watchdog.guarding.wrappers import called_by
from handoff_watchdog.payload.plain import LimitError


def wrap_action(guard: Guard) -> Callable[..., Any]:
    _refuse_misuse(guard)
    tool = _Tool(guard)

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return _ActionCall(tool, args, kwargs).act()

    async def async_wrapper(*args: Any, **kwargs: Any) -> Any:
        return await _ActionCall(tool, args, kwargs).aact()

    is_async = inspect.iscoroutinefunction(called_by(guard.function))
    return functools.wraps(guard.function)(async_wrapper if is_async else wrapper)


def _refuse_misuse(guard: Guard) -> None:
    function, options, once = guard.function, guard.options, guard.edge.settings.once
    guard.signature.require(once if isinstance(once, tuple) else (), "once=")
    yields = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
    if options.incoming or options.stream or yields:
        raise WatchdogUsageError(
            f"Edge {guard.edge.name!r}: an action judges all of its arguments and then one result. "
            "For incoming=, stream= or a generator, use guard."
        )


class _Tool:
    """The function as a model would be told of it."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        target = getattr(guard.function, "func", guard.function)
        self.name = getattr(target, "__name__", type(target).__name__)
        self.description = inspect.getdoc(target) or ""
        conversation = guard.edge.conversation
        names = [conversation] if isinstance(conversation, str) else []
        self._evidence = {*names, *source_names(guard.edge.sources)}
        self._asked_for = named_by(conversation)

    def chosen(self, passed: dict[str, Any], bound: dict[str, Any]) -> Any:
        """A default is the tool's own offer, and what holds the conversation is not part of it."""
        if self.guard.options.request is not None:
            request = select_request(self.guard.options.request, bound)
            return request if isinstance(request, dict) else {"request": request}
        return self.data_in(passed)

    def data_in(self, arguments: dict[str, Any]) -> dict[str, Any]:
        own = select_request(None, arguments)
        # A function for conversation= may name an id to look it up by, or else what holds it.
        holders = [n for n in self._asked_for if not isinstance(own.get(n), str | int | float)]
        own = {n: value for n, value in own.items() if n not in (*self._evidence, *holders)}
        with suppress(LimitError):
            return data_among(own)
        return own

    @functools.cached_property
    def parameters(self) -> dict[str, Any]:
        """Made at the first call, when the classes that it names have been defined."""
        fields: dict[str, Any] = {}
        definitions: dict[str, Any] = {}
        for name, parameter in inspect.signature(self.guard.function).parameters.items():
            if name in ("self", "cls") or parameter.kind in (
                parameter.VAR_KEYWORD,
                parameter.VAR_POSITIONAL,
            ):
                continue
            fields[name] = {}
            # Annotations were not written for us, and a client has no JSON Schema.
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                annotation = resolved(
                    parameter.annotation, self.guard.function, self.guard.local_names
                )
                fields[name] = TypeAdapter(annotation).json_schema()
            definitions |= fields[name].pop("$defs", {})
            if isinstance(parameter.default, str | int | float):
                fields[name]["default"] = parameter.default
        return {"type": "object", "properties": fields} | (
            {"$defs": definitions} if definitions else {}
        )


class _ActionCall(Call):
    """It is never retried. A fallback may stand in for a result that was rejected."""

    def __init__(self, tool: _Tool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        super().__init__(tool.guard, args, kwargs)
        self._tool = tool

    def act(self) -> Any:
        action = finish(self._begin(BLOCKING))
        if not action.is_replay:
            with action.running(), self._as_current():
                action.result = self._guard.function(*self._args, **self._kwargs)
        if inspect.isawaitable(action.result):
            # An async function under a plain decorator, which hides that it is async.
            return self._complete(action, lambda: action.result)
        action.finish(self._offers)
        self._result, self._ruling = action.result, action.ruling
        if self._guard.options.fallback and self._is_rejected():
            self._fall_back()
        return self._settle() if self._pending is None else self._settle_later()

    async def aact(self) -> Any:
        action = await self._begin(AWAITING)
        return await self._complete(
            action, lambda: self._guard.function(*self._args, **self._kwargs)
        )

    async def _complete(self, action: Action, body: Callable[[], Any]) -> Any:
        if not action.is_replay:
            with action.running(), self._as_current():
                action.result = await body()
        await action.afinish(self._offers)
        self._result, self._ruling = action.result, action.ruling
        if self._guard.options.fallback and self._is_rejected():
            await self._afall_back()
        return self._settle()

    async def _begin(self, pace: Pace) -> Action:
        tool, signature = self._tool, self._guard.signature
        # Arguments that Python is about to refuse raise its own error here, before any claim.
        passed = signature.passed(self._args, self._kwargs)
        bound = signature.bind(self._args, self._kwargs) or {}
        action = Action(
            self._gate,
            self._guard.edge,
            tool.chosen(passed, bound),
            purpose=tool.description,
            parameters=tool.parameters,
            bound=bound,
            counted=tool.data_in(bound),
            names=(tool.name,),
        )
        if halt := await action.begin_at(pace):
            halt.enforce()
        return action

    def _offers(self, result: Any) -> list[Offer]:
        offer = self._guard.offer(result, self._request)
        self._effects.has_any = True
        offer.is_redone = bool(self._guard.options.fallback)
        if result is None and offer.schema is None:
            offer.waiver = "the action returns nothing"
        return [offer]
