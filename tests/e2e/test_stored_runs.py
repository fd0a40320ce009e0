"""Folders that a released build wrote are still reported, resumed, replayed and applied."""

import json

import pytest
from support.evaluations import command, summary_of
from support.model_server import ModelServer
from support.runs import RunFolder
from support.stored_runs import BROKEN, ENDINGS, FIXED, STORED, TASKS, evaluation_script, restore, totals, write_inputs

RELEASE = STORED / "bcdbdb4"
REPORTED = json.loads((RELEASE / "reported.json").read_text())
SPENDING = ("total_requests", "total_input_tokens", "total_output_tokens")


def reported(smith, folder):
    result = smith("report", folder, "--format", "json")
    assert result.returncode == 0, result.stderr
    return totals(json.loads(result.stdout))


def succeeds(smith, *arguments):
    result = smith(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr


def tree_of(smith):
    return {name: (smith.folder / "repo" / name).read_text() for name in BROKEN}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("name", TASKS)
def test_a_run_of_the_release_ends_as_if_it_had_never_stopped(smith, name, ending):
    write_inputs(smith.folder)
    # This is where a run lies that was started with no --run-dir.
    run = RunFolder(smith.folder / "smith/state/runs/stored")
    with ModelServer(TASKS[name].script) as server:
        restore(RELEASE / f"{name}_{ending}", run.path, smith, server)
        assert reported(smith, run.path) == REPORTED[f"{name}_{ending}"]
        succeeds(smith, "replay", run.path)
        stored_events = run.events
        succeeds(smith, "resume", run.path, "--max-steps", 2)

    # A reply that the journal holds is not asked for again.
    assert len(server.requests) == (1 if ending == "out_of_budget" else 0)
    assert run.events[: len(stored_events)] == stored_events
    unbroken, resumed = REPORTED[f"{name}_solved"], reported(smith, run.path)
    for member in ("success", "verified", "stop_reason", "solution", "iterations"):
        assert resumed[member] == unbroken[member], member
    for member, added in zip(SPENDING, (len(server.requests), server.input_tokens, server.output_tokens), strict=True):
        assert resumed[member] == REPORTED[f"{name}_{ending}"][member] + added, member
    if ending != "solved":
        succeeds(smith, "replay", run.path)

    assert tree_of(smith) == BROKEN
    if "--repo" in TASKS[name].flags:
        succeeds(smith, "apply", run.path)
        assert tree_of(smith) == FIXED


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_patch_of_the_release_is_applied_with_no_resume(smith, ending):
    write_inputs(smith.folder)
    run = smith.folder / "smith/state/runs/stored"
    with ModelServer([]) as server:
        restore(RELEASE / f"repository_{ending}", run, smith, server)
    if ending == "solved":
        succeeds(smith, "apply", run)
        assert tree_of(smith) == FIXED
        return
    assert (smith("apply", run).returncode, tree_of(smith)) == (2, BROKEN)
    if ending == "out_of_budget":
        succeeds(smith, "apply", run, "--force")
        assert tree_of(smith) == FIXED | {"calc.py": BROKEN["calc.py"]}


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_evaluation_of_the_release_is_finished_with_no_request_made_twice(smith, ending):
    write_inputs(smith.folder)
    out = smith.folder / "out"
    with ModelServer(evaluation_script) as server:
        restore(RELEASE / f"evaluation_{ending}", out, smith, server)
        assert reported(smith, out) == REPORTED[f"evaluation_{ending}"]
        succeeds(smith, "replay", out / "tasks/1/try-1", "--trust")
        succeeds(smith, *command(server, *(("--max-steps", 1) if ending == "out_of_budget" else ())))
    assert server.requests == []
    finished = REPORTED["evaluation_out_of_budget" if ending == "out_of_budget" else "evaluation_solved"]
    for member in ("total", "passed_ids", "missing_ids", "stop_reasons", *SPENDING):
        assert summary_of(out)[member] == finished[member], member
