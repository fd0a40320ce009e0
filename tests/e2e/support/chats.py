"""Holds a conversation with a scripted model: `chat` on a terminal, and `Chat` on a pipe, a line at a time."""

import json
import queue
import tempfile
import threading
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


def code(text):
    """A model's reply that runs `text`."""
    return f"```python\n{text}\n```"


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


class Chat:
    """with Chat(smith, "chat", "--repo", repo, *server.flags) as chat:
    events = chat.send("Fix it.")
    """

    def __init__(self, smith, *args, **options):
        self._errors = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        self.process = smith.start(*args, "--json", stderr=self._errors, **options)
        self.events = []
        self._lines = queue.Queue()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def __enter__(self):
        try:
            self.wait()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, failure, *_):
        try:
            if failure is None:
                self.close()
        finally:
            self.kill()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put("")

    @property
    def stderr(self):
        """All so far. With --json it has the answers to slash commands too."""
        with open(f"/proc/self/fd/{self._errors.fileno()}", encoding="utf-8") as file:
            return file.read()

    def write(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()

    def wait(self, until=("idle", "approval_asked")):
        """The events up to the next of one of these types: by default, until it wants a line."""
        start = len(self.events)
        while True:
            line = self._lines.get(timeout=120)
            assert line, self.stderr
            self.events.append(json.loads(line))
            if self.events[-1]["type"] in until:
                return self.events[start:]

    def send(self, line):
        self.write(line)
        return self.wait()

    def close(self):
        """Ends the input, and gives the exit code."""
        self.process.stdin.close()
        status = self.process.wait(120)
        assert "Sanitizer" not in self.stderr, self.stderr
        return status

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._reader.join()
