"""An audit says what a real adapter said live, and reads what real instrumentation exports."""

import pytest

pytest.importorskip("langchain")
pytest.importorskip("langfuse")

from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException, tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from handoff_watchdog import HandoffRejectedError, Rule, Watchdog
from handoff_watchdog.integrations.langchain import guard_reply, guard_tools
from handoff_watchdog.trace.exports.run_files import read_runs
from tests.frameworks import exporting
from tests.test_exports import STORY, story_of


@tool
def get_account(account_id: str) -> dict:
    """Look up an account."""
    return {"account_id": "ACC-77310", "plan": "pro"}


@tool
def cancel_order(order_id: str) -> dict:
    """Cancel an order."""
    raise ToolException("The order has been shipped already.")


cancel_order.handle_tool_error = True
TOOLS = [tool(exporting.list_orders), tool(exporting.refund), get_account, cancel_order]
LIST = ("list_orders", {"account_id": "ACC-20417"})
REFUND = ("refund", {"order_id": "ORD-583902"})
CANCEL = ("cancel_order", {"order_id": "ORD-583902"})
SCRIPTS = {
    None: [LIST, REFUND, "I have refunded order ORD-583902."],
    "refund": [LIST, ("refund", {"order_id": "ORD-583920"}), exporting.REPLY],
    "get_account": [("get_account", {"account_id": "ACC-20417"}), exporting.REPLY],
    "reply": [LIST, CANCEL, "I have cancelled your order ORD-583902."],
    "list_orders": [*[LIST] * 7, exporting.REPLY],
    "cancel_order": [LIST, REFUND, CANCEL, exporting.REPLY],
}
NOT_AFTER_A_REFUND = Rule(when="tool == 'cancel_order' && has(last.refund)")


def run(dog, script, actions):
    turns = [
        AIMessage(turn)
        if isinstance(turn, str)
        else AIMessage("", tool_calls=[{"name": turn[0], "args": turn[1], "id": f"call_{n}"}])
        for n, turn in enumerate(script)
    ]
    guards = [guard_tools(watchdog=dog, actions=actions), guard_reply(watchdog=dog)]
    agent = create_agent(exporting.ScriptedModel(messages=iter(turns)), TOOLS, middleware=guards)
    return agent.invoke({"messages": [("user", exporting.TASK)]})["messages"]


@pytest.mark.parametrize("actions", [None, ["refund", "cancel_order"]])
@pytest.mark.parametrize("halted", SCRIPTS)
def test_an_audit_gives_the_verdicts_of_the_adapter(halted, actions):
    heard, script = [], SCRIPTS[halted]
    observing = Watchdog(mode="observe", on_verdict=heard.append, rules=NOT_AFTER_A_REFUND)
    messages = run(observing, script, actions or True)
    live = [
        (verdict.edge, finding.code, finding in verdict.findings)
        for verdict in heard
        for finding in (*verdict.findings, *verdict.warnings)
    ]
    enforcing = Watchdog(rules=NOT_AFTER_A_REFUND)
    tools = [convert_to_openai_tool(each) for each in TOOLS]
    audit = enforcing.audit(messages, tools=tools, actions=actions)
    assert [(f.tool or "reply", f.code, f.halts) for f in audit.findings] == live
    assert next((edge for edge, _, halts in live if halts), None) == halted
    if halted:
        with pytest.raises(HandoffRejectedError) as raised:
            run(enforcing, script, actions or True)
        assert raised.value.verdict.edge == halted


@pytest.mark.parametrize("exporter", exporting.EXPORTERS, ids=lambda exporter: exporter.__name__)
def test_what_real_instrumentation_exports_is_read(exporter):
    [found] = read_runs([exporting.write_export(exporter, ".")])
    if "without_content" in exporter.__name__:
        assert "nothing to check" in found.problem
    else:
        assert story_of(found) == STORY
