"""Runs of several steps whose replies depend only on the conversation, so that any process may ask for any of them."""

from support.repos import commit_all, put
from support.runs import HALF_RIGHT, block, task_flags

ROOMY = ("--max-input-tokens", 10**7, "--max-output-tokens", 10**6, "--max-seconds", 3000, "--max-steps", 30)


def by_turn(*steps):
    """A script that gives the first step to a new conversation, the second after one reply, and so on."""
    return lambda request: block(steps[len(request.messages) // 2 - 1])


def function_story(smith):
    """Two attempts. The second builds its answer from the variables and the helper of earlier steps."""
    second = by_turn(
        "seen = [run_tests('def double(n): return n')]\nprint('first' in dir())",
        "def twice(n):\n    return n + n\nseen.append(twice(len(seen)))\nprint(seen)",
        "def double(n):\n    return twice(n)\nprint(len(seen))",
    )

    def script(request):
        # The two attempts begin with the same messages. The second begins with a small output cap.
        if request.cap < 1000 if len(request.messages) == 2 else "first = 1" not in request.text:
            return second(request)
        return block("first = 1\nprint(first)") if len(request.messages) == 2 else HALF_RIGHT

    return script, (*task_flags(smith.folder), *ROOMY)


def repository_story(smith):
    """Edits by a tool, by a command and by the code itself, none of which may be done twice, and a rejected answer."""
    files = {"calc.py": "def add(a, b):\n    return a - b\n", "log.txt": "start\n"}
    files["check.py"] = "import calc, sys\nsys.exit(calc.add(2, 3) != 5)\n"
    repo = commit_all(put(smith.folder / "repo", files))
    script = by_turn(
        "before = open('log.txt').read()\nprint('by code', file=open('log.txt', 'a'), flush=True)",
        "said = run_command('echo by command >> log.txt; sleep 0.03; wc -l < log.txt')\nfinal_answer('too soon')",
        "edit_file('calc.py', 'a - b', 'a + b')\nprint(before, said)",
        "write_file('notes.txt', before + open('log.txt').read())\nfinal_answer('done')",
    )
    return script, ("Fix add.", "--repo", repo, "--check", "python3 -B check.py", *ROOMY)
