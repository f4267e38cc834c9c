"""Settings from watchdog.toml, the environment and code, and which of them wins."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    field_validator,
)

from handoff_watchdog.core.errors import WatchdogUsageError, first_problem
from handoff_watchdog.core.handoff import Kind
from handoff_watchdog.core.paths import parse_pattern
from handoff_watchdog.core.silencing import parse_silence
from handoff_watchdog.core.verdict import Mode
from handoff_watchdog.graders.configured import GraderSettings
from handoff_watchdog.log.writer import LogSettings
from handoff_watchdog.rules.rule import Rule

SETTINGS_FILE = "watchdog.toml"
PREFIX = "HANDOFF_WATCHDOG_"
PLACE_VARIABLES = ("CONFIG", "LOG_DIR", "PROFILES")
_FORWARD = f"{PREFIX}LOG__FORWARD"
_RECORD_WORDS = ("auto", "all", "rejections", "none")
# These settings add up over all layers, so that no layer can undo another's.
_ADDED_UP = ("redact", "ignore", "expect", "rules")

_FOR_EVERY_EDGE = ("[defaults]", '[edges."*"]', "the Watchdog's arguments")

CALLS = ":call"

Recording = Literal["auto", "all", "rejections", "none"] | float


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


def _recording(value: Any) -> Any:
    if value in _RECORD_WORDS:
        return value
    if re.fullmatch(r"\d*\.?\d+(?:e-\d+)?", str(value)) and float(value) <= 1:
        return float(value)
    raise ValueError(f"Input should be {', '.join(_RECORD_WORDS)}, or a rate from 0 to 1")


def _once(value: Any) -> Any:
    if isinstance(value, str):
        switch = {"true": True, "false": False}.get(value.lower())
        value = [name.strip() for name in value.split(",")] if switch is None else switch
    is_names = isinstance(value, list | tuple) and all(n and isinstance(n, str) for n in value)
    if not (value is None or isinstance(value, bool) or (value and is_names)):
        raise ValueError("Input should be true, false, or a list of the arguments' names")
    return value


def _silence(text: str) -> str:
    parse_silence(text)
    return text


class _RuleTable(BaseModel):
    """A rule as a settings file gives it. It is broken when `when` holds and `require` does not."""

    model_config = ConfigDict(extra="forbid", title="Rule", defer_build=True)

    require: str | None = None
    message: str = ""
    when: str | None = None
    then: Literal["deny", "ask"] = "deny"


def _rule(value: Any) -> Rule:
    if isinstance(value, Rule):
        return value
    if not isinstance(value, dict):
        raise ValueError('Input should be a Rule, as in rules=[Rule("confirmed")]')
    return Rule(**dict(_RuleTable.model_validate(value)))


def _rules(value: Any) -> Any:
    return [value] if isinstance(value, Rule) else value


_Rule = Annotated[Any, PlainValidator(_rule, json_schema_input_type=_RuleTable)]
_Number = Annotated[float, BeforeValidator(_not_a_switch), Field(allow_inf_nan=False)]
_Many = BeforeValidator(_one_or_many)
PathText = Annotated[str, AfterValidator(lambda text: parse_pattern(text).text)]
SilenceText = Annotated[str, AfterValidator(_silence)]


class EdgeSettings(BaseModel):
    """One layer of settings. What it leaves out comes from a weaker layer."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    floor: Annotated[_Number, Field(ge=0, le=1)] | None = None
    floor_fitted_for: str | None = None
    mode: Mode | None = None
    on_unchecked: Literal["block", "allow"] | None = None
    timeout: Annotated[_Number, Field(gt=0)] | None = None
    record: Annotated[Recording, BeforeValidator(_recording)] | None = None
    trust_profile: bool | None = None
    redact: Annotated[tuple[PathText, ...], _Many] | None = None
    ignore: Annotated[tuple[SilenceText, ...], _Many] | None = None
    expect: Annotated[tuple[str, ...], _Many] | None = None
    kind: Kind | None = None
    once: Annotated[bool | tuple[str, ...] | None, BeforeValidator(_once)] = None
    once_days: Annotated[_Number, Field(gt=0, le=36_500)] | None = None
    # The log's copy of an edge's settings leaves them out, since a rule may be a function.
    rules: Annotated[tuple[_Rule, ...] | None, BeforeValidator(_rules), Field(exclude=True)] = None


class SettingsFile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    version: Literal[1] = 1
    defaults: EdgeSettings = Field(default_factory=EdgeSettings)
    edges: dict[str, EdgeSettings] = {}
    # Validating the default would import the built-in grader, which a hook never uses.
    grader: GraderSettings = Field(default_factory=lambda: GraderSettings.model_construct())
    log: LogSettings = Field(default_factory=LogSettings)

    @field_validator("edges", mode="before")
    @classmethod
    def _dots_need_quotes(cls, edges: Any) -> Any:
        for name, table in edges.items() if isinstance(edges, dict) else ():
            for key, value in table.items() if isinstance(table, dict) else ():
                if isinstance(value, dict) and key == "rules":
                    raise ValueError(f'a rule needs double brackets: [[edges."{name}".rules]]')
                if isinstance(value, dict):
                    raise ValueError(f'a name with a dot needs quotes: [edges."{name}.{key}"]')
        return edges

    def layers_for(self, edge: str) -> list[tuple[str, EdgeSettings]]:
        """Strongest first: the exact name, then globs from the last to the first."""
        globs = [name for name in reversed(self.edges) if name != edge and fnmatchcase(edge, name)]
        names = [edge, *globs] if edge in self.edges else globs
        return [(f'[edges."{name}"]', self.edges[name]) for name in names]


@dataclass(frozen=True)
class Policy:
    """The settings in force on one edge."""

    floor: float = 0.35
    floor_fitted_for: str | None = None
    mode: Mode = "enforce"
    on_unchecked: Literal["block", "allow"] = "block"
    timeout: float = 5.0
    record: Recording = "auto"
    trust_profile: bool = False
    redact: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    expect: tuple[str, ...] = ()
    kind: Kind | None = None
    once: bool | tuple[str, ...] = False
    once_days: float = 30.0
    rules: tuple[Rule, ...] = ()
    has_own_rules: bool = False
    """Some of the rules were written for this edge, and not for every edge."""
    floors: tuple[tuple[float, str | None], ...] = ()
    """Each layer's floor with the grader that it was fitted for, strongest first."""
    origins: Mapping[str, str] = field(default_factory=dict)

    def for_grader(self, name: str) -> "Policy":
        """A floor that was fitted for another grader means nothing for this one."""
        if self.floor_fitted_for in (None, name):
            return self
        fitting = (entry for entry in self.floors[1:] if entry[1] in (None, name))
        floor, fitted_for = next(fitting, (Policy.floor, None))
        return replace(self, floor=floor, floor_fitted_for=fitted_for)


def tuned_name(edge: str, kind: Kind | None) -> str:
    """The name that a profile or a fitted floor goes under. Calls are tuned apart from results."""
    return edge + CALLS if kind == "call" else edge


def resolve(layers: list[tuple[str, EdgeSettings]]) -> Policy:
    """`layers` are named, and the strongest comes first."""
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for origin, layer in reversed(layers):
        if layer.floor is not None:
            values.pop("floor_fitted_for", None)
        for key, value in layer:
            if value is not None:
                values[key] = values.get(key, ()) + value if key in _ADDED_UP else value
                origins[key] = origin
    floors = tuple((s.floor, s.floor_fitted_for) for _, s in layers if s.floor is not None)
    values["rules"] = tuple(dict.fromkeys(values.get("rules", ())))
    is_own = (s.rules and not origin.endswith(_FOR_EVERY_EDGE) for origin, s in layers)
    return Policy(**values, has_own_rules=any(is_own), floors=floors, origins=origins)


def edge_settings(options: Mapping[str, Any], origin: str) -> EdgeSettings:
    try:
        return EdgeSettings.model_validate(options)
    except ValidationError as error:
        raise WatchdogUsageError(f"{origin}: {first_problem(error)}") from None


def variable_name(edge: str) -> str:
    return re.sub(r"[\W_]+", "_", edge).upper()


def with_forwarding(file: SettingsFile, environment: Mapping[str, str]) -> SettingsFile:
    """A container often has variables and no file."""
    if not (forward := environment.get(_FORWARD, "").strip()):
        return file
    try:
        log = LogSettings.model_validate({**dict(file.log), "forward": forward})
    except ValidationError as error:
        raise WatchdogUsageError(f"{_FORWARD}: {first_problem(error)}") from None
    return file.model_copy(update={"log": log})


def from_environment() -> dict[str, list[tuple[str, EdgeSettings]]]:
    """Layers by the `variable_name` of their edge, or by "" for every edge."""
    layers: dict[str, list[tuple[str, EdgeSettings]]] = {}
    for variable, text in sorted(os.environ.items()):
        name = variable.removeprefix(PREFIX)
        if name == variable or name in PLACE_VARIABLES or name.endswith("_KEY") or not text.strip():
            continue
        if variable == _FORWARD:
            continue
        edge, _, key = name.removeprefix("DEFAULTS__").removeprefix("EDGES__").rpartition("__")
        key = key.lower()
        value = [part.strip() for part in text.split(",")] if key in _ADDED_UP else text.strip()
        layers.setdefault(edge, []).append((variable, edge_settings({key: value}, variable)))
    return layers
