"""A framework's conversation, as chat-completions messages."""

from dataclasses import dataclass, field
from typing import Any

from handoff_watchdog.guarding.updates import text_of


@dataclass
class Transcript:
    messages: list[Any] | None = field(default_factory=list)
    """None where the framework has none to give, so that the run's steps are used."""
    is_whole: bool = True
    """False where the model saw more than this, such as an image or a summary's original."""

    def say(self, role: str, content: Any) -> None:
        self._add({"role": role, "content": self.readable(content)})

    def call(self, id: str, name: str, arguments: Any) -> None:
        call = {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        self._add({"role": "assistant", "content": None, "tool_calls": [call]})

    def answer(self, id: str, content: Any, is_error: bool = False) -> None:
        self._add({"role": "tool", "tool_call_id": id, "content": content, "is_error": is_error})

    def readable(self, content: Any) -> str:
        for part in content if isinstance(content, list) else ():
            self.is_whole &= isinstance(part, str) or (isinstance(part, dict) and "text" in part)
        return text_of(content) or ""

    def _add(self, message: dict[str, Any]) -> None:
        assert self.messages is not None
        self.messages.append(message)
