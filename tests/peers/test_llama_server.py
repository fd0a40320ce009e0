"""A real llama-server as a provider. scripts/check-llama-server names one in LLAMA_SERVER and runs this."""

import json
import os
import subprocess

import pytest
from support.model_runs import ANSWER, ask, fetch_real_model, free_port, wait_for_page
from support.smith import Smith

KEY = "llama-key-0123456789"


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    gguf = fetch_real_model(Smith(tmp_path_factory.mktemp("fetch")))
    port = free_port()
    options = ["--offline", "--host", "127.0.0.1", "--port", str(port), "--api-key", KEY, "-c", "1024", "-np", "1"]
    serve = ["setpriv", "--pdeathsig=KILL", os.environ["LLAMA_SERVER"], "-m", gguf, *options]
    with subprocess.Popen(serve) as server:
        try:
            wait_for_page(f"http://127.0.0.1:{port}/health")
            yield ("--base-url", f"http://127.0.0.1:{port}/v1", "--model", "smollm2", "--max-steps", 1)
        finally:
            server.kill()


def saying(text):
    """A grammar makes the real server stream a reply that we know."""
    return ("--extra-body", json.dumps({"grammar": f"root ::= {json.dumps(text)}"}))


def test_a_reply_arrives_whole_and_counted(tmp_path, flags):
    done = ask(Smith(tmp_path), *flags, *saying(ANSWER), env={"SMITH_API_KEY": KEY}, timeout=600)
    assert done.stdout == "42\n", done.stderr
    (step,) = done.report["steps"]
    assert (step["llm_output"], step["usage_estimated"]) == (ANSWER, False)


def test_the_output_cap_holds(tmp_path, flags):
    long_reply = saying(" ".join(map(str, range(200))))
    done = ask(Smith(tmp_path), *flags, *long_reply, "--max-output-tokens", 64, env={"SMITH_API_KEY": KEY}, timeout=600)
    assert 0 < done.report["total_output_tokens"] <= 64


def test_a_long_prompt_is_an_overflow(tmp_path, flags):
    done = ask(Smith(tmp_path), *flags, goal="a1 " * 1000, env={"SMITH_API_KEY": KEY})
    assert "does not fit" in done.report["error"]


def test_a_wrong_key_is_named_and_not_tried_again(tmp_path, flags):
    done = ask(Smith(tmp_path), *flags, env={"SMITH_API_KEY": "wrong"})
    assert "SMITH_API_KEY was refused" in done.report["error"]
    assert done.report["total_requests"] == 1
