"""A plain loop over the OpenAI SDK. A rejection goes back to the model as the tool's result."""

import json
from typing import Any

import httpx2
from openai import OpenAI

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
    message: dict[str, Any] = {"role": "assistant", "content": "I have refunded the order."}
    if turn < 2:
        arguments = json.dumps({"order_id": ["ORD-48201", "ORD-48210"][turn]})
        call = {"type": "function", "function": {"name": "refund", "arguments": arguments}}
        message = {"role": "assistant", "tool_calls": [{"id": f"call_{turn}", **call}]}
    return httpx2.Response(200, json={"choices": [{"index": 0, "message": message}]})


transport = httpx2.MockTransport(scripted_model)
client = OpenAI(api_key="unused", http_client=httpx2.Client(transport=transport))
parameters = {"type": "object", "properties": {"order_id": {"type": "string"}}}
tools: Any = [{"type": "function", "function": {"name": "refund", "parameters": parameters}}]

while True:
    answer = client.chat.completions.create(model="scripted", messages=messages, tools=tools)
    messages.append(message := answer.choices[0].message)
    if not message.tool_calls:
        break
    for call in message.tool_calls:
        try:
            result = json.dumps(refund(**json.loads(call.function.arguments)))
        except HandoffRejectedError as rejection:
            result = str(rejection)
        print(result)
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
print(message.content)
