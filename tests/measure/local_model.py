"""The local model on MBPP, in smith and in smolagents: see scripts/measure-local-model."""

import json
import os
import re
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from support.model_runs import REAL_MODEL, real_environment, served_by_ollama
from support.smith import Smith

PEER_TASKS = 30
peer_python, data, folder = map(Path, sys.argv[1:4])
folder.mkdir(parents=True, exist_ok=True)
smith = Smith(folder)


def read_lines(path):
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]]


def call(*arguments):
    with smith.start(*arguments, "--data", data, env=real_environment(smith), stdout=2, stderr=2) as process:
        assert process.wait() == 0


def passing(name, candidates):
    """The tasks for which any of their candidates passes every assert."""
    passed = set()
    for turn in range(max(map(len, candidates.values()))):
        rows = [
            {"task_id": task, "solution": texts[turn]}
            for task, texts in candidates.items()
            if turn < len(texts) and task not in passed
        ]
        if rows:
            out = folder / "graded" / f"{name}-{turn}"
            out.mkdir(parents=True, exist_ok=True)
            (out / "answers.json").write_text(json.dumps(rows))
            call("grade", "mbpp", "--predictions", out / "answers.json", "--out", out)
            passed |= set(json.loads((out / "summary.json").read_text())["passed_ids"])
    return passed


def print_row(label, passed, costs):
    """`costs` has the steps, input tokens, output tokens and seconds of each task."""
    steps, *means = (sum(column) / len(costs) for column in zip(*costs, strict=True))
    cells = [label, f"{passed} of {len(costs)}", f"{passed / len(costs):.1%}", f"{steps:.1f}"]
    print("| " + " | ".join(cells + [f"{mean:,.0f}" for mean in means]) + " |", flush=True)


def run_smith(name, tasks, *flags):
    """Gives each task's result and events."""
    out = folder / name
    call("eval", "mbpp", "--model", REAL_MODEL, "--seed", 1, "--ids", ",".join(tasks), "--out", out, *flags)
    results = {task: json.loads((out / "tasks" / task / "result.json").read_text()) for task in tasks}
    return results, {task: read_lines(out / results[task]["run"] / "journal.jsonl") for task in tasks}


def first_of(events, kind):
    return next((event for event in events if event["type"] == kind), {})


def print_one_shot(label, name, events):
    """The first step of each run, which is greedy and has had no feedback."""
    verdicts = {task: first_of(each, "step_finished").get("verdict") for task, each in events.items()}
    passed = passing(name, {task: [verdict["answer"]] if verdict else [] for task, verdict in verdicts.items()})
    replies = [first_of(each, "reply_received") for each in events.values()]
    costs = [(1, one["usage"]["input_tokens"], one["usage"]["output_tokens"], one["seconds"]) for one in replies]
    print_row(f"{label}: one shot", len(passed), costs)


def print_loop(label, results):
    costs = [
        (one["steps"], *(one["spent"][field] for field in ("input_tokens", "output_tokens", "seconds")))
        for one in results.values()
    ]
    print_row(f"{label}: the loop", sum(one["status"] == "passed" for one in results.values()), costs)


def functions_in(text):
    """Each definition in a reply, alone and with those before it, wherever it stands: in prose, code or a string."""
    imports = "".join(re.findall(r"^ *((?:import|from) [\w., *]+\n)", text, re.MULTILINE))
    pattern = r"^( *)(?:<code>)?(def \w+\(.*\n(?:\1 .*\n| *\n)*)"
    found = [textwrap.dedent(indent + body) for indent, body in re.findall(pattern, text + "\n", re.MULTILINE)]
    return [imports + "".join(found[start : end + 1]) for end in range(len(found)) for start in (end, 0)]


def ask_smolagents(statements):
    """Gives each task's lines from smolagents_task.py, and then its time."""
    paths = {task: folder / "smolagents" / f"{task}.jsonl" for task in statements}
    (folder / "smolagents").mkdir(exist_ok=True)
    with served_by_ollama(folder, context_window=8192) as url:
        for task in (task for task, path in paths.items() if not path.exists()):
            start = time.monotonic()
            command = [peer_python, Path(__file__).with_name("smolagents_task.py"), url]
            env = {"HOME": folder, "HF_HUB_OFFLINE": "1"}
            done = subprocess.run(command, input=statements[task], stdout=subprocess.PIPE, text=True, env=env)
            assert done.returncode in (0, -signal.SIGALRM), f"smolagents failed on task {task}"
            draft = paths[task].with_suffix(".draft")
            draft.write_text(done.stdout + json.dumps({"seconds": time.monotonic() - start}) + "\n")
            os.rename(draft, paths[task])
    return {task: read_lines(path) for task, path in paths.items()}


def print_smolagents(label, statements):
    written, submitted, costs = {}, {}, []
    for task, lines in ask_smolagents(statements).items():
        text = "".join(line.get("text", "\n") for line in lines).replace("</code>", "\n")
        submitted[task] = [each for line in lines if "answer" in line for each in functions_in(line["answer"])]
        written[task] = list(dict.fromkeys(functions_in(text) + submitted[task]))
        inputs = [line["input_tokens"] for line in lines if "input_tokens" in line]
        costs.append((len(inputs), sum(inputs), sum(1 for line in lines if line.get("text")), lines[-1]["seconds"]))
    print_row(f"{label}: smolagents, its answer", len(passing("submitted", submitted)), costs)
    print_row(f"{label}: smolagents, any function that it wrote", len(passing("written", written)), costs)


def main(parts):
    ids = [row["task_id"] for row in json.loads(data.read_text())]
    splits = {
        "dev": [str(task) for task in ids if task > 510][:160:2],
        "test": [str(task) for task in ids if 11 <= task <= 510],
    }
    print("| Tasks and agent | Pass every assert | Rate | Steps | Input tokens | Output tokens | Seconds |")
    print("|---|---|---|---|---|---|---|")
    for name, label in (("dev", "Development"), ("test", "Test split")):
        if name in parts:
            results, events = run_smith(name, splits[name])
            print_one_shot(label, name, events)
            print_loop(label, results)
    if "attempts" in parts:
        budget = ("--max-steps", 80, "--max-input-tokens", 48_000, "--max-output-tokens", 12_000, "--max-seconds", 960)
        results, _ = run_smith("attempts", splits["dev"], "--attempts", 8, *budget)
        print_loop("Development, 8 attempts", results)
    if "smolagents" in parts:
        label = f"First {PEER_TASKS} of the test split"
        results, events = run_smith("test", splits["test"][:PEER_TASKS])
        print_loop(label, results)
        print_smolagents(label, {task: first_of(each, "problem_posed")["statement"] for task, each in events.items()})


main(sys.argv[4:] or ["dev", "test", "attempts", "smolagents"])
