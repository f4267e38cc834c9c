"""One call of a tool: judge the arguments of an action, run the tool, and judge its result."""

import json
import uuid
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from handoff_watchdog.core.holding import holding
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.core.verdict import Mode, Verdict
from handoff_watchdog.gate.acting import Action
from handoff_watchdog.gate.admissions import Admission
from handoff_watchdog.gate.offer import Offer
from handoff_watchdog.gate.pace import AWAITING, Pace
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.tool_calls.model_input import ModelInput
from handoff_watchdog.tool_calls.readings import Reading
from handoff_watchdog.tool_calls.tool_arguments import Received, as_received
from handoff_watchdog.tool_calls.tool_judge import ToolJudge, offer_of
from handoff_watchdog.trace.events import Event

_FILES = word_set("path paths file files filename filepath")
_URL_ELICITATION_REQUIRED = -32042
_MOST_CAUSES = 4
_READING = word_set("read cat content contents")


class NeverBeganError(Exception):
    """The call did not reach its tool, so it uses up no claim."""


# Whether a tool's body has begun. The first answer stands, whichever thread gives it.
_beginning: ContextVar[dict[str, bool] | None] = ContextVar("handoff_watchdog_tool", default=None)


def note_the_beginning() -> None:
    """Called first in a tool's body. Raises if its call was given up while it waited its turn."""
    if (answer := _beginning.get()) is not None and not answer.setdefault("begun", True):
        raise NeverBeganError


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    """What a framework knows of one call of a tool."""

    name: str
    arguments: Any
    read: Callable[[Any], Reading]
    description: str | None = None
    agent: str | None = None
    id: str | None = None
    thread: str | None = None
    parameters: Callable[[], Mapping[str, Any] | None] = lambda: None
    model_input: Callable[[], ModelInput] = lambda: ModelInput(None)
    history: list[Event] | None = None
    """The earlier calls, for rules alone, where there is no conversation to show them."""
    may_retry: bool = True
    pauses: tuple[type[BaseException], ...] = ()
    """What is raised when nothing was done yet, as in waiting for a person."""
    validate: Callable[[], Mapping[str, Any] | None] | None = None
    """Gives the arguments as the framework will convert them, or None if it will refuse them.

    Without it the gate itself holds them to the bounds in `parameters`.
    """
    is_validated_elsewhere: bool = False
    """A server holds the arguments to `parameters`, and its own refusal is passed on."""
    tells_its_beginning: bool = False
    """The tool calls `note_the_beginning`, so a failure without that came before its body."""
    is_approved: bool = False
    """A person approved this call's id, in the framework's own flow."""
    is_read_by_a_model: bool = True
    """Its result goes back to the model that called it, and not straight to the user's code."""
    is_read_only: bool = False
    is_open_world: bool = False
    has_effects: bool = False
    """It is no action, but the agent must hear that it ran if its result is rejected."""


class ToolUse:
    """Takes one call of a tool through the gate, for an adapter or for the audit."""

    def __init__(self, adapter: ToolJudge, call: ToolCall, pace: Pace = AWAITING) -> None:
        self._adapter, self._call, self._pace = adapter, call, pace
        self._edge = adapter.edge(call.name, call.agent)
        self._halt: Ruling | None = None
        self._is_approved = False
        self._beginning: dict[str, bool] = {}
        self._admission = Admission()
        self.is_action = adapter.is_action(call.name)

    @property
    def once(self) -> Mode | None:
        """The edge's mode, if it has `once`."""
        policy = self._adapter.gate().policy(self._edge, "call")
        return policy.mode if policy.once else None

    def within(self, thread: str, call_id: str | None = None) -> None:
        self._call = replace(self._call, thread=thread, id=call_id or self._call.id)

    async def vet(self, is_asked_anyway: bool) -> bool:
        """Whether `run` will go ahead, for a framework that can pause only before the call.

        `review=` is asked now, and not again. Nothing is claimed.
        """
        action = replace(self._action(), scope=uuid.uuid4().hex)
        # A rule that only asks is met by the tool's own approval, which is still to come.
        if await replace(action, is_approved=is_asked_anyway).would_halt(self._pace):
            self._halt = await action.begin_at(self._pace)
            action.abandon()
            self._is_approved = self._halt is None
        return self._halt is None

    async def run(self, body: Callable[[], Awaitable[Any]]) -> Any:
        if not self.is_action:
            return await self._look_up(body)
        action, may_retry = self._action(), self._call.may_retry
        self._adapter.enforce(self._halt or await action.begin_at(self._pace), may_retry)
        if action.is_only_ruled:
            self._admission = action.admission
            return await self._look_up(body)
        if not action.is_replay:
            with holding(_beginning, self._beginning), action.running():
                action.result = await body()
        reading = self._call.read(action.result)
        if reading.is_paused or (not action.is_replay and self._was_refused(reading)):
            action.abandon()
            await self.judge_result(action.result)
        else:
            halt = await action.finish_at(self._pace, lambda _: self._offers(reading))
            self._adapter.enforce(halt, may_retry)
        return action.result

    async def _look_up(self, body: Callable[[], Awaitable[Any]]) -> Any:
        try:
            with self._admission.running():
                result = await body()
        except BaseException as error:
            if isinstance(error, (NeverBeganError, *self._call.pauses)):
                self._admission.withdraw()
            raise
        if self._admission.book and self._call.read(result).is_paused:
            self._admission.withdraw()
        await self.judge_result(result)
        return result

    async def judge_result(self, result: Any) -> Verdict | None:
        if self._adapter.edges.covers(self._call.name):
            for offer in self._offers(self._call.read(result)):
                return await self._adapter.judge(offer, self._pace, self._call.may_retry)
        return None

    def _action(self) -> Action:
        call, model_input, edge = self._call, self._call.model_input(), self._edge
        if self._is_approved:
            # Results are judged on the edge as it was.
            edge = self._adapter.edge(call.name, call.agent)
            edge.review = lambda verdict, payload: True
        return Action(
            self._adapter.gate(),
            edge,
            self._arguments,
            purpose=call.description or "",
            parameters=call.parameters(),
            is_look_up=self._is_look_up,
            conversation=model_input.messages,
            is_conversation_whole=model_input.is_whole,
            scope=call.thread,
            call_id=call.id,
            is_harmless=lambda error: isinstance(error, call.pauses),
            has_not_begun=self._has_not_begun,
            is_approved=call.is_approved,
            is_only_ruled=self._adapter.is_only_ruled(call.name),
            history=call.history,
            received=self._validated or self._received.value,
            bounds=lambda: (
                () if call.validate or call.is_validated_elsewhere else self._received.broken
            ),
        )

    @property
    def _is_look_up(self) -> bool | None:
        """Whether the tool only reads, or None if unknown. `actions=True` does not settle that."""
        if self._adapter.edges.is_named_an_action(self._call.name) or self.once:
            return False
        return self._call.is_read_only or None

    @property
    def _arguments(self) -> dict[str, Any]:
        return self._call.arguments if isinstance(self._call.arguments, dict) else {}

    @cached_property
    def _received(self) -> Received:
        return as_received(self._call.parameters(), self._arguments)

    @cached_property
    def _validated(self) -> Mapping[str, Any] | None:
        return self._call.validate() if self._call.validate else None

    def _has_not_begun(self, error: BaseException) -> bool:
        if isinstance(error, NeverBeganError) or waits_for_a_login(error):
            return True
        return not self._call.is_validated_elsewhere and self._was_refused(Reading(has_failed=True))

    def _was_refused(self, reading: Reading) -> bool:
        """Whether the call ended before the tool's body began."""
        call, has_failed = self._call, reading.has_failed
        is_told = call.tells_its_beginning and has_failed
        if is_told and not self._beginning.setdefault("begun", False):
            return True
        if call.validate and not call.tells_its_beginning:
            return self._validated is None
        is_a_servers_failure = call.is_validated_elsewhere and has_failed
        return is_a_servers_failure and self._received.explains(reading.payload)

    def _offers(self, reading: Reading) -> Iterator[Offer]:
        call = self._call
        is_flagged = reading.has_failed and not (reading.is_judged or reading.is_paused)
        if reading.is_judged or is_flagged:
            offer = offer_of(self._edge, reading.payload, call.arguments, call.description)
            offer.is_observation, offer.has_failed = call.is_read_by_a_model, is_flagged
            offer.conversation = lambda: call.model_input().messages
            offer.content, offer.call_id = reading.whole(), call.id
            offer.admission = self._admission
            offer.is_approved, offer.has_run = call.is_approved, call.has_effects
            if reading.payload is None and offer.content is None:
                offer.waiver = "the tool returns no data"
            offer.is_verbatim = reading.is_document or (
                self._reads_a_file and not reading.has_failed
            )
            if offer.is_verbatim or self._has_fetched(reading.payload):
                offer.kind = "content"
            if offer.is_verbatim and self._reads_a_file and not self._edge.declarations:
                offer.content = offer.content or _as_written(reading.payload)
            yield offer

    @property
    def _reads_a_file(self) -> bool:
        call = self._call
        has_a_path = any(_FILES.intersection(key_words(str(name))) for name in self._arguments)
        return call.is_read_only and has_a_path and not _READING.isdisjoint(key_words(call.name))

    def _has_fetched(self, payload: Any) -> bool:
        """Whether a look-up gave text that others wrote: several lines, or text from outside."""
        call = self._call
        is_text = isinstance(payload, str) and (call.is_open_world or "\n" in payload.strip())
        return call.is_read_only and is_text


def waits_for_a_login(error: BaseException | None) -> bool:
    """Whether an MCP server asked for a login. Frameworks wrap that error in their own."""
    for _ in range(_MOST_CAUSES):
        if getattr(getattr(error, "error", None), "code", None) == _URL_ELICITATION_REQUIRED:
            return True
        error = error and error.__cause__
    return False


def _as_written(payload: Any) -> dict[str, str] | None:
    """A file's JSON as text. As data, it would be taken for the tool's own answer."""
    if isinstance(payload, dict | list):
        with suppress(TypeError, ValueError, RecursionError):
            return {"content": json.dumps(payload, ensure_ascii=False)}
    return None
