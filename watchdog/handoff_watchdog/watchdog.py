"""The object that users hold."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Unpack

from handoff_watchdog.actions.store import Store
from handoff_watchdog.audit.run_audit import Audit
from handoff_watchdog.config.profile import PROFILES_FOLDER
from handoff_watchdog.config.settings import PREFIX, SETTINGS_FILE, edge_settings
from handoff_watchdog.core.errors import WatchdogUsageError, WatchdogWarning
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.gate.chain import Gate, GateOptions, GraderChoice, Hook
from handoff_watchdog.gate.edge import Edge, EdgeOptions, Review, SettingOptions, usable_review
from handoff_watchdog.gate.offer import Offer, capture, named_parts
from handoff_watchdog.gate.run_host import GateHost
from handoff_watchdog.guarding.decorator import Guarding
from handoff_watchdog.log.courier import Sink
from handoff_watchdog.log.writer import DEFAULT_FOLDER
from handoff_watchdog.runs.contract import Contract
from handoff_watchdog.runs.reflection_store import take_unaddressed
from handoff_watchdog.runs.run import Run, current_run, find_run, take_feedback
from handoff_watchdog.trace.exports.recorded_run import RecordedRun

Place = str | os.PathLike[str] | Literal["auto"] | None

_USUAL_PLACES = {"CONFIG": SETTINGS_FILE, "LOG_DIR": DEFAULT_FOLDER, "PROFILES": PROFILES_FOLDER}


def usual_place(name: str, folder: Path = Path()) -> Path:
    return (folder / (os.environ.get(PREFIX + name) or _USUAL_PLACES[name])).absolute()


def _located(place: Place, name: str) -> Path | None:
    if place is None:
        return None
    return usual_place(name) if place == "auto" else Path(place).absolute()


def _is_named(place: Place, name: str) -> bool:
    return place != "auto" or bool(os.environ.get(PREFIX + name))


def _can_list(folder: Path) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.R_OK | os.X_OK)


class Watchdog(Guarding):
    """Guards the edges of a pipeline. It works with no file, key, server or download.

    `grader` is the one in watchdog.toml, or else the built-in one; None means no model.
    `config`, `log_dir` and `profiles` are found in the working directory; None means none.
    `sink` gets each line of the log. `review` is asked before any edge halts.
    With `follow_threads=False`, runs do not wrap `ThreadPoolExecutor.submit`.
    Other options are defaults for every edge, weaker than any other setting.
    """

    def __init__(
        self,
        grader: GraderChoice = "configured",
        *,
        config: Place = "auto",
        log_dir: Place = "auto",
        profiles: Place = "auto",
        builtin_checks: bool = True,
        on_verdict: Hook | Iterable[Hook] = (),
        sink: Sink | None = None,
        review: Review | None = None,
        follow_threads: bool = True,
        **defaults: Unpack[SettingOptions],
    ) -> None:
        settings, folder = _located(config, "CONFIG"), _located(profiles, "PROFILES")
        if settings and _is_named(config, "CONFIG") and not settings.is_file():
            raise WatchdogUsageError(f"There is no settings file at {settings}.")
        if folder and _is_named(profiles, "PROFILES") and not _can_list(folder):
            # Not an error, since `learn` may be about to make it.
            message = f"No profile is in force, since {folder} is not a folder that can be read."
            warnings.warn(message, WatchdogWarning, stacklevel=2)
        self._has_made_a_run = False
        self._gate = Gate(
            GateOptions(
                grader,
                settings,
                _located(log_dir, "LOG_DIR"),
                folder,
                builtin_checks,
                (on_verdict,) if callable(on_verdict) else tuple(on_verdict),
                edge_settings(defaults, "Watchdog()"),
                sink,
                usable_review(review),
                follow_threads,
            )
        )

    def _find_gate(self) -> Gate:
        return self._gate

    def check(
        self,
        edge: str,
        payload: Any,
        *,
        schema: Any = None,
        request: Any = None,
        **options: Unpack[EdgeOptions],
    ) -> Verdict:
        """Judge and log a payload. No payload makes this raise."""
        offer = _offer(self._gate, edge, payload, request, {"schema": schema, **options})
        return self._gate.judge(offer).told

    async def acheck(
        self,
        edge: str,
        payload: Any,
        *,
        schema: Any = None,
        request: Any = None,
        **options: Unpack[EdgeOptions],
    ) -> Verdict:
        """`check`, without blocking the event loop."""
        offer = _offer(self._gate, edge, payload, request, {"schema": schema, **options})
        return (await self._gate.ajudge(offer)).told

    def run(
        self, task: str = "", *, id: str | None = None, contract: Contract | None = None
    ) -> Run:
        """A `with` or `async with` block that ties its handoffs together.

        `id` joins the run of that id, which may have begun in another process.
        """
        if not isinstance(task, str):
            raise WatchdogUsageError(f"task= is text, not a {type(task).__name__}.")
        if id is not None and not (isinstance(id, str) and id):
            raise WatchdogUsageError("id= is the text of another run's `id`, or one of your own.")
        if contract is not None and not isinstance(contract, Contract):
            raise WatchdogUsageError("contract= takes a Contract(...).")
        self._has_made_a_run = True
        return find_run(GateHost(self._gate), task, id, contract)

    def audit(
        self,
        messages: Sequence[Any],
        *,
        tools: Sequence[Any] | None = None,
        actions: Collection[str] | None = None,
        id: str = "",
    ) -> Audit:
        """What the gate would have done in a recorded run. Nothing is logged or stored.

        `tools` are the definitions that the model was given. `actions` names the tools that may
        change something, and without it every call is judged.
        """
        from handoff_watchdog.audit.auditing import AuditedRun

        return AuditedRun(self._gate, RecordedRun(messages, id, tools, actions)).audit

    def feedback(self, agent: str) -> Verdict | None:
        """Take the reflection that waits for an agent, where `feedback()` cannot tell the agent."""
        log_dir = self._gate.options.log_dir
        # A program that makes runs may serve many customers, so it gets only a run's own note.
        if log_dir and not (self._has_made_a_run or current_run()):
            return take_unaddressed(log_dir, agent)
        return take_feedback(log_dir, agent)

    def warm_up(self) -> None:
        """Load the grader now rather than in the first handoff. Raises if it does not work."""
        self._gate.warm_up()


def _offer(gate: Gate, name: str, payload: Any, request: Any, options: dict[str, Any]) -> Offer:
    edge = Edge(name, options)
    edge.refuse_once()
    gate.refuse_idle_rules(edge)
    return Offer(edge, payload, capture(edge, request, named_parts(request)), edge.schema())


@lru_cache(maxsize=8)
def _watchdog_in(folder: str) -> Watchdog:
    return Watchdog()


def default_watchdog() -> Watchdog:
    """Made at its first use, so that importing the package reads no file."""
    return _watchdog_in(os.getcwd())


class LastingGate:
    """Gives the default watchdog's gate as it was at the first call, wherever the process moves.

    An action's `once`, and the settings that give it, must not stay behind in another folder.
    """

    def __init__(self) -> None:
        self._gate: Gate | None = None
        self._log_dir_at_first = usual_place("LOG_DIR")

    def __reduce__(self) -> tuple[object, ...]:
        return LastingGate, ()

    def __call__(self) -> Gate:
        if self._gate is None:
            gate = default_watchdog()._find_gate()
            self._gate = gate.with_store(Store(gate.options.log_dir, self._other_log_dirs))
        return self._gate

    def _other_log_dirs(self) -> list[Path]:
        """An earlier process may have made its first call before it moved, or after."""
        return [self._log_dir_at_first, usual_place("LOG_DIR")]


class _Default(Guarding):
    def _gate_of_an_action(self) -> Callable[[], Gate]:
        return LastingGate()

    def _find_gate(self) -> Gate:
        return default_watchdog()._find_gate()


guard = _Default().guard
action = _Default().action
handoff = _Default().handoff
