"""A small task of our own, and what a run of it leaves behind."""

import json
from dataclasses import dataclass
from pathlib import Path

TASK = {
    "task_id": 7,
    "task_definition": "Write a function that doubles a number.",
    "function_definition": "def double(n):",
    "test_list": ["assert double(2) == 4", "assert double(5) == 10"],
}
QUESTION = ("What is six times seven?", "--no-repo")


def block(code):
    return f"```python\n{code}\n```"


RIGHT = block("def double(n):\n    return 2 * n")
HALF_RIGHT = block("def double(n):\n    return n * n")


def task_flags(folder, task=TASK):
    (folder / "task.json").write_text(json.dumps(task))
    return ("--task-file", "task.json")


@dataclass
class RunFolder:
    path: Path

    @property
    def report(self):
        return json.loads((self.path / "report.json").read_text())

    @property
    def events(self):
        """The journal, less a last line that is torn."""
        return [json.loads(line) for line in (self.path / "journal.jsonl").read_bytes().split(b"\n")[:-1]]

    def of_type(self, name):
        return [event for event in self.events if event["type"] == name]
