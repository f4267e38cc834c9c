"""The CEL library, and the functions that an expression may call."""

import operator
import os
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from decimal import Decimal
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

# The library computes these itself.
NATIVE_FUNCTIONS = frozenset(
    {"matches", "startsWith", "endsWith", "int", "uint", "double", "string", "bytes", "type", "dyn"}
    | {"timestamp", "duration", "getFullYear", "getMonth", "getDate", "getDayOfMonth"}
    | {"getDayOfWeek", "getDayOfYear", "getHours", "getMinutes", "getSeconds", "getMilliseconds"}
)
_loading = threading.Lock()

base_folder: ContextVar[str] = ContextVar("handoff_watchdog_base_folder", default="")
"""Where `within` takes a relative name from, if not from the working directory."""


def compile_cel(text: str) -> Any:
    """The library's program for an expression. Raises `ValueError` for a syntax error."""
    return _module("cel.cel").compile(text)


@cache
def functions() -> dict[str, Callable[..., Any]]:
    """The library's extensions and our own. Operators are listed under their signs."""
    known = dict(_module("cel.stdlib").STDLIB_FUNCTIONS)
    del known["first"], known["last"], known["lists.range"]
    return known | {
        "+": _exactly(operator.add),
        "-": _exactly(operator.sub),
        "*": _exactly(operator.mul),
        "/": _exactly(operator.truediv),
        "%": _exactly(operator.mod),
        "size": len,
        "sum": _sum,
        "within": _within,
    }


def _module(name: str) -> ModuleType:
    """One module of the library, without `import cel`, which loads its whole command line.

    It goes under its real name, since the native part cannot be loaded twice in a process.
    """
    with _loading:
        if name not in sys.modules:
            package = PathFinder.find_spec("cel")
            spec = package and PathFinder.find_spec(name, package.submodule_search_locations)
            if not (spec and spec.loader):
                raise ModuleNotFoundError("Rules need the package common-expression-language.")
            module = module_from_spec(spec)
            spec.loader.exec_module(module)
            sys.modules[name] = module
        return sys.modules[name]


def _exactly(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Arithmetic in decimals, so that 3 is 3.0 and 0.1 + 0.2 is 0.3."""

    def compute(left: Any, right: Any) -> Any:
        kinds = {type(left), type(right)}
        if kinds <= {int, float}:
            return _from_decimal(operation(Decimal(repr(left)), Decimal(repr(right))))
        if kinds & {int, float, bool} or operation not in (operator.add, operator.sub):
            raise TypeError("it needs two numbers")
        return operation(left, right)

    return compute


def _sum(numbers: list[Any]) -> int | float:
    if not isinstance(numbers, list) or not set(map(type, numbers)) <= {int, float}:
        raise TypeError("it needs a list of numbers")
    return _from_decimal(sum(map(Decimal, map(repr, numbers)), Decimal()))


def _from_decimal(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)


def _within(path: str, folder: str) -> bool:
    """Whether a path leads into a folder, once `..`, `~` and links are followed."""
    names = (os.path.join(base_folder.get(), os.path.expanduser(name)) for name in (path, folder))
    inner, outer = map(os.path.realpath, names)
    return os.path.commonpath([inner, outer]) == outer
