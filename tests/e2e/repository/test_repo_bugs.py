"""Real bugs on real releases. The scripted model types in the project's own fix: this tests the tools, the
toolchain and the verification, and says nothing of any model. scripts/test-real-bugs runs the whole list."""

import os

import pytest
from support.instances import edits_of, lay_out
from support.repos import DONE, snapshot, work
from support.smith import ROOT

pytest_plugins = "support.repo_fixtures"

QUICK = ["pallets__flask-5014", "pytest-dev__pytest-7571"]
SLOW = [
    "django__django-11099",
    "django__django-14089",
    "django__django-15863",
    "django__django-16899",
    "pytest-dev__pytest-5262",
    "pytest-dev__pytest-10081",
    "sphinx-doc__sphinx-7889",
    "sphinx-doc__sphinx-9367",
    "sympy__sympy-13480",
    "sympy__sympy-14711",
]


@pytest.mark.long
@pytest.mark.parametrize("name", QUICK + (SLOW if os.environ.get("SMITH_ALL_BUGS") else []))
def test_the_fix_goes_in_through_the_tools_and_is_verified(tiered, name):
    bug = lay_out(name, ROOT / "build/instances" / name)
    before = snapshot(bug.repo)
    edits = list(edits_of(bug.gold_patch))
    path, old, _ = edits[0]
    line = max(old.splitlines(), key=len).strip()
    steps = [
        f"print(search_code({line!r}, '*.py'))",
        "\n".join(f"print(edit_file{edit!r})" for edit in edits),
        DONE,
    ]
    run = work(tiered, bug.repo, steps, "--check", bug.check, env=bug.env, timeout=600)

    assert f"/testbed/{path}:" in run.seen[0]
    record = run.report["repository"]
    assert not record["baseline"]["passed"]
    assert record["baseline"]["failures"]
    assert run.report["verified"]
    assert run.files == sorted({edit[0] for edit in edits})
    assert snapshot(bug.repo) == before
