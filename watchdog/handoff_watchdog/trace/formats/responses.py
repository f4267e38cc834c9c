"""The items of OpenAI's Responses API, other than its messages."""

from typing import Any

from handoff_watchdog.trace.formats.blocks import result_in
from handoff_watchdog.trace.scribe import Message, Scribe, failed_if

_SILENT = ("reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response")
_ARGUMENTS = ("arguments", "input", "action", "operation", "queries", "code")
_OWN_RESULTS = ("output", "results", "outputs")
# The provider runs these, and shows the model more than the item holds.
_OPAQUE = ("web_search_call", "image_generation_call", "computer_call")


def read(item: Message, scribe: Scribe) -> bool:
    kind, id = item.get("type"), item.get("call_id") or item.get("id")
    if not isinstance(kind, str) or "role" in item:
        return False
    if kind.endswith("_call_output"):
        if not scribe.awaits(id):
            scribe.miss("the turns that the server keeps")
        content = _output(item.get("output"), scribe)
        scribe.answer(content, id, flag=failed_if(item.get("status") == "failed"))
    elif kind.endswith("_call"):
        _read_call(kind, id, item, scribe)
    elif kind not in _SILENT:
        # New kinds of item keep coming, and each has an id or something encrypted.
        if not {"id", "call_id", "encrypted_content"} & item.keys():
            return False
        scribe.miss(kind)
    return True


def _read_call(kind: str, id: Any, item: Message, scribe: Scribe) -> None:
    arguments = next((item[key] for key in _ARGUMENTS if item.get(key) is not None), None)
    scribe.call(item.get("name") or kind.removesuffix("_call"), arguments, id)
    if "call_id" not in item:
        content = next((item[key] for key in _OWN_RESULTS if item.get(key) is not None), None)
        has_failed = item.get("error") or item.get("status") == "failed"
        scribe.answer(item.get("error") or content, id, flag=failed_if(has_failed))
        if content is None and not has_failed:
            scribe.miss(kind)
    if kind in _OPAQUE:
        scribe.miss(kind)


def _output(output: Any, scribe: Scribe) -> Any:
    """A shell gives a list with an entry for each command, and its exit code under `outcome`."""
    if isinstance(output, list) and output and all(_is_a_command(entry) for entry in output):
        ran = [
            {"stdout": e.get("stdout"), "stderr": e.get("stderr"), "exit_code": _exit_code(e)}
            for e in output
        ]
        return ran[0] if len(ran) == 1 else ran
    return result_in(output, scribe)


def _is_a_command(entry: Any) -> bool:
    return isinstance(entry, dict) and "stdout" in entry and isinstance(entry.get("outcome"), dict)


def _exit_code(entry: Message) -> Any:
    """A command that timed out has none, so it gets the one that `timeout` would give."""
    return entry["outcome"].get("exit_code", 124)
