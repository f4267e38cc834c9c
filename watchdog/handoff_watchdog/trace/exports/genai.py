"""The attributes of OpenTelemetry's GenAI conventions, and those that Google's ADK adds."""

from typing import Any

from handoff_watchdog.payload.view import decoded
from handoff_watchdog.trace.exports.span import Span

_ADK = "gcp.vertex.agent."
_OF_A_MODEL = ("chat", "generate_content", "text_completion", "call_llm")


def describe(span: Span, attributes: dict[str, Any]) -> None:
    def given(*names: str) -> Any:
        return next((decoded(attributes[name]) for name in names if name in attributes), None)

    operation, span.agent = given("gen_ai.operation.name"), given("gen_ai.agent.name")
    if operation == "execute_tool" or (operation is None and given("gen_ai.tool.name")):
        span.name = given("gen_ai.tool.name") or span.name.removeprefix("execute_tool ")
        # ADK sums up calls that were made together in one more span.
        span.kind = "other" if span.name == "(merged tools)" else "tool"
        span.call_id = attributes.get("gen_ai.tool.call.id")
        span.input = given("gen_ai.tool.call.arguments", f"{_ADK}tool_call_args", "tool_arguments")
        span.output = given("gen_ai.tool.call.result", f"{_ADK}tool_response", "tool_response")
        return
    span.input = given("gen_ai.input.messages", f"{_ADK}llm_request")
    span.output = given("gen_ai.output.messages", f"{_ADK}llm_response")
    span.tools = given("gen_ai.tool.definitions")
    if isinstance(span.input, list) and (system := given("gen_ai.system_instructions")):
        span.input = [{"role": "system", "parts": system}, *span.input]
    if operation in _OF_A_MODEL or (operation is None and (span.input or span.output)):
        span.kind = "model"
