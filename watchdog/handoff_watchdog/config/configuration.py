"""The settings and profiles in force, kept up to date while a process runs."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handoff_watchdog.config.profile import Profile
from handoff_watchdog.config.settings import (
    CALLS,
    EdgeSettings,
    Policy,
    SettingsFile,
    from_environment,
    resolve,
    tuned_name,
    variable_name,
    with_forwarding,
)
from handoff_watchdog.core.errors import WatchdogUsageError, warn
from handoff_watchdog.core.files import read_toml
from handoff_watchdog.core.handoff import Kind

_SECONDS_BETWEEN_LOOKS = 0.5
_MOST_POLICIES = 4096

_Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class Snapshot:
    """The settings file and the profiles at one moment, with a cache of their policies."""

    file: SettingsFile = field(default_factory=SettingsFile)
    profiles: dict[str, Profile] = field(default_factory=dict)
    policies: dict[tuple[str, int], tuple[EdgeSettings, Policy]] = field(default_factory=dict)


class Configuration:
    """A broken file is an error at the start. Later, the last good one stays in force."""

    def __init__(
        self, settings: Path | None, profiles: Path | None, defaults: EdgeSettings
    ) -> None:
        self._settings_path, self._profiles_folder, self._defaults = settings, profiles, defaults
        self._environment = from_environment()
        self._stamps: dict[Path, _Stamp] = {}
        self._contents: dict[Path, Any] = {}
        self._variables = dict(os.environ)
        self._snapshot = Snapshot(with_forwarding(SettingsFile(), self._variables))
        self._look(_raise)

    def current(self) -> Snapshot:
        if time.monotonic() >= self._next_look:
            self._look(lambda error: warn(f"{error}. The last good version stays in force."))
        return self._snapshot

    def policy(
        self, snapshot: Snapshot, edge: str, in_code: EdgeSettings, kind: Kind | None = None
    ) -> Policy:
        tuned = tuned_name(edge, kind)
        # The entry holds `in_code`, so that its id cannot pass to another object.
        if cached := snapshot.policies.get((tuned, id(in_code))):
            return cached[1]
        profile = snapshot.profiles.get(tuned)
        learned = [] if profile is None else [("the learned profile", _settings_of(profile))]
        name = self._settings_path.name if self._settings_path else ""
        tables = snapshot.file.layers_for(edge)
        if kind == "call":
            own = [t for t in snapshot.file.layers_for(tuned) if t[0].endswith(f'{CALLS}"]')]
            tables = [*own, *((table, _unfitted(layer)) for table, layer in tables)]
        policy = resolve(
            [
                *self._environment.get(variable_name(edge), ()),
                *self._environment.get("", ()),
                *((f"{name} {table}", layer) for table, layer in tables),
                ("the edge's arguments", in_code),
                *learned,
                (f"{name} [defaults]", snapshot.file.defaults),
                ("the Watchdog's arguments", self._defaults),
            ]
        )
        if len(snapshot.policies) >= _MOST_POLICIES:
            snapshot.policies.clear()
        snapshot.policies[tuned, id(in_code)] = in_code, policy
        return policy

    def _look(self, on_error: Callable[[WatchdogUsageError], None]) -> None:
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        paths = sorted(self._profiles_folder.glob("*.toml")) if self._profiles_folder else []
        paths += [self._settings_path] if self._settings_path else []
        stamps = {path: stamp for path in paths if (stamp := _stamp(path))}
        known, self._stamps = self._stamps, stamps
        if stamps == known:
            return
        contents = {path: value for path, value in self._contents.items() if path in paths}
        for path in (path for path in paths if stamps.get(path) != known.get(path)):
            try:
                if path == self._settings_path:
                    contents[path] = self._read_settings(path, path in stamps)
                elif path in stamps:
                    contents[path] = read_toml(path, Profile)
            except WatchdogUsageError as error:
                on_error(error)
        self._contents = contents
        file = next((c for c in contents.values() if isinstance(c, SettingsFile)), SettingsFile())
        self._snapshot = Snapshot(
            with_forwarding(file, self._variables),
            {c.edge: c for c in contents.values() if isinstance(c, Profile)},
        )

    def _read_settings(self, path: Path, exists: bool) -> SettingsFile:
        """A file that is gone or emptied is far more often an accident than a decision."""
        file = read_toml(path, SettingsFile) if exists else SettingsFile()
        if not file.model_fields_set and self._contents.get(path, file) != file:
            raise WatchdogUsageError(
                f"{path} is {'empty' if exists else 'missing'}. "
                "To go back to the defaults, write only `version = 1` in it"
            )
        return file


def _unfitted(layer: EdgeSettings) -> EdgeSettings:
    """The layer without a fitted floor, which was fitted to results and not to calls."""
    blank = {"floor": None, "floor_fitted_for": None}
    return layer.model_copy(update=blank) if layer.floor_fitted_for else layer


def _settings_of(profile: Profile) -> EdgeSettings:
    fitted_for = None if profile.floor is None else profile.floor_fitted_for
    return EdgeSettings(
        floor=profile.floor, floor_fitted_for=fitted_for, ignore=profile.ignore or None
    )


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _raise(error: WatchdogUsageError) -> None:
    raise error
