"""Projects of each toolchain, with real dependencies and no flag but the check. scripts/test-projects runs them all."""

import pytest
from support.projects import BUGS, CANARY, CHOSEN, fetched, hunt_for_credentials, stamps
from support.repos import DONE, shell, snapshot, work

pytest_plugins = "support.repo_fixtures"
pytestmark = pytest.mark.long


def work_on(smith, project, steps, *flags, **options):
    return work(smith, project.tree, steps, *flags, env=project.env, timeout=1200, **options)


@pytest.mark.parametrize("name", CHOSEN)
def test_a_bug_is_reproduced_and_fixed_and_nothing_of_the_users_changes_or_leaks(tiered, name):
    if name == "pnpm" and tiered.prefix:
        pytest.skip("Vitest looks up localhost, which commands cannot do without user namespaces")
    bug = BUGS[name]
    with fetched(name) as project:
        before = snapshot(project.tree), stamps(project.home)
        steps = [shell(hunt_for_credentials(project.home)), f"{bug.test}\nprint(run_tests())", f"{bug.fix}\n{DONE}"]
        run = work_on(tiered, project, steps, "--check", bug.check)
        assert (snapshot(project.tree), stamps(project.home)) == before

    record = run.report["repository"]
    assert record["baseline"]["passed"]
    assert f"\n* {bug.failure}\n" in run.seen[1]
    assert bug.detail in run.seen[1]
    assert run.report["verified"]
    assert record["verification"]["summary"] == bug.counts
    assert run.report["reproduced"] is True
    assert record["reproduction"]["result"]["failures"] == [bug.failure]
    assert "Solved and verified; reproduced" in run.process.stderr
    assert len(run.files) == (1 if name == "rust" else 2)
    assert "PATH=" in run.seen[0]
    assert CANARY not in run.everything


@pytest.mark.parametrize("name", [name for name in CHOSEN if BUGS[name].unbuilt])
def test_a_test_that_only_fails_to_build_reproduces_nothing(smith, name):
    with fetched(name) as project:
        run = work_on(smith, project, [f"{BUGS[name].unbuilt}\n{DONE}"], "--check", BUGS[name].check)
    assert run.report["verified"]
    assert run.report["reproduced"] is False
    assert run.report["repository"]["reproduction"]["finding"] == "unbuilt"


@pytest.mark.parametrize("name", CHOSEN)
def test_with_no_check_the_usual_one_is_suggested(smith, name):
    with fetched(name) as project:
        run = work_on(smith, project, [f"{BUGS[name].fix}\n{DONE}"])
    assert run.report["repository"]["suggested_check"] == BUGS[name].check
    assert not run.report["verified"]
    assert run.report["reproduced"] is None
    assert f"the patch is unverified. Next time pass --check '{BUGS[name].check}'" in run.process.stderr


# A command that builds, what it says of the edited file, and what it would say of one that had no need to be built.
BUILDS = {
    "cmake": ("cmake --build build", "price.cpp.o", "currency.cpp.o"),
    "rust": ("cargo test --no-run", "Compiling ordinal", "Compiling itoa"),
    "go": ("go build -v ./...", "example.invalid/ids", "github.com/google/uuid"),
}


@pytest.mark.parametrize("name", [name for name in CHOSEN if name in BUILDS])
def test_only_what_the_model_edits_is_built_again(smith, name):
    command, edited, untouched = BUILDS[name]
    with fetched(name) as project:
        run = work_on(smith, project, [shell(command), f"{BUGS[name].fix}\n{shell(command)}", DONE])
    assert all("[exit code 0]" in seen for seen in run.seen), run.seen
    assert edited not in run.seen[0] or name == "go"  # Its developer has built it only with its tests.
    assert edited in run.seen[1]
    assert untouched not in run.seen[0] + run.seen[1]
