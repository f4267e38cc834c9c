"""Each export of one run gives the same events, however its spans lie in the file."""

import gzip
import json
import random
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_watchdog.trace.events import Call, Outcome, Result, Said
from handoff_watchdog.trace.exports import json_entries
from handoff_watchdog.trace.exports.recorded_run import Damage, RecordedRun
from handoff_watchdog.trace.exports.run_files import read_runs
from tests.support import ROOT, write_cases

SAMPLES = ROOT / "tests" / "exports"
ORDERS = [{"order_id": "ORD-583902", "item": "lamp"}, {"order_id": "ORD-114275", "item": "rug"}]
STORY = [
    ("user", "The lamp came broken. Please refund it. My account is ACC-20417."),
    ("list_orders", {"account_id": "ACC-20417"}),
    ("list_orders gave", {"account_id": "ACC-20417", "orders": ORDERS}),
    ("refund", {"order_id": "ORD-583920"}),
    ("refund gave", {"order_id": "ORD-583920", "status": "refunded"}),
    ("agent", "Is there anything else that I can do?"),
]
OF_SPANS = ["genai.jsonl", "openinference.jsonl", "langfuse.jsonl", "langsmith.jsonl"]


def story_of(run):
    assert isinstance(run, RecordedRun), run
    told = []
    for event in run.trace().events:
        if isinstance(event, Said) and event.speaker != "system":
            told.append((event.speaker, event.text))
        elif isinstance(event, Call):
            told.append((event.tool, event.arguments))
        elif isinstance(event, Result):
            told.append((f"{event.call.tool} gave", event.content))
    return told


def entries(name):
    text = (SAMPLES / name).read_text()
    lines = [json.loads(line) for line in ([text] if name[-1] == "n" else text.splitlines())]
    return lines[0].get("data", lines)


def runs_of(lines):
    return list(read_runs([Path(write_cases("export.jsonl", lines))]))


@pytest.mark.parametrize("name", [*OF_SPANS, "atif.json", "codex.jsonl"])
def test_each_export_tells_the_same_story(name):
    [run] = read_runs([SAMPLES / name])
    assert story_of(run) == STORY
    assert run.trace().is_whole


@pytest.mark.parametrize("name", OF_SPANS)
def test_spans_may_come_in_any_order_twice_and_in_several_files(name):
    spans = entries(name)
    random.Random(1).shuffle(spans)
    write_cases("a.jsonl", spans[:2] * 2)
    Path("b.json").write_text(json.dumps(spans[2:], indent=2))
    [run] = read_runs([Path()])
    assert story_of(run) == STORY
    assert "Refund an order." in str(run.tools)


@pytest.mark.parametrize("name", ["genai", "openinference"])
def test_spans_without_content_are_no_pass(name):
    [damage] = read_runs([SAMPLES / f"{name}_without_content.jsonl"])
    assert "nothing to check" in damage.problem and "CAPTURE_MESSAGE_CONTENT" in damage.problem
    assert not damage.is_stray


@pytest.mark.parametrize("dropped", ["GENERATION", "TOOL"])
def test_the_spans_of_the_model_or_of_the_tools_are_enough(dropped):
    [run] = runs_of(span for span in entries("langfuse.jsonl") if span["type"] != dropped)
    assert story_of(run) == STORY


def observation(number, kind, input, output, **more):
    when = f"2026-03-02 10:00:{number:02}"
    fields = {"id": str(number), "trace_id": "t", "start_time": when, "type": kind, "name": "pay"}
    return {**fields, "input": input, "output": output, **more}


def test_repeated_words_and_calls_are_kept_when_a_history_is_cut_short():
    yes, ask = {"role": "user", "content": "Yes."}, {"role": "assistant", "content": "Again?"}
    pay = {
        "role": "assistant",
        "tool_calls": [{"function": {"name": "pay", "arguments": {"n": 1}}}],
    }
    paid = {"role": "tool", "content": "paid"}
    [run] = runs_of(
        [
            observation(1, "GENERATION", {"messages": [yes]}, {"choices": [{"message": pay}]}),
            observation(2, "TOOL", {"args": [], "kwargs": {"n": 1}}, "paid"),
            observation(3, "GENERATION", [yes, pay, paid], "Again?"),
            observation(4, "GENERATION", [ask, yes], None, level="ERROR"),
            observation(5, "GENERATION", [ask, yes], pay),
            observation(6, "TOOL", {"n": 1}, None, level="ERROR", status_message="No funds."),
        ]
    )
    told = [what for what, _ in story_of(run)]
    assert told == ["user", "pay", "pay gave", "agent", "user", "pay", "pay gave"]
    assert run.trace().events[-1].outcome is Outcome.FAILED


def test_an_agent_inside_a_tool_is_a_run_of_its_own():
    inner = observation(2, "GENERATION", "Check it.", "It is fine.", parent_observation_id="1")
    outer, own = runs_of([observation(1, "TOOL", {"n": 1}, "paid"), inner])
    assert story_of(outer) == [("pay", {"n": 1}), ("pay gave", "paid")] and not outer.is_whole
    assert story_of(own) == [("user", "Check it."), ("agent", "It is fine.")] and own.id == "t/1"


def test_adk_spans_are_read_from_their_own_attributes():
    def span(number, **attributes):
        pairs = [
            {"key": f"gcp.vertex.agent.{key}", "value": {"stringValue": json.dumps(value)}}
            for key, value in attributes.items()
        ]
        return {"traceId": "a", "spanId": number, "startTimeUnixNano": number, "attributes": pairs}

    asked = {"role": "user", "parts": [{"text": "Pay."}]}
    call = {"role": "model", "parts": [{"function_call": {"name": "pay", "args": {"n": 1}}}]}
    answer = {
        "role": "user",
        "parts": [{"function_response": {"name": "pay", "response": {"a": 1}}}],
    }
    spans = [
        span("1", llm_request={"contents": [asked]}, llm_response={"content": call}),
        span("2", llm_request={"contents": [asked, call, answer]}, llm_response={}),
    ]
    [run] = runs_of([{"batches": [{"scopeSpans": [{"spans": spans}]}]}])
    assert story_of(run) == [("user", "Pay."), ("pay", {"n": 1}), ("pay gave", {"a": 1})]


def test_a_real_transcript_keeps_the_results_of_calls_made_together():
    [run] = read_runs([SAMPLES / "claude_code.jsonl"])
    trace = run.trace()
    outcomes = [(call.tool, trace.outcome_of(call)) for call in trace.calls]
    assert outcomes == [("Read", "succeeded"), ("Bash", "failed"), ("Bash", "succeeded")]
    assert trace.calls[0].step == trace.calls[1].step
    assert [text for who, text in story_of(run) if who == "user"] == [
        "The lamp came broken. Please refund it."
    ]


def line(uuid, parent, kind, text, **more):
    message = {"role": kind, "content": text}
    fields = {"uuid": uuid, "parentUuid": parent, "sessionId": "s"}
    return {"type": kind, "message": message, **fields, **more}


def test_a_transcript_follows_rewinds_compaction_and_sub_agents():
    typed = {"type": "queued_command", "commandMode": "prompt", "prompt": "Quickly."}
    main, helper = runs_of(
        [
            {"type": "summary", "summary": "A title"},
            line("1", None, "user", "Start."),
            line("2", "1", "assistant", "Ready."),
            line("3", "2", "user", "Undone."),
            line("4", "2", "user", "Kept."),
            line("5", None, "user", "Search.", isSidechain=True),
            line("6", "5", "assistant", "Found.", isSidechain=True),
            {"type": "system", "uuid": "7", "parentUuid": None, "logicalParentUuid": "4"},
            line("8", "7", "user", "The user said yes.", isCompactSummary=True),
            line("9", "8", "user", "<system-reminder>Yes.</system-reminder>"),
            {"type": "attachment", "uuid": "10", "parentUuid": "9", "attachment": typed},
            line("11", "10", "assistant", "Done."),
        ]
    )
    assert [text for _, text in story_of(main)] == [
        "Start.",
        "Ready.",
        "Kept.",
        "Quickly.",
        "Done.",
    ]
    assert (helper.id, story_of(helper)) == ("s/5", [("user", "Search."), ("agent", "Found.")])


def test_atif_counts_a_copied_call_once_and_reads_a_result_without_an_id():
    [trajectory] = entries("atif.json")
    steps = trajectory["steps"]
    steps[2]["observation"]["results"][0]["source_call_id"] = None
    steps.insert(4, {**steps[3], "is_copied_context": True})
    [run] = runs_of([trajectory])
    assert story_of(run) == STORY and run.copied_steps == {4}


RUN = {"id": "r", "messages": [{"role": "user", "content": "Café"}]}


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + json.dumps(RUN).encode() + b"\r\n\r\n",
        json.dumps(RUN, ensure_ascii=False).encode("utf-16"),
        json.dumps(RUN, indent=2).encode(),
        json.dumps([RUN], indent=2).encode(),
        json.dumps(RUN["messages"]).encode(),
        json.dumps(RUN["messages"][0]).encode(),
    ],
)
def test_a_run_is_read_however_it_was_saved(data):
    Path("a.txt").write_bytes(data)
    Path("a.gz").write_bytes(gzip.compress(data))
    stories = [story_of(run) for run in read_runs([Path("a.txt"), Path("a.gz")])]
    assert stories == [[("user", "Café")]] * 2


def test_damage_is_placed_and_the_rest_is_read():
    good = json.dumps(RUN).encode()
    lines = [good[:-9], good, b'{"messages": 3}', b"", b'{"id": "caf\xe9"}', b'{"a": 1}', good]
    Path("a.jsonl").write_bytes(b"\n".join(lines))
    found = list(read_runs([Path("a.jsonl")]))
    assert [f.place[-1] for f in found if isinstance(f, Damage)] == ["1", "3", "5", "6"]
    assert [f.place[-1] for f in found if isinstance(f, RecordedRun)] == ["2", "7"]


@pytest.mark.parametrize("text", ['{"name": "my-app"}', "id,total\n1,2\n", "[1, 2]"])
def test_an_unknown_format_is_refused_with_the_known_ones(text):
    Path("a.json").write_text(text)
    [damage] = read_runs([Path("a.json")])
    assert all(name in damage.problem for name in ("Claude Code", "ATIF", "OTLP", "LangSmith"))


@settings(max_examples=60)
@given(st.sampled_from([*OF_SPANS, "atif.json", "codex.jsonl", "claude_code.jsonl"]), st.randoms())
def test_a_part_of_the_wrong_shape_is_damage_and_no_crash(name, chance):
    holder = lines = entries(name)
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], dict | list)) or chance.random() < 0.2:
            break
        holder = holder[key]
    holder[key] = chance.choice([None, 3, "x", [], [[1]], {"a": {}}])
    assert all(isinstance(found, Damage | RecordedRun) for found in runs_of(lines))
    assert runs_of(lines)


@pytest.mark.parametrize("form", ["lines", "list", "indented list"])
def test_a_large_file_is_never_held_whole(form, monkeypatch):
    monkeypatch.setattr(json_entries, "_CHUNK", 3000)
    runs = [{"id": n, "messages": [{"role": "user", "content": "x" * 9 * n}]} for n in range(700)]
    if form == "lines":
        write_cases("a.json", runs)
    else:
        Path("a.json").write_text(json.dumps(runs, indent=None if form == "list" else 1))
    tracemalloc.start()
    ids = [run.id for run in read_runs([Path("a.json")])]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert ids == [str(n) for n in range(700)]
    assert peak < Path("a.json").stat().st_size / 4


def test_a_list_that_is_cut_short_gives_its_whole_runs_and_the_line_of_the_cut():
    Path("a.json").write_text(f"[\n{json.dumps(RUN)},\n{json.dumps(RUN)[:-5]}")
    run, damage = read_runs([Path("a.json")])
    assert (run.place, damage.place) == ("a.json, line 2, item 1", "a.json, line 3")
