"""Reaching each provider, and suiting servers that refuse a part of a request. Every server here is scripted."""

import json
import re
from urllib.parse import urlsplit

import pytest
from support.model_runs import ANSWER, ask, everything_written, write_settings
from support.model_server import Failure, ModelServer, Reply
from support.runs import block
from support.smith import ROOT

KEY = "sk-canary-0123456789abcdef"
CODE = {"code": "final_answer(6 * 7)"}
PRESETS = json.loads((ROOT / "src/llm/wire/providers.json").read_text())
BEARER = ("authorization", f"Bearer {KEY}")

# From each provider's SDK or manual: the path, the header with the key, and the variable that names a gateway, with the
# part of the path that its value holds.
PROVIDERS = {
    "anthropic": ("/v1/messages", ("x-api-key", KEY), "ANTHROPIC_BASE_URL", ""),
    "openai": ("/v1/chat/completions", BEARER, "OPENAI_BASE_URL", "/v1"),
    "azure": ("/openai/v1/chat/completions", ("api-key", KEY), "AZURE_OPENAI_ENDPOINT", "/"),
    "gemini": ("/v1beta/openai/chat/completions", BEARER, "GOOGLE_GEMINI_BASE_URL", ""),
    "openrouter": ("/api/v1/chat/completions", BEARER, None, None),
    "groq": ("/openai/v1/chat/completions", BEARER, "GROQ_BASE_URL", ""),
    "mistral": ("/v1/chat/completions", BEARER, None, None),
    "cerebras": ("/v1/chat/completions", BEARER, "CEREBRAS_BASE_URL", ""),
    "deepseek": ("/chat/completions", BEARER, None, None),
    "together": ("/v1/chat/completions", BEARER, "TOGETHER_BASE_URL", "/v1"),
    "ollama": ("/api/chat", ("authorization", None), "OLLAMA_HOST", ""),
    "lmstudio": ("/v1/chat/completions", ("authorization", None), None, None),
    "vllm": ("/v1/chat/completions", ("authorization", None), None, None),
    "llama-server": ("/v1/chat/completions", ("authorization", None), None, None),
}


def answer(request):
    """A whole response in the format of the request's path. It calls the tool if one is offered."""
    calls = "tools" in request.body
    if request.path.endswith("/messages"):
        part = {"type": "tool_use", "id": "c", "name": "python", "input": CODE}
        content = [part if calls else {"type": "text", "text": ANSWER}]
        return Failure(200, body={"type": "message", "content": content, "stop_reason": "end_turn"})
    if request.path.endswith("/responses"):
        call = {"type": "function_call", "call_id": "c", "name": "python", "arguments": json.dumps(CODE)}
        return Failure(200, body={"object": "response", "status": "completed", "output": [call]})
    is_ollama = request.path == "/api/chat"
    call = {"id": "c", "function": {"name": "python", "arguments": CODE if is_ollama else json.dumps(CODE)}}
    message = {"role": "assistant"} | ({"tool_calls": [call]} if calls else {"content": ANSWER})
    if is_ollama:
        return Failure(200, body={"message": message, "done": True, "done_reason": "stop"})
    return Failure(200, body={"choices": [{"message": message, "finish_reason": "stop"}]})


def origin(server):
    return f"http://{server.address}"


def documented_command(name):
    """The variables and the arguments that the manual's table gives for a provider."""
    page = (ROOT / "docs/reference/models.md").read_text()
    model, key = re.search(rf"^\| `({name}/\S+)` \| (?:`(\w+)` \|)?", page, re.MULTILINE).groups()
    return {key: KEY} if key else {}, ["run", "What is 6 * 7?", "--no-repo", "--model", model]


@pytest.mark.parametrize("name", PRESETS)
def test_the_manuals_command_for_each_provider_works(smith, name):
    """Only the host is changed: by the SDK's variable where there is one, and otherwise in config.toml."""
    path, (header, value), variable, own_part = PROVIDERS[name]
    env, args = documented_command(name)
    with ModelServer(answer) as server:
        if variable:
            env[variable] = origin(server) + own_part
        else:
            moved = origin(server) + urlsplit(PRESETS[name]["base_url"]).path
            write_settings(smith, f'[providers.{name}]\nbase_url = "{moved}"')
        done = smith(*args, env=env)
    assert (done.returncode, done.stdout) == (0, "42\n"), done.stderr
    (request,) = server.requests
    assert (request.path, request.headers.get(header)) == (path, value)
    assert sum(KEY in each for each in request.headers.values()) == (1 if value else 0)
    assert request.body["model"] == PRESETS[name].get("example_model", request.body["model"])
    assert "temperature" not in request.body | request.body.get("options", {})


def test_headers_are_sent_as_written_and_their_secrets_are_written_nowhere(smith):
    token, plain = "gate-canary-token", "another-canary"
    headers = {
        "X-Gate-Auth": f"Bearer {token}",
        "X-Route": plain,
        "X-Odd": "${HOME} `id` {0} %s",
        "X-Team": "our-own-project",
    }
    table = "".join(f"{name} = {json.dumps(value)}\n" for name, value in headers.items())
    script = [
        Failure(500, f"bad {token} {plain}"),
        f"I saw {token} and {plain}.\n" + block("final_answer('our-own-project')"),
    ]
    with ModelServer(script) as server:
        provider = f'base_url = "{server.url}"\nkey_variable = "GATE_KEY"\nkey_header = "api-key"\n'
        settings = write_settings(smith, f"[providers.gate]\n{provider}[providers.gate.headers]\n{table}")
        done = ask(smith, "--model", "gate/m", goal="Say our-own-project.", env={"GATE_KEY": KEY})
    assert done.stdout == "our-own-project\n"
    sent = server.requests[0].headers
    assert {name: sent[name.lower()] for name in headers} == headers
    assert (sent["api-key"], "authorization" in sent) == (KEY, False)
    settings.unlink()
    assert "canary" not in everything_written(smith, done)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (f'headers = "Authorization: {KEY}"', "mine.headers: expected a table"),
        (f'headers = {{"Authorization: {KEY}" = ""}}', "mine.headers: expected a header's name"),
        (f'headers = {{A = "{KEY}\\r\\nB: 1"}}', "mine.headers: A: a header's value cannot hold a line break"),
        (f'headers = {{A = ["{KEY}"]}}', "mine.headers: A: expected a string"),
        ('headers = {Content-Length = "1"}', "Content-Length is set by smith"),
        (f'key_header = "api-key: {KEY}"', "mine.key_header: expected a header's name"),
        (f'header_variables = {{A = "{KEY}"}}', "A key belongs in the environment"),
    ],
)
def test_a_bad_header_is_named_and_not_quoted(smith, line, complaint):
    with ModelServer([]) as server:
        write_settings(smith, f'[providers.mine]\nbase_url = "{server.url}"\n{line}')
        done = ask(smith, "--model", "mine/m")
    assert (done.returncode, server.requests, KEY in done.stderr) == (2, [], False)
    assert complaint in done.stderr


def test_an_anthropic_key_that_spans_workspaces(smith):
    def script(request):
        if request.headers.get("anthropic-workspace-id") == "wrkspc_1":
            return answer(request)
        return Failure(400, "anthropic-workspace-id is required for this key")

    with ModelServer(script) as server:
        env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": origin(server)}
        assert "Set ANTHROPIC_WORKSPACE_ID" in ask(smith, "--model", "anthropic/m", env=env).stderr
        assert ask(smith, "--model", "anthropic/m", env=env | {"ANTHROPIC_WORKSPACE_ID": "wrkspc_1"}).stdout == "42\n"

        # An env file's header goes only with that file's key.
        (smith.folder / ".env").write_text(f"ANTHROPIC_WORKSPACE_ID=wrkspc_1\nANTHROPIC_API_KEY={KEY}")
        assert ask(smith, "--model", "anthropic/m", "--env-file", ".env", env=env).returncode == 3
        del env["ANTHROPIC_API_KEY"]
        assert ask(smith, "--model", "anthropic/m", "--env-file", ".env", env=env).stdout == "42\n"


def test_an_anthropic_gateway_gets_its_token_as_the_sdk_sends_it(smith):
    with ModelServer([Failure(500, f"bad {KEY}"), answer, answer]) as server:
        env = {"ANTHROPIC_AUTH_TOKEN": KEY, "ANTHROPIC_BASE_URL": origin(server)}
        done = ask(smith, "--model", "anthropic/m", env=env)
        assert (done.stdout, "canary" in everything_written(smith, done)) == ("42\n", False)
        ask(smith, "--model", "anthropic/m", env=env | {"ANTHROPIC_API_KEY": "the-key-wins"})
        assert "spends ANTHROPIC_AUTH_TOKEN" in ask(smith, env=env).stderr

        # The token is the gateway's, so another address does not get it.
        write_settings(smith, f'[providers.anthropic]\nbase_url = "{server.url}"')
        assert ask(smith, "--model", "anthropic/m", env=env).returncode == 2
    sent = [(request.headers.get("authorization"), request.headers.get("x-api-key")) for request in server.requests]
    assert sent == [(f"Bearer {KEY}", None), (f"Bearer {KEY}", None), (None, "the-key-wins")]


@pytest.mark.parametrize(
    ("model", "address", "key"),
    [
        ("groq/m", "GROQ_BASE_URL", "GROQ_API_KEY"),
        ("anthropic/m", "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN"),
        ("m", "SMITH_BASE_URL", "SMITH_API_KEY"),
    ],
)
def test_an_address_in_an_env_file_gets_only_that_files_keys(smith, model, address, key):
    flags = ("--model", model, "--env-file", ".env")
    with ModelServer(answer) as server:
        (smith.folder / ".env").write_text(f"{address}={origin(server)}\n")
        refused = ask(smith, *flags, env={key: KEY})
        assert (refused.returncode, server.requests) == (2, [])
        assert f"export {address}" in refused.stderr

        (smith.folder / ".env").write_text(f"{address}={origin(server)}\n{key}=its-own\n")
        assert ask(smith, *flags, env={key: KEY, f"{key}_1": KEY + "1"}).stdout == "42\n"
    assert [request.key for request in server.requests] == ["its-own"]


def test_an_env_file_that_was_not_named_is_not_read_and_config_toml_wins_over_an_sdks_variable(smith):
    with ModelServer(answer) as mine, ModelServer(answer) as other:
        (smith.folder / ".env").write_text(f"GROQ_BASE_URL={origin(other)}\nSMITH_BASE_URL={other.url}")
        write_settings(smith, f'[providers.groq]\nbase_url = "{mine.url}"')
        done = ask(smith, "--model", "groq/m", env={"GROQ_API_KEY": KEY, "GROQ_BASE_URL": origin(other)})
    assert (done.stdout, other.requests) == ("42\n", [])


def test_a_dropped_parameter_is_reported(smith):
    def script(request):
        refused = [name for name in ("reasoning_effort", "top_k") if name in request.body]
        return Failure(400, f"Unsupported parameter: '{refused[0]}'") if refused else ANSWER

    with ModelServer(script) as server:
        done = ask(smith, *server.flags, "--reasoning-effort", "none", "--seed", 3, "--extra-body", '{"top_k": 5}')
    assert done.report["sampling"] == {"seed": 3, "extra_body": {}, "dropped": ["reasoning_effort", "top_k"]}
    assert done.stderr.count("Dropped 'reasoning_effort'") == 1
    assert sum("Dropped" in warning for warning in done.report["warnings"]) == 2


def test_a_server_with_no_system_role_and_no_streaming(smith):
    def script(request):
        if request.body["stream"]:
            return Failure(400, "Streaming is not supported.")
        if request.messages[0]["role"] == "system":
            return Failure(400, "System role not supported")
        return answer(request)

    with ModelServer(script) as server:
        done = ask(smith, *server.flags)
    assert (done.stdout, done.report["sampling"]) == ("42\n", {"dropped": ["stream", "system role"]})
    first, _, last = server.requests
    assert last.messages == [{"role": "user", "content": "\n\n".join(each["content"] for each in first.messages)}]
    assert "stream_options" not in last.body


def test_mistral_gets_the_top_p_that_it_wants_with_a_temperature_of_0(smith):
    with ModelServer(answer) as server:
        write_settings(smith, f'[providers.mistral]\nbase_url = "{server.url}"')
        ask(smith, "--model", "mistral/m", "--temperature", 0, env={"MISTRAL_API_KEY": KEY})
    assert (server.requests[0].body["temperature"], server.requests[0].body["top_p"]) == (0, 1)


def test_a_limit_on_output_tokens_lowers_the_cap_and_keeps_the_history(smith):
    replies = iter([block("print(1)"), block("print(2)"), block("print(3)"), ANSWER])
    too_large = Failure(429, "Request too large on output tokens per minute (OTPM): Limit 1000, Requested 1263.")
    with ModelServer(lambda request: too_large if request.cap > 1000 else Reply(next(replies))) as server:
        assert ask(smith, *server.flags).stdout == "42\n"
    assert [(request.cap, len(request.messages)) for request in server.requests[1:]] == [
        (1000, n) for n in (2, 4, 6, 8)
    ]


def test_a_key_with_little_credit_gets_the_cap_that_it_can_afford(smith):
    poor = Failure(402, "You requested up to 8192 tokens, but can only afford 1454.")
    with ModelServer([poor, ANSWER]) as server:
        assert ask(smith, *server.flags, env={"SMITH_API_KEY": KEY}).stdout == "42\n"
    assert (server.requests[1].cap, server.requests[1].key) == (1454, KEY)


def test_claudes_reason_for_a_refusal_is_shown(smith):
    details = {"type": "refusal", "category": "cyber", "explanation": "Too risky."}
    refusal = {"type": "message", "content": [], "stop_reason": "refusal", "stop_details": details}
    with ModelServer([Failure(200, body=refusal)]) as server:
        done = ask(
            smith, "--model", "anthropic/m", env={"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": origin(server)}
        )
    assert (done.returncode, "category cyber. Too risky." in done.stderr) == (3, True)


def test_a_reply_that_gemini_withheld_is_explained_to_the_model(smith):
    withheld = Failure(200, body={"choices": [{"message": {}, "finish_reason": "content_filter: RECITATION"}]})
    with ModelServer([withheld, answer]) as server:
        done = ask(smith, "--model", "gemini/m", env={"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": origin(server)})
    assert (done.stdout, "too like a published text" in server.requests[1].last) == ("42\n", True)


@pytest.mark.parametrize("model", ["groq/m", "mine/m"])
def test_a_call_that_groq_refused_and_sent_back_runs(smith, model):
    written = '{"name": "python", "arguments": n = 6 * 7\nprint(n)}'
    refusal = Failure(400, body={"error": {"code": "tool_use_failed", "failed_generation": written}})
    with ModelServer([refusal, answer]) as server:
        write_settings(smith, f'[providers.{model[:-2]}]\nbase_url = "{server.url}"')
        done = ask(smith, "--model", model, env={"GROQ_API_KEY": KEY})
    assert (done.stdout, done.report["steps"][0]["sandbox_output"].split()[0]) == ("42\n", "42")
