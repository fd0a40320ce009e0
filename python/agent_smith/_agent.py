"""Runs the agent, through the `smith` program that the package holds."""

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from agent_smith import _native
from agent_smith._results import SandboxError

_SMITH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", "smith")
_BAD_INPUT_EXIT = 2

# Has the kernel send SIGTERM to smith if its caller is killed, so that no run goes on spending with nobody waiting.
# It is a program of its own because subprocess's preexec_fn is not safe in a process with threads.
_START_SMITH = """
import ctypes, os, signal, sys
PR_SET_PDEATHSIG = 1
ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))
if os.getppid() == int(sys.argv[1]):
    os.execv(sys.argv[2], sys.argv[2:])
"""


class Report(dict[str, Any]):
    """A run's report.json. Each field is an attribute too: `report.stop_reason` is `report["stop_reason"]`."""

    run_dir: Path
    """The run's folder, which has its journal and patch, and which `smith apply` and `smith resume` take."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"a report has no field {name!r}") from None


def run(
    goal: str,
    *,
    repo: str | os.PathLike[str] | None = None,
    check: str | None = None,
    model: str | None = None,
    on_progress: Callable[[str], object] | None = None,
    **flags: object,
) -> Report:
    """Runs the agent as `smith run` does, and returns its report, whether or not the task was solved.

    Without `repo` the goal is a question. Any other flag of `smith run` is a keyword, such as `max_cost=0.5`,
    `apply=True` or `allow_import=["numpy"]`. `on_progress` gets each line that `smith run` would show as it works.

    Raises ValueError for bad input, in which case nothing was spent. An exception in the caller, such as
    KeyboardInterrupt, stops the run and leaves it ready for `smith resume`. Raises SandboxError if the task was solved
    but `apply=True` could not write the patch.
    """
    if not isinstance(goal, str):
        raise TypeError(f"goal must be a str, not {type(goal).__name__}")
    if not goal.strip():
        raise ValueError("goal is empty")
    if repo is None and check is not None:
        raise ValueError('check needs a repository: pass repo="." for the current one')
    if on_progress is not None and not callable(on_progress):
        raise TypeError(f"on_progress must be callable, not {type(on_progress).__name__}")
    flags = {"repo": repo, "no_repo": repo is None, "check": check, "model": model, "python": sys.executable} | flags
    if (run_dir := flags.get("run_dir")) is None:
        run_dir = flags["run_dir"] = _new_run_dir()
    if not isinstance(run_dir, str | os.PathLike):
        raise TypeError(f"run_dir must be a path, not {type(run_dir).__name__}")
    arguments = [argument for name, value in flags.items() for argument in _as_arguments(name, value)]

    file = Path(run_dir, "report.json").absolute()
    before = _written_at(file)  # The folder may hold another run, which smith refuses.
    status, said = _run_smith(["run", "-", *arguments], goal, on_progress)
    message = ("\n" + said).rpartition("\nsmith: ")[2].strip()
    if _written_at(file) not in (None, before):
        report = Report(json.loads(file.read_bytes()))
        report.run_dir = file.parent
        if report.stop_reason == "solved" and status != 0:
            raise SandboxError(f"the run in {file.parent} solved the task, but then failed: {message}")
        return report
    if status == _BAD_INPUT_EXIT:
        raise ValueError(message)
    raise SandboxError(f"smith ended with status {status}, and left no report: {message}")


def _written_at(file: Path) -> int | None:
    return file.stat().st_mtime_ns if os.path.exists(file) else None


def _new_run_dir() -> Path:
    """Among the runs that smith keeps."""
    state = Path(os.fsdecode(_native.state_folder()))
    return state / "runs" / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-goal-{secrets.token_hex(3)}"


def _as_arguments(name: str, value: object) -> Iterator[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or value is False:
        return
    if value is True:
        yield flag
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _as_arguments(name, item)
    elif isinstance(value, dict):
        yield f"{flag}={json.dumps(value)}"
    elif isinstance(value, int | float):
        yield f"{flag}={value}"
    elif not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a str, a path, a number, a bool or a list, not {type(value).__name__}")
    elif not (text := os.fsdecode(value)):
        raise ValueError(f"{name} is empty")
    else:
        yield f"{flag}={text}"


def _run_smith(arguments: list[str], goal: str, on_progress: Callable[[str], object] | None) -> tuple[int, str]:
    """Gives the exit status, and the end of standard error."""
    last_lines: deque[str] = deque(maxlen=40)
    with tempfile.TemporaryFile() as source:
        source.write(goal.encode())
        source.seek(0)
        # In a session of its own, so that Ctrl-C reaches it once, through us.
        smith = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _START_SMITH, str(os.getpid()), _SMITH, *arguments],
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    with smith:
        assert smith.stderr is not None
        try:
            for line in smith.stderr:
                last_lines.append(line)
                if on_progress is not None:
                    on_progress(line.removesuffix("\n"))
            return smith.wait(), "".join(last_lines)
        except BaseException:
            smith.send_signal(signal.SIGINT)
            smith.stderr.close()
            smith.wait()
            raise
