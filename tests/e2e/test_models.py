"""Choosing a model, and what reaches its server. The server is scripted, so these test plumbing alone."""

import ssl
import struct
import subprocess

import pytest
from support.hub import Hub
from support.model_runs import ANSWER, ask, everything_written, write_settings
from support.model_server import Failure, ModelServer, Reply

KEY = "sk-canary-0123456789abcdef"


def test_a_key_with_no_model_spends_and_downloads_nothing(smith):
    with Hub({}) as hub:
        done = ask(smith, env={"GROQ_API_KEY": KEY, "HF_ENDPOINT": hub.url})
    assert done.returncode == 2
    assert "--model groq/" in done.stderr
    assert "--model local" in done.stderr
    assert hub.requests == []


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--model", "gpt-5"], "is not PROVIDER/NAME"),
        (["--model", "openai/gpt-5"], "Set OPENAI_API_KEY"),
        (["--model", "local/nothing"], "local/smollm2-360m"),
        (["--model", "local/."], "holds no model"),
        (["--model", "local", "--fallback-model", "groq/m"], "Set GROQ_API_KEY"),
        (["--model", "m", "--base-url", "localhost:1"], "http://"),
        (["--model", "local", "--extra-body", '{"max_tokens": 9}'], "get round the budget"),
        (["--model", "local", "--extra-body", "[]"], "expected a JSON object"),
        (["--model", "local", "--env-file", "absent.env"], "absent.env"),
    ],
)
def test_a_wrong_choice_is_named(smith, flags, complaint):
    done = ask(smith, *flags)
    assert done.returncode == 2
    assert complaint in done.stderr
    assert not (smith.folder / "smith" / "cache" / "models").exists()


def test_flags_win_over_the_environment_the_env_file_and_the_settings(smith):
    with ModelServer([ANSWER]) as server:
        write_settings(
            smith,
            f'\ufeffbase_url = "{server.url}"\r\nmodel = "file"\nseed = 1\ntemperature = 1\nreasoning_effort = "low"\n'
            "[extra_body]\ntop_p = 0.5\n",
        )
        lines = f'\ufeff# keys\r\n\r\nexport SMITH_API_KEY="{KEY}" # mine\r\nSMITH_SEED = 2\r\n'
        (smith.folder / "keys.env").write_text(lines + "PEM='two\nlines'\nEMPTY=\nSMITH_TEMPERATURE=0.2 # warm")
        done = ask(smith, "--env-file", "keys.env", "--model", "flag", env={"SMITH_MODEL": "env", "SMITH_SEED": "3"})
    assert done.returncode == 0, done.stderr
    (request,) = server.requests
    expected = {"model": "flag", "seed": 3, "temperature": 0.2, "reasoning_effort": "low", "top_p": 0.5}
    assert {name: request.body[name] for name in expected} == expected
    assert request.key == KEY
    assert done.report["sampling"]["extra_body"] == {"top_p": 0.5}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('modle = "x"', "modle"),
        ("temperature = 9", "temperature"),
        ("\nmodel = ", "line 2"),
        ('[providers.mine]\napi = "chat"', "mine.base_url"),
        ("a." * 100_000 + "a = 1", "dots"),
    ],
    ids=["unknown", "range", "syntax", "provider", "nesting"],
)
def test_a_mistake_in_the_settings_is_named(smith, text, complaint):
    write_settings(smith, text)
    done = ask(smith, "--model", "local/nothing")
    assert done.returncode == 2
    assert "config.toml" in done.stderr
    assert complaint in done.stderr


@pytest.mark.parametrize("line", [KEY, f'B="{KEY}', f'B="one","{KEY}"'])
def test_a_bad_line_of_an_env_file_is_not_quoted(smith, line):
    (smith.folder / "keys.env").write_text(f"A=1\n{line}\n")
    done = ask(smith, "--env-file", "keys.env", "--model", "local/nothing")
    assert done.returncode == 2
    assert "line 2" in done.stderr
    assert KEY not in done.stderr


def test_a_variable_that_an_env_file_cannot_set_is_named(smith):
    (smith.folder / "keys.env").write_text("SMITH_MAX_COST=1\nSMITH_SEED=1\nSMITH_API_KEY_2=k\nOTHER=1\n")
    with ModelServer([ANSWER]) as server:
        done = ask(smith, *server.flags, "--env-file", "keys.env")
    assert "SMITH_MAX_COST is ignored" in done.stderr
    assert (done.returncode, done.stderr.count("is ignored")) == (0, 1)


def test_a_price_file_may_be_named_from_home(smith):
    (smith.folder / "prices.json").write_text('{"scripted": {"input": 0, "output": 1e6}}')
    write_settings(smith, 'price_file = "~/prices.json"')
    with ModelServer([ANSWER]) as server:
        assert ask(smith, *server.flags).report["cost_usd"] == pytest.approx(server.output_tokens)


def test_a_key_that_the_server_echoes_is_written_nowhere(smith):
    script = [Failure(500, f"bad {KEY}"), Reply(f"I saw {KEY}.", reasoning=KEY), Failure(401, body=f"<p>{KEY}</p>")]
    with ModelServer(script) as server:
        done = ask(smith, *server.flags, env={"SMITH_API_KEY": KEY})
    assert done.returncode == 3
    assert [request.key for request in server.requests] == [KEY] * 3
    assert "SMITH_API_KEY was refused" in done.stderr
    assert KEY not in everything_written(smith, done)


def test_a_key_in_the_address_is_written_nowhere(smith):
    with ModelServer([lambda request: Failure(404, f"Cannot POST {request.path}")]) as server:
        done = ask(smith, "--model", "m", "--base-url", f"{server.url}?v=1&key={KEY}")
    assert "Cannot POST /v1/chat/completions?v=1&key=[redacted]" in done.stderr
    assert KEY not in everything_written(smith, done)


def test_a_key_in_the_path_is_sent_and_written_nowhere(smith):
    with ModelServer([lambda request: Failure(404, f"Cannot POST {request.path}")]) as server:
        done = ask(smith, "--model", "m", "--base-url", f"{server.url}/{KEY}/openai")
    assert [request.path for request in server.requests] == [f"/v1/{KEY}/openai/chat/completions"]
    assert f"{server.url}/[redacted]/openai" in done.stderr
    assert KEY not in everything_written(smith, done)


@pytest.mark.parametrize("text", ['mine = "{}"', 'mine = {{base_url = "http://127.0.0.1:1", key_variable = "{}"}}'])
def test_a_key_pasted_into_the_settings_is_not_quoted(smith, text):
    write_settings(smith, "[providers]\n" + text.format(KEY))
    done = ask(smith, "--model", "mine/m")
    assert done.returncode == 2
    assert "A key belongs in the environment" in done.stderr
    assert KEY not in done.stderr


def test_no_key_goes_to_another_server(smith):
    with ModelServer([ANSWER]) as other:
        with ModelServer([Failure(307, headers={"Location": f"{other.url}/chat/completions"})]) as server:
            done = ask(smith, *server.flags, env={"OPENAI_API_KEY": KEY})
        assert other.requests == []
    assert done.returncode == 3
    assert other.url in done.stderr
    assert "authorization" not in server.requests[0].headers


def test_https_needs_a_certificate_that_is_trusted(smith):
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out ca.pem -subj /CN=test"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=smith.folder, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(smith.folder / "ca.pem", smith.folder / "key.pem")
    with ModelServer([ANSWER], tls=tls) as server:
        untrusted = ask(smith, *server.flags)
        assert (untrusted.returncode, untrusted.report["total_input_tokens"], server.requests) == (3, 0, [])
        assert "certificate" in untrusted.stderr
        assert ask(smith, *server.flags, env={"SSL_CERT_FILE": "ca.pem"}).stdout == "42\n"


def test_keys_rotate_and_then_the_fallback_takes_over(smith):
    spent = [Failure(429, headers={"Retry-After": "9000"}), Failure(402)]
    with ModelServer(spent) as first, ModelServer([Failure(400, "'seed' is not supported"), ANSWER]) as second:
        write_settings(
            smith, f'[providers.groq]\nbase_url = "{first.url}"\n[providers.mine]\nbase_url = "{second.url}"'
        )
        keys = {"GROQ_API_KEY": "one", "GROQ_API_KEY_2": "two"}
        done = ask(smith, "--model", "groq/a/b", "--fallback-model", "mine/c", "--seed", 1, env=keys)
    assert done.returncode == 0, done.stderr
    assert [(request.key, request.body["model"]) for request in first.requests] == [("one", "a/b"), ("two", "a/b")]
    assert [(request.key, "seed" in request.body) for request in second.requests] == [("", True), ("", False)]
    assert done.report["total_requests"] == 4
    assert done.report["steps"][0]["model_name"] == "mine/c"


def test_a_cut_stream_is_never_run(smith):
    with ModelServer([Reply("```python\nfinal_answer(1)\n```\nAnd more.", cut_after=8), ANSWER]) as server:
        done = ask(smith, *server.flags)
    assert done.stdout == "42\n"
    assert done.report["total_output_tokens"] >= server.output_tokens


def test_a_server_that_ignores_the_cap_is_cut_off(smith):
    endless = " ".join(map(str, range(9000)))
    with ModelServer(lambda request: Reply(endless, ignore_cap=True, stall_after=request.cap + 1)) as server:
        done = ask(smith, *server.flags, "--max-output-tokens", 200)
    assert done.report["stop_reason"] == "output_tokens"
    assert "ignored the output cap" in done.stderr
    assert server.output_tokens <= done.report["total_output_tokens"] <= 210


def test_a_native_tool_call_is_an_action(smith):
    with ModelServer([Reply(tool_calls=[("python", {"code": "final_answer(6 * 7)"})])]) as server:
        assert ask(smith, *server.flags).stdout == "42\n"


def test_cost_comes_from_the_provider_or_a_price_file_or_is_unknown(smith):
    (smith.folder / "prices.json").write_text('{"scripted": {"input": 2, "output": 10}}')
    with ModelServer([ANSWER, Reply(ANSWER, usage={"cost": 0.25}), ANSWER]) as server:
        priced = ask(smith, *server.flags, "--price-file", "prices.json", "--max-cost", 1)
        assert priced.report["cost_usd"] == pytest.approx((2 * server.input_tokens + 10 * server.output_tokens) / 1e6)
        assert ask(smith, *server.flags, "--price-file", "prices.json").report["cost_usd"] == 0.25
        assert ask(smith, *server.flags).report["cost_usd"] is None
        refused = ask(smith, *server.flags, "--max-cost", 1)
    assert refused.returncode == 2
    assert "--price-file" in refused.stderr
    assert len(server.requests) == 3


@pytest.mark.parametrize(("own_key", "cost"), [(True, 0.21), (False, 0.01)])
def test_what_an_upstream_provider_bills_apart_is_cost_too(smith, own_key, cost):
    usage = {"cost": 0.01, "is_byok": own_key, "cost_details": {"upstream_inference_cost": 0.2}}
    with ModelServer([Reply(ANSWER, usage=usage)]) as server:
        assert ask(smith, *server.flags).report["cost_usd"] == pytest.approx(cost)


def test_input_that_was_not_counted_costs_the_dearest_rate(smith):
    (smith.folder / "prices.json").write_text('{"scripted": {"input": 2, "output": 0, "cache_write": 4}}')
    with ModelServer([Reply(ANSWER, usage=False)]) as server:
        report = ask(smith, *server.flags, "--price-file", "prices.json").report
    assert report["cost_usd"] == pytest.approx(4 * report["total_input_tokens"] / 1e6)


@pytest.fixture
def no_install(smith):
    """An `ollama` on PATH that can only give its version, so that nothing is installed."""
    program = smith.folder / "bin" / "ollama"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho 'ollama version is 0.24.0'\n")
    program.chmod(0o755)
    smith.env["PATH"] = f"{program.parent}:{smith.env['PATH']}"


@pytest.mark.usefixtures("no_install")
def test_the_hubs_refusal_is_said_and_remembered(smith):
    with Hub({}) as hub:
        first, second = (ask(smith, env={"HF_ENDPOINT": hub.url}) for _ in range(2))
    assert "The hub refused qwen2.5-coder-1.5b" in first.stderr
    assert "smollm2-360m (726 MB" in first.stderr
    assert [repository.split("/")[0] for repository, *_ in hub.requests] == ["Qwen", "HuggingFaceTB", "HuggingFaceTB"]
    assert second.returncode == 3
    assert second.report["stop_reason"] == "model_error"


@pytest.mark.usefixtures("no_install")
def test_weights_that_were_deleted_are_fetched_again(smith):
    shelf = smith.folder / "smith/cache/models/smollm2-360m"
    shelf.mkdir(parents=True)
    (shelf / "ready.json").write_text('{"format_version": 1}')
    with Hub({}) as hub:
        done = ask(smith, "--model", "local/smollm2-360m", env={"HF_ENDPOINT": hub.url})
    assert "Downloading smollm2-360m" in done.stderr
    assert hub.requests


@pytest.mark.usefixtures("no_install")
def test_a_tokenizer_that_ollama_did_not_know_is_relabelled_wherever_its_entry_lies(smith):
    shelf = smith.folder / "smith/cache/models/smollm2-360m"
    for name in ("blobs", "manifests"):
        (shelf / "store" / name).mkdir(parents=True)
    (shelf / "ready.json").write_text('{"format_version": 1}')

    def blob(gap, label, magic=b"GGUF"):
        return magic + bytes(gap) + b"tokenizer.ggml.pre" + struct.pack("<IQ", 8, 7) + label + b"weights"

    # The file is read in blocks of 64 kB.
    gaps = [0, *range(65_490, 65_540), 1_000_000]
    before = [blob(gap, b"default") for gap in gaps]
    after = [blob(gap, b"smollm\0") for gap in gaps]
    others = [b"", blob(9, b"default", magic=b"text"), blob(9, b"chatglm"), blob(9, b"default")[:40]]
    paths = [shelf / f"store/blobs/{at}" for at in range(len(before + others))]
    for path, content in zip(paths, before + others, strict=True):
        path.write_bytes(content)
    with Hub({}) as hub:
        done = smith("cache", "pull", "local/smollm2-360m", env={"HF_ENDPOINT": hub.url})
    assert (done.returncode, done.stdout, hub.requests) == (0, "local/smollm2-360m\n", [])
    assert [path.name for path, want in zip(paths, after + others, strict=True) if path.read_bytes() != want] == []
