"""Times `smith run` on a git repository of 50,000 files, against a scripted model that answers at once."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from support.repos import DONE, commit_all, put, work
from support.smith import Smith

FILES = 50_000


def timed_run(smith, repo, *flags):
    """Seconds from the start to the first request, and from an edit to the next request."""
    marks = [time.monotonic()]

    def step(code):
        return lambda: marks.append(time.monotonic()) or code

    run = work(smith, repo, [step("write_file('d0/d0/f0.txt', 'new')"), step(DONE)], *flags, timeout=600)
    assert run.files == ["d0/d0/f0.txt"]
    return marks[1] - marks[0], marks[2] - marks[1]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = {f"d{at // 1000}/d{at // 10 % 100}/f{at % 10}.txt": f"{at % 10}\n" * 500 for at in range(FILES)}
        repo = commit_all(put(folder / "repo", files))
        put(folder, {"copy.json": json.dumps({"disabled_walls": ["namespaces"]})})
        print(f"| Workspace of {FILES:,} files | Runs | Median to the first request | Median step with an edit |")
        print("|---|---|---|---|")
        for kind, runs, flags in (("Overlay", 5, ()), ("Copy", 1, ("--sandbox-config", folder / "copy.json"))):
            ready, step = zip(*(timed_run(Smith(folder), repo, *flags) for _ in range(runs)), strict=True)
            print(
                f"| {kind} | {runs} | {statistics.median(ready):.2f} s | {statistics.median(step):.2f} s |", flush=True
            )


if __name__ == "__main__":
    main()
