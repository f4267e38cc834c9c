"""Google ADK: the model miscopies an order's id, is told so, and the refund runs only once."""

import asyncio
from collections.abc import AsyncGenerator

from google.adk.agents import Agent
from google.adk.apps import App
from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai import types

from handoff_watchdog.integrations.google_adk import guard_reply, guard_tools

TURNS = [
    types.Part.from_function_call(name="refund", args={"order_id": "ORD-48201"}),
    types.Part.from_function_call(name="refund", args={"order_id": "ORD-48210"}),
    types.Part(text="I have refunded order ORD-48210."),
]


def refund(order_id: str) -> dict[str, str]:
    """Refund an order."""
    print(f"Refunding {order_id}")
    return {"order_id": order_id, "status": "refunded"}


class ScriptedModel(BaseLlm):
    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        yield LlmResponse(content=types.ModelContent(TURNS.pop(0)))


agent = Agent(name="clerk", model=ScriptedModel(model="scripted"), tools=[refund])
plugins = [guard_tools(once={"refund": True}, on_reject="feedback"), guard_reply()]
runner = InMemoryRunner(app=App(name="shop", root_agent=agent, plugins=plugins))

for event in asyncio.run(runner.run_debug("Please refund order ORD-48210.", quiet=True)):
    for answer in event.get_function_responses():
        print(answer.response)
