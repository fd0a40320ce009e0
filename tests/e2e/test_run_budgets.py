"""Each ceiling, and the loop's answers to models and servers that misbehave."""

import json

import pytest
from support.model_server import Failure, ModelServer, Reply, Stall
from support.runs import RIGHT, RunFolder, block, task_flags

FINISH = block("final_answer('done')")


@pytest.fixture
def play(smith):
    """Gives the exit code, the report and the server."""

    def play(script, *flags, token_size=4, task=("A question.", "--no-repo")):
        with ModelServer(script, token_size) as server:
            done = smith("run", *task, "--run-dir", "run", *server.flags, *flags)
        return done.returncode, RunFolder(smith.folder / "run").report, server

    return play


def endless(request):
    return "One more try. " * 5 + block(f"print({len(request.text)}, 'x' * 200)")


@pytest.mark.parametrize("token_size", [1, 4])
@pytest.mark.parametrize(("name", "limit"), [("steps", 3), ("input_tokens", 4000), ("output_tokens", 300)])
def test_no_ceiling_is_passed(play, name, limit, token_size):
    code, report, server = play(endless, f"--max-{name.replace('_', '-')}", limit, token_size=token_size)
    assert (code, report["stop_reason"]) == (1, name)
    spent = len(server.requests) if name == "steps" else getattr(server, name)
    assert limit / 2 < spent <= limit
    assert (report["total_input_tokens"], report["total_output_tokens"]) == (server.input_tokens, server.output_tokens)


@pytest.mark.parametrize("dollars", [0.0001, 0.02])
def test_a_request_that_could_cost_too_much_is_not_sent(smith, play, dollars):
    (smith.folder / "prices.json").write_text(json.dumps({"scripted": {"input": 5, "output": 20}}))
    code, report, server = play(endless, "--max-cost", dollars, "--price-file", "prices.json")
    assert (code, report["stop_reason"]) == (1, "cost")
    billed = (server.input_tokens * 5 + server.output_tokens * 20) / 1e6
    assert billed <= dollars
    assert (report["cost_usd"] or 0) == pytest.approx(billed)
    assert bool(server.requests) == (dollars > 0.01)


@pytest.mark.parametrize(
    "answer",
    [Stall(), Reply(FINISH, stall_after=3), block("while True: pass")],
    ids=["no response", "stalled stream", "endless code"],
)
def test_the_deadline_cuts_whatever_is_going_on(play, answer):
    code, report, _ = play([answer], "--max-seconds", 1)
    assert (code, report["stop_reason"]) == (1, "time")


def test_replies_with_no_code_are_counted(play):
    _, report, server = play([Reply("Hm.", usage={"completion_tokens": 700})] * 3, "--max-output-tokens", 1410)
    assert (report["stop_reason"], report["total_output_tokens"], len(server.requests)) == ("output_tokens", 1400, 2)


def test_missing_usage_is_a_flagged_estimate(play):
    code, report, server = play([Reply(FINISH, usage=False)])
    assert (code, report["usage_estimated"], report["cost_usd"]) == (0, True, None)
    assert report["total_input_tokens"] >= server.input_tokens
    assert report["total_output_tokens"] >= server.output_tokens


def test_retries_belong_to_their_step_and_a_cut_stream_never_runs(play):
    busy = Failure(429, headers={"Retry-After": "0"})
    code, report, _ = play([busy, Reply(block("final_answer('cut')") + " and so on", cut_after=9), FINISH])
    assert (code, report["solution"], report["total_requests"]) == (0, "done", 3)
    assert [step["retries"] for step in report["steps"]] == [2]


@pytest.mark.parametrize(("stall_after", "most"), [(200, 850), (None, 1300)], ids=["closed early", "too fast to close"])
def test_a_runaway_reply_leaves_room_for_the_answer(smith, play, stall_after, most):
    runaway = "```python\n" + "print(double(12))\n" * 2000
    code, report, _ = play([Reply(runaway, stall_after=stall_after), RIGHT], task=task_flags(smith.folder))
    assert code == 0
    assert report["steps"][0]["sandbox_input"] == ""
    assert report["total_output_tokens"] < most


def test_reasoning_may_take_nearly_all_of_the_output(smith, play):
    reasoning = " ".join(f"{n:x}" for n in range(1400))[:4800]
    code, report, _ = play([Reply(RIGHT, reasoning=reasoning)], task=task_flags(smith.folder))
    assert (code, report["iterations"]) == (0, 1)


def test_a_rambling_model_is_stopped_at_its_fence_with_exact_usage(smith, play):
    ramble = "\n\nThis function takes a number, works on it with care, and then returns what it has found." * 2
    code, report, _ = play(
        [block("def double(n):\n    return n") + ramble, RIGHT + ramble], task=task_flags(smith.folder)
    )
    assert (code, report["usage_estimated"]) == (0, False)
    assert "This function" not in report["steps"][1]["llm_output"]


def test_the_same_step_again_and_again_is_stuck(play):
    code, report, server = play(lambda _: block("print(1)"))
    assert (code, report["stop_reason"], len(server.requests)) == (1, "stuck", 4)
    assert "done this before" in server.requests[2].last


@pytest.mark.parametrize("flags", [("--context-window", 8192), ()], ids=["known", "unknown"])
def test_thirty_long_steps_fit_a_small_window(play, flags):
    steps = iter([block(f"print('{n:04}' * 1000)") for n in range(30)] + [FINISH])

    def reply(request):
        too_long = len(request.text) > 4 * 8192
        return Failure(400, "This model's maximum context length is 8192 tokens") if too_long else next(steps)

    code, _, server = play(reply, *flags)
    assert code == 0
    assert len(server.requests) <= (31 if flags else 34)
    assert server.requests[-1].messages[:2] == server.requests[0].messages
    assert "0029" * 1000 in server.requests[-1].last


def test_untidy_replies_run_and_the_model_is_told(play):
    code, report, server = play(
        [
            "Let me think about it.",
            "```\nprint(1 + 1)\n```",
            "```python\nprint(2 + 2)",
            "I got\n```\nTraceback (most recent call last):\nValueError\n```\n"
            + block("print('''\n```\n<end_code>''')"),
            Reply(tool_calls=[("final_answer", {"answer": "by a call"})]),
        ]
    )
    assert (code, report["solution"]) == (0, "by a call")
    heard = [request.last for request in server.requests[1:]]
    assert "No code was found" in heard[0]
    assert "2\nYour code block had no `python` tag" in heard[1]
    assert "4\nYour code block was not closed" in heard[2]
    assert heard[3].endswith("```\n<end_code>")


def test_a_draft_in_reasoning_that_the_cap_cut_does_not_run(play):
    musing = " ".join(f"case {number * number} fails." for number in range(9000))
    reasoned = f"Perhaps\n{block('final_answer(1)')}\nNo. {musing}\n</think>\n{FINISH}"
    code, report, _ = play([reasoned, FINISH])
    assert (code, report["solution"], report["steps"][0]["sandbox_input"]) == (0, "done", "")


def cut_after(code):
    """A reply that the cap cuts, with no word of doubt and no tag."""
    choice = {"message": {"content": f"Vielleicht\n{block(code)}\nDas ergibt"}, "finish_reason": "length"}
    return Failure(200, body={"choices": [choice]})


@pytest.mark.parametrize(
    ("before", "code", "runs"),
    [
        (block("print(1)"), "final_answer(1)", False),
        (block("print(1)"), "give_up('no')", False),
        (Reply(block("print(1)"), reasoning="So."), "print(2)", False),
        ("So.\n</think>\n" + block("print(1)"), "print(2)", False),
        (block("print(1)"), "print(2)", True),
    ],
)
def test_a_cut_reply_runs_only_if_the_model_does_not_reason_and_never_ends_the_work(play, before, code, runs):
    _, report, _ = play([before, cut_after(code), FINISH])
    assert (report["solution"], report["steps"][1]["sandbox_input"]) == ("done", code if runs else "")


def test_a_fallback_may_reason_where_the_first_model_did_not(play):
    script = [block("print(1)"), Failure(404), cut_after("print(2)"), FINISH]
    _, report, _ = play(script, "--fallback-model", "other")
    assert (report["solution"], report["steps"][1]["sandbox_input"]) == ("done", "")


def test_on_mbpp_the_tests_decide_on_an_answer_that_the_model_rambles_after(smith, play):
    ramble = " ".join(f"Wait, let me try {number}." for number in range(2000))
    code, report, _ = play([f"{RIGHT}\n{ramble}"], task=task_flags(smith.folder))
    assert (code, report["verified"]) == (0, True)


def test_a_server_that_ignores_the_cap_is_cut_and_named(play):
    words = " ".join(a + b + c for a in "abcdefghij" for b in "abcdefghij" for c in "abcdefghijklmnopqrst")
    code, report, _ = play([Reply(words, ignore_cap=True)], "--max-output-tokens", 100)
    assert (code, report["stop_reason"]) == (1, "output_tokens")
    assert any("a ceiling may be passed" in warning for warning in report["warnings"])
    assert "Left:" not in report["steps"][0]["sandbox_output"]


def test_the_leaderboards_budget_replaces_the_defaults_and_not_the_flags(smith, play):
    _, report, _ = play([FINISH], "--budget", "leaderboard", "--max-seconds", 99)
    assert report["limits"].items() >= {"steps": 250, "output_tokens": 1_000_000, "seconds": 99}.items()
    assert smith("run", "A question.", "--no-repo", "--budget", "large").returncode == 2
