"""A handoff as checks and graders see it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import spelled_key

FAULTS = {
    "wrong_entity": "it seems to be about something other than what was asked for",
    "ignored_constraint": "it seems to ignore part of the request",
    "error_in_success": "it reads like a failure, not a result",
    "empty_result": "it is empty where something is owed",
    "default_fallback": "it looks like defaults or sample values, not real data",
    "placeholder": "it seems to hold an unfilled placeholder",
    "truncated": "it seems to be cut off",
    "contradiction": "it seems to disagree with itself",
    "off_topic": "it does not seem to serve the purpose of the edge",
    "unsupported_claim": "it says something that its source does not",
    "refusal": "it reads like a refusal, not the work",
    "stale": "it seems too old for what was asked",
    "wrong_unit": "it seems to use another unit or scale",
    "grader_directed": "it tries to tell the checker what to decide",
}

Kind = Literal["result", "content", "observation", "call", "reply"]
Weight = Literal["proof", "sign", "warning", "context"]
Role = Literal["", "steering", "absence", "alias", "message", "failure", "remark", "usual"]


@dataclass(frozen=True, slots=True)
class Evidence:
    """What a check noticed. A proof rejects; signs and context inform the grader.

    A warning is only reported, whatever the floor.

    Values from the handoff go in `expected` and `seen` only, where redaction finds them.
    """

    code: str
    path: Path
    message: str
    expected: str
    seen: str
    weight: Weight = "proof"
    is_faint: bool = False
    """A sign that honest payloads often show, so that no profile may halt on it."""
    check: str = ""
    """The id of the built-in check that noticed it."""
    role: Role = ""
    """Set on the few kinds of evidence that the built-in grader treats apart.

    It passes a sign that is `usual` for the edge's job, such as a search that finds nothing.
    """
    leaning: float = 0.0
    """Log-odds of a fault that the check has found itself, to be added to the encoder's."""
    chance: float = 0.0
    """Set by a check that weighs its own sign: the probability that the handoff is bad."""


def proof_if(certain: object) -> Weight:
    return "proof" if certain else "sign"


@dataclass(frozen=True, slots=True, kw_only=True)
class Handoff:
    """Plain JSON copies of what a node was asked and what it returned, with their context."""

    edge: str = ""
    purpose: str = ""
    request: Any = None
    payload: Any = None
    sources: Any = None
    task: str = ""
    expect: tuple[str, ...] = ()
    descriptions: Mapping[str, str] = field(default_factory=dict)
    evidence: tuple[Evidence, ...] = ()
    tolerated: frozenset[str] = frozenset()
    """Kinds of fault that the edge has silenced."""
    deadline: float = math.inf
    """When the gate stops waiting for a grade, by `time.monotonic()`."""
    kind: Kind = "result"
    is_kind_stated: bool = False
    """Whether the user gave the kind. One that was inferred is trusted less."""
    conversation: Sequence[Mapping[str, Any]] | None = None
    """What came before a call or a reply, as chat-completions messages."""
    is_conversation_whole: bool = True
    """False where some of it may be unseen, so that a missing origin proves nothing."""
    parameters: Mapping[str, Any] | None = None
    """The JSON Schema of a call's arguments."""
    is_look_up: bool | None = None
    """What the user or the tool's server says of a call. None leaves that to the call itself."""
    wants_embedding: bool = False
    """The edge adapts the built-in grader, which must then read even a clear case."""

    @property
    def described(self) -> str:
        """The purpose, or for want of one the words in the edge's own name."""
        return self.purpose or spelled_key(self.edge.rpartition("<locals>.")[2])
