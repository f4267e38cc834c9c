"""One call on an edge: what the node was asked, and the payload that it offers."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Evidence, Kind
from handoff_watchdog.gate.admissions import Admission
from handoff_watchdog.gate.conversation_option import messages_from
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
    conversation: Callable[[], Any] | None = None
    """Gives the messages. It is called late, since the node may add to them."""
    outside: Mapping[str, Any] = field(default_factory=dict)
    """Arguments that are left out of the request. A payload may still echo their secrets."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """Every argument as it came, since a client or `self` may hold a secret too."""
    state: dict[str, Any] | None = None
    """A copy of a graph's state, if a node was given one."""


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
            conversation=partial(messages_from, edge.conversation, arguments),
            outside=_outside(request, arguments),
            given=arguments,
        )
    except LimitError as error:
        return Request(problem=f"the request is past a limit: {error}")
    except WatchdogUsageError as error:
        return Request(problem=str(error))
    except Exception as error:
        return Request(problem=f"the request could not be read ({type(error).__name__})")


def _outside(request: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    inside = request if isinstance(request, dict) else {}
    return {name: value for name, value in arguments.items() if inside.get(name) is not value}


def call_request(edge: Edge, arguments: Mapping[str, Any]) -> Request:
    """The request of a call. It has no data, because a call's arguments are its payload."""
    return capture(edge.for_calls(), None, arguments)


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
    """A copy of the value, or the value itself if it is a client or holds one."""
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
    """The payload's kind, unless a setting gives another. No setting changes a call or reply."""
    is_verbatim: bool = False
    """It is certainly content, such as a file's text, and is judged as if kind= said so."""
    is_observation: bool = False
    """It goes back to the model that asked for it, unless a setting or a schema says otherwise."""
    has_failed: bool = False
    """Its framework flags it as an error, which makes it an observation whatever is set."""
    is_look_up: bool | None = None
    """Whether the user or the tool's server says that the tool only reads."""
    conversation: Any = None
    """Messages, or a function that gives them. The edge's own `conversation=` comes first."""
    is_conversation_whole: bool = True
    parameters: Mapping[str, Any] | None = None
    """The JSON Schema of a call's arguments, where it is not to be enforced."""
    has_run: bool = False
    """The payload is the result of an action that ran."""
    has_acted: bool = False
    """The payload is not an action's result, but one ran while it was made."""
    awaits_result: bool = False
    """It is an action's call, and the result will come through the gate too."""
    call_id: str | None = None
    """What a framework calls this call, also when it resumes it."""
    is_approved: bool = False
    """The framework says that a person has approved the call of that id."""
    repeats: Evidence | None = None
    """Why the call is one that `once` forbids."""
    limits: Callable[[], Iterable[Evidence]] = tuple
    """Gives the bounds and declared checks that an action's arguments break."""
    repeats_a_success: bool = False
    """The call that it repeats ran to its end."""
    is_replay: bool = False
    """The call has run, and its framework makes it again."""
    is_redone: bool = False
    """A rejection leads to a retry or a fallback and not to a halt, so nobody reviews it."""
    is_only_ruled: bool = False
    """It is the call of a tool that is no action, so only its rules judge it."""
    admission: Admission = field(default_factory=Admission)

    def kind_under(self, setting: Kind | None) -> Kind:
        if self.kind in ("call", "reply"):
            return self.kind
        setting = None if self.has_run and setting == "call" else setting
        if self.has_failed or (self.is_observation and not (setting or self.schema)):
            return "observation"
        return setting or self.kind

    @property
    def stated_purpose(self) -> str:
        return self.edge.purpose or self.purpose or (self.schema.purpose if self.schema else "")
