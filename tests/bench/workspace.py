"""`smith run` on a git repository of 50,000 files."""

import json
import time
from functools import partial

from measure import Line, expect, figure
from support.repos import DONE, commit_all, put, work

FILES = 50_000


def timed_run(smith, repo, *flags):
    """Seconds from the start to the first request, and from an edit to the next request."""
    marks = [time.monotonic()]

    def step(code):
        return lambda: marks.append(time.monotonic()) or code

    run = work(smith, repo, [step("write_file('d0/d0/f0.txt', 'new')"), step(DONE)], *flags, timeout=600)
    expect(run.files == ["d0/d0/f0.txt"], run.process.stderr)
    return marks[1] - marks[0], marks[2] - marks[1]


def workspace(bench):
    """A workspace of 50,000 files"""
    files = {f"d{at // 1000}/d{at // 10 % 100}/f{at % 10}.txt": f"{at % 10}\n" * 500 for at in range(FILES)}
    repo = commit_all(put(bench.folder / "repo", files))
    put(bench.folder, {"copy.json": json.dumps({"disabled_walls": ["namespaces"]})})
    for kind, most, flags in (("an overlay", None, ()), ("a copy", 1, ("--sandbox-config", "copy.json"))):
        runs = bench.in_turn({"smith": partial(timed_run, bench.smith, repo, *flags)}, most)["smith"]
        ready, step = zip(*runs, strict=True)
        ours = f"{figure(ready, 's')} to the first request; {figure(step, 's')} for a step with an edit"
        yield Line(f"{workspace.__doc__}, as {kind}", ours)
