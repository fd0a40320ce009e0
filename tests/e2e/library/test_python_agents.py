"""`agent_smith.run`, and smolagents on our executor. The models are scripted, so this tests plumbing only."""

import json
import os
import signal

import pytest
from smolagents import ChatMessage, CodeAgent, Model, tool
from support.hosts import children, expect_to_end
from support.model_server import ModelServer, Stall
from support.repos import CALC, CHECK, DONE, FIX, commit_all, put
from support.runs import block

import agent_smith
from agent_smith.smolagents import Executor


@pytest.fixture
def own_home(smith, monkeypatch):
    """No key or setting of the developer's is in reach."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in smith.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(smith.folder)


@pytest.mark.usefixtures("own_home")
def test_run_fixes_a_repository_and_returns_the_report(smith, tmp_path):
    repo = commit_all(put(tmp_path / "calc", CALC))
    lines = []
    with ModelServer([block(FIX), block(DONE)]) as server:
        report = agent_smith.run(
            "--fix add", repo=repo, check=CHECK[1], model="scripted", base_url=server.url, on_progress=lines.append
        )
    assert "--fix add" in server.requests[0].text
    assert (report.stop_reason, report["verified"]) == ("solved", True)
    assert "+    return a + b" in report.solution
    assert "a - b" in (repo / "calc.py").read_text()
    assert any("edit_file" in line for line in lines)
    assert json.loads(json.dumps(report)) == report
    assert (report.run_dir / "patch.diff").read_text() == report.solution
    assert report.run_dir.name in smith("runs", "--all").stdout
    with pytest.raises(ValueError, match="run-dir"):
        agent_smith.run("Again.", model="scripted", base_url=server.url, run_dir=report.run_dir)


@pytest.mark.usefixtures("own_home")
def test_run_raises_if_the_patch_cannot_be_applied(tmp_path):
    repo = commit_all(put(tmp_path / "calc", CALC))

    def edit_meanwhile(line):
        if "edit_file" in line:
            (repo / "calc.py").write_text("the user's own\n")

    with ModelServer([block(FIX), block(DONE)]) as server:
        flags = {"check": CHECK[1], "model": "scripted", "base_url": server.url, "apply": True}
        with pytest.raises(agent_smith.SandboxError, match=r"(?s)solved the task, but.*calc\.py"):
            agent_smith.run("Fix add.", repo=repo, on_progress=edit_meanwhile, **flags)
    assert (repo / "calc.py").read_text() == "the user's own\n"


@pytest.mark.usefixtures("own_home")
def test_run_answers_a_question_with_the_callers_packages():
    with ModelServer([block("import numpy\nfinal_answer(int(numpy.arange(4).sum()))"), block("1")]) as server:
        flags = {"model": "scripted", "base_url": server.url, "max_steps": 1, "allow_import": ["numpy"]}
        assert agent_smith.run("Add up.", **flags).solution == "6"
        assert agent_smith.run("Add up.", **flags).stop_reason == "steps"
        for bad, words in [
            ({"max_steps": -1}, "max-steps"),
            ({"no_such_flag": 1}, "no-such-flag"),
            ({"repo": "absent"}, "absent"),
            ({"check": "true"}, "check needs a repository"),
        ]:
            with pytest.raises(ValueError, match=words):
                agent_smith.run("Add up.", **flags | bad)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_run_stops_with_its_caller_and_is_kept(start_host, tmp_path, ending):
    with ModelServer([Stall()]) as server:
        host = start_host(script=f"run('Wait.', model='scripted', base_url='{server.url}', run_dir='kept')")
        assert server.stalled.wait(120)
        with expect_to_end(children(host.pid)):
            host.send_signal(ending)
    assert json.loads((tmp_path / "kept/report.json").read_text())["stop_reason"] == "interrupted"


class Scripted(Model):
    def __init__(self, *steps):
        super().__init__()
        self.steps = list(steps)
        self.seen = []

    def generate(self, messages, **_):
        self.seen.append(str(messages[-1].content))
        return ChatMessage(role="assistant", content=f"<code>\n{self.steps.pop(0)}\n</code>")


def test_a_code_agent_uses_a_host_tool_a_managed_agent_and_pandas():
    callers = []

    @tool
    def orders(shop: str) -> list:
        """Gives a shop's orders.

        Args:
            shop: Its name.
        """
        callers.append(os.getpid())
        return {"north": [{"item": "tea", "count": 2}, {"item": "jam", "count": 5}, {"item": "tea", "count": 4}]}[shop]

    clerk = CodeAgent(
        [], Scripted("final_answer('tea costs 3')"), executor=Executor(), name="clerk", description="Knows prices."
    )
    model = Scripted(
        "print('looking')\norders('south')",
        "import pandas as pd\ncounts = pd.DataFrame(orders(shop=shop)).groupby('item')['count'].sum()\ncounts",
        "price = int(clerk(task='What does tea cost?').split()[-1])",
        "try:\n    final_answer({'tea': counts['tea'] * price})\nexcept Exception:\n    pass\norders('north')",
        "final_answer(price)",
    )
    options = {"additional_authorized_imports": ["pandas"]}
    with clerk, CodeAgent([orders], model, executor=Executor(**options), managed_agents=[clerk], **options) as agent:
        assert agent.run("What did tea bring in?", additional_args={"shop": "north"}) == {"tea": 18}
        assert "looking" in agent.memory.steps[1].observations
        assert "KeyError: 'south'" in model.seen[1]
        assert "jam    5" in model.seen[2]
        assert callers == [os.getpid()] * 2
        assert agent.run("And its price?", reset=False) == 3
        with pytest.raises(TypeError, match="the variable 'thing'"):
            agent.run("Look.", additional_args={"thing": object()})


def test_a_model_that_hides_a_tool_is_told_how_to_get_it_back():
    model = Scripted("final_answer = 5", "final_answer(1)", "n = final_answer\ndel final_answer\nfinal_answer(n)")
    with CodeAgent([], model, executor=Executor()) as agent:
        assert agent.run("Answer.") == 5
    assert "`del final_answer`" in model.seen[2]


@pytest.mark.parametrize("rollback", [True, False])
def test_a_step_that_hangs_is_really_stopped(rollback):
    ticks = "while True:\n    try: open('ticks', 'a').write('.'); time.sleep(0.01)\n    except BaseException: pass"
    count = "open('ticks', 'a').tell()"
    model = Scripted(
        f"import time\n{ticks}",
        f"import time\nbefore = {count}\ntime.sleep(0.2)\nfinal_answer([given, {count} - before])",
    )
    with CodeAgent([], model, executor=Executor(timeout=1.5, rollback=rollback)) as agent:
        assert agent.run("Count.", additional_args={"given": 7}) == [7, 0]
    assert "time limit" in model.seen[1]
