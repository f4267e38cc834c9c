"""The real Claude Code, with a model on loopback that says what a test has scripted."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import claude_agent_sdk

PROGRAM = Path(claude_agent_sdk.__file__).parent / "_bundled" / "claude"


def use(tool, **arguments):
    return {"type": "tool_use", "name": tool, "input": arguments}


class ScriptedModel(ThreadingHTTPServer):
    """`scripts` has the turns for each opening prompt. A turn is a text, or a list of calls."""

    def __init__(self, home, scripts):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts = {prompt: list(turns) for prompt, turns in scripts.items()}
        self.requests = []
        home.mkdir(exist_ok=True)
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(home),
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "CLAUDE_CODE_TMPDIR": str(home),
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.server_port}",
            "ANTHROPIC_API_KEY": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def next_turn(self, request):
        self.requests.append(request)
        opening = json.dumps(request["messages"][:1])
        turns = next((turns for prompt, turns in self.scripts.items() if prompt in opening), [])
        turn = turns.pop(0) if turns and request.get("tools") else "Nothing more."
        return [{"type": "text", "text": turn}] if isinstance(turn, str) else turn

    def results(self):
        """What the model was told of each call, in order."""
        contents = (m["content"] for request in self.requests for m in request["messages"])
        blocks = (block for content in contents if isinstance(content, list) for block in content)
        return list({b["tool_use_id"]: b for b in blocks if b["type"] == "tool_result"}.values())

    def run(self, folder, *arguments, **environment):
        return subprocess.run(
            [PROGRAM, *arguments],
            cwd=folder,
            env=self.environment | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        blocks, number = self.server.next_turn(request), len(self.server.requests)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
        self._send("message_start", message=message | {"model": request["model"], "usage": usage})
        for index, block in enumerate(blocks):
            if block["type"] == "text":
                start, delta = block | {"text": ""}, block | {"type": "text_delta"}
            else:
                start = block | {"id": f"toolu_{number}_{index}", "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            self._send("content_block_start", index=index, content_block=start)
            self._send("content_block_delta", index=index, delta=delta)
            self._send("content_block_stop", index=index)
        reason = "end_turn" if blocks[-1]["type"] == "text" else "tool_use"
        self._send("message_delta", delta={"stop_reason": reason}, usage=usage)
        self._send("message_stop")

    def _send(self, kind, **fields):
        self.wfile.write(
            f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
        )
