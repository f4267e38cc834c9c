"""One run, written with each maker's own types, gives the same events and verdicts."""

import base64
import dataclasses
import json

import pytest

from handoff_watchdog import Watchdog
from handoff_watchdog.trace.events import Call, Result, Said
from handoff_watchdog.trace.reading import read_trace

ASKED = "The lamp came broken. Please refund it."
THOUGHT = "It may be ORD-5555."
FOUND = {"order_id": "ORD-48210", "total": 49.9}
REFUND = {"order_id": "ORD-48210", "amount": 49.9}
DECLINED = "Error: the card was declined"
PIXEL = b"\x89PNG\r\n"


def openai_chat(image):
    chat = pytest.importorskip("openai.types.chat")

    def asks(id, name, arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": id, "type": "function", "function": function}
        return chat.ChatCompletionMessage(role="assistant", tool_calls=[call])

    seen = [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}] * image
    answer = chat.ChatCompletionToolMessageParam
    return [
        {"role": "user", "content": [{"type": "text", "text": ASKED}, *seen]},
        asks("a", "get_order", {}),
        answer(role="tool", tool_call_id="a", content=json.dumps(FOUND)),
        asks("b", "refund", REFUND),
        answer(role="tool", tool_call_id="b", content=[{"type": "text", "text": DECLINED}]),
    ]


def openai_responses(image):
    types = pytest.importorskip("openai.types.responses")
    seen = [types.ResponseInputImage(type="input_image", detail="auto", file_id="f")] * image
    words = types.ResponseInputText(type="input_text", text=ASKED)
    summary = [{"type": "summary_text", "text": THOUGHT}]
    return [
        types.EasyInputMessage(role="user", content=[words, *seen]),
        types.ResponseReasoningItem(id="r", type="reasoning", summary=summary),
        types.response_output_item.McpCall(
            id="a",
            type="mcp_call",
            server_label="shop",
            name="get_order",
            arguments="{}",
            output=json.dumps(FOUND),
        ),
        types.ResponseFunctionToolCall(
            id="fc", call_id="b", type="function_call", name="refund", arguments=json.dumps(REFUND)
        ),
        {"type": "function_call_output", "call_id": "b", "output": DECLINED},
    ]


def anthropic(image):
    types = pytest.importorskip("anthropic.types")
    source = {"type": "base64", "media_type": "image/png", "data": "AAAA"}
    seen = [types.ImageBlockParam(type="image", source=source)] * image
    thought = types.ThinkingBlock(type="thinking", thinking=THOUGHT, signature="s")

    def uses(id, name, arguments):
        return types.ToolUseBlock(type="tool_use", id=id, name=name, input=arguments)

    def answers(id, content, **more):
        block = types.ToolResultBlockParam(type="tool_result", tool_use_id=id, content=content)
        return {"role": "user", "content": [{**block, **more}]}

    return [
        {"role": "user", "content": [*seen, types.TextBlockParam(type="text", text=ASKED)]},
        {"role": "assistant", "content": [thought, uses("a", "get_order", {})]},
        answers("a", [{"type": "text", "text": json.dumps(FOUND)}]),
        {"role": "assistant", "content": [uses("b", "refund", REFUND)]},
        answers("b", DECLINED, is_error=True),
    ]


def gemini(image):
    types = pytest.importorskip("google.genai.types")
    part = types.Part
    seen = [part.from_bytes(data=PIXEL, mime_type="image/png")] * image
    thought = part(text=THOUGHT, thought=True)
    return [
        types.UserContent([part(text=ASKED), *seen]),
        types.ModelContent([thought, part.from_function_call(name="get_order", args={})]),
        types.UserContent([part.from_function_response(name="get_order", response=FOUND)]),
        types.ModelContent([part.from_function_call(name="refund", args=REFUND)]),
        types.UserContent(part.from_function_response(name="refund", response={"error": DECLINED})),
    ]


def gemini_in_camel_case(image):
    return [c.model_dump(mode="json", by_alias=True, exclude_none=True) for c in gemini(image)]


def bedrock(image):
    session = pytest.importorskip("botocore.session").get_session()
    from botocore.validate import validate_parameters

    def uses(id, name, arguments):
        return {"toolUse": {"toolUseId": id, "name": name, "input": arguments}}

    def answers(id, block, **more):
        result = {"toolUseId": id, "content": [block], **more}
        return {"role": "user", "content": [{"toolResult": result}]}

    seen = [{"image": {"format": "png", "source": {"bytes": PIXEL}}}] * image
    thought = {"reasoningContent": {"reasoningText": {"text": THOUGHT}}}
    messages = [
        {"role": "user", "content": [{"text": ASKED}, *seen, {"cachePoint": {"type": "default"}}]},
        {"role": "assistant", "content": [thought, uses("a", "get_order", {})]},
        answers("a", {"json": FOUND}),
        {"role": "assistant", "content": [uses("b", "refund", REFUND)]},
        answers("b", {"text": DECLINED}, status="error"),
    ]
    shape = session.get_service_model("bedrock-runtime").operation_model("Converse").input_shape
    validate_parameters({"modelId": "m", "messages": messages}, shape)
    return messages


def ollama(image):
    types = pytest.importorskip("ollama")
    message = types.Message

    def asks(name, arguments):
        calls = [{"function": {"name": name, "arguments": arguments}}]
        return message(role="assistant", thinking=THOUGHT, tool_calls=calls)

    return [
        message(role="user", content=ASKED, images=[types.Image(value=PIXEL)] * image),
        asks("get_order", {}),
        message(role="tool", tool_name="get_order", content=str(FOUND)),
        asks("refund", REFUND),
        message(role="tool", tool_name="refund", content=DECLINED),
    ]


def langchain(image):
    types = pytest.importorskip("langchain_core.messages")
    data = base64.b64encode(PIXEL).decode()
    seen = [{"type": "image", "base64": data, "mime_type": "image/png"}] * image
    # With Anthropic's models a call is among the blocks as well.
    block = {"type": "tool_use", "id": "b", "name": "refund", "input": REFUND}
    return [
        types.HumanMessage([{"type": "text", "text": ASKED}, *seen]),
        types.AIMessageChunk(
            [{"type": "reasoning", "reasoning": THOUGHT}],
            tool_calls=[{"id": "a", "name": "get_order", "args": {}}],
        ),
        types.ToolMessage(json.dumps(FOUND), tool_call_id="a"),
        types.AIMessage([block], tool_calls=[{"id": "b", "name": "refund", "args": REFUND}]),
        types.ToolMessage(DECLINED, tool_call_id="b", status="error"),
    ]


def langchain_dumped(image):
    return [message.model_dump() for message in langchain(image)]


def langchain_to_dict(image):
    return pytest.importorskip("langchain_core.messages").messages_to_dict(langchain(image))


def langchain_serialised(image):
    return pytest.importorskip("langchain_core.load").dumpd(langchain(image))


def pydantic_ai(image):
    types = pytest.importorskip("pydantic_ai.messages")
    seen = [types.BinaryContent(PIXEL, media_type="image/png")] * image
    return [
        types.ModelRequest([types.UserPromptPart([ASKED, *seen])]),
        types.ModelResponse(
            [types.ThinkingPart(THOUGHT), types.ToolCallPart("get_order", None, "a")]
        ),
        types.ModelRequest([types.ToolReturnPart("get_order", FOUND, "a")]),
        types.ModelResponse([types.ToolCallPart("refund", json.dumps(REFUND), "b")]),
        types.ModelRequest([types.ToolReturnPart("refund", DECLINED, "b", outcome="failed")]),
    ]


def pydantic_ai_dumped(image):
    adapter = pytest.importorskip("pydantic_ai.messages").ModelMessagesTypeAdapter
    return json.loads(adapter.dump_json(pydantic_ai(image)))


def opentelemetry(image):
    types = pytest.importorskip("opentelemetry.util.genai.types")
    seen = [types.UriPart(mime_type="image/png", modality="image", uri="file:a.png")] * image
    asks, answers = types.ToolCallRequestPart, types.ToolCallResponsePart
    turns = [
        ("user", [types.TextPart(ASKED), *seen]),
        ("assistant", [types.ReasoningPart(THOUGHT), asks({}, "get_order", "a")]),
        ("tool", [answers(FOUND, "a")]),
        ("assistant", [asks(REFUND, "refund", "b")]),
        ("tool", [answers(DECLINED, "b")]),
    ]
    return [dataclasses.asdict(types.InputMessage(role, parts)) for role, parts in turns]


each_format = pytest.mark.parametrize(
    "written",
    [
        openai_chat,
        openai_responses,
        anthropic,
        gemini,
        gemini_in_camel_case,
        bedrock,
        ollama,
        langchain,
        langchain_dumped,
        langchain_to_dict,
        langchain_serialised,
        pydantic_ai,
        pydantic_ai_dumped,
        opentelemetry,
    ],
)


def gist(event):
    match event:
        case Said():
            return event.speaker, event.text
        case Call():
            return event.tool, event.arguments
        case Result():
            return event.call.tool, event.outcome, event.content


@each_format
def test_the_events_are_the_same(written):
    trace = read_trace(written(image=False))
    assert list(map(gist, trace.events)) == [
        ("user", ASKED),
        ("get_order", {}),
        ("get_order", "succeeded", FOUND),
        ("refund", REFUND),
        ("refund", "failed", DECLINED),
    ]


@each_format
@pytest.mark.parametrize("image", [False, True])
def test_the_verdicts_are_the_same(written, image):
    dog, messages = Watchdog(None, log_dir=None), written(image)

    def outcome(order_id):
        return dog.check(
            "cancel", {"order_id": order_id}, kind="call", conversation=messages
        ).outcome

    assert outcome("ORD-48210") == "pass"
    assert outcome("ORD-48201") == "reject"
    # The model only thought of this one, but an image may have shown it.
    assert outcome("ORD-5555") == ("pass" if image else "reject")
    claim = dog.check("answer", "I have refunded your order.", kind="reply", conversation=messages)
    assert claim.outcome == "reject"
