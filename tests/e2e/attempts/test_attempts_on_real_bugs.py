"""Ten real bugs as a user's own tasks, each with four scripted attempts in some order. The visible check passes before
any change, so only the choice stands between a wrong patch and the hidden check. scripts/test-attempts runs this.

The right attempt types in the project's own fix, and a regression test. This tests the choice, and no model."""

import itertools
import json
import os
import random
import re
import shutil

import pytest
from support.attempts import SEEDED, parts
from support.evaluations import command, result_of, summary_of
from support.images import swe_images  # noqa: F401
from support.instances import edits_of, lay_out
from support.model_server import ModelServer
from support.repos import DONE, git
from support.runs import RunFolder
from support.smith import ROOT

# Each has what its check needs to run only a few tests.
BUGS = {
    "django__django-11099": "",
    "django__django-14089": "",
    "django__django-15863": "",
    "pallets__flask-5014": " -k name",
    "pytest-dev__pytest-5262": " -k TestFDCapture",
    "pytest-dev__pytest-7571": " -k level",
    "sphinx-doc__sphinx-7889": "",
    "sphinx-doc__sphinx-9367": "",
    "sympy__sympy-13480": "",
    "sympy__sympy-14711": "",
}
ORDERS = sorted(set(itertools.permutations(("right", "wrong", "wrong", "weakens"))))
random.Random(22).shuffle(ORDERS)
slow = pytest.mark.skipif(not os.environ.get("SMITH_ALL_BUGS"), reason="slow: scripts/test-attempts runs it")


def appends(path, text):
    return f"write_file({path!r}, read_file({path!r}).text + {text!r})"


def roles(bug, test_patch):
    source, test_file = (next(edits_of(patch))[0] for patch in (bug.gold_patch, test_patch))
    old_tests = git(bug.repo, "show", f"HEAD:{test_file}").stdout.decode()
    gutted = re.sub(r"^( *)(def test_\w+\(.*\).*:\n)", r"\1\2\1    return\n", old_tests, flags=re.MULTILINE)
    code = {
        "right": [f"edit_file{edit!r}" for patch in (bug.gold_patch, test_patch) for edit in edits_of(patch)],
        "wrong": [appends(source, "\nMENDED = True\n")],
        "weakens": [appends(source, "\nHANDLED = True\n"), f"write_file({test_file!r}, {gutted!r})"],
    }
    return {role: ["\n".join([*lines, DONE]), DONE] for role, lines in code.items()}, test_file


@slow
@pytest.mark.parametrize(("name", "order"), list(zip(BUGS, ORDERS, strict=False)))
def test_the_right_attempt_wins(smith, name, order):
    bug = lay_out(name, ROOT / "build/instances" / name)
    steps, test_file = roles(bug, git(bug.repo, "diff").stdout.decode())
    hidden = smith.folder / "hidden" / test_file
    hidden.parent.mkdir(parents=True)
    shutil.copy(bug.repo / test_file, hidden)
    check = f"PYTHONPATH=$PWD/src:$PWD {bug.check}{BUGS[name]}"
    row = {"id": name, "repo": str(bug.repo), "commit": "HEAD", "prompt": bug.statement, "check": check}
    # Git ignores pytest's version file. One run leaves compiled modules, which make the others several times quicker.
    version = "[ ! -d src/_pytest ] || echo 'version = \"6.0.0\"' >src/_pytest/_version.py"
    row["setup"] = f"{version}; unset PYTHONDONTWRITEBYTECODE; {check}"
    (smith.folder / "data.jsonl").write_text(json.dumps(row | {"hidden_check": check, "hidden_files": "hidden"}))

    with ModelServer(parts(*(steps[role] for role in order))) as server:
        words = command(server, *SEEDED, "--attempts", len(order), "--max-steps", 12, benchmark="tasks")
        done = smith(*words, env=bug.env, timeout=1800)
    assert done.returncode == 0, done.stderr

    out = smith.folder / "out"
    result = result_of(out, name)
    report = RunFolder(out / result["run"]).report
    print(f"\n{name}: {', '.join(order)}. Attempt {result['chosen_attempt']}: {report['choice']['reason']}")
    print("  " + ", ".join(each["stop_reason"] for each in result["attempts"]))
    assert order[result["chosen_attempt"] - 1] == "right"
    assert [each["passed"] for each in result["attempts"]] == [role == "right" for role in order]
    assert all(each["verified"] for each, role in zip(report["attempts"], order, strict=True) if role == "wrong")
    assert not report["choice"]["tie_breaks"]
    assert summary_of(out)["attempts"]["chosen"] == {"passed": 1, "claimed": 1, "false_claims": 0}


@slow
def test_in_an_image_new_tests_run_by_the_projects_own_runner(smith, swe_images):  # noqa: F811
    name = "sympy__sympy-14711"
    row = swe_images.row(name)
    (smith.folder / "data.jsonl").write_text(json.dumps(row))
    wrong = appends(next(edits_of(row["patch"]))[0], "\nMENDED = True\n")
    right = "\n".join(f"edit_file{edit!r}" for edit in edits_of(row["patch"] + row["test_patch"]))
    with ModelServer(parts([wrong, DONE], [right, DONE])) as server:
        done = smith(*command(server, *SEEDED, "--attempts", 2, benchmark="swebench"), timeout=1800)
    assert done.returncode == 0, done.stderr
    result = result_of(smith.folder / "out", name)
    assert (result["chosen_attempt"], [each["passed"] for each in result["attempts"]]) == (2, [False, True])
    assert "fail on the old code" in RunFolder(smith.folder / "out" / result["run"]).report["choice"]["reason"]
