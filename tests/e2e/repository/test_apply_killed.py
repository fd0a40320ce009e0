"""`smith apply` is killed halfway, and is then called again."""

import signal

import pytest
from support.repos import DONE, commit_all, put, shell, snapshot, work

NAMES = [f"part{number:04}.txt" for number in range(400)]


@pytest.fixture
def halfway(smith, tmp_path):
    """A tree in which some files have the patch and others do not, and the run's folder."""
    old = dict.fromkeys([*NAMES, "gone/file"], "old\n")
    repo = commit_all(put(tmp_path / "repo", old))
    run = work(smith, repo, [shell("sed -i s/old/new/ part*; mv gone/file zz-moved"), DONE])
    for _ in range(20):
        with smith.start("apply", run.folder) as process:
            while process.poll() is None and (repo / NAMES[0]).read_text() == "old\n":
                pass
            process.send_signal(signal.SIGKILL)
        # After a kill that came just too late, the next call only cleans up, and changes no file.
        if [(repo / name).read_text() for name in (NAMES[0], NAMES[-1])] == ["new\n", "old\n"]:
            assert all((repo / name).exists() for name in old)
            return repo, run.folder
        put(repo, old)
        (repo / "zz-moved").unlink(missing_ok=True)
    pytest.fail("the kill always came too late")


def test_the_next_call_finishes_and_leaves_nothing_behind(smith, halfway):
    repo, folder = halfway
    again = smith("apply", folder)
    assert again.returncode == 0, again.stderr
    assert sorted(path.name for path in repo.iterdir()) == [".git", *NAMES, "zz-moved"]
    assert {(repo / name).read_text() for name in NAMES} == {"new\n"}
    assert {(folder / "originals" / name).read_text() for name in NAMES} == {"old\n"}

    finished = snapshot(repo)
    third = smith("apply", folder)
    assert third.returncode == 0
    assert "already applied" in third.stderr
    assert snapshot(repo) == finished


def test_files_that_were_edited_in_between_are_left_alone(smith, halfway):
    repo, folder = halfway
    put(repo, {NAMES[0]: "mine\n", NAMES[-1]: "mine\n"})
    again = smith("apply", folder)
    assert again.returncode == 2
    assert f"{NAMES[0]}, {NAMES[-1]}" in again.stderr
    assert [(repo / name).read_text() for name in NAMES] == ["mine\n", *["new\n"] * (len(NAMES) - 2), "mine\n"]
    assert not list(repo.glob(".smith*"))


def test_reverse_takes_back_the_half_that_was_applied(smith, halfway):
    repo, folder = halfway
    back = smith("apply", folder, "--reverse")
    assert back.returncode == 0, back.stderr
    assert sorted(path.name for path in repo.iterdir()) == [".git", "gone", *NAMES]
    assert {(repo / name).read_text() for name in NAMES} == {"old\n"}
