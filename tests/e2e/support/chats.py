"""Holds a conversation with `smith chat` on a pipe, a line at a time."""

import json
import queue
import tempfile
import threading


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
