"""`smith acp` with a client that errs or goes away."""

import json
import signal

import pytest
from acp_support import SLOW_STEP, validate
from support.hosts import descendants, expect_to_end
from support.model_server import ModelServer
from support.repos import CALC, CHECK, DONE, FIX, commit_all, put
from support.runs import RunFolder, block


class Wire:
    def __init__(self, process):
        self.process, self.sent, self.received = process, [], []

    def write(self, *lines):
        self.process.stdin.write("".join(line + "\n" for line in lines))
        self.process.stdin.flush()

    def line(self, method, params):
        self.sent.append({"jsonrpc": "2.0", "id": len(self.sent), "method": method, "params": params})
        return json.dumps(self.sent[-1])

    def until(self, condition):
        for line in self.process.stdout:
            self.received.append(json.loads(line))
            validate(self.sent, self.received[-1:])
            if condition(self.received[-1]):
                return self.received[-1]
        pytest.fail(self.process.stderr.read())

    def response(self):
        return self.until(lambda message: "method" not in message)

    def call(self, method, **params):
        self.write(self.line(method, params))
        return self.response()

    def prompt(self, session, words):
        return self.line("session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": words}]})


@pytest.fixture
def repo(tmp_path):
    return commit_all(put(tmp_path / "calc", CALC))


def test_bad_messages_get_errors_and_the_session_goes_on(smith, repo):
    with ModelServer(["Still here."]) as server, smith.start("acp", *server.flags) as process:
        wire = Wire(process)
        for line, code in (("{", -32700), ("[]", -32600), ('"' + "x" * (17 << 20) + '"', -32600), ("[" * 999, -32700)):
            wire.write(line)
            assert wire.response()["error"]["code"] == code
        assert wire.call("initialize", protocolVersion=9)["result"]["protocolVersion"] == 1
        here = {"cwd": str(repo), "mcpServers": []}
        session = wire.call("session/new", **here)["result"]["sessionId"]

        def prompt(*blocks):
            return "session/prompt", {"sessionId": session, "prompt": blocks}

        for (method, params), code, words in [
            (("initialize", {}), -32602, "protocolVersion"),
            (("session/fork", {}), -32601, "session/fork"),
            (("session/new", {"cwd": "calc"}), -32602, "absolute"),
            (("session/new", {"cwd": f"{repo}/calc.py"}), -32602, "not a folder"),
            (("session/new", here | {"mcpServers": [{"command": "x"}]}), -32602, "name"),
            (("session/load", here | {"sessionId": "nothing"}), -32002, "nothing"),
            (("session/list", {"cursor": "x"}), -32602, "cursor"),
            (("session/prompt", {"sessionId": "nothing", "prompt": []}), -32002, "nothing"),
            (prompt(), -32602, "empty"),
            (prompt({"type": "text", "text": 7}), -32602, "prompt[0]: text"),
            (prompt({"type": "audio", "data": "", "mimeType": "audio/wav"}), -32602, "audio"),
            (prompt({"type": "image", "data": "AAAA", "mimeType": "image/png"}), -32602, "picture"),
            (prompt({"type": "text", "text": "x" * (2 << 20)}), -32602, "a message may have"),
            (prompt({"type": "resource", "resource": {"uri": "a:b", "text": "x" * (2 << 20)}}), -32602, "may have"),
        ]:
            error = wire.call(method, **params)["error"]
            assert (error["code"], words in error["message"]) == (code, True), error

        cancel = json.dumps({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": session}})
        wire.write(cancel, '{"jsonrpc": "2.0", "id": 77, "result": {}}', wire.prompt(session, "Hello"))
        assert wire.response()["result"]["stopReason"] == "end_turn"
        assert len(server.requests) == 1
        process.stdin.close()
        assert (process.wait(60), process.stdout.read()) == (0, "")


def test_a_cancellation_straight_after_its_prompt_is_not_missed(smith):
    server = ModelServer(lambda _: block("while True: pass"))
    with server, smith.start("acp", "--no-repo", *server.flags) as process:
        wire = Wire(process)
        session = wire.call("session/new", cwd=str(smith.folder))["result"]["sessionId"]
        for method in ("session/cancel", "$/cancel_request") * 5:
            params = {"sessionId": session, "requestId": len(wire.sent)}
            wire.write(wire.prompt(session, "Go"), json.dumps({"jsonrpc": "2.0", "method": method, "params": params}))
            assert wire.response()["result"]["stopReason"] == "cancelled"


@pytest.mark.parametrize("answer", [{"error": {"code": -32601, "message": "no"}}, {"result": {"outcome": "once"}}])
def test_only_a_chosen_option_allows(smith, repo, answer):
    with ModelServer([block(FIX), block(DONE)]) as server, smith.start("acp", *server.flags) as process:
        wire = Wire(process)
        wire.write(wire.prompt(wire.call("session/new", cwd=str(repo))["result"]["sessionId"], "Fix add"))
        question = wire.until(lambda message: message.get("method") == "session/request_permission")
        wire.write(json.dumps({"jsonrpc": "2.0", "id": question["id"]} | answer))
        assert wire.response()["result"]["stopReason"] == "end_turn"
    assert (repo / "calc.py").read_text() == CALC["calc.py"]


@pytest.mark.parametrize("leaves_by", ["closing", "SIGTERM"])
def test_a_client_that_leaves_in_mid_step_leaves_nothing_running_and_loses_nothing(smith, repo, leaves_by):
    with ModelServer([block(FIX), block(SLOW_STEP)]) as server, smith.start("acp", *server.flags, *CHECK) as process:
        wire = Wire(process)
        wire.call("session/new", cwd=str(repo))
        wire.write(wire.prompt(wire.call("session/new", cwd=str(repo))["result"]["sessionId"], "Fix add"))
        wire.until(lambda message: "Running sleep 600" in json.dumps(message))
        started = descendants(process.pid)
        assert started
        with expect_to_end(started):
            if leaves_by == "closing":
                process.stdout.close()
                process.stdin.close()
            else:
                process.send_signal(signal.SIGTERM)
            assert process.wait(60) == (0 if leaves_by == "closing" else 143)
    (folder,) = (smith.folder / "smith/state/runs").iterdir()
    assert RunFolder(folder).report["stop_reason"] == "interrupted"
    assert "+    return a + b" in (folder / "patch.diff").read_text()
