"""What is known of one offer as it goes down the chain: its copies, proofs and secrets."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from handoff_watchdog.config.profile import Profile
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Evidence, Handoff, Kind
from handoff_watchdog.core.silencing import Silence, parse_silence
from handoff_watchdog.gate.conversation_option import as_list, messages_from
from handoff_watchdog.gate.json_schema import write_only_keys
from handoff_watchdog.gate.offer import Offer
from handoff_watchdog.gate.transcript import PolicyOf, Transcript
from handoff_watchdog.log.record import Stage
from handoff_watchdog.payload.plain import Copier, LimitError
from handoff_watchdog.payload.redaction import Redactor
from handoff_watchdog.payload.secrets.in_arguments import secrets_among
from handoff_watchdog.payload.withheld import Withheld
from handoff_watchdog.runs.run import Run
from handoff_watchdog.trace.scribe import UnknownShapeError
from handoff_watchdog.trace.shelf import Shelf


@dataclass(slots=True)
class Terms:
    """What an offer is held to."""

    policy: Policy
    profile: Profile | None
    run: Run | None
    builtin_checks: bool
    has_grader: bool
    shelf: Shelf
    """Where the traces of recent conversations are kept."""
    policy_of: PolicyOf
    follows_expectations: bool = False
    """The grader can read `expect=`."""
    has_lost_its_run: bool = False
    """It is in no run, while one that it may be working for is open."""
    started: float = field(default_factory=time.perf_counter)


@dataclass
class Inspection:
    """`inspector.inspect` fills it in, and the later steps read it."""

    offer: Offer
    terms: Terms
    value: Any
    """The payload as its schema parsed it, or as it came where that failed."""
    handoff: Handoff | None = None
    proofs: list[Evidence] = field(default_factory=list)
    rejected_by: Stage | None = None
    problem: str = ""
    """Why the offer could not be checked."""
    waiver: str = ""
    """Why no grader need see it."""
    conversation: Transcript | None = None
    has_failed: bool = False
    """It is an observation that tells the model of a failure."""
    is_denied: bool = False
    """It breaks a rule that no reviewer may overrule."""

    @property
    def kind(self) -> Kind:
        return self.offer.kind_under(self.terms.policy.kind)

    @property
    def lacks_a_conversation(self) -> bool:
        """Whether the user gave none. It is False where an adapter says that it cannot see one."""
        is_empty = self.conversation is None or not (
            self.conversation.trace.events or self.conversation.is_whole
        )
        return self.kind in ("call", "reply") and is_empty and self.offer.is_conversation_whole

    def find_conversation(self) -> None:
        """Set `conversation` to the edge's own, or else the framework's, or else the run's."""
        offer, run, shelf = self.offer, self.terms.run, self.terms.shelf
        try:
            messages = offer.request.conversation() if offer.request.conversation else None
            if messages is not None:
                self.conversation = Transcript(shelf, as_list(messages), True)
            elif (messages := messages_from(offer.conversation, {})) is not None:
                self.conversation = Transcript(
                    shelf, as_list(messages), offer.is_conversation_whole
                )
            elif run:
                is_whole = run.memory.is_whole(needs_a_look_up=self.kind == "call")
                self.conversation = Transcript(shelf, run.memory.events(), is_whole, run.memory)
        except UnknownShapeError:
            raise
        except LimitError as error:
            self.problem = f"the conversation is past a limit: {error}"
        except WatchdogUsageError as error:
            self.problem = str(error)
        except Exception as error:
            self.problem = f"conversation= raised {type(error).__name__}"

    def add_proofs(self, stage: Stage, evidence: Iterable[Evidence]) -> None:
        """Keep the proofs among the evidence, unless they are silenced or known already."""
        places = {(proof.code, proof.path) for proof in self.proofs if proof.path}
        for item in evidence:
            is_new = item.weight == "proof" and (item.code, item.path) not in places
            if is_new and not any(silence.covers(item) for silence in self.silences):
                self.proofs.append(item)
                self.rejected_by = self.rejected_by or stage
                places |= {(item.code, item.path)} if item.path else set()

    def release(self) -> None:
        """Hand its trace on to the next judgement of the same conversation."""
        if self.conversation:
            self.conversation.release()

    @property
    def parameters(self) -> Mapping[str, Any] | None:
        offer = self.offer
        described = offer.schema.document if offer.schema and self.kind == "call" else None
        return offer.parameters or described or None

    @cached_property
    def part(self) -> Any:
        offer = self.offer
        return offer.select(offer.payload) if offer.select else offer.payload

    @cached_property
    def copier(self) -> Copier:
        return Copier()

    @cached_property
    def plain(self) -> Any:
        """The payload as plain data. It is copied late, since a schema alone does not need it."""
        content = self.offer.content
        return self.copier.payload(self.part if content is None else content)

    @cached_property
    def data(self) -> Any:
        """`plain`, or None where it cannot be made."""
        try:
            return self.plain
        except Exception:
            return None

    @cached_property
    def silences(self) -> list[Silence]:
        return [parse_silence(entry) for entry in self.terms.policy.ignore]

    @cached_property
    def redactor(self) -> Redactor:
        request, schema = self.offer.request, self.offer.schema
        data = [request.data, request.sources, self.data]
        if self.handoff and self.handoff.payload != self.data:
            data.append(self.handoff.payload)
        secrets = request.secrets | self.copier.secrets | secrets_among(request.given)
        for name, value in request.outside.items():
            copier = Copier()
            # The argument may be too large to copy, which may be why the request omits it.
            with suppress(Exception):
                data.append(None if value is self.offer.payload else copier.request({name: value}))
            secrets |= copier.secrets
        if run := self.terms.run:
            data.append(run.task)
        keys = schema.secret_keys if schema else frozenset()
        keys |= write_only_keys(self.offer.parameters or {})
        earlier = (withheld.echoes for withheld in self.withheld)
        return Redactor(data, self.terms.policy.redact, keys, secrets, earlier)

    @cached_property
    def withheld(self) -> list[Withheld]:
        """What the run and the conversation have hidden so far."""
        terms, conversation = self.terms, self.conversation
        withheld = [terms.run.memory.withheld] if terms.run else []
        if conversation and not conversation.is_a_runs:
            withheld.append(conversation.withheld(terms.policy.redact, terms.policy_of))
        return withheld

    @cached_property
    def redacted(self) -> tuple[Any, Any]:
        """The request and the payload, with their secrets redacted."""
        return self.redactor.data(self.offer.request.data), self.redactor.data(self.data)
