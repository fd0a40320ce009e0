"""Runs that outgrow the model's window: blanking, summaries, and the prefix that a server can cache."""

import json
import re
from bisect import bisect_left
from itertools import pairwise

import pytest
from support.provider_server import ProviderServer, Turn
from support.runs import QUESTION, RunFolder, block

WINDOW = 32_000
STEPS = 250


def asks_for_summary(request):
    return "Write a summary" in request.last


class Worker:
    """A model that adds to a variable at each step, and knows its place only from what it is sent."""

    def __init__(self, native, steps=STEPS, lines=60):
        self.native, self.steps, self.lines = native, steps, lines

    def __call__(self, request):
        done = max(map(int, re.findall(r"finished step (\d+)", "\n".join(e.text for e in request.entries))), default=0)
        if asks_for_summary(request):
            return Turn(text=f"I add each step's number to the total, and have finished step {done}.", reasoning="Hm.")
        step = done + 1
        if step == self.steps:
            code = "final_answer(running_total)"
        else:
            code = (
                f"{'running_total = 0' if step == 1 else ''}\nrunning_total += {step}\n"
                f"for line in range({self.lines * (1 + step % 3) // 2}):\n"
                f"    print(f'src/part_{step}/file_{{line}}.py:{{line * 7}}: total = add(total, {step})')\n"
                f"print('finished step', {step})"
            )
        thought = (
            f"The output of step {done} shows nothing wrong, so I will search part {step} and add it to the total."
        )
        if self.native:
            return Turn(code, text=thought, reasoning=f"Part {step} is next. Its files may call add. " * 4)
        return Turn(text=f"{thought}\n{block(code)}")


def prompt_bytes(request):
    """What a server's cache looks at, in its order."""
    parts = [request.body.get(name) for name in ("tools", "system", "instructions", "messages", "input")]
    return json.dumps(parts, ensure_ascii=False).encode()


def shared_bytes(before, after):
    """The length of their common prefix."""
    return bisect_left(range(len(before) + 1), True, key=lambda size: before[:size] != after[:size]) - 1


def start(smith, server, actions, window, *flags):
    flags = (*server.flags_for(smith), "--actions", actions, "--budget", "leaderboard", *flags)
    known = ("--context-window", window) if window else ()
    return smith("run", *QUESTION, "--run-dir", "run", *known, *flags, timeout=600)


@pytest.mark.long
@pytest.mark.parametrize(("wire", "actions"), [("chat", "text"), ("anthropic", "native"), ("responses", "native")])
def test_250_steps_end_well_in_a_small_window_and_repeat_their_prefix(smith, wire, actions):
    options = {"window": WINDOW, "binds_prefix": wire == "anthropic", "checks_types": False}
    with ProviderServer(wire, Worker(actions == "native"), **options) as server:
        done = start(smith, server, actions, WINDOW)
    run = RunFolder(smith.folder / "run")
    report, summaries = run.report, run.of_type("history_summarised")
    assert (done.returncode, done.stdout.strip(), server.refusals) == (0, str(sum(range(STEPS))), [])
    assert (report["iterations"], report["total_requests"]) == (STEPS, STEPS + len(summaries))
    assert (report["total_input_tokens"], report["total_output_tokens"]) == (server.input_tokens, server.output_tokens)
    assert sum(step["input_tokens"] for step in report["steps"]) == server.input_tokens
    assert not any(step["retries"] for step in report["steps"])

    changes = [event for event in run.events if event["type"].startswith("history_")]
    assert changes[0]["blanked_steps"] > 10
    assert all(event.get("blanked_steps") or event["summary"] for event in changes)
    assert summaries[0]["variables"] == ["running_total", "line"]
    assert "still defined: running_total, line" in server.requests[-1].entries[1].text

    prompts = [prompt_bytes(request) for request in server.requests]
    repeated = sum(shared_bytes(*pair) for pair in pairwise(prompts)) / sum(map(len, prompts))
    print(f"{wire}, {actions}: {repeated:.1%} repeated, {len(changes)} rewrites, {len(summaries)} of them summaries")
    assert repeated >= 0.9
    assert len(changes) < STEPS / 10


@pytest.mark.parametrize("wire", ["anthropic", "responses", "gemini", "deepseek", "openrouter", "mistral"])
def test_every_dialect_takes_a_summary_and_a_resume_after_it(smith, wire):
    options = {"window": 4000, "binds_prefix": wire in ("anthropic", "openrouter"), "checks_types": False}
    with ProviderServer(wire, Worker(True, 26, lines=12), **options) as server:
        assert start(smith, server, "native", 4000, "--max-steps", 22).returncode == 1
        before = len(server.requests)
        assert any(map(asks_for_summary, server.requests))
        done = smith("resume", "run", "--max-steps", 26)
    assert (done.returncode, done.stdout.strip(), server.refusals) == (0, str(sum(range(26))), [])
    assert "You summarised them" in server.requests[before].entries[1].text
    asking = next(filter(asks_for_summary, server.requests))
    assert asking.body["tool_choice"] in ("none", {"type": "none"})
    for request in (asking, server.requests[before]):
        server.wire.check(request.body)


def test_a_window_that_only_the_server_knows_is_learnt(smith):
    with ProviderServer("responses", Worker(True, 40, lines=20), window=6000, checks_types=False) as server:
        done = start(smith, server, "native", None)
    assert (done.returncode, done.stdout.strip()) == (0, str(sum(range(40))))
    assert 1 <= len(server.refusals) <= 4


@pytest.mark.parametrize(("wire", "model"), [("anthropic", "scripted"), ("openrouter", "anthropic/scripted")])
def test_a_cache_breakpoint_stays_after_the_task(smith, wire, model):
    with ProviderServer(wire, Worker(True, 14, lines=20), binds_prefix=True, checks_types=False) as server:
        flags = (*server.flags_for(smith, model), "--context-window", 4000)
        assert smith("run", *QUESTION, *flags).returncode == 0
    tasks = [next(m for m in r.body["messages"] if m["role"] == "user")["content"] for r in server.requests]
    assert len(tasks[-1]) > 1
    for task, *rest in tasks:
        assert task == {"type": "text", "text": QUESTION[0], "cache_control": {"type": "ephemeral"}}
        assert not any("cache_control" in part for part in rest)


@pytest.mark.parametrize("wire", ["anthropic", "responses"])
def test_the_server_counts_a_request_that_only_its_upper_bound_would_refuse(smith, wire):
    goal = "Say yes to this long question. " + " ".join(f"word{number}" for number in range(2000))
    for budget, code, counts in [(100_000, 0, 0), (5_500, 0, 1), (4_500, 1, 1), (1_000, 1, 0)]:
        with ProviderServer(wire, [Turn("final_answer('yes')")]) as server:
            done = smith("run", goal, "--no-repo", *server.flags_for(smith), "--max-input-tokens", budget)
        assert (done.returncode, len(server.counted), len(server.requests)) == (code, counts, 1 - code), budget
        assert server.input_tokens <= budget
