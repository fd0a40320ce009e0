"""`smith replay`: the recorded steps again, with real tools and no model."""

import pytest
from support.model_server import ModelServer
from support.repos import CALC, DONE, commit_all, put, snapshot, work
from support.stories import by_turn, function_story, repository_story


def record(smith, script, flags):
    with ModelServer(script) as server:
        result = smith("run", *flags, *server.flags, "--run-dir", "run")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("story", [function_story, repository_story])
def test_a_run_replays_alike_and_its_folder_is_untouched(smith, story):
    record(smith, *story(smith))
    before = snapshot(smith.folder / "run")
    result = smith("replay", "run")
    assert (result.returncode, "Steps that differ: 0 of" in result.stdout) == (0, True), result.stdout + result.stderr
    assert snapshot(smith.folder / "run") == before


def test_timings_and_addresses_are_no_difference_but_another_value_is(smith):
    steps = (
        "import random\nprint(f'passed in {random.random():.9f}s', object())",
        "print('the same line')\nprint('drew', random.random())",
        "final_answer(1)",
    )
    record(smith, by_turn(*steps), ("A question.", "--no-repo"))
    result = smith("replay", "run")
    assert result.returncode == 1
    lines = [line.partition(" drew")[0] for line in result.stdout.splitlines()]
    differing = ["Step 2: differs (- recorded, + now)", "  output, from line 2:", "    -", "    +"]
    assert lines == ["Step 1: same", *differing, "Step 3: same", "Steps that differ: 1 of 3."]


def test_the_order_of_a_commands_two_streams_is_no_difference_but_their_text_is(smith):
    repo = commit_all(put(smith.folder / "repo", CALC))
    steps = [
        "print(run_command('for n in $(seq 200); do echo out $n; echo err $n >&2; done'))",
        "ran = run_command('for n in $(seq 3000); do echo out $n; echo err $n >&2; done')\n"
        "print(ran, ran[20000:22000])",
        "print(run_command('cat calc.py; echo err >&2'))",
        DONE,
    ]
    run = work(smith, repo, steps)
    put(repo, {"calc.py": "changed\n"})
    result = smith("replay", run.folder)
    assert "Step 1: same\nStep 2: same\nStep 3: differs" in result.stdout
    assert "    + changed\n" in result.stdout


def test_a_changed_tree_shows_in_the_steps_that_meet_the_change(smith):
    record(smith, *repository_story(smith))
    (smith.folder / "repo" / "check.py").write_text("raise SystemExit(1)\n")
    result = smith("replay", "run")
    assert (result.returncode, "warning" in result.stderr) == (1, True), result.stderr
    assert "Step 3: same\nStep 4: differs" in result.stdout
    assert "    - verified\n" in result.stdout
    assert "    + rejected\n" in result.stdout
