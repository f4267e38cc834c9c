"""The blocks of Bedrock's Converse API, which puts a tool's result in a user's message."""

from handoff_watchdog.trace.formats.blocks import result_in
from handoff_watchdog.trace.scribe import Message, Scribe, failed_if


def read_block(block: Message, scribe: Scribe) -> bool:
    if isinstance(use := block.get("toolUse"), dict):
        scribe.call(use.get("name"), use.get("input"), use.get("toolUseId"))
    elif isinstance(result := block.get("toolResult"), dict):
        content, flag = result.get("content"), failed_if(result.get("status") == "error")
        scribe.answer(result_in(content, scribe), result.get("toolUseId"), flag=flag)
    else:
        return False
    return True
