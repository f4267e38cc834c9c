"""Messages with a role and a content: OpenAI's chat completions, and Ollama's.

Anthropic, Bedrock and LangChain use the same envelope around blocks of their own.
"""

from typing import Any

from handoff_watchdog.trace.events import Outcome, Speaker
from handoff_watchdog.trace.formats import anthropic, bedrock
from handoff_watchdog.trace.formats.blocks import result_in, shown_by
from handoff_watchdog.trace.scribe import SPEAKERS, Message, Scribe, failed_if

_BODIES = ("content", "tool_calls", "function_call", "refusal", "audio", "images", "thinking")
_MEDIA = ("images", "audio", "files")


def read(message: Message, scribe: Scribe) -> bool:
    role = str(message.get("role")).lower()
    if role in ("tool", "function"):
        _read_result(message, scribe)
    elif role in SPEAKERS and (len(message) == 1 or any(key in message for key in _BODIES)):
        scribe.agent = str(message.get("name") or "")
        _read_content(message.get("content"), SPEAKERS[role], scribe)
        scribe.say(SPEAKERS[role], message.get("refusal"))
        calls = message.get("tool_calls") or [message.get("function_call")]
        for call in calls if isinstance(calls, list) else ():
            if isinstance(call, dict):
                _read_call(call, scribe)
    else:
        return False
    for media in filter(message.get, _MEDIA):
        scribe.miss(media)
    return True


def _read_content(content: Any, speaker: Speaker, scribe: Scribe) -> None:
    if not isinstance(content, list):
        scribe.say(speaker, content)
        return
    for block in content:
        is_a_step = isinstance(block, dict) and (
            anthropic.read_block(block, scribe) or bedrock.read_block(block, scribe)
        )
        for words in () if is_a_step else shown_by(block, scribe):
            scribe.say(speaker, words)


def _read_call(call: Message, scribe: Scribe) -> None:
    # LangChain lists a call here and may have it among the blocks too.
    if not (call.get("id") and scribe.has_called(call["id"])):
        inner = call.get("function") or call.get("custom") or call
        arguments = next((inner[k] for k in ("arguments", "args", "input") if k in inner), None)
        scribe.call(inner.get("name"), arguments, call.get("id"), inner.get("description"))


def _read_result(message: Message, scribe: Scribe) -> None:
    flag = failed_if(message.get("is_error") or message.get("status") == "error")
    scribe.answer(
        result_in(message.get("content"), scribe),
        message.get("tool_call_id"),
        message.get("tool_name") or message.get("name"),
        Outcome.REJECTED if message.get("rejected") else flag,
        bool(message.get("did_run")),
    )
