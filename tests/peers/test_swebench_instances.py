"""Every instance that has a test image, through the real pull, run and grade path. See scripts/test-swebench."""

import json

import pytest
from support.images import every_id, swe_images  # noqa: F401
from support.model_server import ModelServer
from support.runs import RunFolder
from support.smith import shared_data
from support.swebench import grade, sharing_pulls, task_file, wrong_patch

OUR_TOOLS = {"edit_file", "final_answer", "get_patch", "read_file", "run_command", "run_tests", "search_code"}
EPISODES = [
    episode
    for name in ("sympy__sympy-14711", "sympy__sympy-13480")
    for episode in (json.loads(path.read_text()) for path in sorted(shared_data("episodes").glob(f"swebench_{name}_*")))
    if set(episode["tools_called"]) <= OUR_TOOLS
]


@pytest.fixture
def smith(tmp_path, tmp_path_factory):
    return sharing_pulls(tmp_path, tmp_path_factory)


@pytest.mark.parametrize("name", every_id())
def test_gold_resolves_it_and_an_empty_or_wrong_patch_does_not(smith, swe_images, name):  # noqa: F811
    row = swe_images.row(name)
    patches = {"gold": row["patch"], "wrong": wrong_patch(row), "empty": ""}
    graded = grade(smith, [row | {"instance_id": kind} for kind in patches], patches)
    official = graded.official
    assert official["resolved_ids"] == ["gold"], graded.process.stderr
    assert (official["unresolved_ids"], official["empty_patch_ids"]) == (["wrong"], ["empty"]), graded.process.stderr
    # The wrong patch fails for the bug itself, and breaks nothing. An id that is cut inside its brackets may stand for
    # the bug's test too.
    tests = graded.report("wrong")["wrong"]["tests_status"]
    assert tests["FAIL_TO_PASS"]["failure"]
    assert all(test.count("[") > test.count("]") for test in tests["PASS_TO_PASS"]["failure"])


def test_five_episodes_use_only_our_tools():
    assert len(EPISODES) == 5


@pytest.mark.parametrize("episode", EPISODES, ids=lambda episode: f"{episode['task_id']}-{episode['model']}")
def test_a_recorded_episode_ends_verified_and_its_patch_resolves_the_bug(smith, swe_images, episode):  # noqa: F811
    """This tests the harness: it is no measure of any model."""
    row, run = swe_images.row(episode["task_id"]), RunFolder(smith.folder / "run")
    with ModelServer(episode["replies"]) as server:
        done = smith("run", "--task-file", task_file(smith, row), "--run-dir", run.path, *server.flags, timeout=1800)
    assert done.returncode == 0, done.stderr
    assert run.report["verified"]
    assert grade(smith, [row], run.path / "report.json").summary["passed_ids"] == [episode["task_id"]]
