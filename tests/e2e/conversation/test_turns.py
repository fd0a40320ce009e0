"""What a turn of a conversation is, through `smith chat` on a pipe."""

import json

import pytest
from support import repos
from support.chats import Chat, code, of_type
from support.model_server import ModelServer, Reply
from support.provider_server import ProviderServer, Turn
from support.repos import CHECK, FIX
from support.runs import RunFolder

WRONG = "edit_file('calc.py', 'a - b', 'a * b')"


@pytest.fixture
def repo(smith):
    return repos.commit_all(repos.put(smith.folder / "repo", repos.CALC))


@pytest.fixture
def run(smith):
    return RunFolder(smith.folder / "run")


@pytest.fixture
def start(smith, repo):
    return lambda server, *flags: Chat(smith, "chat", "--repo", repo, "--run-dir", "run", *server.flags, *flags)


def ending(events):
    """The stop reason and the `turn` of the last turn that ended."""
    finished = of_type(events, "run_finished")[-1]
    return finished["outcome"]["stop_reason"], finished["turn"]


def checks(events):
    return [event["state"] for event in of_type(events, "check_finished")]


def test_questions_run_no_check_and_a_change_is_verified(smith, repo, run, start):
    answer = "It subtracts:\n```python\ndef add(a, b):\n    return a - b\n```\nThat looks wrong."
    script = [code("print(read_file('calc.py'))"), answer, code(WRONG), "Done.", code(FIX.replace("-", "*"))]
    with ModelServer([*script, "It adds now.", "Yes."]) as server, start(server, *CHECK) as chat:
        reason, turn = ending(chat.send("What does add do?"))
        assert (reason, turn["summary"], turn["files"], turn["verdict"]) == ("solved", answer, [], "")
        assert "Running the check" not in chat.stderr

        events = chat.send("Mend it.")
        assert checks(events) == ["failed", "passed"]
        assert "Not accepted" in server.requests[4].last
        reason, turn = ending(events)
        assert (reason, turn["summary"], turn["files"]) == ("solved", "It adds now.", ["calc.py"])
        assert turn["verdict"].startswith("Solved and verified")

        events = chat.send("Are you sure?")
        assert (checks(events), ending(events)[1]["verdict"]) == ([], "")
        assert [message["content"] for message in server.requests[-1].messages[-2:]] == [
            "It adds now.",
            "Are you sure?",
        ]
    # The last question leaves the patch as verified as it was.
    assert (run.report["verified"], run.report["repository"]["summary"]) == (True, "It adds now.")
    said = ["What does add do?", "Mend it.", "Are you sure?"]
    assert [(each["text"], each["step"]) for each in run.report["messages"]] == list(zip(said, [1, 3, 7], strict=True))
    trajectory = json.loads(smith("report", "run", "--format", "atif").stdout)
    assert [step["message"] for step in trajectory["steps"] if step["source"] == "user"] == said
    for page in (smith("report", "run", "--format", "text").stdout, (run.path / "report.html").read_text()):
        assert all(each in page for each in said)
    replayed = smith("replay", "run")
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr
    assert smith("apply", "run").returncode == 0
    assert "a + b" in (repo / "calc.py").read_text()


def test_a_failing_patch_stays_unsolved_after_a_question(smith, run, start):
    with ModelServer([code(WRONG), "Done.", "Should it add?", "Two."]) as server, start(server, *CHECK) as chat:
        events = chat.send("Mend it.")
        assert (checks(events), ending(events)[0], ending(events)[1]["summary"]) == (
            ["failed"],
            "gave_up",
            "Should it add?",
        )
        assert ending(chat.send("How many files are there?"))[0] == "solved"
    assert (run.report["success"], run.report["repository"]["verification"]["passed"]) == (False, False)
    assert "failed its check" in smith("apply", "run").stderr


def test_what_the_check_itself_writes_is_no_change(start):
    script = [code("print(run_tests())"), "It passes."]
    with ModelServer(script) as server, start(server, "--check", "echo 1 > result.txt") as chat:
        reason, turn = ending(chat.send("Does it pass?"))
    assert (reason, turn["files"], turn["verdict"]) == ("solved", [], "")


def test_a_conversation_with_no_message_leaves_no_run(smith, repo):
    with ModelServer([]) as server:
        done = smith("chat", "--repo", repo, "--run-dir", "run", *server.flags, stdin="/plan\n/status\n")
    assert done.returncode == 0, done.stderr
    assert not (smith.folder / "run").exists()


def test_with_no_repository_the_first_message_is_the_users_alone(smith):
    with ModelServer([code("x = 6 * 7\nprint(x)"), "42.", code("final_answer(x + 1)")]) as server:
        done = smith("chat", "--no-repo", *server.flags, stdin="Six times seven?\nAnd one more?\n")
    assert (done.returncode, done.stdout) == (0, "42.\n43\n"), done.stderr
    assert server.requests[0].last == "Six times seven?"


@pytest.mark.parametrize(
    ("flag", "limit", "name"), [("--max-steps", 2, "steps"), ("--max-input-tokens", 9000, "input_tokens")]
)
def test_a_ceiling_is_raised_only_if_the_user_agrees(run, start, flag, limit, name):
    script = [code("print('a' * 4000)"), code("print('b' * 4000)"), "Done."]
    with ModelServer(script, token_size=2) as server, start(server, flag, limit) as chat:
        assert chat.send("Print.")[-1]["request"]["kind"] == "budget"
        assert ending(chat.send("/no"))[0] == name
        assert (len(server.requests), run.report["limits"][name]) == (2, limit)
        assert chat.send("Go on.")[-1]["type"] == "approval_asked"
        assert ending(chat.send("/yes"))[1]["summary"] == "Done."
    assert run.report["limits"][name] == 2 * limit
    assert "Finish soon" not in server.requests[-1].text
    assert "a" * 4000 in server.requests[-1].text, "the history is not cut to fit a budget that can be raised"


def test_the_time_ceiling_undoes_the_step_that_it_cuts(start):
    script = [code(f"{FIX}\nrun_command('sleep 100')"), code("print(read_file('calc.py'))"), "Done."]
    with ModelServer(script) as server, start(server, "--max-seconds", 2) as chat:
        assert "60 s" in chat.send("Wait.")[-1]["request"]["question"]
        reason, turn = ending(chat.send("/yes"))
    assert (reason, turn["files"]) == ("solved", [])
    assert "a - b" in server.requests[-1].last


def test_plan_mode_keeps_no_change_until_the_plan_is_accepted(smith, run, start):
    script = [code(f"x = 5\n{WRONG}"), "Multiply.", "Add.", code(f"{FIX}\nprint(x)"), "It adds."]
    with ModelServer(script) as server, start(server, *CHECK) as chat:
        events = chat.send("/plan Mend it.")
        assert (events[-1]["request"]["kind"], checks(events), ending(events)[1]["files"]) == ("plan", [], [])
        assert not (run.path / "patch.diff").exists()
        chat.send("/no")
        chat.send("Think again.")
        assert "Plan mode is on" in server.requests[-1].last
        events = chat.send("/yes")
        assert (checks(events), ending(events)[1]["files"]) == (["passed"], ["calc.py"])
    assert "Plan mode is off" in server.requests[3].last
    assert server.requests[4].last.split() == ["Observation:", "5"]
    replayed = smith("replay", "run")
    assert replayed.stdout.splitlines() == [*(f"Step {step}: same" for step in (1, 4, 5)), "Steps that differ: 0 of 3."]
    assert "Step 5: differs" in smith("replay", "run", "--check", "false").stdout


def test_only_a_verified_turn_is_applied_unasked_and_a_replay_does_not_cross_that(smith, repo, start):
    script = [code(WRONG), "Done.", "I cannot.", "Two.", code(FIX.replace("-", "*")), "Mended.", code("1"), "One."]
    with ModelServer(script) as server, start(server, *CHECK, "--apply") as chat:
        chat.send("Mend it.")
        assert chat.send("How many files are there?")[-1]["type"] == "idle"
        assert "a - b" in (repo / "calc.py").read_text()
        chat.send("Try again.")
        assert "a + b" in (repo / "calc.py").read_text()
        chat.send("Count.")
    replayed = smith("replay", "run")
    assert (replayed.returncode, "before step 7" in replayed.stderr) == (2, True)


def test_a_check_that_is_set_later_judges_the_pending_patch_and_outlasts_a_resume(smith, run, start):
    with ModelServer([code(FIX), "Mended.", code("write_file('calc.py', 'add = 1')"), "Oh.", "Sorry."]) as server:
        with start(server) as chat:
            assert ending(chat.send("Mend it."))[1]["verdict"].startswith("Not verified")
            chat.send("/check no-such-program")
            assert "the check stays as it was" in chat.stderr
            assert checks(chat.send("/check TOKEN=hunter2hunter2; echo $TOKEN; false")) == ["failed"]
            assert ("[redacted]" in chat.stderr, "hunter2" in chat.stderr) == (True, False)
            assert run.report["success"] is False
            assert checks(chat.send(f"/check {CHECK[1]}")) == ["passed"]
            assert run.report["verified"] is True
        with Chat(smith, "resume", "run") as chat:
            assert run.report["verified"] is True
            assert checks(chat.send("Break it.")) == ["failed"]
    assert CHECK[1] in server.requests[2].last
    assert "hunter2" not in (run.path / "journal.jsonl").read_text()


def test_compacting_keeps_the_users_messages_and_outlasts_a_resume(smith, run, start):
    with ModelServer([code("x = 7\nprint('long output')"), "Set.", "I set x.", "Seven."]) as server:
        with start(server) as chat:
            chat.send("/compact")
            assert "nothing to compact" in chat.stderr
            chat.send("Set x, and never use y.")
            assert of_type(chat.send("/compact"), "history_summarised")
        assert run.report["total_requests"] == 3
        with Chat(smith, "resume", "run") as chat:
            chat.send("What is x?")
    heard = server.requests[-1].text
    assert all(each in heard for each in ("never use y", "I set x.", "still defined: x", "What is x?"))
    assert "long output" not in heard


def test_the_history_stays_valid_when_the_provider_changes(smith, repo):
    with (
        ProviderServer("anthropic", [Turn("x = 1", reasoning="Hm."), Turn(text="One.", reasoning="So.")]) as first,
        ProviderServer("mistral", [Turn("print(x + 1)"), Turn(text="Two."), Turn(text="Still two.")]) as second,
    ):
        other = second.flags_for(smith, "other")[1]
        lines = f"Set x.\n/model {other}\nAdd one.\n"
        done = smith("chat", "--repo", repo, "--run-dir", "run", *first.flags_for(smith), stdin=lines)
        again = smith("resume", "run", "And now?")
    assert (first.refusals, second.refusals) == ([], [])
    assert [line for line in done.stdout.split("\n") if line in ("One.", "Two.")] == ["One.", "Two."], done.stderr
    assert (again.returncode, again.stdout) == (0, "Still two.\n"), again.stderr


@pytest.mark.parametrize("moment", ["request_sent", "tool_returned", "check_started"])
def test_a_killed_turn_ends_as_interrupted_and_the_conversation_goes_on(smith, run, start, moment):
    cut = {
        "request_sent": Reply("Let me", stall_after=1),
        "tool_returned": code("x = 2\nwrite_file('new.txt', 'a')\nrun_command('sleep 100')"),
        "check_started": code("x = 2\nwrite_file('new.txt', 'a')\nfinal_answer('Added.')"),
    }[moment]
    script = [code(f"x = 1\n{FIX}"), "Mended.", cut, code("print(x, run_command('ls').stdout)"), "Here."]
    with ModelServer(script) as server:
        with start(server, "--check", "test ! -e new.txt || sleep 100") as chat:
            chat.send("Mend it.")
            chat.write("Add a file.")
            chat.wait([moment])
            assert moment != "request_sent" or server.stalled.wait(60)
            chat.kill()
        with Chat(smith, "resume", "run") as chat:
            assert (ending(chat.events)[0], len(server.requests)) == ("interrupted", 3)
            assert ending(chat.send("Look."))[1]["files"] == []
    assert server.requests[-1].last.split() == ["Observation:", "1", "calc.py", "test_calc.py"]
    assert "Add a file." in server.requests[-1].text
    assert run.report["verified"] is True


def test_a_new_test_that_the_check_has_judged_is_no_cause_for_a_warning(start):
    add_test = "write_file('test_more.py', read_file('test_calc.py').text.replace('(2, 3)', '(1, 4)'))"
    with ModelServer([code(f"{FIX}\n{add_test}"), "Fixed."]) as server, start(server, *CHECK) as chat:
        events = chat.send("Fix it, with a test.")
    assert checks(events) == ["passed"]
    assert of_type(events, "warning") == []
