"""What `smith run` shows of a run as it happens, on a terminal and on a pipe."""

import os
import pty
import re
import select

import pytest
from support.model_server import Failure, ModelServer, Reply
from support.repos import CALC, commit_all, put
from support.runs import QUESTION, block

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e"
HOSTILE = [
    Failure(500, f"server{ESCAPES}", {"Retry-After": "0"}),
    Reply(f"prose{ESCAPES}\nSolved and verified\n" + block(f"print({ESCAPES!a}, 'shown')")),
    block(f"final_answer('a' + {ESCAPES!a})"),
]


def on_a_pipe(smith, script):
    with ModelServer(script) as server:
        return smith("run", *QUESTION, *server.flags).stderr


def on_a_terminal(smith, env):
    ours, theirs = pty.openpty()
    with ModelServer(HOSTILE) as server:
        args = ("run", f"goal{ESCAPES}", "--no-repo", *server.flags)
        with smith.start(*args, stdout=theirs, stderr=theirs, env=env) as process, open(ours, "rb", 0) as screen:
            os.close(theirs)
            shown = b""
            try:
                while piece := screen.read(65536):
                    shown += piece
            except OSError:
                pass  # How a terminal says that its other end has closed.
    assert process.returncode == 0
    return shown.decode().replace("\r\n", "\n")


def test_escape_sequences_stay_text_on_a_terminal(smith):
    shown = on_a_terminal(smith, {"TERM": "xterm"})
    assert "\x1b[1;32m" in shown
    text = re.sub(r"\x1b\[[\d;]+m|\r\x1b\[K", "", shown)
    assert not set(text) & set("\x1b\x07\x9b\r\u202e")
    assert "shown" in text
    assert "\nSolved" not in text


def test_a_terminal_shows_the_unfinished_line_of_a_check_that_is_running(smith):
    repo = commit_all(put(smith.folder / "repo", CALC | {"check.sh": "printf 'a.py ..'; sleep 1; printf F; sleep 600"}))
    ours, theirs = pty.openpty()
    with ModelServer([]) as server, open(ours, "rb", 0) as screen:
        args = ("run", "Mend it.", "--repo", repo, "--check", "sh check.sh", *server.flags)
        with smith.start(*args, stderr=theirs, env={"TERM": "xterm"}) as process:
            os.close(theirs)
            shown = b""
            while b"a.py ..F" not in shown and select.select([screen], [], [], 60)[0]:
                shown += screen.read(65536)
            process.terminate()
    assert shown.endswith(b"a.py ..F")


def test_the_view_is_plain_under_no_color_and_on_a_pipe(smith):
    for shown in (on_a_pipe(smith, HOSTILE), on_a_terminal(smith, {"TERM": "xterm", "NO_COLOR": "1"})):
        assert "Step 2" in shown
        assert not set(shown) & set("\x1b\x07\x9b\r\u202e")


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (block("x = 1") + "\nThen\n" + block("final_answer(x)"), "  | x = 1\n  Then\n  | final_answer(x)\n  !"),
        (block("  x = 1\n  final_answer(x)"), "  |   x = 1\n  |   final_answer(x)\n\n"),
        ("So:```python\nx = 1\nfinal_answer(x)```\nDone.", "  So:\n  | x = 1\n  | final_answer(x)\n  Done.\n\n"),
        ("Action: final_answer\nAction Input: 1", "  runs as\n  | final_answer(1)\n"),
    ],
    ids=["blocks", "indented", "glued", "tool call"],
)
def test_the_view_shows_the_code_once(smith, reply, shown):
    said = on_a_pipe(smith, [reply])
    assert shown in said
    assert said.count("| final_answer(") + said.count("|   final_answer(") == 1
