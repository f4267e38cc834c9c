"""`dog.audit()` and `handoff-watchdog audit`."""

import json
from pathlib import Path

import pytest

from handoff_watchdog import Rule, Watchdog, WatchdogUsageError
from handoff_watchdog.audit import many_runs
from handoff_watchdog.audit.definitions import tools_by_name
from handoff_watchdog.trace.exports.recorded_run import Damage, RecordedRun
from tests.support import command, json_output, log_lines, write_cases

TASK = {"role": "user", "content": "The lamp came broken. Refund it. My account is ACC-20417."}
ORDERS = {"account_id": "ACC-20417", "orders": [{"order_id": "ORD-583902", "item": "lamp"}]}


def used(tool, arguments, result, id=None, **flags):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {"role": "assistant", "tool_calls": [{"id": id or tool, "function": function}]},
        {"role": "tool", "tool_call_id": id or tool, "content": json.dumps(result), **flags},
    ]


def refund(order="ORD-583902", id=None):
    return used("refund", {"order_id": order}, {"order_id": order, "status": "refunded"}, id)


def refund_run(order="ORD-583902", task=TASK):
    return [task, *used("list_orders", {"account_id": "ACC-20417"}, ORDERS), *refund(order)]


def halts_in(audit):
    return [(f.step, f.tool, f.kind, f.code) for f in audit.findings if f.halts]


def test_a_miscopied_id_halts_at_its_message_and_is_blamed(dog):
    audit = dog.audit(refund_run("ORD-583920"), id="a1")
    line = audit.as_json()
    assert "ORD-583902" in line["findings"][0].pop("message")
    assert line == {
        "run": "a1",
        "steps": 5,
        "blame": {"agent": "assistant", "step": 3},
        "findings": [
            {"step": 3, "tool": "refund", "kind": "call", "code": "wrong_entity", "halts": True}
        ],
    }
    assert audit.halts and "step 3" in str(audit)
    assert not dog.audit(refund_run()).findings


def test_only_the_named_actions_have_their_calls_judged(dog):
    assert dog.audit(refund_run("ORD-583920"), actions=["refund"]).halts
    assert not dog.audit(refund_run("ORD-583920"), actions=[]).halts


def test_a_failure_that_the_agent_reads_warns_and_a_claim_of_success_halts():
    failed = used("refund", {"order_id": "ORD-583902"}, "Error: card expired", is_error=True)
    claim = {"role": "assistant", "content": "I have refunded your order ORD-583902."}
    audit = Watchdog().audit([*refund_run()[:3], *failed, claim])
    assert [(f.step, f.kind, f.halts) for f in audit.findings] == [
        (4, "observation", False),
        (5, "reply", True),
    ]


def test_another_record_halts_at_the_result():
    other = used("get_account", {"account_id": "ACC-20417"}, {"account_id": "ACC-77310", "due": 4})
    audit = Watchdog().audit([TASK, *other])
    assert [halt[:3] for halt in halts_in(audit)] == [(2, "get_account", "observation")]


def test_words_beside_a_call_are_no_reply(dog):
    said = {"role": "assistant", "content": "I have refunded your order ORD-583902."}
    messages = refund_run()
    messages[3] |= said
    assert not dog.audit(messages).halts


def test_rules_count_the_recorded_calls_and_need_no_list_of_actions():
    rule = Rule("calls.filter(c, c.tool == 'refund').size() < 2", "At most two refunds.")
    messages = [*refund_run(), *refund(id="b"), *refund(id="c")]
    Path("watchdog.toml").write_text(
        f'[[edges.refund.rules]]\nrequire = "{rule.require}"\nmessage = "{rule.message}"\n'
    )
    audit = Watchdog(None).audit(messages, actions=[])
    assert halts_in(audit) == [(7, "refund", "call", "broken_rule")]
    assert "At most two refunds." in audit.findings[0].message


def test_once_holds_within_a_run_and_nothing_is_stored_or_told():
    Path("watchdog.toml").write_text('[edges.refund]\nonce = ["order_id"]\n')
    heard = []
    dog = Watchdog(None, on_verdict=heard.append, sink=heard.append, review=heard.append)
    for _ in range(2):
        audit = dog.audit([*refund_run(), *refund(id="again")])
        assert halts_in(audit) == [(5, "refund", "call", "duplicate_action")]
    assert not heard and [path.name for path in Path().iterdir()] == ["watchdog.toml"]


def test_an_audit_is_no_part_of_the_run_around_it(dog):
    with dog.run(task="Refund ORD-583920."):
        assert dog.audit(refund_run("ORD-583920")).halts
    assert not [line for line in log_lines() if line.get("edge") == "refund"]


def test_an_edge_that_observes_or_is_off_does_not_halt():
    [finding] = Watchdog(None, mode="observe").audit(refund_run("ORD-583920")).findings
    assert not finding.halts and "would halt" in finding.message
    assert not Watchdog(None, mode="off").audit(refund_run("ORD-583920")).findings


@pytest.mark.parametrize("messages", [[], [TASK], "hello", None, [{"speech": "hello"}]])
def test_what_cannot_be_checked_is_no_pass(dog, messages):
    with pytest.raises(WatchdogUsageError):
        dog.audit(messages)


SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
NAMED = {"name": "pay", "description": "Pay."}


@pytest.mark.parametrize(
    "definition",
    [
        {"type": "function", "function": {**NAMED, "parameters": SCHEMA}},
        {**NAMED, "input_schema": SCHEMA},
        {"functionDeclarations": [{**NAMED, "parameters": SCHEMA}]},
        {"toolSpec": {**NAMED, "inputSchema": {"json": SCHEMA}}},
    ],
)
def test_definitions_of_each_provider_are_read(definition):
    assert tools_by_name([definition]) == {
        "pay": {"description": "Pay.", "inputSchema": SCHEMA, "annotations": {}}
    }


def test_the_command_prints_what_dog_audit_gives_and_goes_on_past_damage():
    runs = [{"id": "bad", "messages": refund_run("ORD-583920")}, {"messages": refund_run()}]
    Path("runs").mkdir()
    Path("runs/notes.json").write_text('{"colour": "red"}')
    write_cases("runs/a.jsonl", [runs[0], {"messages": [{"speech": "hi"}]}, runs[1]])
    done = command("audit", "runs", "--json", status=1)
    first, second = map(json.loads, done.stdout.splitlines())
    assert first == Watchdog().audit(runs[0]["messages"], id="bad").as_json()
    assert second["run"].endswith("a.jsonl, line 3") and not second["findings"]
    assert "a.jsonl, line 2: Message 0" in done.stderr and "Skipped" in done.stderr
    assert {path.name for path in Path().iterdir()} == {"runs"}


def test_the_summary_leads_with_the_halts_and_shows_no_secret_or_terminal_code():
    secret = "sk-proj-" + "Zq7Rt2Lm9Xc4Vb8Nn3Kp6Wd1"
    Path("watchdog.toml").write_text("[[edges.refund.rules]]\nrequire = \"args.note == ''\"\n")
    noted = used("refund", {"note": "use maple-harbor-71"}, "done")
    later = used("get_login", {}, {"password": "maple-harbor-71"})
    runs = [
        {"id": f"\x1b[2J{secret}", "messages": [TASK, *noted, *later]},
        {"id": "good", "messages": refund_run()[:3]},
    ]
    done = command("audit", write_cases("a.jsonl", runs), "--html", "a.html", status=1)
    assert done.stdout.startswith("1 of 2 runs would halt (50%).")
    assert "Halts on broken_rule in calls" in done.stdout and "step 1, refund" in done.stdout
    for output in (done.stdout, Path("a.html").read_text()):
        assert not any(text in output for text in (secret, "maple-harbor-71", "\x1b"))


def test_the_status_is_0_for_a_pass_and_2_where_something_was_not_checked():
    good = json.dumps({"messages": refund_run()}) + "\n"
    assert len(json_output("audit", "-", input=good)) == 1
    assert "line 2" in command("audit", "-", input=good + "{", status=2).stderr


def test_a_page_is_never_written_over_a_run():
    write_cases("a.jsonl", [{"messages": refund_run()}])
    assert "overwrite" in command("audit", "--html", "a.jsonl", ".", status=2).stderr


def test_several_processes_give_what_one_does_and_read_only_a_little_ahead(dog, monkeypatch):
    monkeypatch.setattr(many_runs, "_SECONDS_ALONE", 0)
    orders = ["ORD-583902", "ORD-583920", "ORD-583902"] * 6
    runs = [*(RecordedRun(refund_run(o), str(n)) for n, o in enumerate(orders)), Damage("a", "b")]
    unread, found = iter(runs), []
    for audit in many_runs.audit_all(dog._find_gate(), unread, 2, True):
        found.append(audit)
        assert len(runs) - unread.__length_hint__() <= len(found) + 8
    assert found == list(many_runs.audit_all(dog._find_gate(), runs, 1, True))
