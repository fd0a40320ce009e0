"""The scripted model that every contender talks to. It sends each reply in one piece, and notes the time around it."""

import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Exchange:
    size: int
    last: str  # The latest message.
    received: float
    answered: float = 0


class Server(ThreadingHTTPServer):
    """`script` is given the request's number and its body, and gives a message of the assistant."""

    request_queue_size = 2048

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.exchanges = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def gaps(self):
        """The milliseconds from each reply to the next request: all that the client did, and nothing of ours."""
        pairs = zip(self.exchanges, self.exchanges[1:], strict=False)
        return [(after.received - before.answered) * 1000 for before, after in pairs]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        received = time.perf_counter()
        body = json.loads(data)
        exchange = Exchange(len(data), json.dumps(body["messages"][-1]), received)
        self.server.exchanges.append(exchange)
        message = {"role": "assistant"} | self.server.script(len(self.server.exchanges) - 1, body)

        choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": len(data) // 4, "completion_tokens": 30, "total_tokens": len(data) // 4 + 30}
        answer = {"id": "scripted", "created": 0, "model": body["model"], "usage": usage}
        if body.get("stream"):
            kind = "text/event-stream"
            text = f"data: {json.dumps(answer | {'choices': [choice | {'delta': message}]})}\n\ndata: [DONE]\n\n"
        else:
            kind = "application/json"
            text = json.dumps(answer | {"object": "chat.completion", "choices": [choice | {"message": message}]})
        exchange.answered = time.perf_counter()
        self.wfile.write(
            f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()
        )
