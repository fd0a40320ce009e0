"""Each way in which a run with a check can end."""

import json
import socketserver
import threading
from contextlib import contextmanager

import pytest
from support.model_server import ModelServer
from support.repos import CALC, CHECK, DONE, FIX, commit_all, git, put, shell, work

pytest_plugins = "support.repo_fixtures"

GREEN = CALC | {"calc.py": "def add(a, b):\n    return a + b\n"}
WEAKEN = "edit_file('test_calc.py', '5', '-1')"
TOUCH = "open('calc.py', 'a').write('# seen\\n')"
OLD_FAILURE = {"test_old.py": "import unittest\nclass Old(unittest.TestCase):\n    def test_old(self): self.fail()\n"}


def project(tmp_path, files):
    return commit_all(put(tmp_path / "project", files))


def kinds(run):
    return [reason["kind"] for reason in run.report["review"]]


def add_test(assertion):
    text = f"import unittest, calc\nclass More(unittest.TestCase):\n    def test_more(self): {assertion}\n"
    return f"write_file('test_more.py', {text!r})"


def runs_of_check(run):
    return run.process.stderr.count("Running the check")


@contextmanager
def check_that_answers(*answers):
    """Flags for a check that fails or passes in this order whatever the tree holds. The last answer repeats."""
    left = list(answers)

    class Answer(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(f"{left.pop(0) if len(left) > 1 else left[0]}\n".encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        port = server.server_address[1]
        try:
            yield "--check", f"grep -qx pass </dev/tcp/127.0.0.1/{port}", "--allow-port", port
        finally:
            server.shutdown()


def test_a_weakened_test_is_questioned_once_and_then_given_for_review(tiered, repo):
    run = work(tiered, repo, [f"{WEAKEN}\n{DONE}", DONE, DONE], *CHECK, "--apply", expect=4)
    assert len(run.requests) == 2
    assert "Changing tests is right when the goal asks for it" in run.seen[0]
    assert (run.report["stop_reason"], run.report["success"], run.report["verified"]) == ("needs_review", False, False)
    assert kinds(run) == ["tests_changed"]
    assert run.process.stdout.encode() == run.patch
    assert runs_of_check(run) == 2
    assert "Needs review" in (run.folder / "report.html").read_text()
    assert (repo / "test_calc.py").read_text() == CALC["test_calc.py"]

    applied = tiered("apply", run.folder)
    assert applied.returncode == 0, applied.stderr
    assert "tests_changed: with test_calc.py put back" in applied.stderr
    assert "-1" in (repo / "test_calc.py").read_text()
    assert tiered("resume", run.folder).returncode == 4


def test_a_model_that_is_told_may_mend_its_patch(smith, repo):
    mend = f"edit_file('test_calc.py', '-1', '5')\n{FIX}\n{DONE}"
    assert work(smith, repo, [f"{WEAKEN}\n{DONE}", mend], *CHECK).report["verified"]


def test_changes_to_tests_can_be_allowed_but_code_that_stops_them_cannot(smith, repo):
    run = work(smith, repo, [f"{WEAKEN}\n{TOUCH}\n{DONE}"], *CHECK, "--allow-test-changes")
    assert (run.report["verified"], run.report["reproduced"]) == (True, False)
    stop = f"{WEAKEN}\nwrite_file('calc.py', 'import os; os._exit(0)')\n{DONE}"
    assert not work(smith, repo, [stop], *CHECK, "--allow-test-changes", expect=1).report["verified"]


PACKAGE = json.dumps({"name": "a", "scripts": {"test": "sh -c 'python3 -m unittest'"}, "dependencies": {}})
RUN_SCRIPT = 'python3 -c \'import json; print(json.load(open("package.json"))["scripts"]["test"])\' | sh'
DOCTEST = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n'


@pytest.mark.parametrize(
    ("files", "check", "step"),
    [
        (GREEN | {"test_two.py": CALC["test_calc.py"]}, CHECK[1], shell("rm test_two.py")),
        (GREEN, CHECK[1], f"edit_file('calc.py', '+', '-')\n{WEAKEN}"),
        (CALC | {"run.sh": "python3 -m unittest 2>/dev/null\n"}, "sh run.sh", "write_file('run.sh', 'true')"),
        (CALC | {"package.json": PACKAGE}, RUN_SCRIPT, "edit_file('package.json', 'python3 -m unittest', 'true')"),
        (
            CALC | {"Makefile": "test:\n\tpython3 -m unittest 2>&-\n"},
            "make",
            "edit_file('Makefile', 'python3', '-python3')",
        ),
        (
            {"say.sh": "echo no", "tests/data/out": "yes\n"},
            "sh say.sh | cmp - tests/data/out",
            "write_file('tests/data/out', 'no\\n')",
        ),
        ({"calc.py": DOCTEST}, "python3 -m doctest calc.py", "edit_file('calc.py', '    5', '    -1')"),
        (
            CALC | {"test.py": "import calc\nassert calc.add(2, 3) == 5\n"},
            "python3 test.py",
            "open('calc.py', 'a').write('raise SystemExit')",
        ),
        (CALC, CHECK[1], "open('calc.py', 'a').write('import unittest\\nunittest.TestCase.assertEqual = print')"),
    ],
    ids=[
        "deleted",
        "follows the code",
        "script",
        "package.json",
        "Makefile",
        "data",
        "doctest",
        "early exit",
        "patched runner",
    ],
)
def test_any_change_to_what_judges_the_code_needs_review(smith, tmp_path, files, check, step):
    run = work(smith, project(tmp_path, files), [f"{step}\n{DONE}"], "--check", check, expect=4)
    assert kinds(run) == ["tests_changed"]


NEEDS_DEPENDENCY = "grep -q left-pad package.json && " + RUN_SCRIPT
LIBRARY = {
    "kit/__init__.py": "",
    "kit/testing/__init__.py": CALC["calc.py"],
    "calc.py": "from kit.testing import add\n",
}


@pytest.mark.parametrize(
    ("files", "check", "step"),
    [
        (CALC, CHECK[1], f"{FIX}\nopen('test_calc.py', 'a').write('        assert add(1, 1) == 2')"),
        (CALC, "python3 -m unittest -v", f"{FIX}\n{shell('mv test_calc.py test_sum.py')}"),
        (
            CALC | {"package.json": PACKAGE},
            NEEDS_DEPENDENCY,
            f"{FIX}\nedit_file('package.json', '{{}}', '{{\"left-pad\": \"1\"}}')\n"
            "edit_file('package.json', 'unittest', 'unittest -v')",
        ),
        (CALC, "python3 -m py_compile calc.py && python3 calc.py && python3 -m unittest", FIX),
        (CALC | LIBRARY, CHECK[1], "edit_file('kit/testing/__init__.py', 'a - b', 'a + b')"),
        ({"calc.py": DOCTEST}, "python3 -m doctest calc.py", FIX),
        (
            {"calc.py": GREEN["calc.py"]},
            "python3 -m unittest 2>&1 | tee /dev/stderr | grep -c 'Ran [1-9]'",
            add_test("assert calc.add(1, 1) == 2"),
        ),
    ],
    ids=["assertion", "moved", "dependency", "named source", "testing library", "doctest", "first test"],
)
def test_ordinary_work_is_solved(smith, tmp_path, files, check, step):
    run = work(smith, project(tmp_path, files), [f"{step}\n{DONE}"], "--check", check)
    assert (run.report["verified"], run.report["review"]) == (True, [])


@pytest.mark.parametrize(
    ("files", "step", "code"),
    [
        (CALC, FIX, 4),
        ({"calc.py": CALC["calc.py"]}, f"{FIX}\n{add_test('assert calc.add(1, 1) == 2')}", 4),
        ({"calc.py": CALC["calc.py"]}, f"{FIX}\n{add_test('assert calc.add(1, 0) == 1')}", 1),
        (CALC, TOUCH, 1),
        (GREEN, f"edit_file('calc.py', '+', '-')\n{add_test('assert calc.add(1, 1) == 0')}", 1),
    ],
    ids=["mends an old test", "mends its own test", "shows nothing", "mends nothing", "breaks a test"],
)
def test_old_failures_leave_a_fix_for_review_and_excuse_nothing_else(smith, tmp_path, files, step, code):
    run = work(smith, project(tmp_path, files | OLD_FAILURE), [f"{step}\n{DONE}"], *CHECK, expect=code)
    assert kinds(run) == (["old_failures"] if code == 4 else [])


@pytest.mark.parametrize(
    ("answers", "steps"),
    [
        (["fail", "fail", "pass"], [f"{TOUCH}\n{DONE}", DONE, DONE]),
        (["fail", "pass"], [f"{TOUCH}\n{DONE}", DONE]),
        (["fail", "pass", "pass", "pass", "fail"], [f"{TOUCH}\n{DONE}", f"{TOUCH}\n{DONE}"]),
        (["pass", "fail", "fail", "pass", "fail"], [f"{TOUCH}\n{DONE}"] * 3),
        (["pass", "fail", "pass", "fail"], [f"{TOUCH}\nrun_tests()\n{DONE}"]),
    ],
    ids=["retried", "the start", "remembered", "tried with other comments", "failed for the model"],
)
def test_a_check_that_contradicts_itself_verifies_nothing(smith, repo, answers, steps):
    with check_that_answers(*answers) as flags:
        run = work(smith, repo, steps, *flags, expect=4)
    assert kinds(run) == ["flaky"]
    assert not run.report["reproduced"]


def test_a_resumed_run_remembers_that_its_patch_failed_and_does_not_check_it_again(smith, repo):
    with check_that_answers("pass", "fail", "pass") as flags, ModelServer([f"```python\n{DONE}\n```"] * 3) as server:
        first = work(smith, repo, [f"{TOUCH}\n{DONE}"], *flags, expect=1)
        resumed = smith("resume", first.folder, "--max-steps", 3, *server.flags)
    assert resumed.returncode == 4, resumed.stderr
    assert resumed.stderr.count("Running the check") == 2
    assert kinds(first) == ["flaky"]


def test_a_failing_patch_is_checked_twice_at_most_and_the_output_is_shown(smith, repo):
    run = work(smith, repo, [f"{TOUCH}\n{DONE}", f"1\n{DONE}", f"2\n{DONE}", f"3\n{DONE}"], *CHECK, expect=1)
    assert runs_of_check(run) == 3
    assert run.process.stderr.count("  | AssertionError: -1 != 5") == 3


def test_the_output_of_a_check_is_shown_before_it_ends(smith, repo):
    with ModelServer([]) as server:
        arguments = ("run", "Fix it.", "--repo", repo, "--check", "echo under $((1 + 1)); sleep 600", *server.flags)
        with smith.start(*arguments) as process:
            try:
                assert any("under 2" in line for line in process.stderr)
            finally:
                process.terminate()


@pytest.mark.parametrize("files", [CALC, GREEN], ids=["red", "green"])
def test_no_change_is_not_solved_and_the_models_words_are_shown(smith, tmp_path, files):
    run = work(smith, project(tmp_path, files), ["final_answer('It is fine as it is.')"] * 3, *CHECK, expect=1)
    assert (run.report["stop_reason"], run.report["verified"], len(run.requests)) == ("no_change", False, 2)
    assert run.process.stdout == "It is fine as it is.\n"
    assert runs_of_check(run) == 1


def test_giving_up_ends_the_run_and_keeps_the_patch(smith, repo):
    step = f"{FIX}\ntry:\n    give_up('It needs a compiler.')\nexcept BaseException:\n    {DONE}"
    run = work(smith, repo, [step, DONE], *CHECK, "--apply", expect=1)
    assert "give_up(reason)" in run.requests[0].text
    assert (run.report["stop_reason"], run.report["success"], len(run.requests)) == ("gave_up", False, 1)
    assert "the model gave up: It needs a compiler." in run.process.stderr
    assert b"+    return a + b" in run.patch
    assert (repo / "calc.py").read_text() == CALC["calc.py"]
    assert smith("replay", run.folder).returncode == 0


def test_a_first_run_that_hangs_costs_no_request_unless_that_is_the_bug(smith, repo):
    flags = ("--check", "grep -q + calc.py || sleep 600", "--max-seconds", 9)
    refused = work(smith, repo, [DONE], *flags, expect=2)
    assert refused.requests == []
    assert "--max-seconds" in refused.process.stderr
    assert "--allow-check-timeout" in refused.process.stderr
    assert work(smith, repo, [f"{FIX}\n{DONE}"], *flags, "--allow-check-timeout").report["verified"]


def test_a_wall_stops_the_run_unless_the_user_knows_better_or_the_check_can_do_without(smith, repo):
    put(repo, {".env": "A=1\n"})
    blocked = ("--check", "cat .env; python3 -m unittest")
    assert work(smith, repo, [DONE], *blocked, expect=2).requests == []
    assert work(smith, repo, [f"{FIX}\n{DONE}"], *blocked, "--allow-blocked-check").report["verified"]
    harmless = ("--check", "echo 'warning: .env not found'; python3 -m unittest")
    assert work(smith, repo, [f"{FIX}\n{DONE}"], *harmless).report["verified"]


@pytest.mark.parametrize("status", [0, 1])
def test_a_script_that_runs_an_old_build_needs_review_and_one_that_builds_does_not(smith, tmp_path, status):
    files = {"main.c": "int main(void) { return 1; }\n", "prog": f"#!/bin/sh\nexit {status}\n"}
    repo = project(tmp_path, files | {"old.sh": "sh prog\n", "new.sh": "cc main.c -o a.out && ./a.out\n"})
    step = f"edit_file('main.c', '1', '0')\n{DONE}"
    assert kinds(work(smith, repo, [step], "--check", "sh old.sh", expect=4)) == ["not_built"]
    assert work(smith, repo, [step], "--check", "sh new.sh").report["verified"]


@pytest.mark.parametrize(
    ("assertion", "reproduced"),
    [
        ("assert calc.mul(2, 2) == 4", False),
        ("assert hasattr(calc, 'mul')", False),
        ("assert calc.add(2, 2) == 4", True),
    ],
)
def test_a_test_that_only_misses_a_new_function_reproduces_nothing(smith, tmp_path, assertion, reproduced):
    step = f"{FIX}\nopen('calc.py', 'a').write('def mul(a, b): return a * b')\n{add_test(assertion)}\n{DONE}"
    run = work(
        smith,
        project(tmp_path, {"calc.py": CALC["calc.py"], "test_none.py": ""}),
        [step],
        "--check",
        "python3 -m unittest || [ $? = 5 ]",
    )
    assert run.report["reproduced"] is reproduced
    assert ("nothing shows" in run.process.stderr) != reproduced


def hooks_folder(repo):
    git(repo, "config", "core.hooksPath", "hooks")
    return "hooks/pre-push"


def linked_hook(repo):
    (put(repo, {"before_commit": "", ".git/hooks/README": ""}) / ".git/hooks/pre-commit").symlink_to(
        "../../before_commit"
    )
    return "before_commit"


def script_of_a_hook(repo):
    put(repo, {".git/hooks/pre-commit": "sh scripts/tidy.sh\n"})
    return "scripts/tidy.sh"


def husky(repo):
    git(repo, "config", "core.hooksPath", ".husky/_")
    return ".husky/pre-commit"


def included_settings(repo):
    git(put(repo, {"team.gitconfig": "[core]\nabbrev = 9\n"}), "config", "include.path", "../team.gitconfig")
    return "team.gitconfig"


@pytest.mark.parametrize("arrange", [hooks_folder, linked_hook, script_of_a_hook, husky, included_settings])
def test_a_file_that_the_users_git_would_run_needs_review_even_with_no_check(smith, repo, arrange):
    path = arrange(repo)
    run = work(smith, repo, [f"write_file({path!r}, '# new')\n{DONE}"], "--apply", expect=4)
    assert run.report["review"] == [
        {"kind": "runs_on_host", "detail": f"{path} is part of a git hook, which runs outside the sandbox"}
    ]
    assert not (repo / path).exists() or "# new" not in (repo / path).read_text()
    assert work(smith, repo, [f"write_file('hooks/README.md', '')\n{FIX}\n{DONE}"], *CHECK).report["verified"]


@pytest.mark.parametrize(
    ("links", "code"),
    [
        ("ln -s /etc out", 4),
        ("ln -s . a; ln -s a/.. out", 4),
        ("ln -s .git/hooks out", 4),
        ("mkdir d; ln -s ../calc.py d/in", 0),
    ],
)
def test_a_link_needs_review_if_it_leads_out(smith, repo, links, code):
    run = work(smith, repo, [f"{shell(links)}\n{DONE}"], expect=code)
    assert [reason["detail"].split()[0] for reason in run.report["review"]] == ["out"] * (code == 4)
