"""Folders of runs and evaluations that a released build wrote, and the script that writes them.

To add those of a release, run this in tests/e2e, where BUILD is the folder that holds its bin/smith:

    python -m support.stored_runs BUILD data/stored_runs/COMMIT

The files are kept as the release wrote them, except that placeholders stand for the temporary folder, the model's
address, the path of Python and the name of the host. `restore` fills the placeholders in again.
"""

import json
import shutil
import socket
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.evaluations import command, task_of, write_tasks
from support.hosts import eventually
from support.model_server import ModelServer
from support.repos import commit_all, put
from support.runs import QUESTION, block, task_flags
from support.smith import Smith

STORED = Path(__file__).parents[1] / "data" / "stored_runs"
ENDINGS = ("solved", "out_of_budget", "killed")
BROKEN = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "check.py": "import calc, sys\nsys.exit(calc.add(2, 3) != 5)\n",
    "log.txt": "start\n",
    ".gitignore": "built/\n",
}
FIXED = BROKEN | {"calc.py": "def add(a, b):\n    return a + b\n", "log.txt": "start\nfirst step\n"}

# Every task takes two steps, and the second needs what the first left. It pauses, so that it can be killed meanwhile.
PAUSE = "import time\ntime.sleep(0.3)\n"
REPOSITORY_STEPS = (
    "sign = '+'\nprint(run_command('echo first step >> log.txt; cat log.txt'))",
    PAUSE + "edit_file('calc.py', 'a - b', f'a {sign} b')\nfinal_answer('done')",
)


@dataclass
class Task:
    flags: tuple
    steps: tuple

    def script(self, request):
        return block(self.steps[len(request.messages) // 2 - 1])


TASKS = {
    "goal": Task(QUESTION, ("six = 6\nprint(six)", PAUSE + "final_answer(six * 7)")),
    "mbpp": Task(
        ("--task-file", "task.json"), ("FACTOR = 2\nprint(FACTOR)", PAUSE + "def double(n):\n    return FACTOR * n")
    ),
    "repository": Task(("Fix add.", "--repo", "repo", "--check", "python3 -B check.py"), REPOSITORY_STEPS),
    "setup": Task(
        (
            *("Fix add.", "--repo", "repo", "--setup", "mkdir -p built && echo yes > built/ready"),
            *("--check", "test -f built/ready && python3 -B check.py"),
        ),
        REPOSITORY_STEPS,
    ),
}


def evaluation_script(request):
    """Task 0 is solved in one step and task 1 in two."""
    number = task_of(request)
    if number == 0:
        return block("def add0(x):\n    return x")
    if len(request.messages) == 2:
        return block("AMOUNT = 1\nprint(AMOUNT)")
    return block(PAUSE + "def add1(x):\n    return x + AMOUNT")


def write_inputs(folder):
    """Writes the repository, the task file and the data set that the stored runs refer to."""
    commit_all(put(folder / "repo", BROKEN))
    task_flags(folder)
    write_tasks(folder, 2)


def copy_replacing(source, target, replacements):
    for path in sorted(source.rglob("*")):
        if path.is_file() and path.suffix != ".html":  # No command reads a page, and pages are large.
            data = path.read_bytes()
            for old, new in replacements.items():
                data = data.replace(old.encode(), new.encode())
            copy = target / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)


def placeholders(smith, server):
    return {
        "@FOLDER@": str(smith.folder),
        "@MODEL_URL@": server.url,
        "@PYTHON@": shutil.which("python3", path=smith.env["PATH"]),
        '"@HOST@"': json.dumps(socket.gethostname()),
    }


def totals(report):
    """The members of a run's report or an evaluation's summary that say how it ended and what it spent."""
    outcome = ("success", "verified", "stop_reason", "stop_reasons", "solution", "iterations", "limits", "unfinished")
    return {
        name: value
        for name, value in report.items()
        if name in outcome or name.startswith(("total", "passed", "missing"))
    }


def restore(stored, target, smith, server):
    """Copies a stored folder to `target`, as if it had been written in `smith`'s folder with `server` as its model."""
    copy_replacing(stored, target, placeholders(smith, server))


def kill_in_second_step(smith, arguments, journal):
    def events():
        lines = journal.read_bytes().split(b"\n")[:-1] if journal.exists() else []
        return [json.loads(line)["type"] for line in lines]

    with smith.start(*arguments) as process:
        eventually(lambda: events().count("code_started") == 2, "the second step began")
        process.kill()
    assert events()[-1] == "code_started", "the step ended before the kill; try again on a quieter machine"


def record(build, name, ending, target):
    """Stores one folder, and returns the totals that the build's `smith report` gives for it."""
    is_evaluation = name == "evaluation"
    with (
        tempfile.TemporaryDirectory() as temporary,
        ModelServer(evaluation_script if is_evaluation else TASKS[name].script) as server,
    ):
        smith = Smith(Path(temporary).resolve(), build)
        write_inputs(smith.folder)
        out = smith.folder / "out"
        if is_evaluation:
            arguments, journal = command(server, "--jobs", 1), out / "tasks/1/try-1/journal.jsonl"
        else:
            arguments, journal = ("run", *TASKS[name].flags, *server.flags, "--run-dir", out), out / "journal.jsonl"

        if ending == "killed":
            kill_in_second_step(smith, arguments, journal)
        else:
            result = smith(*arguments, *(("--max-steps", 1) if ending == "out_of_budget" else ()))
            assert result.returncode == int(ending == "out_of_budget" and not is_evaluation), result.stderr
        reported = smith("report", out, "--format", "json")
        assert reported.returncode == 0, reported.stderr

        copy_replacing(out, target, {value: name for name, value in placeholders(smith, server).items()})
        return totals(json.loads(reported.stdout))


if __name__ == "__main__":
    build, release = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    release.mkdir(parents=True)
    reports = {
        f"{name}_{ending}": record(build, name, ending, release / f"{name}_{ending}")
        for name in (*TASKS, "evaluation")
        for ending in ENDINGS
    }
    (release / "reported.json").write_text(json.dumps(reports, indent=1) + "\n")
