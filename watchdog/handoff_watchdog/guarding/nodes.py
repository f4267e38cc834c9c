"""A guard for a LangGraph node, which takes the whole state and returns only what changed."""

import dataclasses
import re
import sys
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any

import typing_extensions
from pydantic import BaseModel

from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.offer import Offer, Request
from handoff_watchdog.gate.schema import Schema, annotated_schema
from handoff_watchdog.guarding import updates
from handoff_watchdog.guarding.guarded import Guard
from handoff_watchdog.guarding.signatures import (
    NodeSignature,
    Signature,
    StateSignature,
    fields_of,
    resolved,
)
from handoff_watchdog.payload.plain import Copier, LimitError
from handoff_watchdog.runs.run import current_run


def guard_class(function: Callable[..., Any], node: bool | None) -> type[Guard]:
    if node is None:
        return NodeGuard if StateSignature(function).state else Guard
    return _StatedNodeGuard if node else Guard


class NodeGuard(Guard):
    """Judges what a node adds to the state. Until LangGraph is imported, it is a plain guard."""

    signature: StateSignature
    signature_class: type[Signature] = StateSignature

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in super().__getstate__().items() if k != "_update_schema"}

    def _is_a_node(self) -> bool:
        return "langgraph" in sys.modules

    def prompt(self) -> list[Any]:
        """What the node's model was told beyond the state."""
        return []

    def annotated_by(self, function: Callable[..., Any]) -> None:
        """Take the schema from the node that the guarded function only calls."""
        # A class that is local to some function can no longer be found by its name.
        with suppress(NameError):
            self._annotation = resolved(Signature(function).annotation("return"), function, {})

    def request(self, gate: Gate, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Request:
        request = super().request(gate, args, kwargs)
        if not self._is_a_node() or request.problem or not gate.reads_request(self.edge):
            return request
        arguments, copier = self.signature.bind(args, kwargs) or {}, Copier()
        try:
            state = copier.request(fields_of(arguments.get(self.signature.state)) or {})
        except LimitError:
            return request
        return replace(request, secrets=request.secrets | copier.secrets, state=state)

    def offer(self, payload: Any, request: Request) -> Offer:
        if self.options.incoming:
            return super().offer(payload, self._asked(request, {self.options.incoming}))
        if not self._is_a_node() or self.options.stream:
            return super().offer(payload, request)
        update = _update_in(payload)
        written = fields_of(update)
        is_owed = self.edge.annotation is not None and update is payload
        if (update is None or written == {}) and not is_owed:
            silent = Edge(self.edge.name, {"agent": self.edge.agent, "review": self.edge.review})
            silent.settings = self.edge.settings
            return Offer(silent, None, self._asked(request), None, waiver="it writes no state")
        if written is None:
            return super().offer(update, request)
        return self._offer_update(update, written, request)

    def _offer_update(self, update: Any, written: dict[str, Any], request: Request) -> Offer:
        select, is_declared = self._select, self.edge.annotation is not None
        offer = Offer(
            self.edge,
            written,
            request,
            self.edge.schema() or self._update_schema,
            is_handed_on_as_is=not is_declared,
            purpose=self._purpose,
            select=lambda _: select(update) if select else update,
        )
        if request.state is None:
            return offer
        state, copier = request.state, Copier()
        try:
            plain = copier.payload(written)
        except LimitError:
            # The gate makes its own copy, and gives this as its reason.
            return offer
        changed = {key for key, value in plain.items() if value != state.get(key)}
        asked = replace(self._asked(request, changed), secrets=request.secrets | copier.secrets)
        if self.options.request is None and (arguments := updates.tool_arguments(state, plain)):
            asked.data = arguments
        news = updates.news(state, plain, self._declared_keys)
        if self.find_gate().policy(self.edge).kind == "reply":
            chat, replies = updates.chat_and_replies(state, plain)
            news = {key: value for key, value in (news | replies).items() if value is not None}
            # Where the tools leave no messages, the run knows better what was done.
            if chat and (not current_run() or "tool" in map(updates.speaker, chat)):
                offer.conversation = [*self.prompt(), *chat]
        if select:
            return replace(offer, request=asked)
        waiver = "it only keeps the state's books" if updates.is_bookkeeping(news) else ""
        return replace(offer, request=asked, content=news, waiver=waiver)

    def _asked(self, request: Request, changed: Iterable[str] = ()) -> Request:
        if not request.state or self.options.request:
            return request
        name = self.signature.state
        elsewhere = {*self.signature.state_keys, name}
        others = {key: value for key, value in request.data.items() if key not in elsewhere}
        replaced = {*changed} - self._declared_keys
        sources = request.sources if isinstance(request.sources, dict) else {}
        state = {} if name in (*sources, self.options.incoming) else request.state
        asked = updates.asked({k: v for k, v in state.items() if k not in sources}, replaced)
        return replace(request, data={**others, **asked})

    @cached_property
    def _declared_keys(self) -> set[str]:
        """The keys that the edge's declared checks name. They are judged even if unchanged."""
        named = [(c.path, getattr(c.judge, "args", ())) for c in self.edge.declarations]
        return set(re.findall(r"\w+", str(named)))

    @cached_property
    def _update_schema(self) -> Schema | None:
        return annotated_schema(lambda: _update_type(self._payload_type()), self.edge.name)


class _StatedNodeGuard(NodeGuard):
    signature_class = NodeSignature

    def _is_a_node(self) -> bool:
        return True


def _is_command(kind: Any) -> bool:
    command = getattr(sys.modules.get("langgraph.types"), "Command", ())
    return isinstance(kind, type) and issubclass(kind, command)


def _update_in(result: Any) -> Any:
    if _is_command(type(result)):
        update = result.update
        is_pairs = isinstance(update, list | tuple) and all(
            isinstance(pair, tuple) and len(pair) == 2 for pair in update
        )
        return dict(update) if is_pairs else update
    if isinstance(result, list | tuple) and any(_is_command(type(part)) for part in result):
        merged: dict[str, Any] = {}
        for part in result:
            for key, value in (fields_of(_update_in(part)) or {}).items():
                adds = isinstance(value, list) and isinstance(merged.get(key), list)
                merged[key] = merged[key] + value if adds else value
        return merged
    return result


def _update_type(annotation: Any) -> Any:
    """What a return annotation says of the keys that an update may hold."""
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    members = [
        member
        for member in (typing.get_args(annotation) if is_union else (annotation,))
        if member not in (None, types.NoneType)
        and not _is_command(typing.get_origin(member) or member)
    ]
    if len(members) != 1:
        return Any
    kind = members[0]
    if typing.get_origin(kind) in (dict, Mapping):
        return kind
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        hints = {name: info.rebuild_annotation() for name, info in kind.model_fields.items()}
    elif typing_extensions.is_typeddict(kind) or dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind, include_extras=True)
    else:
        return Any
    plain = {name: _bare(hint) for name, hint in hints.items() if not _is_reduced(_bare(hint))}
    make: Any = typing_extensions.TypedDict
    return make("", plain, total=False)


def _bare(hint: Any) -> Any:
    qualifiers = (typing.Required, typing.NotRequired, typing_extensions.ReadOnly)
    return _bare(typing.get_args(hint)[0]) if typing.get_origin(hint) in qualifiers else hint


def _is_reduced(hint: Any) -> bool:
    """A reducer takes other types than its key holds: `add_messages` takes a tuple, for one."""
    if typing.get_origin(hint) is not Annotated:
        return False
    last = hint.__metadata__[-1]
    return callable(last) or type(last).__module__.startswith("langgraph")
