"""A conversation on a terminal, about a small project, with a scripted model."""

from contextlib import contextmanager

from support.model_server import ModelServer
from support.repos import CALC, commit_all, put
from support.terminal import Terminal


def runs(code, words=""):
    """A reply that runs code."""
    return f"{words}\n\n```python\n{code}\n```"


def calc_project(smith, files=None):
    project = smith.folder / "calc"
    return project if project.exists() else commit_all(put(project, CALC | (files or {})))


@contextmanager
def chat(smith, script, *flags, files=None, **options):
    """Gives the `Terminal`, once the workspace is open. It also has the `server` and the `project`."""
    project = calc_project(smith, files)
    with (
        ModelServer(script) as server,
        Terminal(smith, "chat", *server.flags, *flags, cwd=project, **options) as terminal,
    ):
        terminal.server, terminal.project = server, project
        terminal.wait_until(lambda: "scripted" in terminal.text and "opening" not in terminal.status, "the status")
        yield terminal
