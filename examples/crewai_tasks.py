"""CrewAI: the first task reports on the wrong account, and the second never starts."""

import os
from typing import Any

os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
)

from crewai import Agent, BaseLLM, Crew, Task

from handoff_watchdog import HandoffRejectedError
from handoff_watchdog.integrations.crewai import guard_tasks


class ScriptedModel(BaseLLM):
    def call(self, *args: Any, **kwargs: Any) -> str:
        print(kwargs["from_agent"].role, "is working")
        return 'Final Answer: {"account_id": "ACC-7781", "plan": "Pro", "paid": [49.0, 49.0]}'


model = ScriptedModel(model="scripted")
clerk = Agent(role="Clerk", goal="Look up accounts.", backstory="Knows billing.", llm=model)
writer = Agent(role="Writer", goal="Answer customers.", backstory="Writes kindly.", llm=model)
history = Task(
    name="history",
    description="Fetch the billing history of account {account_id}.",
    expected_output="The account's plan and payments.",
    agent=clerk,
)
reply = Task(name="reply", description="Write a reply.", expected_output="An email.", agent=writer)

crew = guard_tasks(Crew(agents=[clerk, writer], tasks=[history, reply]))

try:
    crew.kickoff({"account_id": "ACC-1042"})
except HandoffRejectedError as error:
    print(error)
