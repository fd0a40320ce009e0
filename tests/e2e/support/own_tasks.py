"""A repository with a bug and, later in its history, the fix; and rows of `smith eval tasks` for it."""

import json

from support.model_server import ModelServer
from support.repos import commit_all, git, put
from support.runs import block

BUGGY = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b  # LATER_FIX\n"
HIDDEN_TEST = (
    "import unittest\nfrom calc import add\n\n\nclass Calc(unittest.TestCase):\n"
    "    def test_add(self):\n        self.assertEqual(add(2, 3), 5, 'HIDDEN_WORDS')\n"
)


def head_of(repo):
    return git(repo, "rev-parse", "HEAD").stdout.decode().strip()


def make_task(folder, files=None):
    """Gives the row. The repository's HEAD has the fix, and the row's commit is the one before."""
    repo = commit_all(put(folder / "repo", {"calc.py": BUGGY} | (files or {})))
    commit = head_of(repo)
    commit_all(put(repo, {"calc.py": FIXED}))
    put(folder / "hidden", {"test_hidden.py": HIDDEN_TEST})
    return {
        "id": "add",
        "repo": "repo",
        "commit": commit,
        "prompt": "Mend add.",
        "hidden_check": "python3 -m unittest test_hidden",
        "hidden_files": "hidden",
    }


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def steps(*code):
    """A script that gives each run these steps, and then ends it."""
    replies = [*code, "final_answer('done')"]
    return lambda request: block(replies[min(len(request.messages) // 2, len(replies)) - 1])


def evaluate_tasks(smith, script, *flags, data="tasks.jsonl", out="out", code=0):
    with ModelServer(script) as server:
        run = smith("eval", "tasks", "--data", data, "--out", out, *server.flags, *flags)
    assert run.returncode == code, run.stdout + run.stderr
    return run, server
