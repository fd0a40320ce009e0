"""What "verified" means: a check that starts, and a test that tells the fix from the bug."""

import pytest
from support.repos import CALC, CHECK, DONE, FIX, commit_all, put, work

pytest_plugins = "support.repo_fixtures"


def case(assertion, names="add"):
    text = f"import unittest\nfrom calc import {names}\n"
    text += f"class More(unittest.TestCase):\n    def test_it(self): {assertion}\n"
    return f"write_file('test_more.py', {text!r})"


@pytest.fixture
def green(tmp_path):
    """The bug is there, and the suite does not show it."""
    return commit_all(put(tmp_path / "repo", CALC | {"test_calc.py": CALC["test_calc.py"].replace("2, 3", "5, 0")}))


def test_a_test_of_the_bug_is_asked_for_and_tried_on_the_old_code(tiered, green):
    run = work(tiered, green, [f"{case('assert add(1, 1) == 2')}\n{FIX}\n{DONE}"], *CHECK)
    assert "add a test that this check runs" in run.requests[0].text
    assert run.report["reproduced"] is True
    reproduction = run.report["repository"]["reproduction"]
    assert reproduction["tests"] == ["test_more.py"]
    assert [name.split()[0] for name in reproduction["result"]["failures"]] == ["test_it"]
    assert "Solved and verified; reproduced: the patch's tests fail on the old code" in run.process.stderr


@pytest.mark.parametrize(
    ("step", "finding"),
    [
        (FIX, "no_test"),
        (f"{FIX}\n{case('assert add(1, 0) == 1')}", "tests_pass"),
        (case("assert add(1, 0) == 1"), "no_fix"),
        (f"open('calc.py', 'a').write('new = 1')\n{case('assert new', 'new')}", "unbuilt"),
    ],
)
def test_a_green_check_alone_reproduces_nothing(smith, green, step, finding):
    run = work(smith, green, [f"{step}\n{DONE}"], *CHECK)
    assert run.report["verified"]
    assert run.report["reproduced"] is False
    assert run.report["repository"]["reproduction"]["finding"] == finding
    assert "Solved and verified; not reproduced" in run.process.stderr


def test_a_check_that_failed_at_the_start_reproduces_the_bug_unless_the_tests_were_bent(smith, repo):
    assert work(smith, repo, [f"{FIX}\n{DONE}"], *CHECK).report["reproduced"] is True
    bend = "edit_file('test_calc.py', '5', '-1')\nopen('calc.py', 'a').write('# mended')"
    assert work(smith, repo, [f"{bend}\n{DONE}"], *CHECK, "--allow-test-changes").report["reproduced"] is False


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("no-such-runner -q | tee log", "no-such-runner: command not found"),
        ("python3 -m unittest; ./ci.sh", "./ci.sh: No such file or directory"),
        ("./calc.py", "./calc.py: Permission denied"),
        ("python3 -m no_such_runner", "No module named no_such_runner"),
        ("sh ci.sh", "ci.sh"),
        ("echo 'open", "is not a whole shell command"),
    ],
)
def test_a_check_that_cannot_start_costs_no_request(smith, repo, check, cause):
    run = work(smith, repo, [DONE], "--check", check, expect=2)
    assert cause in run.process.stderr
    assert run.requests == []


def test_a_check_that_only_runs_an_old_build_is_not_called_a_verification(smith, repo):
    (put(repo, {"build/unit": "#!/bin/sh\n"}) / "build/unit").chmod(0o755)
    run = work(smith, repo, [f"{FIX}\n{DONE}"], "--check", "./build/unit", expect=4)
    assert "hint: the check builds nothing" in run.process.stderr
    assert "not_built: the check builds nothing" in run.process.stderr
    assert "Solved and verified" not in run.process.stderr


def test_a_program_that_the_projects_own_script_misses_may_be_the_bug(smith, repo):
    put(repo, {"greet.sh": "ehco hello\n"})
    run = work(smith, repo, [f"edit_file('greet.sh', 'ehco', 'echo')\n{DONE}"], "--check", "bash greet.sh")
    assert run.report["verified"]


def test_a_program_out_of_sight_names_the_flag_that_shows_it(tiered, repo, tmp_path):
    (put(tmp_path / "tools", {"runner": "#!/bin/sh\npython3 -m unittest\n"}) / "runner").chmod(0o755)
    env = {"PATH": f"{tmp_path / 'tools'}:/usr/bin:/bin"}
    refused = work(tiered, repo, [DONE], "--check", "runner", env=env, expect=2)
    assert f"pass --allow-read {tmp_path / 'tools'}" in refused.process.stderr
    run = work(tiered, repo, [f"{FIX}\n{DONE}"], "--check", "runner", "--allow-read", tmp_path / "tools", env=env)
    assert run.report["verified"]


def test_with_no_check_the_usual_one_is_suggested_at_the_start_and_the_end(smith, repo):
    run = work(smith, repo, [f"{FIX}\n{DONE}"])
    assert run.process.stderr.count("--check 'python3 -m unittest'") == 2
    assert "the patch is unverified" in run.process.stderr
    assert (run.report["verified"], run.report["reproduced"]) == (False, None)
