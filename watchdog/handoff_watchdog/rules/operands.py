"""The parts of an expression that are computed in Python: fields, functions and loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from handoff_watchdog.payload.limits import REDACTED, UNREAD
from handoff_watchdog.rules.cel_runtime import compile_cel

LOOPS = ("all", "exists", "exists_one", "filter", "map")


class CannotEvaluateError(Exception):
    """A rule has no answer for this call. The message says why."""


class Evaluation:
    """One evaluation: where its names come from, and the values that it has read."""

    def __init__(self, lookup: Callable[[str], Any], seen: dict[str, Any]) -> None:
        self.lookup, self.seen = lookup, seen
        self.variables: dict[str, Any] = {}


Operand = Callable[[Evaluation], Any]


def from_library(text: str, operands: list[Operand], spelling: str) -> Operand:
    """A program in which `_(n)[0]` stands for the nth operand."""
    execute = compile_cel(text).execute
    if not operands:
        with suppress(Exception):
            constant = execute()
            return lambda evaluation: constant

    def run(evaluation: Evaluation) -> Any:
        errors: list[CannotEvaluateError] = []

        def operand(number: int) -> list[Any]:
            # The library logs what a callback raises. An empty list fails quietly, and so `||` and
            # `&&` can still decide without this operand, as CEL defines.
            try:
                value = operands[number](evaluation)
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


def all_of(parts: list[Operand], spelling: str) -> Operand:
    """CEL's `&&`: a part that is false outweighs another's error."""

    def run(evaluation: Evaluation) -> bool:
        failure = None
        for part in parts:
            try:
                if (holds := part(evaluation)) is False:
                    return False
                if holds is not True:
                    raise CannotEvaluateError(f"a part of {spelling} is not true or false")
            except CannotEvaluateError as error:
                failure = failure or error
        if failure:
            raise failure
        return True

    return run


def equal(left: Operand, right: Operand) -> Operand:
    """CEL's `==`. Only for strings does Python's always agree with it."""
    execute = compile_cel("a == b").execute

    def run(evaluation: Evaluation) -> Any:
        a, b = left(evaluation), right(evaluation)
        return a == b if type(a) is str or type(b) is str else execute({"a": a, "b": b})

    return run


def noted(operand: Operand, spelling: str) -> Operand:
    """Keep the value, for the reason that a broken rule gives."""

    def run(evaluation: Evaluation) -> Any:
        evaluation.seen[spelling] = value = operand(evaluation)
        return value

    return run


def field(whole: Operand, name: str, spelling: str) -> Operand:
    """A field of a map."""

    def run(evaluation: Evaluation) -> Any:
        try:
            value = whole(evaluation)[name]
        except (KeyError, TypeError):
            raise _missing(name, spelling) from None
        if value in (UNREAD, REDACTED):
            raise CannotEvaluateError(f"{name!r} of {spelling} cannot be read")
        return value

    return run


def indexed(whole: Operand, key: Operand, spelling: str) -> Operand:
    """An item of a list, or a field whose name is computed."""

    def run(evaluation: Evaluation) -> Any:
        holder, step = whole(evaluation), key(evaluation)
        if isinstance(holder, list) and step in range(len(holder)):
            return holder[int(step)]
        if isinstance(holder, dict):
            return field(lambda _: holder, step, spelling)(evaluation)
        raise _missing(step, spelling)

    return run


def _missing(step: object, spelling: str) -> CannotEvaluateError:
    if spelling == "last":
        return CannotEvaluateError(f"no call of {step} has succeeded yet")
    return CannotEvaluateError(f"{spelling} has no {step!r}")


def has_field(whole: Operand, name: str) -> Operand:
    """CEL's `has`. What is not a map, such as the text of an error, has no fields."""
    return lambda evaluation: isinstance(holder := whole(evaluation), dict) and name in holder


def applied(function: Callable[..., Any], arguments: list[Operand], spelling: str) -> Operand:
    """A function or an arithmetic operator."""

    def run(evaluation: Evaluation) -> Any:
        values = [argument(evaluation) for argument in arguments]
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

    def run(evaluation: Evaluation) -> Any:
        items, variables = source(evaluation), evaluation.variables
        if not isinstance(items, list | dict):
            raise CannotEvaluateError(f"{spelling} is not over a list")
        kept, failure, outer = [], None, variables.get(variable)
        try:
            for item in items:
                variables[variable] = item
                try:
                    holds = test(evaluation) if test else True
                    if type(holds) is not bool:
                        raise CannotEvaluateError(f"the test in {spelling} is not true or false")
                    if holds is settling:
                        evaluation.seen[variable] = item
                        return settling
                    if holds:
                        kept.append(bodies[-1](evaluation) if loop == "map" else item)
                except CannotEvaluateError as error:
                    failure = failure or error
        finally:
            variables[variable] = outer
        if failure:
            raise failure
        return {"all": True, "exists": False, "exists_one": len(kept) == 1}.get(loop, kept)

    return run


def of_tool(calls: Operand, tool: str) -> Operand:
    """The calls of one tool."""
    return lambda evaluation: [call for call in calls(evaluation) if call["tool"] == tool]


def _is_whole(number: float) -> bool:
    return number.is_integer() and abs(number) < 2**63
