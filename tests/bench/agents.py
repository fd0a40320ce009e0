"""Whole agents, each given the same steps in its own form."""

import json
import shlex
import statistics
from functools import partial
from pathlib import Path

from measure import PEERS, Line, compare, expect, figure, megabytes_of_children, number, ratio_of, run, sampling
from server import Server
from support.repos import CALC, CHECK, DONE, FIX, commit_all, git, put
from support.runs import block

AGENTS = ("smith", "smolagents", "mini-swe-agent")
PEER = (PEERS / "venv/bin/python", Path(__file__).with_name("peer.py"))
OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "MSWEA_SILENT_STARTUP": "1",
}

# A task in the form of MBPP. The steps look at something, try a wrong solution, and give the right one.
TASK = {
    "task_id": 1,
    "task_definition": "Write a function that gives the largest number that some digits can form.",
    "function_definition": "def largest(digits):",
    "test_list": [f"assert largest({d}) == {n}" for d, n in (([1, 2, 3], 321), ([4, 5, 6, 1], 6541), ([1, 9], 91))],
}
LOOK, SEEN = "print(1234 * 5678)", "7006652"
WRONG = "def largest(digits):\n    return int(''.join(str(digit) for digit in sorted(digits)))"
RIGHT = "def largest(digits):\n    return int(''.join(str(digit) for digit in sorted(digits, reverse=True)))"
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def reply(agent, action):
    if agent == "mini-swe-agent":
        call = {"name": "bash", "arguments": json.dumps({"command": action})}
        return {"content": "Next.", "tool_calls": [{"id": "call", "type": "function", "function": call}]}
    return {"content": "Next.\n" + (block(action) if agent == "smith" else f"<code>\n{action}\n</code>")}


def play(bench, agent, actions, task, flags, on_request=lambda: None):
    """Gives the milliseconds, the answer and the server."""
    with Server(lambda at, _: on_request() or reply(agent, actions[at])) as server:
        ours = (bench.smith.program, "run", *flags, "--base-url", server.url, "--model", "scripted")
        taken, answer = run(ours if agent == "smith" else (*PEER, agent, server.url, task), bench.smith.env | OFFLINE)
    expect(len(server.exchanges) == len(actions), agent, f"{len(server.exchanges)} requests")
    return taken, answer, server


def solve(bench, agent, on_request=lambda: None):
    tests = "\n".join(TASK["test_list"])
    actions = [LOOK, WRONG, RIGHT]  # We run the tests by ourselves, in a fresh jail each time.
    if agent == "smolagents":
        actions = [LOOK, f"{WRONG}\n{tests}", f"{RIGHT}\n{tests}\nfinal_answer({RIGHT!r})"]
    if agent == "mini-swe-agent":
        actions = [f"python3 -c {shlex.quote(code)}" for code in (LOOK, f"{WRONG}\n{tests}", f"{RIGHT}\n{tests}")]
        actions[2] += f" && {SUBMIT} && echo {shlex.quote(RIGHT)}"
    (bench.folder / "task.json").write_text(json.dumps(TASK))
    task = f"{TASK['task_definition']}\n{tests}"
    taken, answer, server = play(bench, agent, actions, task, ("--task-file", "task.json"), on_request)
    expect(RIGHT in answer and SEEN in server.exchanges[1].last, agent, answer, server.exchanges)
    return taken


def task(bench):
    """A three-step MBPP task, whole process"""
    contenders = {agent: partial(solve, bench, agent) for agent in AGENTS}
    bench.in_turn(contenders, most=1)  # Fills the page cache.
    samples = bench.in_turn(contenders)
    yield compare(task.__doc__, samples, "ms")
    if ratio_of(samples) >= 1 / 20:
        bench.missed_targets.append("the three-step task must take under 1/20 of smolagents' time")


def fix_bug(bench, agent, repo):
    """The steps read the file, mend it, and submit. We run the check before and after, and the peer once."""
    actions = ["print(read_file('calc.py'))", FIX, DONE]
    if agent == "mini-swe-agent":
        commands = ("cat calc.py", "sed -i 's/a - b/a + b/' calc.py", f"{CHECK[1]} 2>/dev/null && {SUBMIT} && git diff")
        actions = [f"cd {shlex.quote(str(repo))} && {command}" for command in commands]
    goal = "Make the tests pass."
    git(repo, "checkout", "--quiet", ".")
    git(repo, "clean", "--quiet", "-fdx")
    taken, patch, server = play(bench, agent, actions, goal, (goal, "--repo", repo, *CHECK))
    expect("+    return a + b" in patch and "a - b" in server.exchanges[1].last, agent, patch, server.exchanges)
    return taken


def repair(bench):
    """A three-step repository task with a check, whole process"""
    repo = commit_all(put(bench.folder / "repo", CALC))
    contenders = {agent: partial(fix_bug, bench, agent, repo) for agent in ("smith", "mini-swe-agent")}
    bench.in_turn(contenders, most=1)  # Fills the page cache.
    samples = bench.in_turn(contenders)
    yield compare(repair.__doc__, samples, "ms")
    if ratio_of(samples) > 1 / 10:
        bench.missed_targets.append("the repository task must take at most 1/10 of mini-swe-agent's time")


def memory(bench):
    """Peak memory of all processes for that task"""

    def peak(agent):
        with sampling(megabytes_of_children, 0.001) as samples:
            solve(bench, agent, lambda: samples.append(megabytes_of_children()))
        return max(samples)

    yield compare(memory.__doc__, bench.in_turn({agent: partial(peak, agent) for agent in AGENTS}, 3), "MB")


def count(bench, agent, steps):
    """Gives the server, after so many steps that each print a square."""
    if agent == "mini-swe-agent":
        actions = [*(f"x={at + 1000}; echo $((x * x))" for at in range(steps)), f"{SUBMIT}; echo counted"]
    else:
        actions = [*(f"x = {at + 1000}\nprint(x * x)" for at in range(steps)), "final_answer('counted')"]
    room = ("--max-steps", "1000", "--max-input-tokens", "100000000", "--context-window", "1000000")
    _, answer, server = play(bench, agent, actions, "Count.", ("Count.", "--no-repo", *room))
    squares = all(str((at + 1000) ** 2) in each.last for at, each in enumerate(server.exchanges[1:]))
    expect(squares and "counted" in answer, agent, answer, server.exchanges[-1])
    return server


def step(bench):
    """Overhead of a step, over 50 steps"""
    contenders = {agent: lambda agent=agent: statistics.mean(count(bench, agent, 50).gaps()) for agent in AGENTS}
    yield compare(step.__doc__, bench.in_turn(contenders), "ms")

    servers = bench.in_turn({"smith": partial(count, bench, "smith", 500)})["smith"]
    early, late = ([statistics.mean(each.gaps()[part]) for each in servers] for part in (slice(50), slice(450, 500)))
    sizes = [each.size for each in servers[0].exchanges[1:]]
    growth, request_growth = statistics.median(late) / statistics.median(early), sum(sizes[450:]) / sum(sizes[:50])
    yield Line(
        "The same, over steps 451 to 500",
        f"{figure(late, 'ms')}: {number(growth)} times the first 50, "
        f"for requests {number(request_growth)} times as long",
    )
