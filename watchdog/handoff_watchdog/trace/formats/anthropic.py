"""Anthropic's blocks for calls and results, and the like ones that LangChain passes on."""

from handoff_watchdog.trace.formats.blocks import kind_of, result_in
from handoff_watchdog.trace.scribe import Message, Scribe, failed_if

_CALLS = ("tool_use", "tool_call", "function_call")


def read_block(block: Message, scribe: Scribe) -> bool:
    """Tools that the provider runs have prefixes, as in `mcp_tool_use` and `server_tool_result`."""
    kind = kind_of(block)
    if kind.endswith(_CALLS) and kind != "invalid_tool_call":
        arguments = next((block[k] for k in ("input", "args", "arguments") if k in block), None)
        scribe.call(block.get("name"), arguments, block.get("call_id") or block.get("id"))
    elif kind.endswith("tool_result"):
        content = block.get("content", block.get("output"))
        is_an_error = isinstance(content, dict) and str(content.get("type")).endswith("_error")
        is_flagged = block.get("is_error") or block.get("status") in ("failed", "error")
        if kind.startswith("web_"):
            # The model read the pages, of which only an encrypted copy is here.
            scribe.miss(kind)
        scribe.answer(
            result_in(content, scribe),
            block.get("tool_use_id") or block.get("tool_call_id"),
            flag=failed_if(is_flagged or is_an_error),
        )
    else:
        return False
    return True
