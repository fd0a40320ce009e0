"""`smith eval` with hundreds of tasks in flight."""

import json
import os
import re
import threading
import time
from collections import Counter
from pathlib import Path

from agents import LOOK, RIGHT, TASK, WRONG, reply
from measure import Line, expect, kilobytes, number, run, sampling
from server import Server

MODEL_SECONDS = 2
IN_FLIGHT = 500


class SlowModel:
    """Plays the three steps for each task. It lets none finish until `crowd` of them hold an interpreter at once."""

    def __init__(self, crowd):
        self.crowd = crowd
        self.gathered = threading.Event()
        self.lock = threading.Lock()
        self.steps = Counter()
        self.in_flight = self.most_in_flight = 0

    def __call__(self, _, body):
        name = re.search(r"largest_\d+", json.dumps(body))[0]
        with self.lock:
            self.steps[name] += 1
            self.in_flight += self.steps[name] == 2
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            if self.in_flight == self.crowd:
                self.gathered.set()
        time.sleep(MODEL_SECONDS)
        if self.steps[name] == 3:
            self.gathered.wait(60)
            with self.lock:
                self.in_flight -= 1
        return reply("smith", (LOOK, WRONG, RIGHT)[self.steps[name] - 1].replace("largest", name))


def others_cpu_seconds():
    """The whole machine's less our own, so that the kernel's work on a jail's behalf is counted."""
    user, nice, system, _, _, interrupts, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + interrupts + soft) / os.sysconf("SC_CLK_TCK") - time.process_time()


def free_megabytes():
    return kilobytes("/proc/meminfo", "MemAvailable:") / 1024


def evaluate(bench, tasks):
    """Gives the milliseconds of CPU for each task, the peak of memory in MB, and the most tasks in flight."""
    row = json.dumps({"text": TASK["task_definition"], "code": RIGHT, "test_list": TASK["test_list"]})
    rows = [json.loads(row.replace("largest(", f"largest_{at}(")) | {"task_id": at} for at in range(tasks)]
    (bench.folder / "tasks.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in rows))
    model, out = SlowModel(min(tasks, IN_FLIGHT)), bench.folder / f"out-{tasks}"
    flags = ("--data", "tasks.jsonl", "--out", out, "--jobs", str(IN_FLIGHT), "--model", "scripted")
    flags += ("--max-workspaces", str(IN_FLIGHT))  # So that each has its interpreter, and none is only in a queue.
    free, cpu = free_megabytes(), others_cpu_seconds()
    with Server(model) as server, sampling(free_megabytes, 0.1) as samples:
        run((bench.smith.program, "eval", "mbpp", *flags, "--base-url", server.url), bench.smith.env)
    cpu = others_cpu_seconds() - cpu
    summary = json.loads((out / "summary.json").read_text())
    # A false timeout would fail a task, or cost it a further request.
    expect(summary["passed"] == tasks and len(server.exchanges) == 3 * tasks, summary, len(server.exchanges))
    expect(not any("time limit" in each.last for each in server.exchanges), "a step timed out")
    return cpu * 1000 / tasks, free - min(samples), model.most_in_flight


def scale(bench):
    """500 tasks in flight, on a model that takes 2 s"""
    few, _, _ = evaluate(bench, 100)
    many, megabytes, in_flight = evaluate(bench, 1000)
    ours = f"{number(megabytes)} MB with {in_flight} in flight; 1,000 of 1,000 solved"
    yield Line(scale.__doc__, ours)
    ours = f"{number(few)} ms at 100 tasks, {number(many)} ms at 1,000"
    yield Line("CPU time for each of those tasks", ours)
