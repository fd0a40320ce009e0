"""After a kill, the interpreter goes on with the variables that it had before that step."""

import random
from pathlib import Path

import pytest
from support.hosts import eventually, jail_processes
from support.sandbox import Sandbox

KILLS = {
    "exit": "os._exit(3)",
    "segfault": "ctypes.string_at(0)",
    "signal": "os.abort()",
    "memory": "hoard = [bytes(1 << 20) + b'x' for _ in range(1 << 20)]",
    "children": "os.fork(); os.fork(); os._exit(0)",
}


@pytest.fixture(params=["kernel-alone", "landlock-alone"])
def sandbox(request, any_user):
    return Sandbox(any_user, request.param)


def holdings(pid):
    family = [pid, *jail_processes(pid)]
    descriptors = [len(list(Path(f"/proc/{member}/fd").iterdir())) for member in (pid, family[1])]
    # Only a jail's own mounts count. The host's, which one tier shares, change with the containers of other tests.
    mounts = Path(f"/proc/{family[2]}/mountinfo").read_text().splitlines()
    return len(family), descriptors, len(mounts) if any(" /.smith " in mount for mount in mounts) else None


@pytest.mark.long
def test_300_rollbacks_keep_the_variables_and_leave_nothing_over(sandbox):
    choose = random.Random(4)
    pause = "print('pause'); signal.pause()\n"
    script = "import ctypes, os, signal, time\nsteps = []\n" + pause
    for step in range(300):
        script += f"steps.append({step})\nsteps.append('undone'); {choose.choice(list(KILLS.values()))}\n"
    script += "print(steps == list(range(300)))\n" + pause

    with (
        open(sandbox.smith.folder / "errors", "w+") as errors,
        sandbox.start(script, options={"stderr": errors}, max_memory_mb=40, max_execution_time_seconds=2) as process,
    ):
        assert process.stdout.readline() == "pause\n"
        eventually(lambda: len(jail_processes(process.pid)) == 4, "launcher, init, interpreter and checkpoint alone")
        before = holdings(process.pid)
        assert process.stdout.readline() == "True\n"
        assert process.stdout.readline() == "pause\n"
        eventually(lambda: holdings(process.pid) == before, f"holdings of {before} again")
        process.wait(60)
        errors.seek(0)
        assert errors.read().count("It was undone") == 302


def test_the_model_is_told_what_happened_and_keeps_its_output(sandbox):
    run = sandbox("import ctypes\nx = 1\nx = 2; print('so far'); ctypes.string_at(0)\nprint(x)")
    assert run.stdout == "so far\n1\n"
    assert "killed by SIGSEGV. It was undone: variables are as they were before it" in run.stderr
    assert run.returncode == 1


def test_the_random_stream_goes_on_where_it_was(sandbox):
    run = sandbox("import os, random\nrandom.seed(7)\nrandom.random(); os._exit(1)\nrandom.random()")
    assert float(run.stdout) == random.Random(7).random()


def test_the_checkpoint_is_no_child_to_wait_for(sandbox):
    assert "ChildProcessError" in sandbox("import os\nos.wait()").stderr


def test_a_step_that_kills_its_checkpoint_loses_its_state_and_says_so(any_user):
    run = Sandbox(any_user, "kernel-alone")("import os\nx = 1\nos.killpg(0, 9)\nprint('x' in dir())")
    assert "State lost" in run.stderr
    assert run.stdout == "False\n"
