"""`blame` on the log, and on other systems' conversations."""

import gzip
import json
import shutil
import sys
from pathlib import Path

import pytest

from handoff_watchdog import Watchdog
from handoff_watchdog.blame.attribution import METHODS
from handoff_watchdog.cli import main
from tests.test_blame import TICKET, refund_run

WHO_AND_WHEN = Path(__file__).parents[2] / "shared/data/who-and-when"
STORY = [
    {"agent": "customer", "content": TICKET},
    {"agent": "triage", "content": "This is a refund for account ACC-1024."},
    {"agent": "billing", "content": "There are no charges on ACC-1024."},
    {"agent": "writer", "content": "We have never charged you, so there is nothing to refund."},
]


@pytest.fixture
def blame(monkeypatch, capsys):
    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["handoff-watchdog", "blame", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        output = capsys.readouterr()
        assert (stop.value.code or 0) == status, output.err
        if status:
            return output.err
        return json.loads(output.out) if "--json" in arguments else output.out

    return run


def saved(messages, name="run.jsonl"):
    lines = (json.dumps(message, ensure_ascii=False) for message in messages)
    Path(name).write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    return name


def test_the_latest_failed_run_is_the_default_and_others_can_be_named(blame):
    first = refund_run()[-1]
    refund_run("ACC-1042")
    with (dog := Watchdog(None)).run():
        dog.check("greet", "Hello there.")
    assert blame("--json")["agent"] == "history"
    for way in (
        ["--run", first.run.id[:8]],
        [first.id[:8]],
        [first.run.id],
        [".watchdog", first.id],
    ):
        found = blame(*way, "--json")
        assert (found["agent"], found["step"], found["run"]) == ("classify", 0, first.run.id)
    assert set(found["ranking"][0]) == {"agent", "step", "score", "evidence"}


def test_a_run_is_joined_from_several_files_plain_and_gzip(blame):
    refund_run()
    lines = next(Path(".watchdog").glob("*.jsonl")).read_bytes().splitlines(keepends=True)
    shutil.rmtree(".watchdog")
    Path("a.jsonl").write_bytes(b'{"cut by a ki\n' + b"".join(lines[::2]))
    Path("b.jsonl.gz").write_bytes(gzip.compress(b"".join(lines[1::2])))
    assert blame("a.jsonl", "b.jsonl.gz", "--json")["agent"] == "classify"


def test_the_timeline_marks_the_origin_and_the_failure(blame):
    refund_run()
    output = blame("--alias", "classify=triage")
    assert "0 >  triage" in output and "2 x  history" in output


def test_a_handoff_outside_any_run_is_blamed_alone(blame):
    verdict = Watchdog(None).check("lookup", {"id": "B-77"}, checks=[lambda payload: "no good"])
    assert "with dog.run" in blame(status=2)
    assert "in no run" in blame(verdict.id)


def test_lines_of_agent_content_and_time_are_put_in_order_of_time(blame):
    times = ["2026-03-01T10:00:00Z", "2026-03-01T12:01:00+02:00", "2026-03-01 10:02", 1772359380]
    timed = [message | {"time": time} for message, time in zip(STORY, times, strict=True)]
    for messages in (STORY, timed[::-1]):
        found = blame(saved(messages), "--json")
        assert (found["agent"], found["step"]) == ("triage", 1)


def test_a_figure_that_the_end_objects_to_is_traced_to_where_it_came_in(blame):
    messages = [
        ("user", "Report the plant's output."),
        ("planner", "First find the figure, then write it up."),
        ("researcher", "The plant made 4,180 units in the year."),
        ("analyst", "Output for the year came to 9,300 units."),
        ("writer", "The plant had a fine year, with 9,300 units."),
        ("checker", "That is wrong: 9,300 does not match the source."),
    ]
    found = blame(saved({"agent": a, "content": c} for a, c in messages), "--json")
    assert (found["agent"], found["step"]) == ("analyst", 3)


@pytest.mark.parametrize(
    "call",
    [
        'refund({"account_id": "ACC-1042"})',
        'One moment (please).\nrefund({\n  "account_id": "ACC-1042"\n})\nI am on it.',
        "refund(account_id='ACC-1042')",
        "refund(ACC-1042)",
    ],
)
def test_a_call_written_as_a_line_is_read_with_its_result(blame, call):
    said = [
        ("user", TICKET),
        ("bot", "I could use\nremove(x)\nin code."),
        ("bot", call),
        ("tool:refund", "Error: try later"),
        ("bot", call),
        ("tool:refund", "Refunded."),
        ("bot", ""),
        ("bot", "Goodbye."),
    ]
    found = blame(saved({"agent": a, "content": c} for a, c in said), "--json")
    assert (found["agent"], found["step"]) == ("bot", 4)


@pytest.mark.parametrize("name", ["codex", "genai", "langfuse", "claude_code"])
def test_an_export_is_blamed_for_its_miscopied_id(blame, name):
    path = Path(__file__).with_name("exports") / f"{name}.jsonl"
    assert "ORD-583920" in blame(path, "--json")["ranking"][0]["evidence"][0]
    assert "Task: The lamp came broken." in blame(path)


def test_one_run_of_a_file_is_chosen_by_its_id(blame):
    name = saved([{"id": "first", "steps": STORY}, {"id": "second", "steps": STORY[:1] + STORY}])
    assert "--run 'first'" in blame(name, status=2)
    assert blame(name, "--run", "sec", "--json")["step"] == 2


@pytest.mark.parametrize("wrap", [lambda m: m, lambda m: {"model": "m", "messages": m}])
def test_openai_messages_with_tool_calls_keep_their_positions(blame, wrap):
    function = {"name": "get_charges", "arguments": '{"account_id": "ACC-1024"}'}
    messages = [
        {"role": "system", "content": "You handle refunds."},
        {"role": "user", "content": [{"type": "text", "text": TICKET}]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "function": function}]},
        {"role": "tool", "tool_call_id": "c1", "content": '{"account": "ACC-1024", "rows": []}'},
        {"role": "assistant", "content": "You were never charged."},
    ]
    Path("chat.json").write_text(json.dumps(wrap(messages), indent=2))
    found = blame("chat.json", "--json")
    assert (found["agent"], found["step"]) == ("assistant", 2)
    assert "get_charges  " in blame("chat.json")


def test_terminal_codes_and_markup_stay_text(blame):
    output = blame(saved([*STORY, {"agent": "\x1b[31m", "content": "[red]x[/red] \x1b[2J"}]))
    assert "\x1b" not in output and "[red]x[/red]" in output


def test_a_long_run_is_shortened_unless_all_is_asked_for(blame):
    name = saved(STORY + [{"agent": f"a{i % 5}", "content": f"noted{'.' * i}"} for i in range(60)])
    assert blame(name).count("noted") < 12
    assert blame(name, "--all").count("  noted") == 60


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "run.json: There is nothing to check"),
        ("[]", "it is empty"),
        ('{\n"history": [\n}', "run.json, line 3: This is not JSON"),
        ('{"agent": "a", "content": "x"}\n\n{"agent": ', "run.json, line 3: This is not JSON"),
        ('{"agent": "a", "content": "x"}\n{"text": "y"}', "line 2: This is no step"),
        ('[{"agent": "a", "content": "x", "time": "noon"}]', "'noon' is not a time"),
        ('[{"role": "user", "content": "Hello"}]', "line 1: There is nothing to check: no agent"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(blame, text, message):
    Path("run.json").write_text(text)
    assert message in blame("run.json", status=2)


def test_bad_arguments_say_the_remedy(blame):
    assert "There is no log" in blame(status=2)
    assert "missing.json: It cannot be read" in blame("missing.json", status=2)
    assert "not an alias" in blame(saved(STORY), "--alias", "x", status=2)
    assert "[grader]" in blame("run.jsonl", "--method", "hybrid", status=2)
    refund_run()
    assert "No run has the id" in blame("--run", "zzz", status=2)


@pytest.mark.skipif(not WHO_AND_WHEN.exists(), reason="needs the Who&When logs")
def test_who_and_when_files_are_blamed_without_their_labels_or_agent_names(blame):
    for path in sorted(WHO_AND_WHEN.glob("*/1*.json"))[::3]:
        log, found = json.loads(path.read_text()), blame(path, "--json")
        speakers = [(m.get("name") or m["role"]).split(" (")[0] for m in log["history"]]
        assert speakers[found["step"]] == found["agent"]
        renamed = [
            {"name": name if name == "human" else name[::-1], "content": message["content"]}
            for name, message in zip(speakers, log["history"], strict=True)
        ]
        Path("bare.json").write_text(json.dumps({"question": log["question"], "history": renamed}))
        assert blame("bare.json", "--json")["step"] == found["step"]


def test_every_method_runs_on_a_real_chat_model(blame):
    chat_model = pytest.importorskip("benchmarks.chat_model")
    path = chat_model.chat_gguf("HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0")
    Path("watchdog.toml").write_text(
        f"[grader]\nkind = 'local-chat'\nmodel = '{path}'\nthreads = 1\n"
    )
    for method in METHODS[1:]:
        found = blame(saved(STORY), "--method", method, "--json")
        assert STORY[found["step"]]["agent"] == found["agent"]
        assert found["method"] == method or "named no step" in found["notes"][0]
