"""A server that misbehaves to order."""

import json
import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Reply:
    body: Any = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    drips: bool = False
    hangs_up: bool = False


@dataclass
class Request:
    path: str
    headers: Any
    body: Any
    port: int
    time: float


def chat(content="Yes", finish_reason="stop", **chances):
    top = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items()]
    logprobs = {"content": [{"top_logprobs": top}]} if top else None
    message = {"role": "assistant", "content": content}
    choice = {"message": message, "logprobs": logprobs, "finish_reason": finish_reason}
    return Reply({"choices": [choice]})


def verdict(is_plausible, confidence=0.9):
    said = {"is_plausible": is_plausible, "reason": "it is for Oslo", "confidence": confidence}
    return chat(json.dumps(said))


YES = chat(Yes=0.9, No=0.1)


class FaultServer(ThreadingHTTPServer):
    """Gives `replies`, or what they make of the body, in order, and the last from then on."""

    request_queue_size = 128

    def __init__(self, replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests = list(replies), []
        self.closing, self.lock = threading.Event(), threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # The client hangs up on replies that are too slow or too long.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, self.headers, body, self.client_address[1], time.monotonic())
        with server.lock:
            server.requests.append(request)
            reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        reply = reply(body) if callable(reply) else reply
        server.closing.wait(reply.delay)
        self.close_connection = reply.hangs_up
        if not reply.hangs_up:
            self._send(reply)

    def _send(self, reply):
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        while reply.drips and data and not self.server.closing.wait(0.05):
            self.wfile.write(data[:1])
            data = data[1:]
        self.wfile.write(data)

    def log_message(self, *_):
        pass
