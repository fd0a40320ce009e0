"""How a conversation's work reaches the user's tree, and how the user's edits reach the conversation."""

import contextlib
import json
import os
import shutil

import pytest
from support.chats import Chat, code, of_type
from support.model_server import ModelServer, Stall
from support.repos import CALC, CHECK, FIX, commit_all, git, put, shell, snapshot, work

pytest_plugins = "support.repo_fixtures"

LINES = "".join(f"line {number}\n" for number in range(20))
IDENTITY = "[user]\nname = Ada\nemail = ada@example.org\n"


def lines(**changed):
    """`LINES`, where l3="x" replaces the text of line 3."""
    return "".join(changed.get(f"l{number}", f"line {number}") + "\n" for number in range(20))


def change_line(number, text):
    return shell(f"sed -i '{number + 1}s/.*/{text}/' notes.txt")


class Talk:
    """A conversation about a small repository, whose model does what each turn is given."""

    def __init__(self, smith, server, replies):
        self.smith, self.server, self.replies = smith, server, replies
        self.run = smith.folder / "run"
        put(smith.folder, {".gitconfig": IDENTITY})
        files = CALC | {"notes.txt": LINES, "other": "other\n", "picture": b"\0old", ".gitignore": "*.local\n"}
        self.repo = commit_all(put(smith.folder / "repo", files))
        self.chat = None

    def begin(self, *flags):
        flags = ("--repo", self.repo, "--run-dir", self.run, *self.server.flags, *flags)
        self.chat = Chat(self.smith, "chat", *flags).__enter__()

    def resume(self):
        self.chat = Chat(self.smith, "resume", self.run).__enter__()

    def turn(self, step, summary="Done."):
        """Gives the turn's events. `told` is then the message as the model got it, and `seen` the step's output."""
        asked = len(self.server.requests)
        self.replies[:] = [code(step), code(f"final_answer({summary!r})"), "I cannot."]
        events = self.chat.send("Go on.")
        assert of_type(events, "run_finished"), self.chat.stderr
        self.told, self.seen = (request.last for request in self.server.requests[asked : asked + 2])
        return events

    def done(self, command):
        [applied] = of_type(self.chat.send(command), "patch_applied") or pytest.fail(self.chat.stderr)
        return applied

    def refused(self, command):
        """Gives what the user is told. Nothing of theirs has changed."""
        before, said = self.users_state(), len(self.chat.stderr)
        assert not of_type(self.chat.send(command), "patch_applied")
        assert self.users_state() == before
        return self.chat.stderr[said:]

    def users_state(self):
        return snapshot(self.repo, with_git=False), self.git("for-each-ref"), self.git("ls-files", "--stage")

    def git(self, *args):
        return git(self.repo, *args, text=True).stdout

    def text(self, name="notes.txt"):
        return (self.repo / name).read_text()


@contextlib.contextmanager
def talking(smith):
    replies = []

    def next_reply(_):
        """A function among the replies is what the user does while the model thinks."""
        while callable(replies[0]):
            replies.pop(0)()
        return replies.pop(0)

    with ModelServer(next_reply) as server:
        talk = Talk(smith, server, replies)
        try:
            yield talk
        finally:
            if talk.chat:
                talk.chat.kill()


@pytest.fixture
def talk(smith):
    with talking(smith) as talk:
        yield talk


@pytest.fixture
def tiered_talk(tiered):
    with talking(tiered) as talk:
        yield talk


def test_each_apply_writes_what_is_new_and_the_conversation_goes_on(tiered_talk):
    talk = tiered_talk
    talk.begin(*CHECK)
    talk.turn(f"kept = 41\n{FIX}\n{shell('rm other; mkdir new; echo a > new/a')}")
    first = talk.done("/apply")
    assert (first["files"], first.get("doubt", "")) == (["calc.py", "new/a", "other"], "")
    assert "a + b" in talk.text("calc.py")
    assert not (talk.run / "patch.diff").exists()
    assert "no pending changes" in talk.refused("/apply")
    assert "nothing to apply" in talk.smith("apply", talk.run).stderr

    events = talk.turn(f"print(kept + 1)\n{shell('rm -r new; echo back > other')}")
    assert not of_type(events, "tree_changed")
    assert "has applied your changes" in talk.told
    assert "42" in talk.seen
    assert json.loads((talk.run / "report.json").read_text())["repository"]["baseline"]["passed"]
    assert talk.done("/apply")["files"] == ["new/a", "other"]
    assert talk.git("status", "--porcelain") == " M calc.py\n M other\n"


def test_the_model_may_rewrite_its_applied_changes_but_not_the_users(talk):
    put(talk.repo, {"other": "mine\n"})
    talk.begin()
    talk.turn(f"{change_line(2, 'one')}\n{shell('echo ours >> other; echo ours > new')}")
    talk.done("/apply")
    talk.turn(f"{change_line(2, 'two')}\n{shell('rm new; git checkout other')}")
    assert "undoes the user's uncommitted work in other." in talk.server.requests[-1].last


def test_a_new_secret_in_a_large_ignored_folder_is_hidden(talk):
    put(talk.repo, {f"big.local/{number}": "" for number in range(5100)})
    talk.begin()
    put(talk.repo, {"big.local/.env": "hunter2", "big.local/.aws/deep/key": "hunter2", "big.local/new": "shown"})
    talk.turn(shell("grep -rh . big.local"))
    assert "shown" in talk.seen
    assert "hunter2" not in talk.seen


def test_a_secret_that_appears_there_during_a_turn_is_hidden_from_the_next_step_and_the_check(talk):
    put(talk.repo, {f"big.local/{number}": "" for number in range(5100)} | {"big.local/deep/.npmrc": "audit=false"})
    talk.begin("--check", "test -e other || { grep -rh . big.local; false; }")
    look = code(shell("grep -rh . big.local"))
    talk.replies[:] = [
        look,
        lambda: put(talk.repo, {"big.local/deep/.npmrc": "_authToken=hunter2"}),
        look,
        lambda: put(
            talk.repo, {"big.local/new/.env": "hunter2", "big.local/.aws/a": "hunter2", "big.local/0": "shown"}
        ),
        look,
        lambda: put(talk.repo, {"big.local/.aws/b": "hunter2"}),
        code(shell("rm other") + "\nfinal_answer('Done.')"),
        "I cannot.",
    ]
    talk.chat.send("Go on.")
    seen = [request.last for request in talk.server.requests[1:]]
    assert "audit=false" in seen[0]
    assert ["shown" in text for text in seen] == [False, False, True, True]
    assert "hunter2" not in "".join(seen)


def test_edits_to_ignored_files_are_merged_or_shown_as_a_conflict(tiered_talk):
    talk = tiered_talk
    names = ["apart.local", "both.local", "gone.local", "same.local", "yours.local"]
    put(talk.repo, dict.fromkeys(names, LINES))
    talk.begin()
    talk.turn(shell("sed -i 3s/.*/ours/ apart.local both.local same.local; rm gone.local; echo ours > new.local"))
    put(talk.repo, dict.fromkeys([*names, "new.local"], lines(l2="mine")))
    put(talk.repo, {"apart.local": lines(l15="mine"), "same.local": lines(l2="ours")})

    events = talk.turn("print(open('apart.local').read() + open('both.local').read())")
    assert lines(l2="ours", l15="mine") + lines(l2="mine").strip() in talk.seen
    [warning] = [event["text"] for event in of_type(events, "warning") if "conflict" in event["text"]]
    for told in (warning, talk.told):
        assert ": both.local, gone.local, new.local." in told
    assert (talk.run / "replaced/both.local").read_text() == lines(l2="ours")
    assert not (talk.run / "patch.diff").exists()
    assert not [event for event in of_type(talk.turn("pass"), "warning") if "conflict" in event["text"]]


def test_the_set_ups_changes_merge_with_the_users(talk):
    talk.begin("--setup", "sed -i 's/line 9/set up/' notes.txt; echo made > made.local", "--check", "cat made.local")
    put(talk.repo, {"notes.txt": lines(l15="mine")})
    [ended] = of_type(talk.turn(change_line(2, "ours")), "run_finished")
    assert ended["outcome"]["verified"]
    talk.done("/apply")
    assert talk.text() == lines(l2="ours", l9="set up", l15="mine")
    talk.turn(change_line(4, "more"))
    talk.chat.kill()
    talk.resume()
    assert talk.done("/apply").get("doubt", "") == ""
    assert talk.text() == lines(l2="ours", l4="more", l9="set up", l15="mine")


def test_edits_are_merged_in_and_secrets_stay_hidden(tiered_talk):
    talk = tiered_talk
    talk.begin()
    talk.turn(change_line(2, "ours"))
    secrets = {".env": "KEY=hunter2\n", "sub/.npmrc": "//r/:_authToken=hunter2hunter2\n", ".aws/x": "hunter2"}
    put(talk.repo, {"notes.txt": lines(l15="mine"), "sub/new.txt": "new\n", "a.local": "ignored\n"} | secrets)
    (talk.repo / "other").unlink()
    (talk.repo / "calc.py").chmod(0o755)

    events = talk.turn(shell("grep -rh -e hunter -e ours -e mine -e '^new' -e '^ignored' . --exclude-dir=.git; ls -F"))
    [changed] = of_type(events, "tree_changed")
    assert changed["files"] == ["calc.py", "notes.txt", "other", "sub/new.txt"]
    assert "calc.py, notes.txt, other, sub/new.txt" in talk.told
    seen = set(talk.seen.split())
    assert {"ours", "mine", "new", "ignored", "calc.py*"} <= seen
    assert "other" not in seen
    assert "hunter2" not in talk.server.requests[-1].text

    applied = talk.done("/apply")
    assert (applied["files"], applied["doubt"]) == (["notes.txt"], "there is no check")
    assert "not verified" in talk.chat.stderr
    assert talk.text() == lines(l2="ours", l15="mine")


def test_the_model_sees_new_commits_and_branches_but_no_committed_secret(tiered_talk):
    talk = tiered_talk
    talk.begin()
    talk.turn(f"{change_line(2, 'ours')}\n{shell('git commit -qam its-own')}")
    talk.git("switch", "-qc", "feature")
    commit_all(put(talk.repo, {"other": "on the branch\n", ".env": "KEY=hunter2\n"}))
    talk.turn(
        shell("git branch --show-current; git rev-parse HEAD; git status --porcelain; git log -p; git show HEAD:.env")
    )
    assert "the branch feature" in talk.told
    assert f"feature\n{talk.git('rev-parse', 'HEAD')} M notes.txt\ncommit" in talk.seen
    assert "+on the branch" in talk.seen
    assert "hunter2" not in talk.server.requests[-1].text
    assert talk.done("/apply")["files"] == ["notes.txt"]


def test_a_verdict_is_about_the_tree_as_it_is(talk):
    talk.begin(*CHECK)
    talk.turn(FIX)
    put(talk.repo, {"test_calc.py": CALC["test_calc.py"].replace("5)", "6)")})
    [checked] = of_type(talk.chat.send("/check"), "check_finished")
    assert checked["state"] == "failed"
    assert talk.smith("apply", talk.run).returncode == 2

    put(talk.repo, CALC)
    assert of_type(talk.chat.send("/check"), "check_finished")[-1]["state"] == "passed"
    put(talk.repo, {"other": "edited after the check\n"})
    assert "has not run" in talk.done("/apply")["doubt"]


def test_a_conflict_overwrites_neither_side_and_can_be_resolved(talk):
    talk.begin()
    changes = "printf '\\0ours' > picture; rm other; mkdir docs; echo ours > docs/a"
    talk.turn(f"{change_line(2, 'ours')}\n{shell(changes)}")
    pending = (talk.run / "patch.diff").read_bytes()
    put(talk.repo, {"notes.txt": lines(l2="mine"), "picture": b"\0mine", "other": "mine\n", "docs": "mine\n"})
    assert "conflict in docs, notes.txt, other, picture" in talk.refused("/apply")
    assert (talk.run / "patch.diff").read_bytes() == pending

    events = talk.turn(shell("cat notes.txt other docs docs.smith-conflict/a; cat picture picture.* | tr -d '\\0'"))
    assert of_type(events, "tree_changed")[0]["conflicts"] == ["docs", "notes.txt", "other", "picture"]
    assert "conflict with your changes" in talk.told
    assert "smith's version\nours\n=======\nmine\n>>>>>>>" in talk.seen
    assert "the user's version\nmine\nours\nmineours" in talk.seen
    assert "conflict" in talk.refused("/commit")
    assert talk.smith("apply", talk.run).returncode == 2

    talk.turn(f"write_file('notes.txt', {lines(l2='both')!r})\n{shell('rm -r other *.smith-conflict')}")
    assert talk.done("/apply")["files"] == ["notes.txt", "other"]
    assert (talk.text(), talk.text("picture")) == (lines(l2="both"), "\0mine")


def test_taking_ones_edit_back_ends_a_conflict(talk):
    talk.begin()
    talk.turn(change_line(2, "ours"))
    put(talk.repo, {"notes.txt": lines(l2="mine")})
    talk.turn("pass")
    put(talk.repo, {"notes.txt": LINES})
    talk.done("/apply")
    assert talk.text() == lines(l2="ours")


def test_an_undo_ends_a_conflict_and_keeps_the_users_edits(talk):
    talk.begin()
    talk.turn(f"{change_line(2, 'ours')}\n{shell('echo ours > picture')}")
    put(talk.repo, {"notes.txt": lines(l2="mine"), "picture": b"\0mine"})
    assert of_type(talk.chat.send("/undo"), "turn_undone"), talk.chat.stderr
    assert not (talk.run / "patch.diff").exists()
    talk.turn(shell("grep -a -e ours -e mine *"))
    assert "edits: notes.txt, picture." in talk.told
    assert "conflict" not in talk.told
    assert "notes.txt:mine" in talk.seen
    assert "ours" not in talk.seen


def test_a_commit_holds_our_changes_and_none_of_the_users(talk):
    talk.begin(*CHECK)
    talk.turn(FIX, "Make add() add.")
    talk.done("/apply")
    talk.turn(change_line(2, "ours"), "Note it.")
    put(talk.repo, {"notes.txt": lines(l10="staged"), "other": "staged\n"})
    talk.git("add", "notes.txt", "other")
    put(talk.repo, {"notes.txt": lines(l10="staged", l18="unstaged"), "untracked": "mine\n"})

    talk.chat.send("/check")
    before = talk.users_state()
    assert talk.done("/commit side")["files"] == ["calc.py", "notes.txt"]
    assert "the commit does not have: notes.txt, other, untracked\n" in talk.chat.stderr
    assert talk.users_state()[::2] == before[::2]
    assert "side already exists" in talk.refused("/commit side")

    assert talk.done("/commit")["commit"] == talk.git("rev-parse", "HEAD").strip()
    assert talk.git("log", "-1", "--format=%an|%B") == "Ada|Make add() add\n\nNote it.\n\n"
    assert talk.git("diff", "side", "HEAD") == ""
    assert talk.git("show", "HEAD:notes.txt") == lines(l2="ours")
    assert talk.git("show", ":notes.txt") == lines(l2="ours", l10="staged")
    assert talk.text() == lines(l2="ours", l10="staged", l18="unstaged")
    assert talk.git("status", "--porcelain") == "MM notes.txt\nM  other\n?? untracked\n"
    assert "no changes" in talk.refused("/commit")

    talk.turn(f"{shell('git log -1 --format=%s')}\n{change_line(18, 'ours')}", "Go further.")
    assert "Make add() add" in talk.seen
    assert "uncommitted work in notes.txt" in talk.refused("/commit")


def test_a_changed_hook_is_asked_about_and_never_run(talk):
    put(talk.repo, {"hooks/reference-transaction": "#!/bin/sh\n", "clean.sh": "cat\n"})
    (talk.repo / "hooks/reference-transaction").chmod(0o755)
    commit_all(put(talk.repo, {".gitattributes": "other filter=tidy\n"}))
    talk.git("config", "core.hooksPath", "hooks")
    talk.git("config", "filter.tidy.clean", "sh clean.sh")
    talk.begin()
    ran = talk.smith.folder / "ran"
    talk.turn(f"for name in ('hooks/reference-transaction', 'clean.sh'): open(name, 'a').write('touch {ran}\\n')")

    [asked] = of_type(talk.chat.send("/commit"), "approval_asked")
    assert "git hook" in asked["request"]["detail"]
    assert "still pending" in talk.refused("/no")
    talk.chat.send("/commit")
    assert talk.done("/yes")["commit"]
    assert not ran.exists()


def test_a_restart_merges_what_happened_meanwhile(tiered_talk):
    talk = tiered_talk
    talk.begin()
    talk.turn(f"first = open('other').read()\n{shell('echo changed > other')}")
    talk.done("/apply")
    talk.turn(change_line(2, "ours"))
    talk.chat.kill()
    put(talk.repo, {"notes.txt": lines(l15="mine"), "added": "mine\n"})
    (talk.repo / "picture").unlink()

    talk.resume()
    talk.turn("print(first, open('other').read())")
    assert "edits: added, notes.txt, picture." in talk.told
    assert "other\n changed" in talk.seen
    assert talk.done("/commit")["files"] == ["notes.txt", "other"]
    assert talk.text() == lines(l2="ours", l15="mine")


def test_after_a_restart_an_edit_is_known_by_the_content_and_not_by_the_time(talk):
    talk.begin(*CHECK)
    talk.turn(FIX)
    talk.chat.kill()
    for name in ("calc.py", "other", "picture"):
        os.utime(talk.repo / name, (1, 1))
    talk.resume()
    assert not of_type(talk.chat.events, "tree_changed")
    assert talk.done("/apply").get("doubt", "") == ""

    talk.chat.kill()
    put(talk.repo, {"other": "OTHER\n"})
    os.utime(talk.repo / "other", (1, 1))
    (talk.repo / "notes.txt").chmod(0o755)
    talk.resume()
    talk.turn("pass")
    assert "edits: notes.txt, other." in talk.told


def test_smith_apply_works_on_what_is_pending(talk):
    talk.begin()
    talk.turn(change_line(2, "one"), "Change line 2.")
    talk.done("/apply")
    assert talk.smith("apply", talk.run, "--reverse").returncode == 0
    assert talk.text() == LINES
    put(talk.repo, {"notes.txt": lines(l2="one")})
    talk.turn(change_line(2, "two"), "Change it again.")
    assert talk.smith("apply", talk.run, "--branch", "side").returncode == 0
    assert talk.git("log", "-1", "--format=%B", "side") == "Change line 2\n\nChange it again.\n\n"
    assert talk.smith("apply", talk.run).returncode == 0

    # An edit to the lines that were applied is no conflict.
    put(talk.repo, {"notes.txt": lines(l2="two, and mine")})
    talk.replies[:] = [code(change_line(9, "three")), Stall()]
    talk.chat.write("Go on.")
    assert talk.server.stalled.wait(120)
    talk.chat.kill()
    assert "unfinished" in talk.smith("apply", talk.run).stderr
    assert talk.smith("apply", talk.run, "--force").returncode == 0
    assert talk.text() == lines(l2="two, and mine", l9="three")


def test_an_apply_that_is_killed_is_finished_after_a_restart(talk):
    names = [f"part{number:03}" for number in range(200)]
    put(talk.repo, dict.fromkeys(names, "old\n"))
    talk.begin()
    talk.turn(shell("sed -i s/old/new/ part*"))
    talk.chat.write("/apply")
    while talk.text(names[0]) == "old\n":
        assert talk.chat.process.poll() is None
    talk.chat.kill()
    talk.resume()
    talk.chat.send("/apply")
    assert {talk.text(name) for name in names} == {"new\n"}
    assert not list(talk.repo.glob(".smith*"))
    assert not (talk.run / "patch.diff").exists()


@pytest.mark.parametrize("is_of_first_release", [False, True])
def test_a_follow_up_goes_on_from_an_applied_run(smith, repo, is_of_first_release):
    run = work(smith, repo, [f"{FIX}\nfinal_answer('Fixed.')"], *CHECK)
    if is_of_first_release:
        shutil.rmtree(run.folder / "bases")
    assert smith("apply", run.folder).returncode == 0
    put(repo, {"calc.py": "# Mine.\n\n\n" + (repo / "calc.py").read_text()})

    with ModelServer([code("write_file('more.py', 'x = 1\\n')\nfinal_answer('Added.')")]) as server:
        done = smith("resume", run.folder, "Add more.", "--max-steps", 5, *server.flags)
    assert done.returncode == 0, done.stderr
    assert "calc.py" in server.requests[0].last
    assert run.files == ["more.py"]
    assert run.report["verified"]
    assert smith("apply", run.folder).returncode == 0
    assert (repo / "calc.py").read_text().startswith("# Mine.")
