"""`--system-prompt`, for a run, a conversation and an evaluation."""

import pytest
from support.evaluations import command, right, write_tasks
from support.model_server import ModelServer
from support.runs import QUESTION, block

BRACES = 'Answer as {"a": {0}} or {{b}}, {} {manual'


@pytest.fixture
def flags(smith):
    (smith.folder / "mine.txt").write_bytes(f"\ufeff{BRACES}\r\nTools:\r\n{{manual}}\r\n".encode())
    return ("--system-prompt", "mine.txt")


def system_prompts(server):
    return {request.messages[0]["content"] for request in server.requests}


def test_a_run_keeps_it_when_the_file_is_gone(smith, flags):
    with ModelServer([block("x = 42"), block("final_answer(x)")]) as server:
        assert smith("run", *QUESTION, "--run-dir", "run", "--max-steps", 1, *flags, *server.flags).returncode == 1
        (smith.folder / "mine.txt").write_text("Another.")
        assert "keeps the one that it began with" in smith("resume", "run", "--max-steps", 2, *flags).stderr
        (smith.folder / "mine.txt").unlink()
        assert smith("resume", "run", "--max-steps", 2).returncode == 0
    [prompt] = system_prompts(server)
    assert prompt.startswith(f"{BRACES}\nTools:")
    assert "{manual}" not in prompt


def test_a_conversation_takes_it(smith, flags):
    with ModelServer(["Hello."]) as server:
        assert smith("chat", "--no-repo", *flags, *server.flags, stdin="Hi\n").returncode == 0
    assert server.requests[0].messages[0]["content"].startswith(BRACES)


def test_evaluations_with_different_prompts_do_not_mix(smith, flags):
    write_tasks(smith.folder, 2)
    with ModelServer(right) as server:
        assert smith(*command(server, "--limit", 1, *flags)).returncode == 0
        assert "system_prompt" in smith(*command(server)).stderr
        assert smith(*command(server, *flags)).returncode == 0
        (smith.folder / "mine.txt").write_text("Another.")
        assert smith(*command(server, *flags)).returncode == 2
    [prompt] = system_prompts(server)
    assert (len(server.requests), prompt.startswith(f"{BRACES}\nTools:\nrun_tests(")) == (2, True)


@pytest.mark.parametrize(("content", "words"), [(b" \n", "is empty"), (b"caf\xe9", "not UTF-8"), (None, "mine.txt")])
def test_a_bad_file_is_refused(smith, content, words):
    if content:
        (smith.folder / "mine.txt").write_bytes(content)
    run = smith("run", *QUESTION, "--system-prompt", "mine.txt")
    assert (run.returncode, words in run.stderr) == (2, True)
