"""`smith run` on large git repositories, beside `git status`."""

import json
import statistics
import subprocess
import time
from dataclasses import dataclass
from functools import partial

from measure import Line, compare, expect, figure, number, ratio_of
from support.repos import DONE, commit_all, git, put, work

EDITED = "d0/d0/f0.txt"
USERS = "d0/d1/f0.txt"


@dataclass
class Timed:
    """Seconds to the first request, to the first tool result, and from the last reply to the exit."""

    request: float
    result: float
    leaving: float


def large_repository(folder, files):
    for at in range(0, files, 10):
        put(folder / f"d{at // 1000}/d{at // 10 % 100}", {f"f{digit}.txt": f"{digit}\n" * 500 for digit in range(10)})
    commit_all(folder)
    # Git and smith both distrust a file that has only just been written.
    time.sleep(2)
    git(folder, "status")
    subprocess.run(["sync", "--file-system", folder], check=True)
    return folder


def git_status(repo):
    start = time.monotonic()
    listed = git(repo, "status", "--short").stdout
    taken = time.monotonic() - start
    expect(listed.decode() == f" M {USERS}\n", listed)
    return taken


def timed_run(smith, repo, *flags):
    """The user edits a file, and starts a run whose one tool step reads that file and edits another."""
    text = f"edited at {time.time_ns()}"
    put(repo, {USERS: text})
    marks = [time.monotonic()]

    def step(code):
        return lambda: marks.append(time.monotonic()) or code

    steps = [step(f"write_file({EDITED!r}, 'new')\nprint(read_file({USERS!r}))"), step(DONE)]
    run = work(smith, repo, steps, *flags, timeout=1200)
    timed = Timed(marks[1] - marks[0], marks[2] - marks[0], time.monotonic() - marks[2])
    expect(run.files == [EDITED] and text in run.seen[0], run.process.stderr)
    # What is removed after the exit must not slow the next contender.
    while any((smith.folder / "smith/cache/workspaces").iterdir()):
        time.sleep(0.05)
    return timed


def summary(runs):
    request, result, leaving = ([getattr(run, name) for run in runs] for name in ("request", "result", "leaving"))
    return (
        f"{figure(request, 's')} to the first request; {figure(result, 's')} to the first tool result; "
        f"{figure(leaving, 's')} to leave"
    )


def beside_git_status(bench, repo, name, most=None):
    """Yields the lines, and returns the seconds of later runs and of `git status`."""
    yield Line(f"{name}: the first run ever", summary([timed_run(bench.smith, repo)]))
    taken = bench.in_turn({"smith": partial(timed_run, bench.smith, repo), "git": partial(git_status, repo)}, most)
    samples = {"smith": [run.request for run in taken["smith"]], "`git status`": taken["git"]}
    line = compare(f"{name}: later runs", samples, "s")
    line.ours = summary(taken["smith"])
    yield line
    return samples


def workspace(bench):
    """A repository of 50,000 files"""
    repo = large_repository(bench.folder / "repo", 50_000)
    samples = yield from beside_git_status(bench, repo, workspace.__doc__)
    if ratio_of(samples) > 2:
        bench.missed_targets.append("with 50,000 files, the first request must come within twice `git status`")
    put(bench.folder, {"copy.json": json.dumps({"disabled_walls": ["namespaces"]})})
    yield Line("The same without namespaces", summary([timed_run(bench.smith, repo, "--sandbox-config", "copy.json")]))


def huge(bench):
    """A repository of 500,000 files"""
    small = large_repository(bench.folder / "small", 50_000)
    timed_run(bench.smith, small)
    tenth = statistics.median(timed_run(bench.smith, small).request for _ in range(3))
    samples = yield from beside_git_status(bench, large_repository(bench.folder / "repo", 500_000), huge.__doc__, 3)
    growth = statistics.median(samples["smith"]) / tenth
    yield Line("The same, over the time with 50,000 files", f"{number(growth)} times")
    if growth > 10:
        bench.missed_targets.append("ten times the files must take at most ten times as long")
