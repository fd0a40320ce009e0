"""Grading SWE-bench predictions, and what that leaves behind."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.smith import Smith, shared_data

START, END = ">>>>> Start Test Output", ">>>>> End Test Output"


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def verified_rows():
    with shared_data("swebench/SWE-bench_Verified.test.jsonl").open() as lines:
        return {row["instance_id"]: row for row in map(json.loads, lines)}


def sharing_pulls(tmp_path, tmp_path_factory):
    """A `Smith` whose images are those of the whole session, across pytest's workers too."""
    base = tmp_path_factory.getbasetemp()
    smith = Smith(tmp_path)
    smith.env["SMITH_IMAGES_FOLDER"] = str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "images")
    return smith


def task_file(smith, row):
    """As the École 42 evaluator writes it: with a script, and no test lists."""
    task = {name: row[name] for name in ("instance_id", "problem_statement", "eval_script", "hints_text", "repo")}
    return write_rows(smith.folder / "task.json", [task | {"docker_image": row["image"]}])


def put_logs(folder, logs):
    for instance_id, log in logs.items():
        (folder / instance_id).mkdir(parents=True)
        (folder / instance_id / "test_output.txt").write_bytes(log.encode() if isinstance(log, str) else log)
    return folder


def real_logs(when):
    """By instance: the log from "before" or "after" its gold patch."""
    paths = shared_data("swebench/logs").glob(f"*.{when}.log")
    return {path.name.removesuffix(f".{when}.log"): path.read_bytes() for path in paths}


def new_file(path, text):
    lines = text.splitlines()
    header = f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n"
    return f"{header}@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)


def wrong_patch(row):
    """It changes the file that the gold patch changes first, in the same place, and mends nothing."""
    header, _, rest = row["patch"].partition("\n@@ ")
    numbers, *body = rest.split("\n@@ ")[0].split("\ndiff --git ")[0].rstrip("\n").split("\n")
    old = [" " + line[1:] for line in body if not line.startswith(("+", "\\"))]
    start = numbers.split()[0].removeprefix("-").split(",")[0]
    lines = [old[0], "+# A comment mends nothing.", *old[1:]]
    return f"{header}\n@@ -{start},{len(old)} +{start},{len(lines)} @@\n" + "\n".join(lines) + "\n"


@dataclass
class Graded:
    process: subprocess.CompletedProcess
    out: Path

    @property
    def summary(self):
        return json.loads((self.out / "summary.json").read_text())

    @property
    def official(self):
        (path,) = self.out.glob("*.smith.json")
        return json.loads(path.read_text())

    def file(self, instance_id, name):
        (folder,) = self.out.glob(f"logs/run_evaluation/smith/*/{instance_id}")
        return folder / name

    def report(self, instance_id):
        return json.loads(self.file(instance_id, "report.json").read_text())


def grade(smith, rows, patches, *flags, out="out", expect=0, **options):
    """`patches` is "gold", patches by id, or None where the flags say what to grade."""
    flags = ("--data", write_rows(smith.folder / "rows.jsonl", rows), "--out", out, *flags)
    if isinstance(patches, dict):
        predictions = [{"instance_id": k, "model_name_or_path": "org/m", "model_patch": v} for k, v in patches.items()]
        patches = write_rows(smith.folder / "predictions.jsonl", predictions)
    if patches:
        flags += ("--predictions", patches)
    process = smith("grade", "swebench", *flags, **{"timeout": 900} | options)
    assert process.returncode == expect, process.stderr
    return Graded(process, smith.folder / out)
