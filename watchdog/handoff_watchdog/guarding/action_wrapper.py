"""What `action` puts around a function."""

import functools
import inspect
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from handoff_watchdog.actions.fingerprints import data_among
from handoff_watchdog.actions.makers import maker_of
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.gate.acting import Action
from handoff_watchdog.gate.admissions import Admission
from handoff_watchdog.gate.conversation_option import named_by
from handoff_watchdog.gate.offer import Offer, source_names
from handoff_watchdog.gate.pace import AWAITING, BLOCKING, Pace, finish
from handoff_watchdog.guarding.annotated_parameters import AnnotatedParameters
from handoff_watchdog.guarding.guarded import Guard
from handoff_watchdog.guarding.retrying import GuardedCall
from handoff_watchdog.guarding.signatures import select_request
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
        self._conversation = [conversation] if isinstance(conversation, str) else []
        self._asked_for = named_by(conversation)
        self.maker = maker_of(guard.function, guard.is_named)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "parameters"}

    def chosen(self, passed: dict[str, Any], bound: dict[str, Any]) -> Any:
        """The arguments that the caller chose, without defaults, sources or the conversation."""
        if self.guard.options.request is not None:
            request = select_request(self.guard.options.request, bound)
            return request if isinstance(request, dict) else {"request": request}
        left_out = {*self.uncounted(passed), *source_names(self.guard.edge.sources)}
        own = {name: value for name, value in passed.items() if name not in left_out}
        with suppress(LimitError):
            return data_among(own)
        return own

    def uncounted(self, arguments: dict[str, Any]) -> set[str]:
        """The arguments that do not tell calls apart: `self`, contexts and the conversation."""
        own = select_request(None, arguments)
        # A function for conversation= may name an id to look it up by, or else what holds it.
        holders = [n for n in self._asked_for if not isinstance(own.get(n), str | int | float)]
        return {*(arguments.keys() - own.keys()), *self._conversation, *holders}

    def was_refused(self, passed: dict[str, Any], error: BaseException) -> bool:
        """Whether a decorator such as `validate_call` kept the function's body from running."""
        function = self.guard.function
        body = getattr(inspect.unwrap(getattr(function, "func", function)), "__code__", None)
        if not isinstance(error, ValidationError) or body is None:
            return False
        has_begun = any(frame.f_code is body for frame, _ in traceback.walk_tb(error.__traceback__))
        return not has_begun and not self.parameters.fit(passed)

    @functools.cached_property
    def parameters(self) -> AnnotatedParameters:
        return AnnotatedParameters(self.guard.function, self.guard.local_names)


class _ActionCall(GuardedCall):
    """One call of an action. It is never retried, but a fallback may replace its result."""

    def __init__(self, tool: _Tool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        super().__init__(tool.guard, args, kwargs, Admission())
        self._tool = tool

    def act(self) -> Any:
        action = finish(self._begin(BLOCKING))
        if not action.is_replay:
            with action.running(), self._as_current():
                action.result = self._guard.function(*self._args, **self._kwargs)
        if inspect.isawaitable(action.result):
            # An async function under a plain decorator, which hides that it is async.
            return self._complete(action, lambda: action.result)
        finish(action.finish_at(BLOCKING, self._offers))
        self._result, self._ruling = action.result, action.ruling
        return self._conclude()

    async def aact(self) -> Any:
        action = await self._begin(AWAITING)
        return await self._complete(
            action, lambda: self._guard.function(*self._args, **self._kwargs)
        )

    async def _complete(self, action: Action, body: Callable[[], Any]) -> Any:
        if not action.is_replay:
            with action.running(), self._as_current():
                action.result = await body()
        await action.finish_at(AWAITING, self._offers)
        self._result, self._ruling = action.result, action.ruling
        return await self._aconclude()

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
            parameters=tool.parameters.json_schema,
            bound=bound,
            received=tool.parameters.converted(bound),
            bounds=functools.partial(tool.parameters.broken_bounds, passed),
            has_not_begun=functools.partial(tool.was_refused, passed),
            uncounted=tool.uncounted(bound),
            maker=tool.maker,
            names=(tool.name,),
        )
        if halt := await action.begin_at(pace):
            halt.enforce()
        return action

    def _offers(self, result: Any) -> list[Offer]:
        offer = self._guard.offer(result, self._request)
        self._effects.has_any = self._effects.may_have_any = True
        offer.is_redone = bool(self._guard.options.fallback)
        if result is None and offer.schema is None:
            offer.waiver = "the action returns nothing"
        return [offer]
