"""One call on an edge: what the node was asked, and the payload that it offers."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Kind
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.schema import Schema
from handoff_watchdog.payload.plain import Copier, LimitError


@dataclass(slots=True)
class Request:
    """What a node was asked, copied before the node can change it."""

    data: Any = None
    sources: Any = None
    arguments: dict[str, Any] = field(default_factory=dict)
    secrets: set[str] = field(default_factory=set)
    problem: str = ""


def capture(edge: Edge, request: Any, arguments: Mapping[str, Any]) -> Request:
    """`arguments` are what the edge's own checks and `sources=` may ask for by name."""
    copier = Copier()
    try:
        data = copier.request(request)
        sources, named = _sources(edge.sources, arguments)
        if isinstance(data, dict):
            data = {name: value for name, value in data.items() if name not in named}
        return Request(
            data,
            copier.payload(sources),
            {
                name: _snapshot(value)
                for name, value in arguments.items()
                if any(check.takes_any or name in check.names for check in edge.custom)
            },
            copier.secrets,
        )
    except LimitError as error:
        return Request(problem=f"the request is past a limit: {error}")
    except WatchdogUsageError as error:
        return Request(problem=str(error))
    except Exception as error:
        return Request(problem=f"the request could not be read ({type(error).__name__})")


def source_names(sources: Any) -> list[str]:
    names = [sources] if isinstance(sources, str) else sources
    is_names = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    return list(names) if is_names else []


def _sources(sources: Any, arguments: Mapping[str, Any]) -> tuple[Any, list[str]]:
    """`sources=` names arguments, or else is the material itself."""
    names = source_names(sources)
    if names and all(name in arguments for name in names):
        return {name: arguments[name] for name in names}, names
    if isinstance(sources, str) and sources.isidentifier():
        raise WatchdogUsageError(f"sources= names {sources!r}, which the request lacks.")
    return sources, []


def _snapshot(value: Any) -> Any:
    """Data is copied. A client is passed as it is, and so is data that holds one."""
    try:
        return value if Copier().request(value) is None else copy.deepcopy(value)
    except (TypeError, copy.Error):
        return value


def named_parts(request: Any) -> Mapping[str, Any]:
    parts = request if isinstance(request, Mapping) else getattr(request, "__dict__", {})
    return {name: value for name, value in parts.items() if isinstance(name, str)}


@dataclass(slots=True)
class Offer:
    """A payload on its way over an edge."""

    edge: Edge
    payload: Any
    request: Request
    schema: Schema | None
    is_handed_on_as_is: bool = False
    """The next node gets this very object, so it must already be what the schema describes."""
    is_an_update: bool = False
    """The payload holds only the fields that changed."""
    purpose: str = ""
    select: Callable[[Any], Any] | None = None
    content: Any = None
    """What the built-in checks, the grader and the log read, if that is not the whole payload."""
    waiver: str = ""
    """Why the built-in checks, the run and the grader have nothing to judge."""
    kind: Kind = "result"
    """What it seems to be, where no setting says."""

    @property
    def stated_purpose(self) -> str:
        return self.edge.purpose or self.purpose or (self.schema.purpose if self.schema else "")
