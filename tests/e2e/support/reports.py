"""Runs and evaluations to report on. Their models are scripted, so their results say nothing about any model."""

import json

from support import evaluations
from support.model_server import Failure, ModelServer, Reply
from support.repos import commit_all, put
from support.runs import HALF_RIGHT, RIGHT, block, task_flags

BUSY = Failure(429, "Too many requests", headers={"Retry-After": "0"})

DURATIONS = {
    "durations.py": (
        'import re\n\nUNITS = {"h": 3600, "m": 60, "s": 1}\n\n\ndef parse(text):\n'
        '    """The seconds in a duration such as "1h30m"."""\n'
        '    amount, unit = re.match(r"(\\d+)([hms])", text).groups()\n'
        "    return int(amount) * UNITS[unit]\n"
    ),
    "test_durations.py": (
        "import unittest\nfrom durations import parse\n\n\nclass Parse(unittest.TestCase):\n"
        '    def test_one_unit(self):\n        self.assertEqual(parse("90s"), 90)\n\n'
        '    def test_two_units(self):\n        self.assertEqual(parse("1h30m"), 5400)\n'
    ),
}
MEND = """edit_file("durations.py", old_str='''    amount, unit = re.match(r"(\\\\d+)([hms])", text).groups()
    return int(amount) * UNITS[unit]''', new_str='''    parts = re.findall(r"(\\\\d+)([hms])", text)
    return sum(int(amount) * UNITS[unit] for amount, unit in parts)''')"""


def run(smith, script, *flags, name="run", expect=0):
    with ModelServer(script) as server:
        done = smith("run", *flags, "--run-dir", name, *server.flags)
    assert done.returncode == expect, done.stderr
    return smith.folder / name


def repository_run(smith, delay=0):
    """A small fix, with tool calls and one retry."""
    repo = commit_all(put(smith.folder / "durations", DURATIONS))
    steps = [
        ("First, where is the parser?", 'print(search_code("def parse"))'),
        ("I will read it.", 'print(read_file("durations.py"))'),
        ("re.match takes only the first amount. Let me confirm that.", "print(run_command('python3 -m unittest'))"),
        ("Every amount must count, so I sum over all matches.", MEND),
        ("Now the tests.", "print(run_tests())"),
        ("They pass.", 'final_answer("parse() now adds up every unit, not only the first.")'),
    ]
    script = [Reply(f"{thought}\n{block(code)}", delay=delay) for thought, code in steps]
    script.insert(2, Failure(429, "Too many requests", headers={"Retry-After": "1"}) if delay else BUSY)
    budget = ("--max-steps", 10, "--max-input-tokens", 30_000, "--max-output-tokens", 2_000, "--max-seconds", 60)
    goal = 'parse("1h30m") gives 3600, and should give 5400'
    return run(smith, script, goal, "--repo", repo, "--check", "python3 -m unittest", *budget, name="repository-run")


def winding_run(smith):
    """A function, after a retry, a fresh attempt and a spent budget that `smith resume` raises."""
    script = [BUSY, Reply(HALF_RIGHT, reasoning="Squaring, perhaps."), HALF_RIGHT, HALF_RIGHT, RIGHT]
    with ModelServer(script) as server:
        flags = (*task_flags(smith.folder), "--run-dir", "winding", "--max-steps", 3)
        assert smith("run", *flags, *server.flags).returncode == 1
        resumed = smith("resume", "winding", "--max-steps", 6, *server.flags)
    assert resumed.returncode == 0, resumed.stderr
    return smith.folder / "winding"


def evaluate(smith, model, out, *flags):
    with ModelServer(model) as server:
        done = smith(*evaluations.command(server, "--max-steps", 2, *flags, out=out))
    assert done.returncode == 0, done.stderr
    return smith.folder / out


def write_journal(folder, events):
    """A run's folder, from (type, fields) pairs."""
    limits = {"steps": 1000, "input_tokens": 10**7, "output_tokens": 10**6, "seconds": 3600}
    start = {"format_version": 1, "task_id": "t", "benchmark": "goal", "task": {"goal": "Go on."}, "limits": limits}
    lines = [{"type": kind, "time": "2026-01-02T03:04:05.678+00:00"} | fields for kind, fields in events]
    lines.insert(0, {"type": "run_started", "time": "2026-01-02T03:04:05.678+00:00"} | start)
    folder.mkdir()
    (folder / "journal.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return folder


def huge_run(folder):
    """500 steps, and a patch of 5 MB."""
    events = []
    for step in range(1, 501):
        usage = {"input_tokens": 900 + step % 120 * 150, "output_tokens": 80 + step * 37 % 900}
        reply = {"text": "", "reasoning": "", "truncated": False, "closed": False, "seconds": 1 + step * 7 % 11 / 3}
        events += [
            ("request_sent", {"step": step, "model": "m", "api_url": "", "reserved": usage}),
            ("reply_received", {"step": step, "usage": usage} | reply),
            ("code_started", {"step": step, "thought": "Once more.", "code": f"print({step})", "repairs": []}),
            ("step_finished", {"step": step, "notes": [], "observation": "a line of output\n" * 900}),
        ]
    added = "".join(f"+line {n} of a file that a program has generated\n" for n in range(400))
    patch = "".join(f"diff --git a/f{n} b/f{n}\n--- a/f{n}\n+++ b/f{n}\n@@ -0,0 +1,400 @@\n{added}" for n in range(280))
    assert len(patch) > 5_000_000
    outcome = {"stop_reason": "solved", "verified": True, "solution": patch}
    events += [("patch_saved", {"file": "patches/1.diff"}), ("run_finished", {"outcome": outcome, "seconds": 1500})]
    return write_journal(folder, events)


def report(smith, *arguments):
    done = smith("report", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def report_json(smith, *paths, form="json"):
    return json.loads(report(smith, *paths, "--format", form))
