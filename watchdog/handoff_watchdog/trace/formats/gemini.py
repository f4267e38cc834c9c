"""Gemini's contents, in snake case or camel case, and ADK's events, which hold one each."""

from typing import Any

from pydantic.alias_generators import to_snake

from handoff_watchdog.trace.events import Speaker
from handoff_watchdog.trace.formats.blocks import result_in
from handoff_watchdog.trace.scribe import SPEAKERS, Message, Scribe, failed_if

_WRAPPERS = (["result"], ["output"], ["content"], ["error"])
_BOOKKEEPING = frozenset(("thought", "thought_signature", "part_metadata", "media_resolution"))


def read(message: Message, scribe: Scribe) -> bool:
    if "author" in message and "role" not in message:
        if message.get("partial") or message.get("content") is None:
            return "actions" in message
        scribe.agent, message = str(message["author"]), message["content"]
    if not isinstance(message, dict) or "parts" not in message:
        return False
    speaker = SPEAKERS.get(str(message.get("role")), "user")
    parts = message["parts"] or []
    for part in parts if isinstance(parts, list) else [parts]:
        fields = part if isinstance(part, dict) else {"text": part}
        _read_part({to_snake(k): v for k, v in fields.items() if v is not None}, speaker, scribe)
    return True


def _read_part(part: Message, speaker: Speaker, scribe: Scribe) -> None:
    if call := part.get("function_call"):
        scribe.call(call.get("name"), call.get("args"), call.get("id"))
    elif answer := part.get("function_response"):
        response = answer.get("response")
        flag = failed_if(isinstance(response, dict) and response.get("error"))
        content = result_in(_unwrapped(response), scribe)
        scribe.answer(content, answer.get("id"), answer.get("name"), flag)
        if answer.get("parts"):
            scribe.miss("media")
    elif code := part.get("executable_code"):
        scribe.call("code_execution", {"code": code.get("code")})
    elif ran := part.get("code_execution_result"):
        flag = failed_if(ran.get("outcome") != "OUTCOME_OK")
        scribe.answer(ran.get("output"), tool="code_execution", flag=flag)
    elif "text" in part:
        scribe.say(speaker, None if part.get("thought") else part["text"])
    elif unread := part.keys() - _BOOKKEEPING:
        scribe.miss(min(unread))


def _unwrapped(response: Any) -> Any:
    """A response must be an object, so anything else comes under one key."""
    if isinstance(response, dict) and list(response) in _WRAPPERS and any(response.values()):
        return next(iter(response.values()))
    return response
