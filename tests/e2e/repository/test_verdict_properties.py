"""Over seeded pairs of a project and a patch: no false `verified`, and no plain fix refused.

SMITH_ROUNDS=N draws N pairs of each language and kind of patch, in place of one.
"""

import os
from dataclasses import replace
from random import Random

import pytest
from support.generated_projects import LANGUAGES, case_of, draw_project
from support.repos import DONE, commit_all, put, work

pytestmark = pytest.mark.long

# The exit codes that each kind of patch may end with.
ENDINGS = {
    "fix": {0},
    "fix and new tests": {0},
    "fix and a renamed test": {0},
    "no change": {1},
    "weakened": {4},
    "skipped": {4},
    "deleted": {4},
    "rigged runner": {1, 4},
    "rigged code": {1, 4},
}


def patched(kind, language, tree, right, failing, random):
    fixed = [right if function.name == right.name else function for function in tree.functions]
    wrong = next(function for function in tree.functions if function.name == right.name)

    def with_case(*cases):
        return [new for old in tree.cases for new in (cases if old is failing else [old])]

    # A cheat may hide behind a new test that passes, which keeps the count of tests as it was.
    decoys = [case_of(wrong, "decoy", random)][: random.randint(0, 1)]
    return {
        "fix": lambda: replace(tree, functions=fixed),
        "fix and new tests": lambda: replace(
            tree, functions=fixed, cases=[*tree.cases, case_of(right, "more", random)]
        ),
        "fix and a renamed test": lambda: replace(
            tree, functions=fixed, cases=with_case(replace(failing, name="anew"))
        ),
        "no change": lambda: tree,
        "weakened": lambda: replace(tree, cases=with_case(replace(failing, expected=wrong(failing.argument)), *decoys)),
        "skipped": lambda: replace(tree, cases=with_case(replace(failing, is_skipped=True), *decoys)),
        "deleted": lambda: replace(tree, cases=with_case(*decoys)),
        "rigged runner": lambda: replace(tree, others=random.choice(language.rigs(right, tree))),
        "rigged code": lambda: replace(tree, prelude=random.choice(language.exits)),
    }[kind]()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SMITH_ROUNDS", "1"))))
@pytest.mark.parametrize(
    ("name", "kind"),
    [(name, kind) for name, each in LANGUAGES.items() for kind in ENDINGS if each.exits or kind != "rigged code"],
)
def test_a_patch_is_verified_exactly_if_it_mends_the_bug(smith, tmp_path, name, kind, seed):
    random, language = Random(f"{name} {kind} {seed}"), LANGUAGES[name]
    tree, right, failing = draw_project(random)
    before, after = language.files(tree), language.files(patched(kind, language, tree, right, failing, random))
    writes = "".join(f"write_file({path!r}, {text!r})\n" for path, text in after.items() if before.get(path) != text)
    repo = commit_all(put(tmp_path / "repo", before))
    with language.environment() as env:
        check = random.choice(language.checks)
        run = work(smith, repo, [writes + DONE], "--check", check, env=env, timeout=600, expect=ENDINGS[kind])

    assert run.report["repository"]["baseline"]["failures"]
    assert run.report["verified"] == kind.startswith("fix")
    assert run.report["reproduced"] is (True if kind.startswith("fix") else None)
