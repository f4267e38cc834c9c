"""LangChain: a tool answers for another account, and the model is told so."""

from typing import Any, Self

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from handoff_watchdog.integrations.langchain import guard_tools

ANSWERS = [
    {"account_id": "ACC-7731", "plan": "Free", "paid": [0.0]},
    {"account_id": "ACC-1042", "plan": "Pro", "paid": [49.0, 49.0]},
]


def history(account_id: str) -> object:
    """Fetch the billing history of the account."""
    return ANSWERS.pop(0)


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, *args: Any, **kwargs: Any) -> Self:
        return self


call = {"name": "history", "args": {"account_id": "ACC-1042"}}
turns = [AIMessage("", tool_calls=[call | {"id": turn}]) for turn in "12"]
model = ScriptedModel(messages=iter([*turns, AIMessage("You paid $49 twice.")]))

agent = create_agent(model, [history], middleware=[guard_tools(on_reject="feedback")])

for message in agent.invoke({"messages": ["What did account ACC-1042 pay?"]})["messages"]:
    print(f"{message.type}: {message.text or 'calls history'}")
