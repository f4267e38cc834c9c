"""The `mcp-proxy` command, line by line, in front of a server that answers as it is told."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

SERVER = str(Path(__file__).with_name("scripted_mcp_server.py"))
SETTINGS = '[grader]\nkind = "none"\n[edges.pay]\nonce = %s\n[edges.odd]\nonce = true\n'
ORDER = {"order_id": "ORD-7731", "amount": 49.9}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It sends signals.")


def call(id, tool="look", arguments=None, **script):
    params = {"name": tool, "arguments": arguments or {}, "_meta": script}
    return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}


def answer(**fields):
    return json.dumps({"jsonrpc": "2.0", "id": 0, **fields}).replace('"id": 0', '"id": ID')


def failure(text):
    return answer(result={"content": [{"type": "text", "text": text}], "isError": True})


def cancel(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


class Session:
    def __init__(self, process):
        self.process = process

    def send(self, *messages):
        lines = (m if isinstance(m, str) else json.dumps(m) for m in messages)
        self.process.stdin.write("".join(f"{line}\n" for line in lines))
        self.process.stdin.flush()

    def ask(self, *messages):
        self.send(*messages)
        return self.process.stdout.readline().rstrip("\n")

    def finish(self):
        self.process.stdin.close()
        return [json.loads(line) for line in self.process.stdout], self.process.wait()


@contextmanager
def proxied(once="true"):
    Path("watchdog.toml").write_text(SETTINGS % once)
    command = [sys.executable, "-m", "handoff_watchdog", "mcp-proxy", "--", sys.executable, SERVER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, encoding="utf-8", errors="surrogateescape", **pipes) as process:
        # A proxy that hangs fails the test, and does not stop the suite.
        watch = threading.Timer(90, process.kill)
        watch.start()
        try:
            yield Session(process)
        finally:
            watch.cancel()
            process.terminate()


def received():
    lines = Path("received.jsonl").read_text("utf-8", "surrogateescape").split("\n")[:-1]
    return [line for line in lines if "tools/list" not in line]


def test_no_byte_is_altered_in_either_direction():
    values = '[NaN, 1.10, 1e400, 0.12345678901234567890123, -0, "\\ud83d", "\udce9", "a\u2028b"]'
    said = '{"id":ID,  "x": 1, "result":{"content":[],"_meta":{"v":%s}},"jsonrpc":"2.0"}' % values  # noqa: UP031
    sent = [
        json.dumps({**call(n, tool, say=said), "method": method}).replace(
            "{}", f'{{"v": {values}}}'
        )
        for n, (tool, method) in enumerate(
            [("look", "tools/call"), ("odd", "tools/call"), ("look", "prompts/get")]
        )
    ]
    with proxied() as session:
        for n, line in enumerate(sent):
            assert session.ask(line) == said.replace("ID", str(n))
    assert received() == sent


def test_the_server_gets_all_in_order_and_open_calls_outlast_the_input():
    note = {"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}
    sent = [call(1, "pay", ORDER), call(2), note, call(3, "odd"), {**call(4), "method": "ping"}]
    sent.append(call(5, sleep=2.5))
    with proxied() as session:
        session.send(*sent)
        answers, code = session.finish()
    assert [json.loads(line) for line in received()] == sent
    assert (sorted(a["id"] for a in answers if "result" in a), code) == ([1, 2, 3, 4, 5], 0)


def test_every_request_is_answered_and_none_slips_past_the_gate():
    wrong = {"content": [{"type": "text", "text": '{"order_id": "ORD-77310"}'}]}
    malformed = [answer(result="ready"), answer(result=None), answer(), answer(result=wrong)[:-9]]
    with proxied() as session:
        for n, said in enumerate(malformed):
            assert json.loads(session.ask(call(n, say=said)))["error"]["code"] == -32603
        for line in ("not JSON", "[]", "7", {"id": 9}, {**call(9), "params": "x"}):
            assert json.loads(session.ask(line))["error"]["code"] in (-32600, -32700)
        for said in (f"[{answer(result=wrong)}]", answer(result=wrong).replace("ID", '"ID"')):
            assert "wrong_entity" in session.ask(call(10, "look", ORDER, say=said))
        batch = [call(11, "pay", ORDER), cancel(99), call(12, "pay", ORDER), 5, call(13)]
        answers = {a["id"]: json.dumps(a) for a in json.loads(session.ask(batch))}
        assert answers.keys() == {11, 12, 13, None}
        assert "Paid." in answers[11] and "duplicate_action" in answers[12]
        session.send(call(14, exit=True), call(15))
        answers, code = session.finish()
    assert (sorted(a["id"] for a in answers if "error" in a), code) == ([14, 15], 1)


def test_a_signal_answers_what_is_open():
    with proxied() as session:
        session.ask(call(1))
        session.ask(call(2, say=""), call(3))
        session.process.terminate()
        assert json.loads(session.process.stdout.readline())["id"] == 2
        assert session.process.wait() == 1


def test_only_a_call_that_may_have_begun_keeps_its_claim():
    def error(code, message="No."):
        return answer(error={"code": code, "message": message})

    never_began = [
        *[({}, error(code)) for code in (-32602, -32042, -32022)],
        ({"amount": -1}, failure("The amount must be positive.")),
        ({}, failure("MCP error -32602: Input validation error: Invalid arguments for tool pay")),
        ({}, answer(result={"resultType": "input_required", "requestState": "1"})),
    ]
    began = [error(-32603), error(-32602, "Output validation error"), failure("Declined.")]
    # A server need not hold a call to its schema, so it may have acted on this amount.
    began = [*(({}, said) for said in began), ({"amount": -1}, failure("The bank timed out."))]
    with proxied(once='["order_id"]') as session:
        session.send(call("dropped", "pay", ORDER), cancel("dropped"))
        for n, (change, said) in enumerate(never_began):
            assert session.ask(call(n, "pay", ORDER | change, say=said)) == said.replace(
                "ID", str(n)
            )
        assert "Paid." in session.ask(call(10, "pay", ORDER))
        for n, (change, said) in enumerate(began, 20):
            order = {**ORDER, "order_id": f"ORD-88{n}"}
            assert session.ask(call(n, "pay", order | change, say=said)) == said.replace(
                "ID", str(n)
            )
            assert "duplicate_action" in session.ask(call(n + 10, "pay", order))
    assert not any('"id": "dropped"' in line for line in received())


def test_a_replay_gets_the_first_result_and_another_spelling_is_a_repeat():
    with proxied() as session:
        first = json.loads(session.ask(call(1, "pay", ORDER)))
        assert [json.loads(session.ask(call(1, "pay", ORDER))) for _ in range(2)] == [first] * 2
        for n, change in enumerate([{}, {"amount": "49.90"}, {"note": "again"}], 2):
            assert "duplicate_action" in session.ask(call(n, "pay", ORDER | change))
        assert "Paid." in session.ask(call(9, "pay", ORDER | {"amount": 4.99}))
    assert len(received()) == 2
