"""Users' own checks: plain functions of the payload and the request's arguments."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Evidence

CheckFunction = Callable[..., str | bool | None]


class CustomCheck:
    def __init__(self, function: CheckFunction) -> None:
        name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
        self.code = "check" if name == "<lambda>" else name
        if not callable(function) or inspect.iscoroutinefunction(function):
            raise WatchdogUsageError(f"A check must be a plain function, and {function!r} is not.")
        if getattr(function, "__module__", "") == "handoff_watchdog.checks.declared":
            raise WatchdogUsageError(f"Call the declaration: checks.{name}(...).")
        parameters = list(inspect.signature(function).parameters.values())
        if not parameters:
            raise WatchdogUsageError(
                f"The check {name} must take the payload as its first argument."
            )
        named = [p for p in parameters[1:] if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        self._function = function
        self.names = {parameter.name for parameter in named}
        self.required = {p.name for p in named if p.default is p.empty}
        self.takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)

    def evidence(self, payload: Any, arguments: Mapping[str, Any], request: Any) -> list[Evidence]:
        offered = {"request": request, **arguments}
        if missing := self.required - offered.keys():
            raise WatchdogUsageError(f"{self.code} needs {min(missing)!r}, which the request lacks")
        chosen = {name: offered[name] for name in self.names & offered.keys()}
        answer = self._function(payload, **({**arguments, **chosen} if self.takes_any else chosen))
        if answer is None or answer is True or answer == "":
            return []
        if answer is not False and not isinstance(answer, str):
            raise WatchdogUsageError(
                f"{self.code} must return None, or a string that says what is wrong"
            )
        return [Evidence(self.code, (), answer or "the check returned False", "", "")]
