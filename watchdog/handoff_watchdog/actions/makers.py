"""Tell apart functions that have one name, where the user has not named their edges."""

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any

from handoff_watchdog.actions.identity import Mark, mark_of

_first_code: dict[tuple[str, str], CodeType] = {}


@dataclass(frozen=True)
class Maker:
    """The function behind an action. An edge that the user has named needs none."""

    module: str = ""
    variant: str | None = None
    """What differs between the functions that one factory, class or scope gives."""
    held: tuple[Any, ...] = ()
    """The arguments that no call passes: those of a partial, and the object of a method."""

    def marks(self) -> dict[str, Mark]:
        """The held arguments, under names that no parameter can have."""
        return {f"#{n}": _mark_of_held(value) for n, value in enumerate(self.held)}


def _mark_of_held(value: Any) -> Mark:
    # A function may keep records in a list that it holds, so its contents do not count.
    is_a_container = isinstance(value, dict | list | set)
    return Mark("container", str(id(value))) if is_a_container else mark_of(value, is_subject=True)


def maker_of(function: Callable[..., Any], is_named: bool) -> Maker:
    """Called when the function is decorated, before it can change what it has closed over."""
    target, held = function, []
    if isinstance(function, functools.partial):
        target, held = function.func, [*function.args, *function.keywords.values()]
    if inspect.ismethod(target) or not inspect.isroutine(target):
        held.append(getattr(target, "__self__", target))
    if is_named:
        return Maker(held=tuple(held))
    target = inspect.unwrap(target)
    module = _import_name(getattr(target, "__module__", None) or "")
    parts = [*held, *(getattr(target, "__defaults__", None) or ())]
    for cell in getattr(target, "__closure__", None) or ():
        with suppress(ValueError):
            parts.append(cell.cell_contents)
    code = getattr(target, "__code__", None)
    if code and _first_code.setdefault((module, target.__qualname__), code) != code:
        parts.append(hash(code))
    return Maker(module, mark_of([*map(_outline, parts)]).digest, tuple(held))


def _outline(value: Any) -> Any:
    """Only what cannot change between two definitions of the very same function."""
    if isinstance(value, str | int | float):
        return value
    return getattr(value if inspect.isroutine(value) else type(value), "__qualname__", "")


def _import_name(module: str) -> str:
    """A script is `__main__` where it is run, and has its file's name where it is imported."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if module not in ("__main__", "__mp_main__") or not file:
        return module
    if spec := sys.modules[module].__spec__:
        return spec.name
    path = Path(file)
    names = [path.stem]
    while (path := path.parent).name and (path / "__init__.py").exists():
        names.insert(0, path.name)
    return ".".join(names)
