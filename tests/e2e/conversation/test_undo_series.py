"""Any series of turns, undos, applies, edits by the user and kills leaves what a simple model of it predicts.

SMITH_UNDO_SEEDS=100 runs more series, and SMITH_UNDO_SEEDS=40-60 a range of them.
"""

import copy
import json
import os
import random
import re
import shutil
import time
from dataclasses import dataclass, field

import pytest
from support.chats import Chat, code, of_type
from support.model_server import ModelServer, Stall
from support.repos import commit_all, git, put, shell

FIRST, _, LAST = os.environ.get("SMITH_UNDO_SEEDS", "3").rpartition("-")
OPERATIONS = 16
KEPT_TURNS = 10

# The model changes two lines of each shared file, and the user a third. They lie far enough apart to merge.
SHARED = ("a.txt", "pkg/b.txt")
MODEL_LINES, USER_LINE = (0, 10), 20
MODEL_FILES = ("new.txt", "pkg/tool.sh", "deep/er/c.txt", "old.txt")
USER_FILES = ("notes.txt", "pkg/mine.txt")

LOOK = """
import json, os, subprocess
found = {}
for parent, folders, files in os.walk("."):
    folders[:] = [name for name in folders if name != ".git"]
    for path in (os.path.join(parent, name)[2:] for name in files + folders):
        if os.path.islink(path):
            found[path] = "link " + os.readlink(path)
        elif os.path.isfile(path):
            found[path] = ("x " if os.stat(path).st_mode & 0o100 else "- ") + open(path).read()
        elif path.startswith("empty"):
            found[path] = "folder"
for tag in subprocess.run(["git", "tag"], capture_output=True, text=True).stdout.split():
    found["tag " + tag] = "tag"
print(json.dumps({path: text for path, text in found.items() if path not in ("look.py", ".gitignore")}))
"""
REPORT = (
    "print('STATE', run_command('python3 look.py').stdout.strip())\n"
    "print('VARIABLES', json.dumps({'items': items, 'last': last, 'next': copy.copy(counter).__next__()}))"
)
FIRST_VARIABLES = (
    "import copy, json\ntry:\n    items\nexcept NameError:\n    items, last, counter = [], None, iter(range(999))\n"
)


@dataclass
class State:
    """All that an undo takes back. A file's key is its path, and a shared line's is its path and its number."""

    files: dict = field(default_factory=lambda: {"old.txt": "- old"})
    from_python: dict = field(default_factory=dict)  # Outside the patch. Running the steps again brings them back.
    from_commands: dict = field(default_factory=dict)  # Outside the patch, and lost in a rebuild.
    items: list = field(default_factory=list)
    last: str | None = None
    messages: list = field(default_factory=list)


@dataclass
class Turn:
    before: State
    is_kept: bool = True
    is_applied: bool = False


def files_of(ours, theirs):
    parts = ours | theirs
    files = {key: value for key, value in parts.items() if isinstance(key, str)}
    for path in SHARED:
        files[path] = "- " + "".join(parts.get((path, at), f"line {at}") + "\n" for at in range(21))
    return files


def files_in(folder):
    found = {}
    for path in folder.rglob("*"):
        name = str(path.relative_to(folder))
        if name.startswith(".git") or name == "look.py":
            continue
        if path.is_symlink():
            found[name] = f"link {os.readlink(path)}"
        elif path.is_file():
            found[name] = ("x " if path.stat().st_mode & 0o100 else "- ") + path.read_text()
    return found


def pattern_for(at):
    return f"{at + 1}s/.*/{{}}/"


class Series:
    """Does each operation to smith and to the model, and compares them."""

    def __init__(self, smith, seed, server, replies):
        self.smith, self.server, self.replies = smith, server, replies
        self.random = random.Random(seed)
        self.state, self.turns = State(), []
        self.applied, self.users = dict(self.state.files), {}
        self.names = (f"w{number}w" for number in range(10_000))
        self.repo, self.run = smith.folder / "repo", smith.folder / "run"
        files = {path: text[2:] for path, text in files_of(self.applied, {}).items()}
        commit_all(put(self.repo, files | {"look.py": LOOK, ".gitignore": "*.log\nbuild/\n"}))
        walls = {"disabled_walls": ["namespaces"] if seed % 3 == 2 else []}  # With none, the workspace is a copy.
        put(smith.folder, {"sandbox.json": json.dumps(walls)})
        flags = ("--repo", self.repo, "--run-dir", self.run, "--sandbox-config", "sandbox.json", *server.flags)
        self.chat = Chat(smith, "chat", *flags).__enter__()

    def change(self):
        """Makes a random change to the model's state, and gives code that does the same."""
        state, name, choose = self.state, next(self.names), self.random.choice
        path = choose(MODEL_FILES)
        parent = f"mkdir -p $(dirname {path}) && rm -f {path}"
        match choose(("line", "line", "tool", "python", "script", "link", "remove", "log", "build", "git", "variable")):
            case "line":
                path, at = choose(SHARED), choose(MODEL_LINES)
                state.files[path, at] = name
                return shell(f"sed -i '{pattern_for(at).format(name)}' {path}")
            case "tool":
                state.files[path] = f"- {name}"
                return f"{shell(parent)}\nwrite_file({path!r}, {name!r})"
            case "python":
                state.files["py.txt"] = state.files.get("py.txt", "- ") + name
                return f"with open('py.txt', 'a') as file: file.write({name!r})"
            case "script":
                state.files[path] = f"x {name}"
                return shell(f"{parent} && printf {name} > {path} && chmod +x {path}")
            case "link":
                state.files[path] = f"link {name}"
                return shell(f"{parent} && ln -s {name} {path}")
            case "remove":
                state.files.pop(path, None)
                return shell(f"rm -f {path}")
            case "log":
                state.from_python["py.log"] = state.from_python.get("py.log", "- ") + name
                return f"with open('py.log', 'a') as file: file.write({name!r})"
            case "build":
                state.from_commands |= {"build/out": f"- {name}", f"empty-{name}": "folder"}
                return shell(f"rm -rf build; mkdir build empty-{name} && printf {name} > build/out")
            case "git":
                state.from_commands[f"tag {name}"] = "tag"
                return shell(f"git tag {name}")
        state.items.append(name)
        state.last = name
        return f"items.append({name!r})\nlast = {name!r}\nnext(counter)"

    def begin_turn(self, steps):
        """Scripts a turn that first reports all that it finds. Gives its message, and a function that checks that."""
        before, asked = copy.deepcopy(self.state), len(self.server.requests)
        self.turns.append(Turn(before))
        for old in self.turns[:-KEPT_TURNS]:
            old.is_kept = False
        message = f"m{next(self.names)}"
        self.state.messages.append(message)
        changes = ["\n".join(self.change() for _ in range(self.random.randint(1, 3))) for _ in range(steps)]
        self.replies[:] = map(code, [f"{FIRST_VARIABLES}{REPORT}  # {len(self.server.requests)}", *changes])

        def check():
            first, second = self.server.requests[asked : asked + 2]
            assert sorted(set(re.findall(r"mw\d+w", first.text))) == sorted([*before.messages, message])
            files, variables = (
                json.loads(re.search(f"{label} (.*)", second.last)[1]) for label in ("STATE", "VARIABLES")
            )
            assert files == files_of(before.files, self.users) | before.from_python | before.from_commands
            assert variables == {"items": before.items, "last": before.last, "next": len(before.items)}

        return message, check

    def turn(self):
        message, check = self.begin_turn(self.random.randint(0, 2))
        self.replies.append(code("final_answer('Done.')"))
        self.replies.append(code("final_answer('Done, really.')"))
        assert of_type(self.chat.send(message), "run_finished"), self.chat.stderr
        check()

    def plan(self):
        self.chat.send("/plan")
        self.turn()
        if self.chat.events[-1]["type"] == "approval_asked":
            self.chat.send("/no")
        self.chat.send("/plan")
        before = copy.deepcopy(self.turns[-1].before)
        self.state.files, self.state.from_python = before.files, before.from_python
        self.state.from_commands = before.from_commands

    def killed_turn(self):
        """Its finished steps stand. A step that was cut short leaves nothing."""
        message, check = self.begin_turn(1)
        in_code = self.random.random() < 0.5
        cut = "items.append('cut')\nopen('py.log', 'a').write('cut')\n" + shell("echo cut > a.txt; sleep 60")
        self.replies.append(code(cut) if in_code else Stall())
        self.server.stalled.clear()
        self.chat.write(message)
        if in_code:
            while "sleep 60" not in self.chat.wait(("tool_called",))[-1]["arguments"]:
                pass
        else:
            assert self.server.stalled.wait(120)
        check()
        self.restart()

    def restart(self):
        self.chat.kill()
        if not self.state.messages and not of_type(self.journal(), "user_message"):
            shutil.rmtree(self.run)
            self.chat = Chat(self.smith, *self.chat.process.args[1:-1]).__enter__()
            return
        self.chat = Chat(self.smith, "resume", self.run).__enter__()
        self.forget_checkpoints()

    def forget_checkpoints(self):
        self.state.from_commands = {}
        for turn in self.turns:
            turn.is_kept, turn.before.from_commands = False, {}

    def journal(self):
        return [json.loads(line) for line in (self.run / "journal.jsonl").read_text().split("\n")[:-1]]

    def undo(self):
        events = self.chat.send("/undo")
        if not self.turns:
            assert not of_type(events, "turn_undone")
            return
        turn = self.turns[-1]
        keys = turn.before.files.keys() | self.state.files.keys()
        changed = [key for key in keys if turn.before.files.get(key) != self.state.files.get(key)]
        if of_type(events, "approval_asked"):
            assert turn.is_applied
            assert changed
            events = self.chat.send("/yes")
        if turn.is_applied:
            self.applied = {key: value for key, value in self.applied.items() if key not in changed}
            self.applied |= {key: turn.before.files[key] for key in changed if key in turn.before.files}
        [undone] = of_type(events, "turn_undone") or pytest.fail(self.chat.stderr)
        assert undone["message"] == self.state.messages[-1]
        assert bool(undone.get("differences")) != turn.is_kept, undone
        self.take_back_turn()

    def take_back_turn(self):
        turn = self.turns.pop()
        self.state = turn.before
        if not turn.is_kept:
            self.forget_checkpoints()

    def killed_undo(self):
        """It happens wholly or not at all."""
        if not self.turns or self.turns[-1].is_applied:
            return
        undos = len(of_type(self.journal(), "turn_undone"))
        self.chat.write("/undo")
        time.sleep(self.random.random() * 0.2)
        self.chat.kill()
        if len(of_type(self.journal(), "turn_undone")) > undos:
            self.take_back_turn()
        self.restart()

    def apply(self):
        if of_type(self.chat.send("/apply"), "approval_asked"):
            self.chat.send("/yes")
        self.applied = dict(self.state.files)
        for turn in self.turns:
            turn.is_applied = True

    def user_edit(self):
        name = next(self.names)
        path = self.random.choice(SHARED + USER_FILES)
        if path in SHARED:
            self.users[path, USER_LINE] = name
        elif self.users.pop(path, None) and self.random.random() < 0.5:
            (self.repo / path).unlink()
            return
        else:
            self.users[path] = f"- {name}"
        put(self.repo, {path: files_of(self.applied, self.users)[path][2:]})

    def compact(self):
        self.replies[:] = ["A summary."]
        self.chat.send("/compact")

    def check_tree(self):
        assert files_in(self.repo) == files_of(self.applied, self.users), self.chat.stderr

    def check_patch(self):
        """The saved patch, on top of the user's tree, gives the model's files."""
        patched = shutil.copytree(self.repo, self.smith.folder / "patched", symlinks=True)
        if (self.run / "patch.diff").exists():
            git(patched, "apply", self.run / "patch.diff")
        assert files_in(patched) == files_of(self.state.files, self.users)


WEIGHTS = {
    Series.turn: 10,
    Series.undo: 8,
    Series.apply: 3,
    Series.user_edit: 4,
    Series.restart: 1,
    Series.killed_turn: 1,
    Series.killed_undo: 1,
    Series.plan: 1,
    Series.compact: 1,
}


@pytest.mark.parametrize("seed", range(int(FIRST or 0), int(LAST)))
def test_a_series_leaves_what_the_model_predicts(smith, seed):
    replies = []
    with ModelServer(lambda _: replies.pop(0)) as server:
        series = Series(smith, seed, server, replies)
        try:
            for operation in series.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=OPERATIONS):
                print(operation.__name__)
                operation(series)
                series.check_tree()
            series.turn()
            series.check_patch()
        finally:
            series.chat.kill()
