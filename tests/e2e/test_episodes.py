"""Recorded replies of hosted models, played back. This tests the harness: it is no measure of any model."""

import json

import pytest
from support.model_server import ModelServer
from support.runs import RunFolder
from support.smith import shared_data

EPISODES = sorted(shared_data("episodes").glob("mbpp_*.json"))


def test_all_episodes_are_present():
    assert len(EPISODES) == 40


@pytest.mark.parametrize("path", EPISODES, ids=lambda path: path.stem)
def test_an_episode_ends_verified_within_the_default_budget(smith, path):
    episode = json.loads(path.read_text())
    task = shared_data(f"tasks/mbpp_{episode['task_id']}.json")
    # Three characters to a token is about what the recorded models were billed for code.
    with ModelServer(episode["replies"], token_size=3) as server:
        done = smith("run", "--task-file", task, "--run-dir", "run", *server.flags)
    assert done.returncode == 0, done.stderr
    assert RunFolder(smith.folder / "run").report["verified"]
    assert len(server.requests[0].text) <= 1000
