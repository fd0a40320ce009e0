"""Standard streams that are closed, or that nobody reads."""

import os
import signal
import subprocess

import pytest
from support import evaluations
from support.hosts import eventually
from support.model_server import ModelServer
from support.runs import QUESTION, RunFolder, block

ANSWER = "0123456789" * 20_000


def long_run():
    """Its progress and its answer are each more than a pipe holds."""
    chatter = ["".join(f"# {os.urandom(20).hex()}\n" for _ in range(150)) for _ in range(14)]
    steps = [block(f"{text}print({number})") for number, text in enumerate(chatter)]
    return ModelServer([*steps, block("final_answer('0123456789' * 20_000)")], token_size=500)


def start_unread(smith, server, **streams):
    process = smith.start("run", *QUESTION, "--run-dir", "run", *server.flags, **streams)
    eventually((smith.folder / "run/report.json").exists, "the report")
    assert RunFolder(smith.folder / "run").report["success"]
    return process


def test_a_late_reader_gets_all_of_both_streams_in_order(smith):
    with long_run() as server, start_unread(smith, server, stderr=subprocess.STDOUT) as process:
        text = process.stdout.read()
    assert process.returncode == 0
    assert 70_000 < text.index("print(13)") < text.index(ANSWER) < text.index("Report: ")


@pytest.mark.parametrize("stderr", [subprocess.STDOUT, subprocess.PIPE], ids=["one pipe", "two pipes"])
def test_sigterm_ends_the_wait_for_a_reader(smith, stderr):
    with long_run() as server, start_unread(smith, server, stderr=stderr) as process:
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM


def test_unread_progress_does_not_keep_the_program_from_ending(smith):
    with long_run() as server, start_unread(smith, server) as process:
        assert process.stdout.read() == ANSWER + "\n"
        assert process.wait(60) == 0


def test_an_evaluation_ends_although_its_progress_pipe_is_full(smith):
    evaluations.write_tasks(smith.folder, 2)
    unread, full = os.pipe2(os.O_NONBLOCK)
    os.write(full, bytes(1 << 20))
    os.set_blocking(full, True)
    with ModelServer(evaluations.right) as server, smith.start(*evaluations.command(server), stderr=full) as process:
        assert process.wait(60) == 0
    os.close(unread)
    os.close(full)
    assert evaluations.summary_of(smith.folder / "out")["passed"] == 2


def test_a_script_is_not_held_up_by_its_reader(smith):
    errors = smith.folder / "errors.txt"
    with errors.open("w") as stderr, smith.start("sandbox", stderr=stderr) as process:
        process.stdin.write("print('x' * 500_000)\nraise KeyError('last line')\n")
        process.stdin.close()
        eventually(lambda: "last line" in errors.read_text(), "the script's end")
        assert process.stdout.read() == "x" * 500_000 + "\n"


@pytest.mark.parametrize("closed", ["<&- >&- 2>&-", ">&-", "2>&-"])
def test_no_file_takes_the_place_of_a_closed_stream(smith, closed):
    with ModelServer([block("print('working')"), block("final_answer(42)")]) as server:
        prefix = ("sh", "-c", f'exec "$@" {closed}', "sh")
        done = smith("run", *QUESTION, "--run-dir", "run", *server.flags, prefix=prefix)
    assert done.returncode == 0, done.stderr
    assert RunFolder(smith.folder / "run").events[-1]["type"] == "run_finished"
