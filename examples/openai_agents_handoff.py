"""OpenAI Agents: triage hands over the wrong account, hears why, and corrects it."""

from agents import Agent, RunContextWrapper, Runner, handoff, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic import BaseModel

from handoff_watchdog.integrations.openai_agents import guard_handoffs

set_tracing_disabled(True)


class Case(BaseModel):
    account_id: str
    reason: str


def refund(context: RunContextWrapper[None], case: Case) -> None:
    print("Refunding", case.account_id)


cases = [Case(account_id=account, reason="Charged twice") for account in ("ACC-7781", "ACC-1042")]
model = ScriptedModel(
    [function_call("transfer_to_refunds", case.model_dump(), call_id=case.account_id)]
    for case in cases
)
refunds = Agent("refunds", model=ScriptedModel([[assistant_message("Your refund is on its way.")]]))
triage = Agent(
    "triage", model=model, handoffs=[handoff(refunds, input_type=Case, on_handoff=refund)]
)

guard_handoffs(triage, on_reject="feedback")

result = Runner.run_sync(triage, "Account ACC-1042 was charged twice. Please refund me.")
print("Triage was told:", model.calls[1].input[-1]["output"])
print(result.final_output)
