"""Time spent suspended counts against no limit, and jailed code stops meanwhile."""

import json
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support import evaluations
from support.hosts import descendants, eventually, expect_to_end
from support.model_server import ModelServer
from support.repos import DONE, shell
from support.runs import QUESTION, RunFolder, block

pytest_plugins = "support.repo_fixtures"

LIMIT = 3
# Work that is measured in processor time, so that none of it gets done while the jail is stopped.
SPIN = "import time\nend = time.process_time() + 0.7\nwhile time.process_time() < end: pass\n"


def states_below(pid):
    """The state and the processor time, in hundredths of a second, of each process below `pid`."""
    states = {}
    for process in descendants(pid):
        with suppress(OSError):
            fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
            states[process] = (fields[0], int(fields[11]) + int(fields[12]))
    return states


def suspend_while_it_spins(process, how=signal.SIGTSTP, seconds=LIMIT + 0.5):
    def spinner():
        states = states_below(process.pid)
        return next((pid for pid, (state, used) in states.items() if state == "R" and used >= 25), None)

    pid = eventually(spinner, "the code's start")
    process.send_signal(how)
    try:
        eventually(lambda: states_below(process.pid)[pid][0] == "T", "the code's stop")
        time.sleep(seconds)
        assert states_below(process.pid)[pid][0] == "T"
    finally:
        process.send_signal(signal.SIGCONT)


def short_steps(smith):
    (smith.folder / "config.json").write_text(json.dumps({"max_execution_time_seconds": LIMIT}))
    return ("--sandbox-config", "config.json")


@pytest.mark.parametrize("how", [signal.SIGTSTP, signal.SIGSTOP], ids=lambda how: how.name)
def test_a_step_keeps_its_time_and_its_variables(smith, how):
    with ModelServer([block(f"kept = 42\n{SPIN}"), block("final_answer(kept)")]) as server:
        flags = ("--run-dir", "run", *short_steps(smith), *server.flags)
        started = time.monotonic()
        with smith.start("run", *QUESTION, *flags, process_group=0) as process:
            suspend_while_it_spins(process, how)
            out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (0, "42\n"), err
    assert RunFolder(smith.folder / "run").report["total_time_seconds"] < time.monotonic() - started - LIMIT


def test_a_command_keeps_its_timeout(tiered, repo):
    (repo / "spin.py").write_text(SPIN + "print('spun')\n")
    steps = [f"print(run_command('/usr/bin/python3 spin.py', timeout={LIMIT}))", DONE]
    with ModelServer([block(step) for step in steps]) as server:
        with tiered.start("run", "Work.", "--repo", repo, *server.flags) as process:
            suspend_while_it_spins(process, signal.SIGSTOP)
            process.communicate(timeout=60)
        assert "spun\n[exit code 0]" in server.requests[1].last


def test_a_right_answer_is_graded_as_passed(smith):
    [row] = evaluations.write_tasks(smith.folder, 1)
    (smith.folder / "answers.jsonl").write_text(json.dumps({"task_id": 0, "solution": SPIN + row["code"]}))
    flags = ("--data", "data.jsonl", "--predictions", "answers.jsonl", "--out", "out", *short_steps(smith))
    with smith.start("grade", "mbpp", *flags) as process:
        suspend_while_it_spins(process, signal.SIGSTOP)
        process.communicate(timeout=60)
    assert evaluations.summary_of(smith.folder / "out")["passed"] == 1


def test_killing_a_suspended_run_ends_its_stopped_jails(tiered, repo):
    server = ModelServer([block(shell("while :; do :; done"))])
    with server, tiered.start("run", "Work.", "--repo", repo, *server.flags) as process:
        eventually(lambda: server.requests, "the request")
        process.send_signal(signal.SIGSTOP)
        eventually(lambda: any(state == "T" for state, _ in states_below(process.pid).values()), "a jail's stop")
        with expect_to_end(descendants(process.pid)):
            process.kill()
