"""A scripted server with native tool calls, for each hosted API. It refuses what the real ones refuse.

with ProviderServer("anthropic", [Turn("print(1)", reasoning="Hm."), Turn(text="It is 1.")]) as server:
    smith("run", "a goal", "--no-repo", *server.flags_for(smith))
assert server.refusals == [] and server.requests[1].results == ["1"]
"""

import json
import secrets
from dataclasses import dataclass, field
from pathlib import Path

from support import model_server
from support.model_server import Failure, ScriptedServer, Stall
from support.provider_wires import WIRES, Refusal, Said
from support.runs import QUESTION

IMAGE_TOKENS = 800
TOOLS_TOKENS = 350


class Turn:
    """A reply. Each call is the code for the offered tool, or a pair of a name and the raw text of its arguments.

    `fault` is "error" (an event in the stream), "cut" or "stall". It comes once `after` tokens have been sent.
    """

    def __init__(self, *calls, text="", reasoning="", fault=None, after=0):
        self.calls, self.text, self.reasoning, self.fault, self.after = calls, text, reasoning, fault, after


@dataclass
class Request:
    headers: dict  # names in lower case
    body: dict
    entries: list = field(default_factory=list)  # see provider_wires.Entry
    cap: int = 0
    tools: list = field(default_factory=list)  # their names
    prompt_tokens: int = 0  # the size of the input
    input_tokens: int = 0  # these two are what was billed
    output_tokens: int = 0

    @property
    def results(self):
        """The results of the last reply's calls."""
        last = max((at for at, entry in enumerate(self.entries) if entry.calls), default=0)
        return [entry.text for entry in self.entries[last:] if entry.role == "tool"]

    @property
    def last(self):
        return self.entries[-1].text

    @property
    def images(self):
        return [image for entry in self.entries for image in entry.images]


class ProviderServer(ScriptedServer):
    """Plays `script` on a wire of `WIRES`: a list of `Turn`, `Failure` or `Stall`, or functions of a `Request`.

    A refused request goes to `refusals`, and takes nothing from the script. `rule` may raise a `Refusal` of its own
    for a `Request`. With `binds_prefix`, reasoning is valid only after the very messages that it followed, and may be
    left out. `checks_types=False` saves time in long runs.
    """

    def __init__(self, wire, script, token_size=4, window=None, rule=None, binds_prefix=False, checks_types=True):
        self.name, self.wire = wire, WIRES[wire]
        self.window, self.rule = window, rule
        self.binds_prefix, self.checks_types = binds_prefix, checks_types
        self.refusals, self.counted = [], []
        self._replies = {}  # By the id of a reply's first call: the request that it answered, and the reply.
        self._proofs = []
        super().__init__(_Handler, script, token_size)

    def flags_for(self, smith, model="scripted"):
        """Points the wire's preset at this server, in `smith`'s settings, and gives the flags that choose it."""
        preset = {"responses": "openai", "chat": "together"}.get(self.name, self.name)
        path = Path(smith.env["SMITH_HOME"]) / "config" / "config.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        others = [
            table for table in (path.read_text() if path.exists() else "").split("\n\n") if f".{preset}]" not in table
        ]
        table = f'[providers.{preset}]\napi = "{self.wire.api}"\nbase_url = "{self.url}/v1"\nkey_variable = ""'
        path.write_text("\n\n".join([*others, table]))
        return ("--model", f"{preset}/{model}")

    def read(self, headers, body):
        request = Request(headers, body, self.wire.read(body), tools=self.wire.tools(body))
        request.cap = next((body[name] for name in self.wire.cap_names if name in body), 0)
        request.prompt_tokens = TOOLS_TOKENS if request.tools else 0
        awaited = []
        for at, entry in enumerate(request.entries):
            if entry.role == "tool" and entry.call_id not in awaited:
                raise Refusal(f"unexpected result for {entry.call_id}: no call just before it has that id")
            if entry.role != "tool" and awaited:
                break
            awaited = [each for each in awaited if each != entry.call_id] + [call[0] for call in entry.calls]
            request.prompt_tokens += 3 + len(self.tokens(entry.text)) + IMAGE_TOKENS * len(entry.images)
            request.prompt_tokens += sum(len(self.tokens(json.dumps(call[2]))) for call in entry.calls)
            request.prompt_tokens += self._reasoning_tokens(entry, request, at)
        if awaited:
            raise Refusal(f"No tool output found for function call {awaited[0]}.")
        if request.entries[-1].role == "assistant":
            raise Refusal("The conversation must end with a user message.")
        return request

    def _reasoning_tokens(self, entry, request, at):
        """Refuses a reply that does not come back with the reasoning that it left with."""
        before, said = self._replies.get(entry.calls[0][0], (None, None)) if entry.calls else (None, None)
        if said is None or before.body["model"] != request.body["model"]:
            if entry.proof and (request.body["model"], entry.proof) not in self._proofs:
                raise Refusal(self.wire.bad_proof)
            return 0
        if entry.proof is None and said.proof and not self.binds_prefix:
            raise Refusal(f"the call {entry.calls[0][0]} was provided without its required reasoning")
        if entry.proof is None:
            return 0
        if entry.proof != said.proof or (self.binds_prefix and request.entries[:at] != before.entries):
            raise Refusal(self.wire.bad_proof)
        return len(said.reasoning)

    def answer(self, headers, body):
        if self.checks_types:
            self.wire.check(body)
        request = self.read(headers, body)
        if self.window and request.prompt_tokens > self.window:
            raise Refusal(self.wire.too_long(request.prompt_tokens, self.window))
        if self.rule:
            self.rule(request)
        self.requests.append(request)
        item = self._script if callable(self._script) else next(self._script, Failure(400, "the script has ended"))
        return request, item(request) if callable(item) else item

    def events(self, request, turn):
        room = request.cap

        def take(text):
            nonlocal room
            tokens = self.tokens(text)
            taken, room = tokens[: max(room, 0)], room - len(tokens)
            return taken

        reasoning, text, calls = take(turn.reasoning), take(turn.text), []
        for call in turn.calls:
            name, arguments = (request.tools[0], json.dumps({"code": call})) if isinstance(call, str) else call
            if tokens := take(arguments):
                calls.append((f"call_{secrets.token_hex(6)}", name, tokens))
        said = Said(reasoning, text, calls, room < 0, request.prompt_tokens)
        events = list(self.wire.events(said, request.body))
        if calls:
            self._replies[calls[0][0]] = (request, said)
        elif said.proof:
            self._proofs.append((request.body["model"], said.proof))
        return events


def play(smith, wire, script, *flags, task=QUESTION, **options):
    """Makes a run in the folder `run`, and gives its server, whose `done` is the finished process."""
    with ProviderServer(wire, script, **options) as server:
        server.done = smith("run", *task, *server.flags_for(smith), "--run-dir", "run", *flags)
    return server


class _Handler(model_server.Handler):
    def do_POST(self):
        owner = self.server.owner
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        path = self.path.removeprefix("/v1")
        try:
            if path == getattr(owner.wire, "count_path", None):
                owner.wire.check_count(body)
                owner.counted.append(owner.read(headers, body))
                return self.refuse(Failure(200, body={"input_tokens": owner.counted[-1].prompt_tokens}))
            if path != owner.wire.path:
                return self.refuse(Failure(404, "no such route"))
            request, answer = owner.answer(headers, body)
        except Refusal as refusal:
            owner.refusals.append(str(refusal))
            error = {"type": "invalid_request_error", "message": str(refusal)}
            return self.refuse(Failure(refusal.status, body={"error": error}))
        if isinstance(answer, Stall):
            return self.stall()
        return self.refuse(answer) if isinstance(answer, Failure) else self.stream(request, answer)

    def stream(self, request, turn):
        owner = self.server.owner
        events = owner.events(request, turn)
        request.input_tokens = request.prompt_tokens
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        last_token = max((at for at, (_, tokens) in enumerate(events) if tokens), default=0)
        for at, (event, tokens) in enumerate(events):
            if turn.fault and (request.output_tokens >= turn.after or at > last_token):
                break
            request.output_tokens += tokens
            self.event(event)
        if turn.fault == "error":
            self.event(owner.wire.overloaded())
        if turn.fault == "stall":
            self.stall()
        elif turn.fault == "cut":
            self.close_connection = True
        else:
            self.chunk(b"")

    def event(self, value):
        name = f"event: {value['type']}\n" if "type" in value and not isinstance(value, str) else ""
        self.chunk(f"{name}data: {value if isinstance(value, str) else json.dumps(value)}\n\n".encode())
