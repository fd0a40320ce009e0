"""What the model is told before its first step."""

import json
import re

from support.model_server import ModelServer
from support.repos import CHECK, DONE, FIX, put, shell, work

pytest_plugins = "support.repo_fixtures"

ASKS_FOR_REASONING = re.compile(r"\b(think|thought|reasoning)", re.IGNORECASE)


def test_the_prompt_is_short_and_presumes_no_kind_of_task(smith, repo):
    work_done = work(smith, repo, [f"{FIX}\n{DONE}"], *CHECK)
    system, text = work_done.report["system_prompt"], work_done.requests[0].text
    assert len(system) < 2500
    assert not re.search(r"\b(bugs?|fix|cause)\b", text, re.IGNORECASE)
    assert not ASKS_FOR_REASONING.search(text)
    for words in ("run_tests(", "30 s", "16,000 bytes", "120 s", "8 kB", "pipefail"):
        assert words in system


def test_with_no_check_the_prompt_has_no_run_tests_and_commands_still_use_pipefail(smith, repo):
    put(repo, {"package.json": '{"scripts": {"test": "grunt test"}}', "tests/runtests.py": ""})
    run = work(smith, repo, [shell("false | cat"), DONE])
    assert "run_tests" not in run.requests[0].text
    assert "`python3 tests/runtests.py`" in run.requests[0].text
    assert "[exit code 1]" in run.seen[0]


def test_a_question_is_told_the_configured_limits(smith, tmp_path):
    config = tmp_path / "sandbox.json"
    config.write_text(json.dumps({"max_execution_time_seconds": 7, "max_output_bytes": 1234}))
    with ModelServer(["```python\nprint('x' * 2000)\n```", f"```python\n{DONE}\n```"]) as server:
        process = smith("run", "Say done.", "--no-repo", "--sandbox-config", config, *server.flags)
    assert process.returncode == 0, process.stderr
    assert "7 s" in server.requests[0].text
    assert "1,234 bytes" in server.requests[0].text
    assert "Print the rest in another step" in server.requests[1].text
    assert not ASKS_FOR_REASONING.search(server.requests[0].text)
