"""A scripted Chat Completions server on loopback. It tests plumbing: its replies prove nothing about a model.

with ModelServer(["```python\\nfinal_answer(1)\\n```", Failure(429, headers={"Retry-After": "1"})]) as server:
    smith("run", "a goal", "--no-repo", *server.flags)
assert server.requests[0].messages[0]["role"] == "system"
"""

import json
import select
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from support.loopback import LoopbackServer


@dataclass
class Reply:
    """A streamed answer. A plain string in a script stands for `Reply(string)`."""

    text: str = ""
    reasoning: str = ""
    tool_calls: list = field(default_factory=list)  # (name, arguments) pairs
    usage: bool | dict = True  # False sends none; a dict's fields replace the counted ones
    ignore_cap: bool = False
    stall_after: int | None = None  # tokens sent before it goes silent until the client leaves
    cut_after: int | None = None  # tokens sent before it closes the connection
    delay: float = 0  # seconds before each token


@dataclass
class Failure:
    """Any other HTTP response. `body` is text or JSON; by default it is an error object that holds `message`."""

    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    body: object = None


@dataclass
class Stall:
    """No response at all, until the client leaves."""


@dataclass
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict
    input_tokens: int = 0  # what the server counted, whether or not it reported it
    output_tokens: int = 0

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        """The whole conversation."""
        return "\n".join(message["content"] for message in self.messages)

    @property
    def last(self):
        """The latest message: after the first request, the observation."""
        return self.messages[-1]["content"]

    @property
    def cap(self):
        return self.body.get("max_tokens", self.body.get("max_completion_tokens"))

    @property
    def key(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ")


class ScriptedServer(LoopbackServer):
    """What the model servers share: a script, the requests so far, and their tokens."""

    def __init__(self, handler, script, token_size, tls=None):
        self.requests = []
        self.token_size = token_size
        self.stalled = threading.Event()  # set once a scripted stall has begun
        self._script = script if callable(script) else iter(script)
        self._closing = threading.Event()
        super().__init__(handler, tls)

    def __exit__(self, *_):
        self._closing.set()
        super().__exit__()

    @property
    def input_tokens(self):
        return sum(request.input_tokens for request in self.requests)

    @property
    def output_tokens(self):
        return sum(request.output_tokens for request in self.requests)

    def tokens(self, text):
        return [text[at : at + self.token_size] for at in range(0, len(text), self.token_size)]


class ModelServer(ScriptedServer):
    """Plays `script`: a list of replies, or a function from a `Request` to one.

    An item of a list may be such a function too. A list that has run out answers 400, which ends the run.
    A token is `token_size` characters. `tls` is an `ssl.SSLContext`, for HTTPS.
    """

    def __init__(self, script, token_size=4, tls=None):
        self._lock = threading.Lock()
        super().__init__(Handler, script, token_size, tls)
        self.url += "/v1"
        self.flags = ("--base-url", self.url, "--model", "scripted")

    def _answer(self, request):
        with self._lock:
            self.requests.append(request)
            item = self._script if callable(self._script) else next(self._script, Failure(400, "the script has ended"))
        item = item(request) if callable(item) else item
        return Reply(item) if isinstance(item, str) else item


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # A client may leave in the middle of a stream.

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        answer = self.server.owner._answer(request)
        if isinstance(answer, Stall):
            self.stall()
        elif isinstance(answer, Failure):
            self.refuse(answer)
        else:
            self.stream(request, answer)

    def stall(self):
        self.server.owner.stalled.set()
        self.close_connection = True
        while not self.server.owner._closing.is_set() and not select.select([self.connection], [], [], 0.05)[0]:
            pass

    def refuse(self, failure):
        body = {"error": {"message": failure.message}} if failure.body is None else failure.body
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response_only(failure.status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(data)} | failure.headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, request, reply):
        owner = self.server.owner
        deltas = [{"reasoning_content": token} for token in owner.tokens(reply.reasoning)]
        text = reply.text
        for stop in request.body.get("stop", []):
            text = text.partition(stop)[0]
        deltas += [{"content": token} for token in owner.tokens(text)]
        for index, (name, arguments) in enumerate(reply.tool_calls):
            deltas.append({"tool_calls": [{"index": index, "id": f"call{index}", "function": {"name": name}}]})
            pieces = owner.tokens(json.dumps(arguments))
            deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in pieces]
        sent = deltas if reply.ignore_cap else deltas[: request.cap]
        finish = "length" if len(sent) < len(deltas) else "tool_calls" if reply.tool_calls else "stop"
        stop_at = reply.cut_after if reply.stall_after is None else reply.stall_after
        sent = sent[:stop_at]
        request.input_tokens = sum(3 + len(owner.tokens(message["content"])) for message in request.messages)

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for delta in sent:
            owner._closing.wait(reply.delay)
            request.output_tokens += 1
            self.event({"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
        if stop_at is not None:
            self.close_connection = True
            if reply.stall_after is not None:
                self.stall()
            return
        self.event({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        if reply.usage is not False:
            usage = {"prompt_tokens": request.input_tokens, "completion_tokens": request.output_tokens}
            self.event({"choices": [], "usage": usage | ({} if reply.usage is True else reply.usage)})
        self.chunk(b"data: [DONE]\n\n")
        self.chunk(b"")

    def event(self, value):
        self.chunk(f"data: {json.dumps(value)}\n\n".encode())

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
