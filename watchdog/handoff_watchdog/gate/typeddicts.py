"""Let Pydantic read `typing.TypedDict`, which it refuses before Python 3.12."""

import dataclasses
import operator
import sys
import types
import typing
from functools import reduce
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typing_extensions


def with_portable_typeddicts(annotation: Any) -> Any:
    return annotation if sys.version_info >= (3, 12) else _rewrite(annotation, {})


def _rewrite(annotation: Any, twins: dict[Any, Any]) -> Any:
    if typing_extensions.is_typeddict(annotation):
        return twins.get(annotation) or _twin(annotation, twins)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is None or dataclasses.is_dataclass(origin):
        return annotation
    new_origin = _rewrite(origin, twins)
    new = tuple(_rewrite(argument, twins) for argument in arguments)
    if new_origin is origin and all(map(operator.is_, new, arguments)):
        return annotation
    if origin in (types.UnionType, typing.Union):
        return reduce(operator.or_, new)
    if origin is Annotated:
        return Annotated[new]
    return new_origin[new[0] if len(new) == 1 else new]


def _twin(original: Any, twins: dict[Any, Any]) -> Any:
    parameters = getattr(original, "__parameters__", ())
    generic: Any = typing.Generic
    bases = (typing_extensions.TypedDict, *([generic[parameters]] if parameters else []))
    # Registered before its fields are read, since they may refer back to it.
    twin: Any = types.new_class(original.__name__, bases)
    twins[original] = twin
    hints = get_type_hints(original, localns={original.__name__: original}, include_extras=True)
    twin.__annotations__ = {name: _rewrite(hint, twins) for name, hint in hints.items()}
    for attribute in ("__doc__", "__module__", "__required_keys__", "__optional_keys__"):
        setattr(twin, attribute, getattr(original, attribute))
    if hasattr(original, "__pydantic_config__"):
        twin.__pydantic_config__ = original.__pydantic_config__
    return twin
