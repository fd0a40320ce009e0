"""Runs in the peers' own environment, and uses each as its documentation shows.

peer.py smolagents|mini-swe-agent URL TASK    prints the answer
peer.py executor CODE                         prints what the code prints under smolagents' interpreter
"""

import sys


def smolagents(url, task):
    from smolagents import CodeAgent, LogLevel, OpenAIModel

    model = OpenAIModel("scripted", api_base=url, api_key="none")
    return CodeAgent([], model, max_steps=1000, verbosity_level=LogLevel.OFF).run(task)


def mini_swe_agent(url, task):
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.config import get_config_from_spec
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.models.litellm_model import LitellmModel

    config = get_config_from_spec("mini.yaml")
    config["model"]["model_kwargs"] |= {"api_base": url, "api_key": "none"}
    model = LitellmModel(model_name="openai/scripted", cost_tracking="ignore_errors", **config["model"])
    return DefaultAgent(model, LocalEnvironment(**config["environment"]), **config["agent"]).run(task)["submission"]


def executor(code):
    from smolagents import LocalPythonExecutor

    python = LocalPythonExecutor([])
    python.send_tools({})
    return python(code).logs


if __name__ == "__main__":
    print(
        {"smolagents": smolagents, "mini-swe-agent": mini_swe_agent, "executor": executor}[sys.argv[1]](*sys.argv[2:])
    )
