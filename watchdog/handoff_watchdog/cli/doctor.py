"""`doctor`."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, fields
from typing import Annotated, Any

import typer

from handoff_watchdog.cli.selection import AsJson
from handoff_watchdog.cli.terminal import print_json, print_table, say
from handoff_watchdog.config.misfits import misfits
from handoff_watchdog.config.profile import Profile
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.files import read_toml
from handoff_watchdog.core.text import counted
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.graders.protocol import GraderError
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.watchdog import Watchdog, usual_place


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    ok: bool
    message: str


def doctor(
    edge: Annotated[list[str] | None, typer.Option(help="Explain this edge too.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check the settings, grader and log, and show where each edge's settings come from."""
    in_code: dict[str, dict[str, Any]] = {name: {} for name in edge or ()}
    diagnoses = [
        _diagnose(
            "settings", _settings, "Mend it; running processes keep their last good settings."
        ),
        _diagnose("profiles", _profiles, "Mend the file, or delete it and run `learn` again."),
        _diagnose(
            "log", lambda: _log(in_code), "HANDOFF_WATCHDOG_LOG_DIR can name another folder."
        ),
    ]
    edges: dict[str, dict[str, Any]] = {}
    if diagnoses[0].ok:
        gate = Watchdog(log_dir=None, profiles="auto" if diagnoses[1].ok else None)._find_gate()
        snapshot = gate.configuration.current()
        names = sorted({*in_code, *snapshot.file.edges, *snapshot.profiles}) or ["any edge"]
        policies = {name: gate.policy(Edge(name, in_code.get(name, {}))) for name in names}
        diagnoses.append(_diagnose("grader", lambda: _grader(gate), ""))
        diagnoses += _set_aside(gate, policies) if diagnoses[-1].ok else ()
        edges = {name: _explained(policy) for name, policy in policies.items()}
    if as_json:
        print_json({"checks": [asdict(diagnosis) for diagnosis in diagnoses], "edges": edges})
    else:
        _print(diagnoses, edges)
    raise typer.Exit(0 if all(diagnosis.ok for diagnosis in diagnoses) else 1)


def _diagnose(subject: str, examine: Callable[[], str], remedy: str) -> Diagnosis:
    try:
        return Diagnosis(subject, True, examine())
    except (WatchdogUsageError, GraderError, OSError) as error:
        return Diagnosis(subject, False, f"{str(error).rstrip('.')}. {remedy}".strip())


def _settings() -> str:
    Watchdog(None, log_dir=None, profiles=None)
    path = usual_place("CONFIG")
    return f"{path} is valid." if path.exists() else f"There is no {path.name}, which is fine."


def _profiles() -> str:
    profiles = [read_toml(path, Profile) for path in usual_place("PROFILES").glob("*.toml")]
    return f"{counted(len(profiles), 'profile')} in {usual_place('PROFILES')}."


def _log(in_code: dict[str, dict[str, Any]]) -> str:
    folder = usual_place("LOG_DIR")
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(b"\n")
    except OSError as error:
        raise WatchdogUsageError(f"{folder} cannot be written: {error.strerror}") from error
    if not folder.exists():
        return f"{folder} will be made at the first handoff."
    if os.name == "posix" and folder.stat().st_mode & 0o022:
        raise WatchdogUsageError(f"Other users can change {folder}. Run: chmod 700 {folder}")
    reader, count = LogReader([folder]), 0
    for record in reader.decisions():
        in_code[record.edge] = record.in_code or {}
        count += 1
    return f"{counted(count, 'record')} in {folder}, {counted(reader.skipped, 'unreadable line')}."


def _grader(gate: Gate) -> str:
    workers = gate.workers()
    if workers is None:
        return "None is configured, so only checks run."
    try:
        gate.warm_up()
        started = time.perf_counter()
        gate.warm_up()
    except GraderError as error:
        raise GraderError(f"It failed: {error}. See [grader] in watchdog.toml") from error
    except Exception as error:
        raise GraderError(f"It failed with {type(error).__name__}: {error}") from error
    return f"{workers.name} answers in {(time.perf_counter() - started) * 1000:.0f} ms."


def _set_aside(gate: Gate, policies: dict[str, Policy]) -> Iterator[Diagnosis]:
    workers, profiles = gate.workers(), gate.configuration.current().profiles
    for name, policy in policies.items():
        if stale := misfits(name, policy, profiles.get(name), workers.name if workers else None):
            yield Diagnosis("floor", False, stale)


def _explained(policy: Policy) -> dict[str, Any]:
    internal = ("origins", "floors", "floor_fitted_for", "rules", "has_own_rules")
    names = (f.name for f in fields(policy) if f.name not in internal)
    settings = {
        name: {"value": getattr(policy, name), "from": policy.origins.get(name, "the default")}
        for name in names
        if getattr(policy, name) not in ((), None)
    }
    for number, rule in enumerate(policy.rules, 1):
        settings[f"rule {number}"] = {"value": f"{rule} ({rule.then})", "from": "the settings file"}
    return settings


def _print(diagnoses: list[Diagnosis], edges: dict[str, dict[str, Any]]) -> None:
    for diagnosis in diagnoses:
        mark, style = ("ok  ", "") if diagnosis.ok else ("FAIL", "red")
        say(f"{mark}  {diagnosis.subject:<9}{diagnosis.message}", style)
    for name, settings in edges.items():
        say()
        say(name, "bold")
        rows = [(key, setting["value"], setting["from"]) for key, setting in settings.items()]
        print_table(("Setting", "Value", "From"), rows)
    if edges:
        say()
        say("A decorator's arguments are known from the edge's latest record.", "dim")
