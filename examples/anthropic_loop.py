"""A plain loop over the Anthropic SDK. A rejection goes back to the model as the tool's result."""

import json
from typing import Any

import httpx2
from anthropic import Anthropic

from handoff_watchdog import HandoffRejectedError, action

messages: list[Any] = [{"role": "user", "content": "Please refund order ORD-48210."}]


@action(conversation=messages, kind="observation")
def refund(order_id: str) -> dict[str, str]:
    """Refund an order."""
    print(f"Refunding {order_id}")
    return {"order_id": order_id, "status": "refunded"}


def scripted_model(request: httpx2.Request) -> httpx2.Response:
    """It stands in for the API. It miscopies the id at first, and mends that when it is told."""
    turn = len(json.loads(request.content)["messages"]) // 2
    block: dict[str, Any] = {"type": "text", "text": "I have refunded the order."}
    if turn < 2:
        arguments = {"order_id": ["ORD-48201", "ORD-48210"][turn]}
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": "refund", "input": arguments}
    return httpx2.Response(200, json={"type": "message", "role": "assistant", "content": [block]})


transport = httpx2.MockTransport(scripted_model)
client = Anthropic(api_key="unused", http_client=httpx2.Client(transport=transport))
parameters = {"type": "object", "properties": {"order_id": {"type": "string"}}}
tools: Any = [{"name": "refund", "input_schema": parameters}]

while True:
    answer = client.messages.create(
        model="scripted", max_tokens=500, messages=messages, tools=tools
    )
    messages.append({"role": "assistant", "content": answer.content})
    results = []
    for call in (block for block in answer.content if block.type == "tool_use"):
        try:
            result = {"content": json.dumps(refund(**call.input))}
        except HandoffRejectedError as rejection:
            result = {"content": str(rejection), "is_error": True}
        print(result["content"])
        results.append({"type": "tool_result", "tool_use_id": call.id, **result})
    if not results:
        break
    messages.append({"role": "user", "content": results})
print(answer.content[0].text)
