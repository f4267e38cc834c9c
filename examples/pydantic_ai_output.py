"""Pydantic AI: the output names the wrong account, so the model is asked again."""

from pydantic import BaseModel
from pydantic_ai import Agent, ModelMessage, ModelResponse, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from handoff_watchdog.integrations.pydantic_ai import guard_output


class Case(BaseModel):
    """The account that a ticket is about, and the customer's reason for writing."""

    account_id: str
    reason: str


def scripted(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
    case = {"account_id": "ACC-7781", "reason": "Charged twice"}
    if isinstance(last := messages[-1].parts[-1], ToolReturnPart):
        print("The model was told:", last.content)
        case["account_id"] = "ACC-1042"
    return ModelResponse([ToolCallPart(info.output_tools[0].name, case)])


triage = Agent(
    FunctionModel(scripted), output_type=Case, capabilities=[guard_output(on_reject="feedback")]
)

print(triage.run_sync("Account ACC-1042 was charged twice. Please refund me.").output)
