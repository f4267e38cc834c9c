"""An MCP server with no SDK. It notes each line, and answers as the call tells it to."""

import json
import sys
import time
from pathlib import Path

TEXT = {"type": "string"}
FIELDS = {"order_id": TEXT, "amount": {"type": "number", "exclusiveMinimum": 0}}
TOOLS = [
    {"name": "pay", "inputSchema": {"type": "object", "properties": FIELDS}},
    {"name": "odd", "inputSchema": {"properties": 3}, "annotations": "none", "description": 4},
    {"name": ["nameless"]},
]
DONE = '{"jsonrpc": "2.0", "id": ID, "result": {"content": [{"type": "text", "text": "Paid."}]}}'

for line in sys.stdin.buffer:
    with Path("received.jsonl").open("ab") as received:
        received.write(line)
    message = json.loads(line.decode(errors="replace"))
    script = message.get("params", {}).get("_meta", {})
    if message.get("method") == "tools/list":
        time.sleep(0.2)
        listed = {"jsonrpc": "2.0", "id": message["id"], "result": {"tools": TOOLS}}
        script = {"say": json.dumps(listed)}
    if "id" in message and "method" in message:
        time.sleep(script.get("sleep", 0))
        if script.get("exit"):
            sys.exit(3)
        answer = script.get("say", DONE).replace("ID", json.dumps(message["id"]))
        sys.stdout.buffer.write(f"{answer}\n".encode(errors="surrogateescape"))
        sys.stdout.flush()
