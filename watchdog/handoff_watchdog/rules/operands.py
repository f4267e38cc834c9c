"""The parts of an expression that are computed in Python: fields, functions and loops."""

from collections.abc import Callable
from typing import Any

from handoff_watchdog.payload.limits import REDACTED, UNREAD
from handoff_watchdog.rules.cel_runtime import compile_cel

LOOPS = ("all", "exists", "exists_one", "filter", "map")


class CannotEvaluateError(Exception):
    """A rule has no answer for this call. The message says why."""


class Scope:
    """One evaluation: where its names come from, and the values that it has read."""

    def __init__(self, lookup: Callable[[str], Any], seen: dict[str, Any]) -> None:
        self.lookup, self.seen = lookup, seen
        self.variables: dict[str, Any] = {}


Operand = Callable[[Scope], Any]


def from_library(text: str, operands: list[Operand], spelling: str) -> Operand:
    """A program in which `_(n)[0]` stands for the nth operand."""
    execute = compile_cel(text).execute

    def run(scope: Scope) -> Any:
        errors: list[CannotEvaluateError] = []

        def operand(number: int) -> list[Any]:
            # The library logs what a callback raises. An empty list fails quietly, and so `||` and
            # `&&` can still decide without this operand, as CEL defines.
            try:
                value = operands[number](scope)
            except CannotEvaluateError as error:
                errors.append(error)
                return []
            return [int(value) if type(value) is float and _is_whole(value) else value]

        try:
            return execute({"_": operand})
        except Exception as error:
            is_mismatch = isinstance(error, TypeError)
            cause = "mixes values of kinds that do not go together" if is_mismatch else "failed"
            detail = "" if is_mismatch else f" ({str(error).partition('. Check')[0]})"
            raise (
                errors[-1] if errors else CannotEvaluateError(f"{spelling} {cause}{detail}")
            ) from None

    return run


def noted(operand: Operand, spelling: str) -> Operand:
    """Keep the value, for the reason that a broken rule gives."""

    def run(scope: Scope) -> Any:
        scope.seen[spelling] = value = operand(scope)
        return value

    return run


def selected(whole: Operand, key: str | Operand, spelling: str) -> Operand:
    """A field of a map, or an item of a list."""

    def run(scope: Scope) -> Any:
        holder, step = whole(scope), key if isinstance(key, str) else key(scope)
        if isinstance(holder, dict) and isinstance(step, str | int) and step in holder:
            value = holder[step]
        elif isinstance(holder, list) and step in range(len(holder)):
            value = holder[int(step)]
        elif spelling == "last":
            raise CannotEvaluateError(f"no call of {step} has succeeded yet")
        else:
            raise CannotEvaluateError(f"{spelling} has no {step!r}")
        if type(value) is str and value in (UNREAD, REDACTED):
            raise CannotEvaluateError(f"{step!r} of {spelling} cannot be read")
        return value

    return run


def has_field(whole: Operand, name: str) -> Operand:
    """CEL's `has`. What is not a map, such as the text of an error, has no fields."""
    return lambda scope: isinstance(holder := whole(scope), dict) and name in holder


def applied(function: Callable[..., Any], arguments: list[Operand], spelling: str) -> Operand:
    """A function or an arithmetic operator."""

    def run(scope: Scope) -> Any:
        values = [argument(scope) for argument in arguments]
        try:
            return function(*(int(v) if type(v) is float and _is_whole(v) else v for v in values))
        except Exception as error:
            cause = "it divides by zero" if isinstance(error, ArithmeticError) else error
            raise CannotEvaluateError(f"{spelling} cannot be computed ({cause})") from None

    return run


def looped(
    loop: str, source: Operand, variable: str, bodies: list[Operand], spelling: str
) -> Operand:
    """One of CEL's macros. An item that settles `all` or `exists` outweighs another's error."""
    test = bodies[0] if loop != "map" or len(bodies) == 2 else None
    settling = {"exists": True, "all": False}.get(loop)

    def run(scope: Scope) -> Any:
        items, variables = source(scope), scope.variables
        if not isinstance(items, list | dict):
            raise CannotEvaluateError(f"{spelling} is not over a list")
        kept, failure, outer = [], None, variables.get(variable)
        try:
            for item in items:
                variables[variable] = item
                try:
                    holds = test(scope) if test else True
                    if type(holds) is not bool:
                        raise CannotEvaluateError(f"the test in {spelling} is not true or false")
                    if holds is settling:
                        scope.seen[variable] = item
                        return settling
                    if holds:
                        kept.append(bodies[-1](scope) if loop == "map" else item)
                except CannotEvaluateError as error:
                    failure = failure or error
        finally:
            variables[variable] = outer
        if failure:
            raise failure
        return {"all": True, "exists": False, "exists_one": len(kept) == 1}.get(loop, kept)

    return run


def _is_whole(number: float) -> bool:
    return number.is_integer() and abs(number) < 2**63
