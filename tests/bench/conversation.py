"""A conversation in Django's tree, in a terminal."""

import statistics
import subprocess
import time
from itertools import count

from measure import PEERS, Line, expect, figure
from support.chats import code
from support.model_server import ModelServer
from support.repos import commit_all, shell
from support.terminal import ENTER, PROMPT, Terminal

PROMPT_TARGET_MS = 100
UNDO_TARGET_MS = 200


def django_copy(bench):
    [source] = PEERS.glob("Django-*/")
    subprocess.run(["cp", "-a", source, bench.folder / "django"], check=True)
    return commit_all(bench.folder / "django")


def milliseconds_until(terminal, text, start):
    """Looks at the bytes, since emulating the screen takes time of its own."""
    seen = len(terminal.output)
    while text.encode() not in terminal.output[seen:]:
        expect(terminal.read(1) and time.perf_counter() - start < 60, terminal.text)
    return (time.perf_counter() - start) * 1000


def line_for(bench, row, samples, target):
    if statistics.median(samples) >= target:
        bench.missed_targets.append(f"{row.__name__} takes {target} ms or more")
    return Line(row.__doc__, figure(samples, "ms"))


def prompt(bench):
    """From `smith` to its prompt, in Django"""
    repo = django_copy(bench)

    def start_once():
        with ModelServer(["It is Django."]) as server:
            start = time.perf_counter()
            with Terminal(bench.smith, "chat", *server.flags, cwd=repo) as terminal:
                taken = milliseconds_until(terminal, PROMPT, start)
                terminal.send("What is this?")
                terminal.wait_for("It is Django.", timeout=600)
        return taken

    yield line_for(bench, prompt, bench.in_turn({"smith": start_once})["smith"], PROMPT_TARGET_MS)


def undo(bench):
    """`/undo` of a turn's edits, commands and variables, in Django"""
    repo = django_copy(bench)
    edits = (
        "sed -i '1i # edited' django/db/models/*.py && rm -r django/contrib/flatpages/*.py && git add django/db/models"
    )
    work = code(f"rows = list(range(100_000))\nwrite_file('new.py', 'x = 1')\n{shell(edits)}")
    look = code("print('<', run_command('git status --short').stdout, '>', 'rows' in dir())")
    replies, numbers = [], count(1)
    with (
        ModelServer(lambda _: replies.pop(0)) as server,
        Terminal(bench.smith, "chat", *server.flags, cwd=repo) as terminal,
    ):

        def turn(step):
            last_words = f"Turn {next(numbers)} is done."
            replies[:] = [step, code(f"final_answer({last_words[:4]!r} + {last_words[4:]!r})")]
            terminal.send("Go on.")
            terminal.wait_for(last_words, timeout=600)
            terminal.wait_until_idle()

        def undo_once():
            turn(work)
            terminal.press("/undo")
            terminal.wait_until(lambda: terminal.screen.cursor.x > len("/undo"))
            start = time.perf_counter()
            terminal.press(ENTER)
            taken = milliseconds_until(terminal, "Undone", start)
            turn(look)
            expect("<  > False" in server.requests[-1].last, server.requests[-1].last)
            return taken

        samples = bench.in_turn({"smith": undo_once})["smith"]
    yield line_for(bench, undo, samples, UNDO_TARGET_MS)
