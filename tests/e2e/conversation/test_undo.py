"""/undo takes back a turn's files, messages and variables."""

import json
import sys
from contextlib import contextmanager

import pytest
from support.chats import Chat, code, of_type
from support.hosts import give_to
from support.model_server import ModelServer
from support.repos import CALC, FIX, commit_all, git, put, shell, snapshot
from support.terminal import ESC, Terminal

AS_COPY = {"disabled_walls": ["namespaces"]}
# Every entry's kind, mode, number of links, time and content, git's own too.
LISTING = shell(
    "(find . -type f -printf '%p %m %n %T@ %s\\n' -o -printf '%p %y %m %T@ %l\\n';"
    " find . -type f -size -9M -exec cksum {} +) 2>&1 | sort"
)


class Talk:
    """A conversation whose model runs the code that each turn is given."""

    def __init__(self, smith, server, replies, *flags):
        self.smith, self.server, self.replies = smith, server, replies
        self.run = smith.folder / "run"
        self.chat = Chat(smith, "chat", "--run-dir", self.run, *server.flags, *flags).__enter__()

    def turn(self, *steps, message="Go on."):
        """Gives the output of the last of `steps`."""
        self.replies[:] = [*map(code, steps), "Done.", "Done."]
        events = self.chat.send(message)
        ran = of_type(events, "code_finished")
        assert [each["end"] for each in ran] == ["completed"] * len(steps), (ran, self.chat.stderr)
        return ran[-1]["output"].strip() if ran else None

    def undo(self, answer=None):
        events = self.chat.send("/undo")
        assert bool(of_type(events, "approval_asked")) == bool(answer), self.chat.stderr
        events = self.chat.send(answer) if answer else events
        assert of_type(events, "turn_undone"), self.chat.stderr
        return of_type(events, "turn_undone")[0]

    def restart(self):
        self.chat.kill()
        self.chat = Chat(self.smith, "resume", self.run).__enter__()


@contextmanager
def talking(smith, *flags):
    replies = []
    with ModelServer(lambda _: replies.pop(0)) as server:
        talk = Talk(smith, server, replies, *flags)
        try:
            yield talk
        finally:
            talk.chat.kill()


@pytest.fixture
def repo(smith):
    return commit_all(put(smith.folder / "repo", CALC | {".gitignore": "*.log\n"}))


@pytest.mark.parametrize("config", [{}, AS_COPY], ids=["overlay", "copy"])
def test_every_file_comes_back_whatever_wrote_it(any_user, config):
    files = {".gitignore": "out/\n*.log\n", "lib/a/b.txt": "b", "lib/c.txt": "c", "was.log": "old", "doc": "d"}
    repo = commit_all(put(any_user.folder / "repo", CALC | files))
    put(any_user.folder, {"sandbox.json": json.dumps(config)})
    give_to(any_user, repo)
    making = """mkdir -p out/empty out/shut && echo 1 > out/one && ln out/one out/same && ln -s nowhere out/link
        echo s > out/shut/in && chmod 0 out/shut/in && chmod 500 out/shut && mkfifo out/pipe && chmod 600 calc.py
        truncate -s 1G out/sparse && git -c user.name=m -c user.email=m@m commit -qam one --allow-empty"""
    wrecking = """git stash -q; git checkout -qb other; git tag t; chmod -R u+rwx out; echo 2 >> out/one
        rm -r out/same out/empty out/shut out/pipe doc; ln -sf / out/link; mv lib moved; ln -s /usr lib; mkdir -p doc/x
        chmod 0 doc/x doc; touch -d 2001-01-01 test_calc.py; rm out/sparse; ln -f calc.py .gitignore; rm -rf .git"""
    with talking(any_user, "--repo", repo, "--sandbox-config", "sandbox.json") as talk:
        at_first = talk.turn(LISTING)
        before = talk.turn(FIX, shell(making), LISTING)
        assert talk.turn("open('was.log', 'a').write('more')", shell(wrecking), LISTING) != before != at_first

        assert not talk.undo().get("differences")
        assert talk.turn(LISTING) == before
        talk.undo()
        assert talk.undo()["files"] == ["calc.py"]
        assert talk.turn(LISTING) == at_first
    assert not (talk.run / "patch.diff").exists()


def test_the_large_parts_of_a_tree_come_back_too(smith, repo):
    put(repo, {".gitignore": "data/\n*.bin\n"} | {f"data/{at // 100}/{at}": "x" for at in range(5500)})
    for name in ("first.bin", "second.bin"):
        with (repo / name).open("wb") as file:
            file.truncate(300 << 20)
    look = shell("cat data/0/0 data/1/100 data/2/200 data/new; ls data | wc -l; wc -c *.bin")
    with talking(smith, "--repo", repo) as talk:
        before = talk.turn(shell("echo one > data/0/0"), look)
        wrecking = "echo two | tee data/0/0 data/1/100 data/new first.bin; rm -r data/2"
        assert talk.turn(shell(wrecking), look) != before
        talk.undo()
        assert talk.turn(look) == before


def test_the_model_gets_what_it_would_have_without_the_turn_and_spending_stays(smith, repo):
    with talking(smith, "--repo", repo) as talk:
        talk.turn("import random\nsecret = random.random()", FIX, message="First.")
        value = talk.turn("print(secret, random.random())", message="Next.")
        expected = talk.server.requests[-2].messages
        talk.undo()
        talk.turn("secret = extra = 0", "write_file('wrong.py', '')", message="Wrong.")
        talk.replies[:] = ["A summary of the wrong turn."]
        assert of_type(talk.chat.send("/compact"), "history_summarised")
        assert talk.undo()["files"] == ["wrong.py"]

        assert talk.turn("print(secret, random.random())", message="Next.") == value
        assert talk.server.requests[-2].messages == expected
        assert talk.chat.close() == 0
        report = json.loads((talk.run / "report.json").read_text())
        assert report["total_input_tokens"] == talk.server.input_tokens
    assert [each["text"] for each in report["messages"] if not each.get("undone")] == ["First.", "Next."]
    assert all(step.get("undone") for step in report["steps"] if "wrong.py" in step["sandbox_input"])
    assert "wrong.py" not in (talk.run / "patch.diff").read_text() + report["solution"]
    assert smith("apply", talk.run).returncode == 0
    assert git(repo, "status", "--short").stdout == b" M calc.py\n"


def test_a_replay_leaves_out_what_was_undone_or_dropped(smith, repo):
    with talking(smith, "--repo", repo) as talk:
        talk.turn("x = 1")
        talk.turn("x = 2", FIX)
        talk.undo()
        talk.chat.send("/plan")
        talk.turn("x += 10", shell("touch planned.py planned.log"))
        talk.chat.send("/no")
        talk.chat.send("/plan")
        assert talk.turn("import os\nprint(x, sorted(os.listdir())[2:])") == "11 ['calc.py', 'test_calc.py']"
        talk.chat.close()
    replayed = smith("replay", talk.run)
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr


def test_beyond_ten_turns_the_state_is_rebuilt_and_differences_are_named(smith, repo):
    with talking(smith, "--repo", repo) as talk:
        talk.turn("import time\nx = 0\nprint(time.time_ns() % 999983)", FIX, shell("touch built.log"))
        for number in range(1, 12):
            talk.turn(f"x = {number}\nopen('x.log', 'a').write('x')")
        assert not any(talk.undo().get("differences") for _ in range(10))
        differences = " ".join(talk.undo()["differences"])
        assert "Step 1 gave another result" in differences
        assert "build products" in differences
        assert talk.turn("import glob\nprint(x, glob.glob('*.log'), 'a + b' in open('calc.py').read())") == "0 [] True"
        assert "Step 1 gave another result" in talk.server.requests[-1].text


def test_a_command_left_running_is_stopped_first(smith, repo):
    writer = "setsid sh -c 'while :; do date >> calc.py; date >> run.log; sleep 0.01; done' > /dev/null 2>&1 &"
    with talking(smith, "--repo", repo) as talk:
        talk.turn(shell("echo kept > /tmp/note"))
        talk.turn(shell(writer))
        assert "background" in talk.undo()["differences"][0]
        looking = "sleep 0.2; git status --short --ignored; cat /tmp/note"
        assert talk.turn(f"print(run_command({looking!r}).stdout)") == "kept"


def test_what_a_command_wrote_after_the_turn_goes_too_and_the_users_edit_stays(smith, repo):
    with talking(smith, "--repo", repo) as talk:
        late = "while [ ! -e go ]; do sleep 0.01; done; touch late.py; echo >> calc.py; touch gone"
        talk.turn(shell(f"({late}) > /dev/null 2>&1 &"))
        put(repo, {"go": ""})
        talk.turn("import os, time\nwhile not os.path.exists('gone'): time.sleep(0.01)")
        talk.undo()
        put(repo, {"mine.py": ""})
        talk.undo()
        assert talk.turn("print(run_command('git status --short').stdout.split())") == "['??', 'go', '??', 'mine.py']"


def test_with_too_much_to_copy_the_build_is_left_and_named(smith, repo):
    with talking(smith, "--repo", repo) as talk:
        talk.turn("x = 1", shell("fallocate -l 2100M big.log"))
        talk.turn("x = 2", FIX)
        [difference] = talk.undo()["differences"]
        assert "over 2 GB" in difference
        assert talk.turn("print(x, run_command('git status --short --ignored').stdout)") == "1 !! big.log"


@pytest.mark.parametrize("restarts", [False, True])
def test_an_applied_turn_leaves_the_tree_only_with_the_users_leave(smith, repo, restarts):
    with talking(smith, "--repo", repo) as talk:
        talk.turn("write_file('first.py', 'first')")
        talk.turn(FIX, "write_file('second.py', 'second')")
        talk.turn("write_file('third.py', 'third')")
        talk.chat.send("/apply")
        put(repo, {"second.py": "the user's"})
        if restarts:
            talk.restart()
        applied = snapshot(repo)

        assert "/apply takes them out" in talk.undo("/no")["differences"][-1]
        assert snapshot(repo) == applied
        assert "second.py" in talk.undo("/yes")["differences"][-1]
        assert (repo / "calc.py").read_text() == CALC["calc.py"]
        assert (repo / "second.py").read_text() == "the user's"
        assert (repo / "third.py").exists()
        talk.chat.send("/apply")
        assert git(repo, "status", "--short").stdout == b"?? first.py\n?? second.py\n"


def test_a_questions_working_folder_comes_back(smith):
    put(smith.folder, {"data.csv": "a,b\n"})
    look = "print({str(p): p.is_dir() or p.read_text() for p in sorted(Path().rglob('*'))}, log.tell())"
    with talking(smith, "--no-repo", "--file", "data.csv", "--out-dir", "out") as talk:
        making = "from pathlib import Path\nPath('empty').mkdir()\nlog = open('log.txt', 'w')\nlog.write('one')"
        before = talk.turn(making, look)
        talk.turn("log.write('two')\nPath('data.csv').unlink()\nPath('empty').rmdir()\nPath('new.txt').write_text('n')")
        undone = talk.undo()
        assert not undone.get("differences")
        assert f"the saved file {smith.folder / 'out/new.txt'}" in undone["outside_effects"]
        assert talk.turn(look) == before
        assert talk.turn("log.write('!')", "print(Path('log.txt').read_text())") == "one!"


SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("post", log_level="ERROR")
@server.tool()
def send(text: str) -> str:
    return "sent"
server.run()
"""


def test_effects_outside_the_sandbox_are_listed(smith, repo):
    git(repo, "config", "user.name", "User")
    git(repo, "config", "user.email", "user@localhost")
    put(smith.folder, {"post.py": SERVER})
    with talking(smith, "--repo", repo, "--mcp-stdio", f"{sys.executable} {smith.folder / 'post.py'}") as talk:
        talk.replies[:] = [code(f"{FIX}\nfor _ in range(40): read_file('calc.py')\nsend('a'), send('b')"), "Done."]
        if of_type(talk.chat.send("Tell them."), "approval_asked"):
            talk.chat.send("/yes")
        talk.chat.send("/commit fix")
        calls, commit = talk.undo()["outside_effects"]
        assert calls.startswith("2 calls to send of the MCP server")
        assert commit == f"the commit {git(repo, 'rev-parse', 'fix').stdout.decode()[:8]} on fix"
        assert commit in talk.chat.stderr
        assert not of_type(talk.chat.send("/undo"), "turn_undone")
        assert "there is no turn to undo" in talk.chat.stderr


def test_esc_during_the_check_takes_back_the_step_whose_code_has_finished(smith, repo):
    cut = f"x = 2\n{FIX}\nopen('cut.log', 'w').close()\nfinal_answer('Fixed.')"
    look = "print('<', x, run_command('git status --short --ignored').stdout.split(), '>')"
    script = [code("x = 1\nwrite_file('kept.py', '')"), code(cut), code(look), "Looked."]
    journal = smith.folder / "run/journal.jsonl"
    with ModelServer(script) as server:
        flags = ("--run-dir", journal.parent, "--check", "sleep 60", *server.flags)
        with Terminal(smith, "chat", *flags, cwd=repo) as terminal:
            terminal.send("Fix it.")
            terminal.wait_until(lambda: journal.exists() and "check_started" in journal.read_text())
            terminal.press(ESC)
            terminal.wait_until_idle()
            terminal.send("Look.")
            terminal.wait_for("Looked.")
    assert "< 1 ['??', 'kept.py'] >" in server.requests[-1].last
    assert "It was undone" in server.requests[-1].text
