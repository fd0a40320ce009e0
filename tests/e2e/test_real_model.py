"""The real SmolLM2 in a real Ollama. The first test to run fetches both into build/real-model."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.hosts import descendants, eventually, expect_to_end
from support.model_runs import (
    REAL_HOME,
    REAL_MODEL,
    ask,
    fetch_real_model,
    real_environment,
    served_by_ollama,
    write_settings,
)
from support.smith import ROOT, Smith

pytestmark = pytest.mark.real_model

BRIEFLY = ("--max-steps", 1, "--max-output-tokens", 64, "--temperature", 0)


@pytest.fixture(scope="module")
def gguf(tmp_path_factory):
    return fetch_real_model(Smith(tmp_path_factory.mktemp("fetch")))


def test_the_local_model_solves_an_example(smith):
    # The seed makes one machine repeat itself. The budget is roomy, since another may sample differently.
    budget = ("--max-steps", 30, "--max-input-tokens", 30_000, "--max-output-tokens", 6_000, "--max-seconds", 600)
    flags = ("--task-file", ROOT / "examples" / "count_vowels.json", "--output", "out.json", "--seed", 1, *budget)
    done = smith("run", "--model", REAL_MODEL, *flags, env=real_environment(smith), timeout=1800)
    assert done.returncode == 0, done.stderr
    report = json.loads((smith.folder / "out.json").read_text())
    assert report["verified"]
    assert report["cost_usd"] == 0
    assert report["steps"][0]["model_name"] == REAL_MODEL
    assert report["steps"][0]["llm_output"].startswith("```python\ndef count_vowels(text):")
    # The count of the publisher's own tokenizer for this prompt.
    assert report["steps"][0]["input_tokens"] == 168


def runs_a_model(pid):
    try:
        return b"runner\0--model" in Path(f"/proc/{pid}/cmdline").read_bytes()
    except OSError:
        return False


@pytest.mark.usefixtures("gguf")
def test_the_server_and_its_runner_end_when_smith_is_killed(smith):
    with smith.start("run", "Count to 99.", "--no-repo", "--model", REAL_MODEL, env=real_environment(smith)) as process:
        try:
            (runner,) = eventually(lambda: list(filter(runs_a_model, descendants(process.pid))), "the model loads")
            with expect_to_end([runner, os.getpgid(runner)]):
                process.kill()
        finally:
            process.kill()


@pytest.fixture(scope="module")
def ollama_url(gguf, tmp_path_factory):
    """An Ollama as a user would run it, with a window of 1,024 tokens."""
    with served_by_ollama(tmp_path_factory.mktemp("ollama"), context_window=1024) as url:
        yield url


def test_the_three_wire_formats_agree(smith, ollama_url):
    apis = {"ollama": ollama_url, "chat": f"{ollama_url}/v1", "anthropic": f"{ollama_url}/v1"}
    write_settings(
        smith, "".join(f'[providers.as-{api}]\napi = "{api}"\nbase_url = "{url}"\n' for api, url in apis.items())
    )
    input_tokens = set()
    for api in apis:
        done = ask(smith, "--model", f"as-{api}/smith", *BRIEFLY, timeout=600)
        assert done.returncode in (0, 1), done.stderr
        (step,) = done.report["steps"]
        assert step["llm_output"].strip()
        assert 0 < step["output_tokens"] <= 64
        assert (step["retries"], step["usage_estimated"]) == (0, False)
        input_tokens.add(step["input_tokens"])
    assert len(input_tokens) == 1


def test_ollama_refuses_a_long_prompt_and_does_not_cut_it(smith, ollama_url):
    done = ask(smith, "--model", "ollama/smith", *BRIEFLY, goal="a1 " * 1000, env={"OLLAMA_HOST": ollama_url})
    assert done.returncode == 3
    assert "does not fit" in done.report["error"]


def test_a_gguf_file_is_a_model(smith, gguf):
    path = smith.folder / "my model.gguf"
    path.symlink_to(gguf)
    env = {"PATH": f"{real_environment(smith).get('PATH', smith.env['PATH'])}:{REAL_HOME}/cache/ollama/prefix/bin"}
    done = ask(smith, "--model", "local/my model.gguf", *BRIEFLY, env=env, timeout=600)
    shutil.rmtree(smith.folder / "smith")
    assert done.returncode in (0, 1), done.stderr
    assert done.report["steps"][0]["llm_output"].strip()
