"""One call of an action: judge its arguments, claim it, run it, and judge its result."""

import copy
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from handoff_watchdog.actions.effects import note_a_beginning, note_an_effect
from handoff_watchdog.actions.fingerprints import data_among, fingerprint
from handoff_watchdog.actions.graph import is_a_pause
from handoff_watchdog.actions.keys import CallIdentity
from handoff_watchdog.actions.makers import Maker
from handoff_watchdog.core.holding import holding
from handoff_watchdog.gate.admissions import Admission
from handoff_watchdog.gate.argument_limits import ArgumentLimits, Bounds
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.inspection import Inspection, Terms
from handoff_watchdog.gate.offer import Offer, Request, call_request, source_names
from handoff_watchdog.gate.once import OnceKeeper
from handoff_watchdog.gate.pace import Pace
from handoff_watchdog.gate.recording import remember
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.payload.plain import LimitError
from handoff_watchdog.payload.redaction import Redactor
from handoff_watchdog.runs.run import current_run
from handoff_watchdog.trace.events import Event

Offers = Callable[[Any], Iterable[Offer]]

_running: ContextVar["Action | None"] = ContextVar("handoff_watchdog_action", default=None)


@dataclass(eq=False)
class Action:
    """Call `begin_at`, then set `result` within `running` unless `is_replay`, then `finish_at`.

    Both return the ruling that halts, if any. What `review=` raises goes through.
    """

    gate: Gate
    edge: Edge
    arguments: Mapping[str, Any]
    """What the caller chose, which is what is judged."""
    _: KW_ONLY
    purpose: str = ""
    parameters: Mapping[str, Any] | None = None
    conversation: Any = None
    is_conversation_whole: bool = True
    is_look_up: bool | None = False
    """None where every tool is judged, and nobody has said that this one acts."""
    scope: str | None = None
    """The framework's thread or session."""
    call_id: str | None = None
    is_harmless: Callable[[BaseException], bool] = is_a_pause
    """Whether an error is a pause for a person, after which this very call may go on."""
    has_not_begun: Callable[[BaseException], bool] = lambda error: False
    """Whether an error came before the tool's body began, as a validator's does."""
    is_approved: bool = False
    """A person approved this call's id in the framework's own flow."""
    bound: Mapping[str, Any] | None = None
    """Every argument of a function, defaults included. Else `parameters` gives the defaults."""
    received: Mapping[str, Any] | None = None
    """The arguments as the tool's own types convert them, so that "49.90" is 49.9."""
    bounds: Bounds = tuple
    """Gives the bounds of the parameters that the arguments break."""
    uncounted: Collection[str] = ()
    """The arguments that do not tell one call from another."""
    maker: Maker = field(default_factory=Maker)
    names: tuple[str, ...] = ()
    """Other names by which a second guard on this call may know the tool."""
    is_only_ruled: bool = False
    """The tool is no action. Only `begin_at` is called, and it applies only the rules."""
    history: list[Event] | None = None
    """The earlier calls, for rules alone, where there is no conversation to show them."""

    def __post_init__(self) -> None:
        self.result: Any = None
        self.ruling: Ruling | None = None
        """The ruling on the call, and then the one on its result."""
        self._call: Inspection | None = None
        self._once: OnceKeeper | None = None
        self._outer: Action | None = None
        self._inner: Action | None = None
        self._has_run = False
        self.admission = Admission(self._for_rules, self.history)
        arguments = self._spellings[0] if self.bound is not None else self._spellings[-1]
        self._limits = ArgumentLimits(self.edge.declarations, arguments, self.bounds)

    @property
    def is_replay(self) -> bool:
        return bool(self._once and self._once.is_replay)

    async def would_halt(self, pace: Pace) -> bool:
        """A rehearsal of `begin_at`, with no record, review or claim."""
        terms = self.gate.configuration.current(), self.gate.policy(self.edge, "call")
        return (
            terms[1].mode == "enforce" and (await self.gate.chain(self._offer(), pace, terms)).halts
        )

    async def begin_at(self, pace: Pace) -> Ruling | None:
        policy, offer = self.gate.policy(self.edge, "call"), self._offer()
        self._join(_running.get())
        is_reviewed = self.edge.review or self.gate.options.review
        if policy.mode != "off" and (policy.once or is_reviewed) and not self.is_only_ruled:
            sources = source_names(self.edge.sources) if self.bound is not None else ()
            call = CallIdentity(
                self.edge.name,
                self._spellings,
                self.uncounted,
                sources,
                self.maker,
                self.scope,
                self.call_id,
            )
            outer = self._outer._once if self._outer else None
            self._once = OnceKeeper(self.gate.store, policy, call, outer)
            offer.repeats = await pace.do(self._once.look)
            offer.is_replay = self._once.is_replay
            offer.repeats_a_success = self._once.repeats_a_success
        claim = self._once.claim if self._once else None
        try:
            self.ruling = await self.gate.chain(offer, pace, claim=claim)
        except BaseException:
            self.abandon()
            raise
        self._call = self.ruling.inspection
        if self._once and self.is_replay:
            self.result, self._has_run = self._once.result, True
            note_an_effect()
        return self.ruling if self.ruling.halts else None

    def abandon(self) -> None:
        """The body never ran, or did nothing yet, so the call may be made again."""
        self.admission.withdraw()
        if self._once:
            self._once.withdraw()

    @contextmanager
    def running(self) -> Iterator[None]:
        self._has_run = True
        note_a_beginning()
        try:
            with holding(_running, self), self.admission.running():
                yield
        except BaseException as error:
            self._raised(error)
            raise
        if self._reached_its_effect:
            note_an_effect()

    async def finish_at(self, pace: Pace, offers: Offers) -> Ruling | None:
        try:
            made = [self._as_result(offer) for offer in offers(self.result)]
            await pace.do(self._keep, made)
        except Exception as error:
            self._raised(error)
            raise
        halt = None
        try:
            for offer in made:
                self.ruling = await self.gate.chain(offer, pace)
                if self.ruling.halts:
                    halt = self.ruling
                    break
        except Exception:
            if self._once:
                await pace.do(self._once.held)
            raise
        if self._once and self.is_replay:
            await pace.do(self._once.closed)
        return halt

    @property
    def _reached_its_effect(self) -> bool:
        """Whether the tool's body ran. A guard inside this one may have stopped the call."""
        return self._inner._reached_its_effect if self._inner else self._has_run

    def _join(self, outer: "Action | None") -> None:
        """A guard inside another, on the same tool with the same arguments, is on the same call."""
        if outer is None or outer._inner:
            return
        if {self.edge.name, *self.names}.isdisjoint((outer.edge.name, *outer.names)):
            return
        passed_on = [outer.arguments, *outer._spellings[1:]]
        try:
            ours = data_among(self._spellings[0])
            if any(_agree(ours, data_among(theirs)) for theirs in passed_on):
                self._outer, outer._inner = outer, self
        except LimitError:
            return

    @property
    def _spellings(self) -> list[Mapping[str, Any]]:
        """The arguments with their defaults: as they were given, and as the tool reads them."""
        fields = (self.parameters or {}).get("properties", {})
        defaults = {n: f.get("default") if isinstance(f, dict) else None for n, f in fields.items()}
        given = {**defaults, **self.arguments} if self.bound is None else self.bound
        return [given] if self.received is None else [given, self.received]

    @property
    def _for_rules(self) -> dict[str, Any]:
        """A rule must see what the tool will get. A parameter with no default may be absent."""
        fields = (self.parameters or {}).get("properties", {})
        defaults = {
            n: f["default"] for n, f in fields.items() if type(f) is dict and "default" in f
        }
        every = {**self.arguments, **(self.bound or {}), **(self.received or {})}
        return {
            name: value
            for name, value in (defaults | every).items()
            if name not in self.uncounted
            and (value is not None or name in self.arguments or self.bound is not None)
        }

    def _offer(self) -> Offer:
        return Offer(
            self.edge.for_calls(),
            dict(self.arguments),
            call_request(self.edge, self.arguments if self.bound is None else self.bound),
            None,
            purpose=self.purpose,
            kind="call",
            conversation=self.conversation,
            is_conversation_whole=self.is_conversation_whole,
            parameters=self.parameters,
            is_look_up=self.is_look_up,
            limits=self._limits.evidence,
            awaits_result=True,
            call_id=self.call_id,
            is_approved=self.is_approved,
            is_only_ruled=self.is_only_ruled,
            admission=self.admission,
        )

    def _as_result(self, offer: Offer) -> Offer:
        edge = copy.copy(offer.edge)
        edge.declarations = self._limits.for_the_result(edge.declarations)
        return replace(
            offer,
            edge=edge,
            has_run=self._reached_its_effect,
            admission=self.admission,
            call_id=self.call_id,
            is_approved=self.is_approved,
        )

    def _raised(self, error: BaseException) -> None:
        if not self._reached_its_effect or self.has_not_begun(error):
            self.abandon()
            return
        if self.is_harmless(error):
            self.admission.withdraw()
            if self._once:
                self._once.paused()
            return
        note_an_effect()
        if self._once:
            self._once.raised(error)
        if self._call and self._call.terms.policy.mode != "off" and not self._inner:
            remember(self._call, "is_error")

    def _keep(self, offers: list[Offer]) -> None:
        if not self._reached_its_effect:
            self.abandon()
        elif self._once and self._call:
            shown = offers[0].payload if offers else self.result
            self._once.returned(self.result, shown, self._redactor(self._call.terms, offers))
        if self._call and not offers and (run := current_run()):
            run.memory.miss_a_step()

    def _redactor(self, terms: Terms, offers: list[Offer]) -> Redactor:
        """A redactor that knows the secrets of the call, its conversation and its result."""
        offer = offers[0] if offers else Offer(self.edge, self.result, Request(), None)
        assert self._call is not None
        request = replace(self._call.offer.request, data=self._call.data)
        request.secrets = request.secrets | self._call.copier.secrets | offer.request.secrets
        terms = replace(terms, policy=self.gate.policy(self.edge))
        found = Inspection(replace(offer, request=request), terms, offer.payload)
        found.conversation = self._call.conversation
        return found.redactor


def _agree(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> bool:
    return all(fingerprint(ours[n]) == fingerprint(theirs[n]) for n in ours.keys() & theirs.keys())
