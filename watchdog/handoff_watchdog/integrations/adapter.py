"""What the adapters share: their options, and what becomes of a rejection."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge, EdgeOptions
from handoff_watchdog.gate.offer import Offer, capture, named_parts
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.watchdog import Watchdog, default_watchdog

OnReject = Literal["halt", "feedback"]

NO_DATA = "the tool returns no data"


class Options(EdgeOptions, total=False):
    """What one edge takes."""

    schema: Any


class AdapterOptions(Options, total=False):
    """`only` picks what is guarded by name, and `edges` gives options to single edges."""

    watchdog: Watchdog | None
    only: str | Collection[str] | None
    edges: Mapping[str, Options]


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This adapter needs its framework ({error}). In the folder that you installed "
            f'handoff-watchdog from, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error


@dataclass(frozen=True)
class Work:
    """What a tool, task or agent produced. The user's options outrank what is said here."""

    name: str
    payload: Any
    request: Any = None
    purpose: str | None = None
    agent: str | None = None
    waiver: str = ""
    """Why there is nothing to judge, unless the user's schema or checks say what is owed."""
    schema: Any = None


class Adapter:
    def __init__(self, options: Mapping[str, Any], on_reject: OnReject = "halt") -> None:
        self._shared = dict(options)
        self._watchdog = self._shared.pop("watchdog", None)
        only = self._shared.pop("only", None)
        self._only = None if only is None else {only} if isinstance(only, str) else set(only)
        self._own = dict(self._shared.pop("edges", None) or {})
        self._checks = _listed(self._shared.get("checks"))
        self._on_reject = on_reject
        if on_reject not in ("halt", "feedback"):
            raise WatchdogUsageError(f'on_reject= is "halt" or "feedback", not {on_reject!r}.')
        if not isinstance(self._watchdog, Watchdog | None):
            raise WatchdogUsageError(f"watchdog= takes a Watchdog, not {self._watchdog!r}.")
        # Misuse fails here, not in the middle of an agent's run.
        for name in ("*", *self._own):
            Edge(name, self.options_for(name))

    def gate(self) -> Gate:
        return (self._watchdog or default_watchdog())._find_gate()

    def covers(self, name: str) -> bool:
        return self._only is None or name in self._only

    def require_among(self, names: Iterable[str], what: str) -> None:
        known = list(names)
        if not known:
            raise WatchdogUsageError(f"There is no {what} to guard. Add them first.")
        if unknown := {*(self._only or ()), *self._own}.difference(known):
            raise WatchdogUsageError(
                f"There is no {what} named {min(unknown)!r}. The names are: {', '.join(known)}."
            )

    def share(self, name: str, members: Iterable[str]) -> None:
        """What was said of a group holds for each of its members."""
        for member in members:
            self._own[member] = {**self._own.get(name, {}), **self._own.get(member, {})}
            if self._only and name in self._only:
                self._only.add(member)

    def options_for(self, name: str, agent: str | None = None) -> dict[str, Any]:
        own = self._own.get(name, {})
        checks = [*self._checks, *_listed(own.get("checks"))]
        return {"agent": agent, **self._shared, **own, "checks": checks}

    def judge(self, work: Work) -> Ruling:
        return self.gate().judge(self._offer(work))

    async def ajudge(self, work: Work) -> Ruling:
        return await self.gate().ajudge(self._offer(work))

    def objection(self, ruling: Ruling, may_retry: bool = True) -> str | None:
        """None if the work goes on, or what to tell the agent. Raises if the run must halt.

        An unchecked payload may be fine, so no agent is asked to redo it.
        """
        is_rejected = ruling.halts and ruling.verdict.outcome == "reject"
        if is_rejected and may_retry and self._on_reject == "feedback":
            return explanation(ruling.verdict)
        ruling.enforce()
        return None

    def _offer(self, work: Work) -> Offer:
        edge = Edge(work.name, {"schema": work.schema, **self.options_for(work.name, work.agent)})
        request = capture(edge, work.request, named_parts(work.request))
        purpose = " ".join((work.purpose or "").strip().split("\n\n")[0].split())
        return Offer(
            edge, work.payload, request, edge.schema(), purpose=purpose, waiver=work.waiver
        )


def decoded(payload: Any) -> Any:
    """The data in a JSON text, so that `schema=` and checks get data. Else the payload itself."""
    if isinstance(payload, str) and payload.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(payload)
    return payload


def explanation(verdict: Verdict) -> str:
    return f"Rejected by a check on {verdict.edge}: {verdict.reason}"


def _listed(checks: Any) -> list[Any]:
    return list(checks) if isinstance(checks, Iterable) else [checks] if checks else []
