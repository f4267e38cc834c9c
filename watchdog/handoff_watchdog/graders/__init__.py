"""Graders: the built-in one, and the ways to bring another."""

from importlib import import_module
from typing import TYPE_CHECKING

from handoff_watchdog.graders.protocol import ChatModel, Grade, Grader, GraderError

if TYPE_CHECKING:
    from handoff_watchdog.graders.cascade import CascadeGrader
    from handoff_watchdog.graders.chat_server import ChatServerGrader
    from handoff_watchdog.graders.decision import DecisionGrader
    from handoff_watchdog.graders.local_chat import LocalChatGrader
    from handoff_watchdog.graders.shared import SharedGrader
    from handoff_watchdog.graders.support import SourcedClaim, SupportGrader, SupportScorer

__all__ = [
    "CascadeGrader",
    "ChatModel",
    "ChatServerGrader",
    "DecisionGrader",
    "Grade",
    "Grader",
    "GraderError",
    "LocalChatGrader",
    "SharedGrader",
    "SourcedClaim",
    "SupportGrader",
    "SupportScorer",
]

# Imported when first named, so that the default grader's users do not wait for httpx.
_MODULES = {
    "CascadeGrader": "cascade",
    "ChatServerGrader": "chat_server",
    "DecisionGrader": "decision",
    "LocalChatGrader": "local_chat",
    "SharedGrader": "shared",
    "SourcedClaim": "support",
    "SupportGrader": "support",
    "SupportScorer": "support",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> type:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
