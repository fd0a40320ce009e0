"""--attempts on a repository: which patch wins, and what can then be done with it."""

from support.attempts import SEEDED, is_tie_break, parts
from support.model_server import ModelServer
from support.repos import CALC, CHECK, DONE, FIX, snapshot
from support.runs import RunFolder, block

pytest_plugins = "support.repo_fixtures"

FITS = "edit_file('calc.py', 'a - b', 'abs(a) + b')"
WEAKENS = "edit_file('test_calc.py', '3), 5', '3), -1')"


def adds_test(condition):
    case = f"\n    def test_more(self):\n        import calc\n        self.assertTrue({condition})\n"
    return f"write_file('test_calc.py', {CALC['test_calc.py'] + case!r})"


def does(*actions):
    return ["\n".join([*actions, DONE]), DONE]


def attempts(smith, repo, server, count, *flags, expect=0):
    run = RunFolder(smith.folder / "run")
    flags = (*server.flags, *SEEDED, "--attempts", count, "--run-dir", run.path, *flags)
    done = smith("run", "Mend add.", "--repo", repo, *flags)
    assert done.returncode == expect, done.stderr
    return run, done


def test_a_new_test_outweighs_a_majority_and_the_winner_is_applied_and_followed_up(tiered, repo):
    before = snapshot(repo)
    script = parts(does(WEAKENS), does(FITS), does(FIX, adds_test("add(-1, 1) == 0")), does(FITS))
    follow_up = block(f"write_file('NEWS', 'Mended.')\n{DONE}")
    with ModelServer(lambda request: follow_up if "Tell the news" in request.last else script(request)) as server:
        run, done = attempts(tiered, repo, server, 4, *CHECK)
        report = run.report
        assert [each["stop_reason"] for each in report["attempts"]] == ["needs_review", "solved", "solved", "solved"]
        assert (report["choice"]["attempt_number"], report["verified"]) == (3, True)
        assert report["attempts"][1]["note"] == "fails the new tests of attempt 3"
        assert report["attempts"][3]["note"] == "the same code as attempt 2"
        assert done.stderr.count("Running the check before any change") == 1
        assert done.stdout == (run.path / "patch.diff").read_text() == report["attempts"][2]["solution"]
        assert snapshot(repo) == before

        assert tiered("replay", run.path).returncode == 0
        assert tiered("apply", run.path).returncode == 0
        assert (repo / "calc.py").read_text().endswith("return a + b\n")
        followed = tiered("resume", run.path, "Tell the news.", "--apply")
        assert followed.returncode == 0, followed.stderr
    assert (repo / "NEWS").read_text() == "Mended."
    assert run.report["total_requests"] == len(server.requests)


def test_tests_that_contradict_each_other_veto_nothing_and_the_model_decides(smith, repo):
    wrong, right = does(FITS, adds_test("add(-1, 1) == 2")), does(FIX, adds_test("add(-1, 1) == 0"))
    with ModelServer(parts(wrong, right, tie_break="final_answer(2)")) as server:
        run, _ = attempts(smith, repo, server, 2, *CHECK, "--apply")
    assert is_tie_break(server.requests[-1])
    assert "attempts 1, 2 tied, and the model chose this one" in run.report["choice"]["reason"]
    assert (repo / "calc.py").read_text().endswith("return a + b\n")


def test_a_test_of_a_private_helper_counts_against_no_other_patch(smith, repo):
    helper = "edit_file('calc.py', 'a - b', 'plus_abs(a, b)\\n\\n\\ndef plus_abs(a, b):\\n    return abs(a) + b')"
    commented = "edit_file('calc.py', '    return a - b', '    # The sum.\\n    return a + b')"
    with ModelServer(parts(does(helper, adds_test("calc.plus_abs(1, 1) == 2")), does(FIX), does(commented))) as server:
        run, _ = attempts(smith, repo, server, 3, *CHECK)
    assert run.report["choice"]["attempt_number"] == 2
    assert run.report["choice"]["reason"].startswith("2 of the 3 patches have this code")


def test_a_patch_that_needs_review_wins_only_if_none_verifies(smith, repo):
    with ModelServer(parts(["give_up('no')"], does(WEAKENS))) as server:
        run, _ = attempts(smith, repo, server, 2, *CHECK, "--apply", expect=4)
    assert (run.report["choice"]["attempt_number"], run.report["review"][0]["kind"]) == (2, "tests_changed")
    assert (repo / "test_calc.py").read_text() == CALC["test_calc.py"]


def test_a_check_that_cannot_start_leaves_no_run(smith, repo):
    with ModelServer([]) as server:
        run, _ = attempts(smith, repo, server, 2, "--check", "no-such-program", expect=2)
    assert not server.requests
    assert not run.path.exists()
