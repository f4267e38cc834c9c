"""What code declares about an edge."""

import copy
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, cast

from handoff_watchdog.checks.custom import CheckFunction, CustomCheck
from handoff_watchdog.checks.declared import Declaration
from handoff_watchdog.config.settings import EdgeSettings, Recording, edge_settings
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Kind
from handoff_watchdog.core.verdict import Mode, Verdict
from handoff_watchdog.gate.conversation_option import ConversationSource, refuse_unusable
from handoff_watchdog.gate.schema import Schema, declared_schema
from handoff_watchdog.rules.rule import Rule

Review = Callable[[Verdict, Any], bool | Awaitable[bool | None] | None]

_NO_SETTINGS = EdgeSettings.model_construct()


class CommonSettings(TypedDict, total=False):
    """The settings of an edge, apart from `once`, which an adapter takes for each tool."""

    floor: float | None
    mode: Mode | None
    on_unchecked: Literal["block", "allow"] | None
    timeout: float | None
    record: Recording | None
    trust_profile: bool | None
    redact: str | Sequence[str] | None
    ignore: str | Sequence[str] | None
    expect: str | Sequence[str] | None
    kind: Kind | None
    once_days: float | None
    rules: Rule | Sequence[Rule] | None


class SettingOptions(CommonSettings, total=False):
    """The options that watchdog.toml can give too."""

    once: bool | str | Sequence[str] | None


class CodeOptions(TypedDict, total=False):
    purpose: str | None
    checks: Iterable[Declaration | CheckFunction]
    sources: Any
    agent: str | None
    conversation: ConversationSource | None
    review: Review | None


class EdgeOptions(SettingOptions, CodeOptions, total=False):
    pass


def usable_review(review: Any) -> Review | None:
    if review is not None and not callable(review):
        raise WatchdogUsageError("review= takes a function of the verdict and the payload.")
    return cast(Review | None, review)


class Edge:
    """The name and the options of one edge. Unusable options raise when it is made."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        if not isinstance(name, str) or not name:
            raise WatchdogUsageError(f"An edge's name must be a string, and {name!r} is not one.")
        rest = dict(options)
        self.name = name
        self.function = ""
        """The bare name of the function that the edge is named after, if it is."""
        self.annotation = rest.pop("schema", None)
        self.purpose: str = rest.pop("purpose", None) or ""
        self.sources = rest.pop("sources", None)
        self.agent: str = rest.pop("agent", None) or name
        self.review = usable_review(rest.pop("review", None))
        self.conversation = rest.pop("conversation", None)
        refuse_unusable(self.conversation)
        checks = rest.pop("checks", None) or ()
        checks = list(checks) if isinstance(checks, Iterable) else [checks]
        self.declarations = [check for check in checks if isinstance(check, Declaration)]
        self.custom = [CustomCheck(c) for c in checks if not isinstance(c, Declaration)]
        self.settings = edge_settings(rest, f"Edge {name!r}") if rest else _NO_SETTINGS
        if declared := tuple(entry for check in self.declarations for entry in check.ignore):
            ignore = declared + (self.settings.ignore or ())
            self.settings = self.settings.model_copy(update={"ignore": ignore})
        # An unusable schema fails here, not at the first call.
        self.schema()

    def for_calls(self) -> "Edge":
        """The edge for judging a call, without the schema, sources and checks of its result."""
        edge = copy.copy(self)
        edge.annotation, edge.sources, edge.declarations, edge.custom = None, None, [], []
        return edge

    def refuse_once(self) -> None:
        if self.settings.once:
            raise WatchdogUsageError(
                f"Edge {self.name!r}: once= must stop a call before it runs, so it needs @action."
            )

    def schema(self) -> Schema | None:
        return None if self.annotation is None else declared_schema(self.annotation)
