"""Grades a file of samples with `smith grade` and with the official package, and fails if they differ."""

import argparse
import csv
import io
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from human_eval.data import HUMAN_EVAL, stream_jsonl

SMITH = Path(os.environ.get("SMITH_BUILD", "build")).resolve() / "bin/smith"
OFFICIAL = Path(__file__).resolve().with_name("official.py")


def official(benchmark, data, samples):
    """The package gets no network, an empty home, a private /tmp, and 8 GB of memory."""
    shown = ("/usr", "/bin", "/lib", "/lib64", sys.prefix, OFFICIAL, data, samples)
    jail = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--clearenv", "--cap-drop", "ALL"]
    jail += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--setenv", "OPENBLAS_NUM_THREADS", "1"]
    jail += [word for path in (*shown, "/etc/alternatives") for word in ("--ro-bind-try", path, path)]
    command = ["prlimit", f"--as={8 << 30}", *jail, sys.executable, OFFICIAL, benchmark, data, samples]
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        sys.exit(ran.stderr[-2000:])
    return json.loads(ran.stdout.splitlines()[-1])


def ours(benchmark, data, samples):
    with tempfile.TemporaryDirectory() as out:
        grade = [SMITH, "grade", benchmark, "--data", data, "--predictions", samples, "--out", out]
        subprocess.run(grade, stdout=subprocess.DEVNULL, check=True)
        table = subprocess.check_output([SMITH, "report", out, "--format", "csv"], text=True)
        rows = {(row["task_id"], int(row["sample"])): row for row in csv.DictReader(io.StringIO(table))}
        return rows, json.loads(Path(out, "summary.json").read_text())["pass_at_k"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=os.path.realpath, help="rows of task_id and completion")
    parser.add_argument("--plus", metavar="DATA", type=os.path.realpath, help="compare with EvalPlus, on this data")
    arguments = parser.parse_args()
    question = ("humaneval-plus" if arguments.plus else "humaneval", arguments.plus or HUMAN_EVAL, arguments.samples)
    rows, scores = ours(*question)
    verdicts, official_scores = official(*question)

    counts, differing = Counter(), 0
    for sample, passed in zip(stream_jsonl(arguments.samples), verdicts, strict=True):
        counts[sample["task_id"]] += 1
        row = rows[sample["task_id"], counts[sample["task_id"]]]
        if row["status"] != ("passed" if passed else "failed"):
            differing += 1
            print(f"{row['task_id']}#{row['sample']}: only here {row['status']}. {row['reason']}")
    print(f"{len(verdicts)} samples of {len(counts)} tasks: {sum(verdicts)} pass, and {differing} verdicts differ.")
    for k in sorted(scores, key=int):
        print(f"pass@{k}: {scores[k]:.10f} here, {official_scores[f'pass@{k}']:.10f} officially")
    agree = all(math.isclose(scores[name.removeprefix("pass@")], value) for name, value in official_scores.items())
    return 0 if agree and not differing else 1


if __name__ == "__main__":
    sys.exit(main())
