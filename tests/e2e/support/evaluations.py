"""A small data set of our own, a scripted model for it, and what an evaluation leaves behind."""

import json
import re

from support.runs import RunFolder, block

# What the scripted model does with task N, by N modulo 4.
RIGHT_AT_ONCE, RIGHT_SECOND, FITS_VISIBLE, NEVER_RIGHT = range(4)


def write_tasks(folder, count, name="data.jsonl"):
    rows = [
        {
            "task_id": n,
            "prompt": f"Add {n} to a number.",
            "code": f"def add{n}(x):\n    return x + {n}",
            "test_list": [f"assert add{n}({x}) == {x + n}" for x in (9000, 1, 2)],
        }
        for n in range(count)
    ]
    (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return rows


def task_of(request):
    return int(re.findall(r"Add (\d+) to a number", request.text)[-1])


def right(request):
    n = task_of(request)
    return block(f"def add{n}(x):\n    return x + {n}")


def mixed(request):
    """Depends on the conversation alone, so a request that is made again gets the same reply."""
    n = task_of(request)
    if n % 4 == RIGHT_SECOND:
        # The answer needs a variable of the step before.
        if "remembered" in request.text:
            return block(f"def add{n}(x):\n    return x + AMOUNT")
        return block(f"AMOUNT = {n}\nprint('remembered')")
    if n % 4 == FITS_VISIBLE:
        return block(f"def add{n}(x):\n    return x % 100 + {n}")
    return right(request) if n % 4 == RIGHT_AT_ONCE else block(f"def add{n}(x):\n    return None")


def command(server, *flags, out="out", benchmark="mbpp"):
    return ("eval", benchmark, "--data", "data.jsonl", "--out", out, *server.flags, *flags)


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def result_of(folder, task):
    return json.loads((folder / "tasks" / str(task) / "result.json").read_text())


def runs_of(folder):
    return [RunFolder(path.parent) for path in sorted(folder.glob("tasks/*/try-*/journal.jsonl"))]


def verdicts(folder):
    """All of an evaluation's outcome that does not depend on time or on lost requests."""
    summary = summary_of(folder)
    same = ("total", "passed", "pass_rate", "visible_passed", "stop_reasons", "task_steps", "settings")
    kept = {name: value for name, value in summary.items() if name in same or name.endswith("_ids")}
    return kept | {"predictions": (folder / "predictions.jsonl").read_text()}
