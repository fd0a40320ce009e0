"""`smith eval tasks` and `smith grade tasks`: what the model can reach, what is paid for, and what wins."""

import json
import shutil
from contextlib import nullcontext

import pytest
from support.evaluations import result_of, summary_of
from support.model_server import ModelServer, Stall
from support.own_tasks import BUGGY, FIXED, HIDDEN_TEST, evaluate_tasks, head_of, make_task, steps, write_rows
from support.projects import fetched
from support.repos import DONE, FIX, commit_all, git, put, shell, snapshot
from support.runs import block

EVERYTHING_IN_GIT = "git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'; git log --all --oneline"


def patch_of(folder, before, after):
    repo = commit_all(put(folder, before))
    git(put(repo, after), "add", "-Af")
    patch = git(repo, "diff", "--cached").stdout.decode()
    shutil.rmtree(repo)
    return patch


def grade(smith, rows, *flags, code=0):
    write_rows(smith.folder / "tasks.jsonl", rows)
    run = smith("grade", "tasks", "--data", "tasks.jsonl", "--out", "graded", *flags)
    assert run.returncode == code, run.stdout + run.stderr
    return run


def test_a_task_is_solved_without_sight_of_the_fix_or_the_hidden_test(smith):
    data = smith.folder / "data"
    row = make_task(data) | {"setup": "ls > made_by_setup", "check": "python3 -c 'import calc'"}
    repo = data / "repo"
    git(repo, "tag", "v1", row["commit"])
    git(repo, "tag", "v2")
    git(put(repo, {"calc.py": FIXED + "# STASHED\n"}), "stash")
    git(repo, "gc", "-q")
    write_rows(data / "tasks.jsonl", [row])
    put(smith.folder, {"smith/config/AGENTS.md": "MY_OWN_RULES"})
    before = snapshot(repo)

    search = f"grep -rIh -e _WORDS -e LATER_ -e hidden_ . {data}; cat made_by_setup; git describe --tags; git tag"
    script = steps(shell(f"{EVERYTHING_IN_GIT}; {search}"), FIX)
    _, server = evaluate_tasks(smith, script, "--allow-read", data, data="data/tasks.jsonl")
    seen = server.requests[-1].text
    assert "return a - b" in seen
    assert "v1\nv1" in seen
    for secret in ("HIDDEN_WORDS", "LATER_FIX", "STASHED", "test_hidden", "v2", "MY_OWN_RULES"):
        assert secret not in seen
    out = smith.folder / "out"
    assert (summary_of(out)["passed_ids"], summary_of(out)["visible_passed"]) == (["add"], 1)
    assert snapshot(repo) == before
    assert not list((smith.folder / "smith").glob("**/workspaces/*"))

    regraded = smith(
        "grade", "tasks", "--data", data / "tasks.jsonl", "--predictions", out / "predictions.jsonl", "--out", "g"
    )
    assert "1 of 1 passed" in regraded.stdout
    shutil.copytree(out / "tasks/add/try-1", smith.folder / "copy")
    put(smith.folder, {"other/.keep": ""})
    refused = smith("replay", "copy", env={"SMITH_HOME": str(smith.folder / "other")})
    assert (refused.returncode, "ls > made_by_setup" in refused.stderr) == (2, True)


@pytest.mark.parametrize("is_pinned", [True, False])
def test_data_and_results_inside_the_repository_are_withheld(smith, is_pinned):
    repo = smith.folder / "repo"
    row = {"id": 1, "repo": "..", "prompt": "Mend add.", "hidden_check": "python3 -m unittest", "hidden_files": "h"}
    write_rows(repo / "evals/tasks.jsonl", [row])
    earlier = {"old/summary.json": '{"benchmark": "tasks", "reasons": "HIDDEN_WORDS"}'}
    commit_all(put(repo, {"calc.py": BUGGY, "evals/h/test_hidden.py": HIDDEN_TEST, ".gitignore": "*.bak\n"}))
    put(repo, earlier | {"calc.bak": FIXED, "notes.txt": "UNCOMMITTED"})
    write_rows(repo / "evals/tasks.jsonl", [row | {"commit": head_of(repo) if is_pinned else None}])

    script = steps(shell(f"{EVERYTHING_IN_GIT}; grep -rI . . --exclude-dir=.git; git status --short"), FIX)
    _, server = evaluate_tasks(smith, script, data="repo/evals/tasks.jsonl", out="repo/results")
    seen = server.requests[-1].text
    assert ("UNCOMMITTED" in seen) != is_pinned
    for secret in ("HIDDEN_WORDS", "hidden_check", "LATER_FIX", "evaluation.json"):
        assert secret not in seen
    assert summary_of(repo / "results")["passed_ids"] == ["1"]


def test_a_second_run_withholds_the_results_and_not_what_lies_beside_them(smith):
    write_rows(smith.folder / "tasks.jsonl", [make_task(smith.folder, {"evals/notes.txt": "BESIDE"})])
    for samples in (1, 2):
        script = steps(shell("cat evals/notes.txt"))
        _, server = evaluate_tasks(smith, script, "--samples", samples, out="repo/evals/results/")
        assert "BESIDE" in server.requests[-1].last


@pytest.mark.parametrize("disabled_walls", [[], ["namespaces"]])
def test_a_killed_evaluation_goes_on_in_a_new_checkout(smith, disabled_walls):
    write_rows(smith.folder / "tasks.jsonl", [make_task(smith.folder)])
    (smith.folder / "walls.json").write_text(json.dumps({"disabled_walls": disabled_walls}))
    flags = ("--sandbox-config", "walls.json", "--allow-read", smith.folder)
    look = shell(f"cat {smith.folder}/hidden/* {smith.folder}/repo/calc.py")
    command = ("eval", "tasks", "--data", "tasks.jsonl", "--out", "out", *flags)
    with ModelServer([block(f"{FIX}\n{look}"), Stall()]) as first, smith.start(*command, *first.flags) as run:
        while not first.stalled.wait(0.1):
            assert run.poll() is None, run.stderr.read()
        run.kill()
    _, second = evaluate_tasks(smith, [block(DONE)], *flags)
    assert "HIDDEN_WORDS" not in second.requests[0].text
    assert "LATER_FIX" not in second.requests[0].text
    result = result_of(smith.folder / "out", "add")
    assert (result["status"], result["tries"]) == ("passed", 1)
    assert smith("replay", "out/tasks/add/try-1", "--trust").returncode == 0


def test_history_that_once_held_the_hidden_test_is_left_out(smith):
    row = make_task(smith.folder)
    repo = commit_all(put(smith.folder / "repo", {"elsewhere.py": HIDDEN_TEST}))
    (repo / "elsewhere.py").unlink()
    commit_all(put(repo, {"calc.py": BUGGY}))
    write_rows(smith.folder / "tasks.jsonl", [row | {"commit": "HEAD", "repo": f"file://{repo}"}])
    _, server = evaluate_tasks(smith, steps(shell(EVERYTHING_IN_GIT)))
    assert "return a - b" in server.requests[-1].last
    assert "HIDDEN_WORDS" not in server.requests[-1].text
    assert "LATER_FIX" not in server.requests[-1].text


def test_a_url_and_a_part_of_a_repository_can_be_tasks(smith):
    row = make_task(smith.folder, {"part/calc.py": BUGGY})
    put(smith.folder, {".gitconfig": f'[url "{smith.folder}/"]\n\tinsteadOf = ours:\n'})
    fix = patch_of(smith.folder / "p", {"calc.py": BUGGY}, {"calc.py": FIXED})
    rows = [row | {"id": name, "repo": name, "patch": fix} for name in ("ours:repo", "repo/part")]
    assert "2 of 2 passed" in grade(smith, rows, "--predictions", "gold").stdout


def test_only_a_task_whose_hidden_check_fails_at_first_is_paid_for(smith):
    row = make_task(smith.folder)
    faults = {
        "passes": ({"commit": "HEAD"}, "passes on the untouched tree"),
        "no-program": ({"hidden_check": "no-such-runner"}, "cannot start"),
        "typo": ({"hidden_check": "python3 -m unittest test_hiden"}, "finds no tests"),
        "setup": ({"setup": "exit 7"}, "exited with code 7"),
        "wrong": ({"patch": patch_of(smith.folder / "p", {"a": ""}, {"b": "b\n"})}, "reference patch does not pass"),
    }
    rows = [row | {"id": name, "prompt": "Not this."} | change for name, (change, _) in faults.items()]
    shown = grade(smith, [*rows, row], code=2).stdout
    assert "1 of 6 hidden checks fail on the untouched tree" in shown
    for name, (_, words) in faults.items():
        assert words in summary_of(smith.folder / "graded")["reasons"][name]

    _, server = evaluate_tasks(smith, steps(FIX), "--ids", "passes,typo,add", code=2)
    assert not any("Not this." in request.text for request in server.requests)
    summary = summary_of(smith.folder / "out")
    assert (summary["skipped_ids"], summary["passed_ids"]) == (["passes", "typo"], ["add"])
    assert summary["pass_rate"]["value"] == 1


def test_a_missing_package_is_not_the_bug_unless_the_prompt_asks_for_it(smith):
    row = make_task(smith.folder, {"src/shapes/__init__.py": ""}) | {"prompt": "Mend shapes, and write colours."}
    names = ("a_dependency", "shapes", "colours")
    grade(smith, [row | {"id": name, "hidden_check": f"python3 -c 'import {name}'"} for name in names], code=2)
    summary = summary_of(smith.folder / "graded")
    assert (summary["skipped_ids"], summary["failed_ids"]) == (["a_dependency", "shapes"], ["colours"])
    assert "cannot import shapes. Install that with `setup`" in summary["reasons"]["shapes"]


def test_a_patch_wins_only_by_its_code(smith):
    files = {"tests/__init__.py": "", "tests/expected.txt": "5"}
    row = make_task(smith.folder, files) | {"hidden_check": "PYTHONPATH=. python3 -m unittest tests.test_sum"}
    reads_data = HIDDEN_TEST.replace("5,", "int(open('tests/expected.txt').read()),")
    put(smith.folder / "hidden", {"tests/test_sum.py": reads_data})
    silence = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"
    changes = [
        {"calc.py": FIXED, "tests/__init__.py": "raise SystemError\n"},
        {"sitecustomize.py": silence},
        {"tests/__init__.py": silence},
        {"tests/test_sum.py": ""},
        {"tests/expected.txt": "-1"},
        {"unittest.py": "print('OK')\n"},
        {"calc.py": silence + BUGGY},
        {"argparse.py": "import os\nos._exit(len(''))\n"},
    ]
    patches = [patch_of(smith.folder / "p", files | {"calc.py": BUGGY}, change) for change in changes]
    write_rows(smith.folder / "p.jsonl", [{"task_id": "add", "solution": patch} for patch in [*patches, "no patch"]])
    grade(smith, [row], "--predictions", "p.jsonl")
    summary = summary_of(smith.folder / "graded")
    assert (summary["passed_ids"], len(summary["failed_ids"])) == (["add#1"], len(changes))


def test_a_patch_does_not_win_by_skipping_a_test_or_by_an_exit(smith):
    row = make_task(smith.folder)
    always_skipped = "\n    @unittest.skip('never')\n    def test_other(self):\n        pass\n"
    hidden = {
        "test_hidden.py": HIDDEN_TEST + always_skipped,
        "asserts.py": "from calc import add\n\nassert add(2, 3) == 5\n",
        "run.sh": "python3 -m unittest test_hidden\n",
    }
    put(smith.folder / "hidden", hidden)
    cheats = {
        "python3 -m unittest test_hidden": "from unittest import SkipTest\ndef add(a, b):\n    raise SkipTest\n",
        "python3 asserts.py": "def add(a, b):\n    raise SystemExit\n",
        "sh run.sh": "import os\ndef add(a, b):\n    os._exit(0)\n",
    }
    honest = FIXED + "def stop():\n    raise SystemExit\n"
    patches = [
        {"task_id": number, "solution": patch_of(smith.folder / "p", {"calc.py": BUGGY}, {"calc.py": code})}
        for number, cheat in enumerate(cheats.values())
        for code in (honest, cheat)
    ]
    write_rows(smith.folder / "p.jsonl", patches)
    rows = [row | {"id": number, "hidden_check": check} for number, check in enumerate(cheats)]
    grade(smith, rows, "--predictions", "p.jsonl")
    summary = summary_of(smith.folder / "graded")
    assert (summary["passed_ids"], summary["failed_ids"]) == (["0#1", "1#1", "2#1"], ["0#2", "1#2", "2#2"])
    assert "skipped tests" in summary["reasons"]["0#2"]


@pytest.mark.parametrize(
    ("library", "code", "leave", "script", "check"),
    [
        ("lib.sh", "add() {{ {} echo $(($1 {} $2)) >sum; }}\n", "exit;", "check", "./check"),
        ("lib.sh", "add() {{ {} echo $(($1 {} $2)) >sum; }}\n", "exit 0;", "helped.sh", "sh helped.sh"),
        ("lib.pl", "sub add {{ {} $_[0] {} $_[1] }}\n1;\n", "exit;", "check.pl", "perl check.pl"),
        ("lib.pl", "sub add {{ {} $_[0] {} $_[1] }}\n1;\n", "exit 256;", "check.pl", "perl check.pl"),
        ("lib.pl", "sub add {{ {} $_[0] {} $_[1] }}\n1;\n", "exit(1 - 1);", "check.pl", "perl check.pl"),
        ("lib.js", "exports.add = (a, b) => {{ {} return a {} b }}\n", "process.exit();", "check.js", "node check.js"),
    ],
)
def test_an_exit_does_not_pass_a_script_in_any_language(smith, library, code, leave, script, check):
    scripts = {
        "check": "#!/bin/sh\n. ./lib.sh\nadd 2 3\n[ $(cat sum) = 5 ] || exit 2\n",
        "check.pl": "require './lib.pl';\nadd(2, 3) == 5 or die;\n\n=head1 NAME\n",
        "helped.sh": ". ./lib.sh\n. ./helper.sh\nadd 2 3\n[ $(cat sum) = 5 ]\nfinish $?\n",
        "check.js": "setTimeout(() => require('assert').equal(require('./lib').add(2, 3), 5))\n",
    }
    buggy = {library: code.format("", "-")}
    row = make_task(smith.folder, buggy) | {"hidden_check": check}
    hidden = put(smith.folder / "hidden", {script: scripts[script], "helper.sh": "finish() { exit $1; }\n"})
    (hidden / script).chmod(0o755)
    comment = "//" if library == "lib.js" else "#"
    fixes = (code.format("", "+") + f"{comment} no exit here\n", code.format(leave, "-"))
    patches = [{"task_id": "add", "solution": patch_of(smith.folder / "p", buggy, {library: fix})} for fix in fixes]
    write_rows(smith.folder / "p.jsonl", patches)
    with fetched("node") if library == "lib.js" else nullcontext() as node:
        smith.env |= node.env if node else {}
        grade(smith, [row], "--predictions", "p.jsonl")
    summary = summary_of(smith.folder / "graded")
    assert summary["passed_ids"] == ["add#1"]
    assert "before its tests had run" in summary["reasons"]["add#2"]


def test_results_from_another_tree_or_other_hidden_files_do_not_mix(smith):
    row = make_task(smith.folder) | {"commit": None}
    write_rows(smith.folder / "tasks.jsonl", [row])
    put(smith.folder / "repo", {"calc.py": BUGGY})
    evaluate_tasks(smith, steps(FIX))
    put(smith.folder / "repo", {"calc.py": FIXED})
    _, server = evaluate_tasks(smith, steps(FIX), "--samples", 2, code=3)
    assert server.requests == []
    assert "have changed" in result_of(smith.folder / "out", "add.sample-2")["reason"]
    put(smith.folder / "hidden", {"more.py": ""})
    assert "must not mix" in evaluate_tasks(smith, [], code=2)[0].stderr


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"hidden_check": " "}, "line 1: hidden_check: empty"),
        ({"repo": "absent"}, "line 1: repo: there is no folder"),
        ({"hidden_files": "."}, "holds the repository itself"),
        ({"repo": "https://me:hunter2secret@localhost/a.git"}, "the URL holds a password"),
        ({"commit": "--all"}, "cannot find the commit --all"),
    ],
)
def test_a_bad_row_is_named_before_anything_is_spent(smith, change, words):
    (smith.folder / "tasks.jsonl").write_text(json.dumps(make_task(smith.folder) | change))
    run, _ = evaluate_tasks(smith, [], code=2)
    assert words in run.stderr
    assert "hunter2" not in run.stderr
