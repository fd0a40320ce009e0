"""official.py BENCHMARK DATA SAMPLES: prints the official package's verdicts and pass@k, as JSON on the last line.

It runs the samples' code with no sandbox of its own, so only compare.py starts it.
"""

import json
import shutil
import sys
from collections import defaultdict

import numpy
from human_eval.data import read_problems, stream_jsonl


def by_human_eval(data, samples):
    from human_eval.evaluation import evaluate_functional_correctness

    copy = shutil.copy(samples, "/tmp")
    ks = range(1, 1001)
    scores = evaluate_functional_correctness(copy, ks, n_workers=1, problem_file=data, ignore_incomplete=True)
    return [row["passed"] for row in stream_jsonl(f"{copy}_results.jsonl")], scores


def by_evalplus(data, samples):
    from evalplus.eval import PASS, estimate_pass_at_k, untrusted_check
    from evalplus.gen.util import trusted_exec

    def passes(task, solution, inputs):
        name = task["entry_point"]
        expected, times = trusted_exec(task["prompt"] + task["canonical_solution"], inputs, name, record_time=True)
        return untrusted_check("humaneval", solution, inputs, name, expected, task["atol"], times, True)[0] == PASS

    tasks, verdicts, by_task = read_problems(data), [], defaultdict(list)
    for row in stream_jsonl(samples):
        task = tasks[row["task_id"]]
        solution = row["solution"] if "solution" in row else task["prompt"] + row["completion"]
        verdicts.append(all(passes(task, solution, task[name]) for name in ("base_input", "plus_input")))
        by_task[row["task_id"]].append(verdicts[-1])
    totals, passed = (numpy.array([count(each) for each in by_task.values()]) for count in (len, sum))
    return verdicts, {f"pass@{k}": estimate_pass_at_k(totals, passed, k).mean() for k in range(1, totals.min() + 1)}


if __name__ == "__main__":
    print(json.dumps((by_human_eval if sys.argv[1] == "humaneval" else by_evalplus)(*sys.argv[2:])))
