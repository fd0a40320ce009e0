"""The first start asks for a model. Every server that it may ask is one of the test's own."""

import json
from http.server import BaseHTTPRequestHandler

import pytest
import tomllib
from support.loopback import LoopbackServer
from support.model_server import ModelServer
from support.terminal import DOWN, ENTER, ESC, Terminal

KEY = "sk-test-0123456789abcdefghij"
LISTS = {
    "/api/tags": {"models": [{"name": "qwen3:8b"}, {"name": "nomic-embed-text"}]},
    "/v1/models": {"data": [{"id": "gemma-3"}, {"id": "odd\x1b[2J"}]},
}


class Lists(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.owner.headers.append(str(self.headers))
        body = json.dumps(LISTS[self.path]).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def settings_file(smith):
    path = smith.folder / "smith/config/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


@pytest.mark.parametrize("columns", [80, 40])
def test_it_offers_keys_and_local_servers_and_remembers_the_answer(smith, columns):
    with LoopbackServer(Lists) as lists, ModelServer(["Hello.", "Hello again."]) as server:
        lists.headers = []
        before = f'\ufeff# mine\r\nseed = 1\r\n\r\n[providers.lmstudio]\r\nbase_url = "{lists.url}/v1"\r\n'
        settings_file(smith).write_bytes(before.encode())
        env = {"SMITH_MODEL_SERVERS": "ollama,lmstudio", "OLLAMA_HOST": lists.address}
        env |= {"GROQ_API_KEY": KEY, "GROQ_BASE_URL": server.url}
        flags = ("--no-repo", "--actions", "text")

        with Terminal(smith, *flags, columns=columns, env=env) as terminal:
            terminal.wait_for("1 groq/openai/gpt-oss-120b uses GROQ_API_KEY")
            assert terminal.count(f"2 lmstudio/gemma-3 at {lists.url} 3 ollama/qwen3:8b at {lists.url} 4 local")
            terminal.press(ENTER, DOWN, ENTER)
            terminal.wait_for("Agent Smith in")
            terminal.say("Hi")
            assert terminal.count("• Hello.")
            assert KEY.encode() not in terminal.output
        assert server.requests[0].key == KEY
        assert KEY not in "".join(lists.headers)
        line = 'model = "groq/openai/gpt-oss-120b"\r\n'
        assert settings_file(smith).read_bytes().decode() == before[0] + line + before[1:]

        with Terminal(smith, *flags, columns=columns, env=env) as terminal:
            terminal.say("Hi")
            assert terminal.count("• Hello again.")
            assert not terminal.count("Which model")


@pytest.mark.parametrize("before", [None, "model = ''  # none yet\nseed = 1\n"])
def test_a_typed_name_is_checked_and_leaving_saves_nothing(smith, before):
    if before:
        settings_file(smith).write_text(before)
    with Terminal(smith, "--no-repo") as terminal:
        terminal.wait_for("No provider's key is set")
        terminal.press(ESC)
        assert terminal.wait_for_exit() == 0
        assert terminal.is_sane
    assert settings_file(smith).exists() == bool(before)

    with (
        ModelServer([]) as server,
        Terminal(smith, "--no-repo", env={"GROQ_API_KEY": KEY, "GROQ_BASE_URL": server.url}) as terminal,
    ):
        terminal.send("openai/any")
        terminal.wait_for("Set OPENAI_API_KEY")
        terminal.send("groq/my-model")
        terminal.wait_for("Agent Smith in")
    after = settings_file(smith).read_text()
    assert tomllib.loads(after)["model"] == "groq/my-model"
    assert not before or after.endswith("  # none yet\nseed = 1\n")
