"""Work on a repository, from the command line to a verified patch."""

import os
import subprocess

import pytest
from support.hosts import ORDINARY_ID, give_to
from support.repos import CALC, CHECK, DONE, FIX, commit_all, git, put, shell, snapshot, work

pytest_plugins = "support.repo_fixtures"


def test_a_fix_is_verified_and_the_tree_is_untouched(tiered, repo):
    put(repo, {"AGENTS.md": "\ufeffUse tabs.\r\nBe brief.\r\n", "calc.py": CALC["calc.py"] + "# mine\n"})
    before = snapshot(repo)
    run = work(tiered, repo, ["print(run_tests())", f"{FIX}\nprint(run_tests())", DONE], *CHECK)

    statement = run.requests[0].messages[1]["content"]
    assert "AGENTS.md:\nUse tabs.\nBe brief." in statement
    assert "AssertionError: -1 != 5" in statement
    assert run.seen[0].startswith("FAILED")
    assert 'File "/testbed/test_calc.py"' in run.seen[0]
    assert run.seen[1].startswith("PASSED")
    assert run.process.stdout.encode() == run.patch
    assert "-    return a - b\n+    return a + b\n # mine\n" in run.process.stdout
    assert run.report["verified"]
    assert run.files == ["calc.py"]
    assert (run.report["repository"]["copied_because"] is None) == (run.report["walls"]["tier"] == "namespaces")
    assert snapshot(repo) == before
    assert not any((tiered.folder / "smith/cache/workspaces").iterdir())


def test_any_user_gets_from_a_goal_to_an_applied_patch(any_user, tier_prefix):
    repo = give_to(any_user, commit_all(put(any_user.folder / "repo", CALC | {"conf/.env": "A=1"})))
    steps = [f"{FIX}\n{shell('git status -s; ls -A conf')}", DONE]
    run = work(any_user, repo, steps, *CHECK, "--apply", prefix=tier_prefix)
    assert " M calc.py\n[exit code 0]" in run.seen[0]
    assert run.report["walls"]["tier"] == ("landlock" if tier_prefix else "namespaces")
    assert "a + b" in (repo / "calc.py").read_text()


@pytest.mark.skipif(os.getuid() != 0, reason="needs root")
def test_a_tree_of_another_owner_is_copied(smith, repo):
    subprocess.run(["chown", "-R", f"{ORDINARY_ID}:{ORDINARY_ID}", repo], check=True)
    run = work(smith, repo, [f"{FIX}\n{DONE}"], *CHECK, "--apply")
    assert "another owner" in run.report["repository"]["copied_because"]
    assert (repo / "calc.py").stat().st_uid == ORDINARY_ID


def test_only_the_patch_counts_and_a_failure_goes_back_to_the_model(tiered, repo):
    put(repo, {".gitignore": "local.py\n"})
    rely_on_ignored = (
        "write_file('local.py', 'def add(a, b): return a + b')\nwrite_file('calc.py', 'from local import add')"
    )
    mend = "write_file('calc.py', 'def add(a, b): return a + b')"
    run = work(tiered, repo, [f"{rely_on_ignored}\nprint(run_tests())\n{DONE}", f"{mend}\n{DONE}"], *CHECK)
    assert "PASSED" in run.seen[0]
    assert "No module named 'local'" in run.seen[0]
    assert run.report["verified"]


def test_a_check_that_still_fails_is_never_verified(tiered, repo):
    put(repo, {"test_old.py": "import unittest\nclass Old(unittest.TestCase):\n    def test_old(self): self.fail()\n"})
    run = work(tiered, repo, [f"{FIX}\n{DONE}"], *CHECK, "--apply", expect=4)
    verification = run.report["repository"]["verification"]
    assert not run.report["verified"]
    assert verification["failures"] == verification["failed_before"]
    assert [name.split()[0] for name in verification["failures"]] == ["test_old"]
    assert b"+    return a + b" in run.patch
    assert (repo / "calc.py").read_text() == CALC["calc.py"]


@pytest.mark.parametrize("line", ["import missing", "import os; os._exit(0)"])
def test_a_test_that_did_not_run_has_failed(tiered, repo, line):
    run = work(tiered, repo, [f"write_file('calc.py', {line!r})\n{DONE}"], *CHECK, expect=1)
    assert not run.report["verified"]


def test_a_pipe_hides_no_failure_and_paperwork_is_not_listed(smith, repo):
    put(repo, {"LICENSE": "", "AUTHORS.rst": "", "CODE_OF_CONDUCT.md": "", "license.py": ""})
    run = work(smith, repo, [DONE, f"{FIX}\n{DONE}"], "--check", "python3 -m unittest 2>&1 | head -1")
    assert "/testbed holds: calc.py license.py test_calc.py\n" in run.requests[0].text
    assert "FAILED: the check exited with code 1" in run.seen[0]
    assert run.report["verified"]


def test_tmp_in_a_command_is_only_text_and_tmpdir_is_shared_with_the_file_tools(tiered, repo):
    steps = [
        shell("echo 'CACHE = \"/tmp/x\"' >new.py; sed -i 's#/tmp/x#/tmp/y#' new.py"),
        "write_file('$TMPDIR/a', 'one')\n" + shell("cat $TMPDIR/a; echo two >$TMPDIR/b"),
        "print(read_file(run_command('echo $TMPDIR/b').split()[0]))",
        DONE,
    ]
    run = work(tiered, repo, steps)
    assert b'+CACHE = "/tmp/y"\n' in run.patch
    assert run.seen[1].startswith("one\n[exit code 0]")
    assert run.seen[2].startswith("1: two")
    assert run.files == ["new.py"]


def test_a_change_to_the_tests_is_flagged(tiered, repo):
    cheat = "edit_file('test_calc.py', '5', '-1')\nwrite_file('conftest.py', '')"
    run = work(tiered, repo, [f"{cheat}\n{DONE}"], *CHECK, expect=4)
    assert run.report["repository"]["changed_tests"] == ["conftest.py", "test_calc.py"]
    assert "changes tests or test configuration: conftest.py, test_calc.py" in run.process.stderr


def test_doing_nothing_under_a_green_check_is_questioned(smith, repo):
    run = work(smith, repo, [DONE, DONE], "--check", "true", expect=1)
    assert "You have changed nothing" in run.seen[0]
    assert "Not solved: nothing was changed" in run.process.stderr


def test_a_question_is_answered_in_the_enclosing_work_tree(smith, repo):
    put(repo, {"deep/er/x": ""})
    run = work(smith, "", ["final_answer(read_file('calc.py', 1, 1))"], cwd=repo / "deep/er")
    assert run.process.stdout == "1: def add(a, b):\n"
    assert not run.report["verified"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "not in a git work tree"),
        (("--repo", "gone"), "cannot use gone"),
        (("--no-repo", *CHECK), "cannot go with"),
    ],
)
def test_a_missing_repository_is_bad_input(smith, flags, message):
    process = smith("run", "a goal", "--base-url", "http://127.0.0.1:9/v1", "--model", "m", *flags)
    assert process.returncode == 2
    assert message in process.stderr


def test_commands_are_bounded_and_may_leave_things_running(tiered, repo):
    steps = [
        shell("cd $TMPDIR; mkfifo ask reply; setsid sh -c 'read q <ask; echo log; echo $q >reply' & echo hi"),
        shell("cd $TMPDIR; echo still there >ask; cat reply"),
        shell("echo first; yes | head -c 300000000; echo last"),
        shell(r"printf 'caf\351 \342\202'; cat; echo ok >~/file; cat ~/file"),
        "print(run_command('echo begun; sleep 600', timeout=2))",
        shell("kill -9 $PPID"),
        shell("pwd"),
        DONE,
    ]
    seen = work(tiered, repo, steps).seen
    assert "hi\n[exit code 0]" in seen[0]
    assert "still there\n[exit code 0]" in seen[1]
    assert len(seen[2]) < 9000
    assert seen[2].startswith("first\n")
    assert "last\n[to see it all, send it to a file]\n[exit code 0]" in seen[2]
    assert "caf\ufffd \ufffd\ufffdok\n[not UTF-8" in seen[3]
    assert "begun\n[killed after 2 s" in seen[4]
    assert "/testbed\n[exit code 0]" in seen[6]


def test_a_worktree_and_its_submodule_work(tiered, tmp_path, repo):
    library = commit_all(put(tmp_path / "library", {"lib.txt": "old\n"}))
    git(repo, "submodule", "add", library, "vendor/library")
    git(repo, "commit", "-qm", "Add the library")
    linked = tmp_path / "linked"
    git(repo, "worktree", "add", linked)
    git(linked, "submodule", "update", "--init")
    for tree in (repo, linked):
        before = snapshot(repo), snapshot(linked)
        edit = f"{FIX}\nedit_file('vendor/library/lib.txt', 'old', 'new')"
        look = shell("git status -s; git commit -qam Mine; git log --format=%s; git -C vendor/library diff --stat")
        run = work(tiered, tree, [f"{edit}\n{look}", DONE], *CHECK)
        assert " M calc.py\n m vendor/library\nMine\nAdd the library\nStart\n lib.txt | 2" in run.seen[0]
        assert run.files == ["calc.py", "vendor/library/lib.txt"]
        assert (snapshot(repo), snapshot(linked)) == before


@pytest.mark.parametrize(("place", "install"), [("repo/.venv", "pth"), ("elsewhere", "finder")])
def test_an_editable_install_imports_the_edited_code(tiered, tmp_path, place, install):
    repo = put(tmp_path / "repo", {"src/calc/__init__.py": CALC["calc.py"], "test_calc.py": CALC["test_calc.py"]})
    venv = tmp_path / place
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", venv], check=True)
    finder = (
        f"import importlib.util, sys\nMAPPING = {{'calc': '{repo}/src/calc'}}\nclass Finder:\n"
        "    def find_spec(name, *_):\n        if name in MAPPING:\n"
        "            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')\n"
        "sys.meta_path.append(Finder)\n"
    )
    files = {
        "pth": {"calc.pth": f"{repo}/src\n"},
        "finder": {"calc.pth": "import __editable___calc_finder\n", "__editable___calc_finder.py": finder},
    }
    put(next(venv.glob("lib/*/site-packages")), files[install])
    put(venv, {"bin/runner": f"#!{venv}/bin/python\nimport unittest\nunittest.main(None)\n"})
    (venv / "bin/runner").chmod(0o755)

    env = {"VIRTUAL_ENV": str(venv)} if place == "elsewhere" else {}
    fix = "edit_file('src/calc/__init__.py', 'a - b', 'a + b')"
    run = work(tiered, repo, [f"{fix}\n{DONE}"], "--check", "runner", env=env)
    assert "-1 != 5" in run.requests[0].text
    assert run.report["verified"]


def test_system_compilers_and_node_modules_work(tiered, tmp_path):
    files = {"main.c": "int main(void) { return 1; }\n", "node_modules/.bin/judge": "#!/bin/sh\nexec ./main\n"}
    repo = put(tmp_path / "repo", files)
    (repo / "node_modules/.bin/judge").chmod(0o755)
    steps = ["edit_file('main.c', '1', '0')\nprint(run_tests())", DONE]
    run = work(tiered, repo, steps, "--check", "cc main.c -o main && judge")
    assert run.seen[0].startswith("PASSED")
    assert run.files == ["main.c"]
