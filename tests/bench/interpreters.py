"""The sandbox's Python against a bare one."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from agents import OFFLINE, PEER
from measure import PYTHON, compare, expect, run
from support.smith import BUILD, ROOT

BARE = (PYTHON, "-I", "-S", "-c")
BUBBLEWRAP = "/usr/bin/bwrap --unshare-all --die-with-parent --new-session --ro-bind /usr /usr --proc /proc --dev /dev"
BUBBLEWRAP += " --tmpfs /tmp --symlink usr/lib /lib --symlink usr/lib64 /lib64"
STARTS = 200

# Calls, arithmetic, strings and containers. It prints its result, and the nanoseconds of one round.
WORK = """
import time
def collatz(n):
    steps = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps
def work(rounds):
    seen = {}
    for at in range(rounds):
        seen[str(at % 100)] = collatz(at % 100)
    return sum(seen.values())
start = time.process_time()
result = work(ROUNDS)
print(result, (time.process_time() - start) / ROUNDS * 1e9)
"""


def fresh(bench):
    """A fresh jailed interpreter to its first result, sustained"""

    def ours(use):
        return float(run((BUILD / "tests/bench-interpreters", str(STARTS), use), bench.smith.env)[1]) * 1000

    def spawn(*command):
        start = time.perf_counter()
        for _ in range(STARTS):
            expect(os.waitpid(os.posix_spawn(command[0], command, {}), 0)[1] == 0, command)
        return (time.perf_counter() - start) * 1000 / STARTS

    variants = {"The same, with the next started ahead": "ahead", "The same, with an init and checkpoints": "steps"}
    samples = bench.in_turn(
        {
            "smith": partial(ours, "checking"),
            "bare Python": partial(spawn, *BARE, "pass"),
            "bubblewrap and Python": partial(spawn, *BUBBLEWRAP.split(), *BARE, "pass"),
            **{work: partial(ours, use) for work, use in variants.items()},
        }
    )
    others = {work: {"smith": samples.pop(work), "bare Python": samples["bare Python"]} for work in variants}
    yield compare(fresh.__doc__, samples, "ms")
    yield from (compare(work, pair, "ms") for work, pair in others.items())


def cpu(bench):
    """CPU-bound Python, for one round of a loop"""

    def per_round(command, rounds, piped=False):
        code = WORK.replace("ROUNDS", str(rounds))
        _, said = run(command if piped else (*command, code), bench.smith.env | OFFLINE, input=code if piped else "")
        result, nanoseconds = said.split()
        expect(result == "3117", command, said)
        return float(nanoseconds) / 1000

    contenders = {
        "smith": partial(per_round, (bench.smith.program, "sandbox"), 300_000, piped=True),
        "CPython": partial(per_round, BARE, 300_000),
        "smolagents": partial(per_round, (*PEER, "executor"), 500),
    }
    yield compare(cpu.__doc__, bench.in_turn(contenders), "µs")


def grade(bench):
    """Grading 974 MBPP solutions"""
    data = ROOT.parent / "shared/data/mbpp/mbpp.jsonl"
    if not data.exists():
        raise SystemExit(f"bench: this row needs MBPP's mbpp.jsonl at {data}")
    rows = [json.loads(line) for line in data.read_text().splitlines()]
    jobs = len(os.sched_getaffinity(0))

    def ours():
        flags = ("--data", data, "--predictions", "gold", "--out", "grades", "--jobs", str(jobs))
        taken, _ = run((bench.smith.program, "grade", "mbpp", *flags), bench.smith.env)
        summary = json.loads((bench.folder / "grades/summary.json").read_text())
        expect(summary["passed"] == len(rows) == 974, summary["failed_ids"], summary["error_ids"])
        return taken / 1000

    def passes(row):
        program = "\n".join([row["code"], row["test_setup_code"], *row["test_list"]])
        return subprocess.run((*BARE, program), env={}, stdout=subprocess.DEVNULL, check=False).returncode == 0

    def bare():
        start = time.perf_counter()
        with ThreadPoolExecutor(jobs) as pool:
            expect(all(pool.map(passes, rows)), "a bare Python failed a reference solution")
        return time.perf_counter() - start

    samples = bench.in_turn({"smith": ours, "one bare Python each": bare}, most=3)
    yield compare(f"{grade.__doc__}, {jobs} at once", samples, "s")
