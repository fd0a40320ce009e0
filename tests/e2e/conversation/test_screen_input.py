"""Typing to a conversation, and what becomes of the terminal. The model is scripted."""

import os
import re
import shlex
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from support.chats import calc_project, chat, runs
from support.model_server import ModelServer, Stall
from support.repos import FIX
from support.terminal import BACKSPACE, DOWN, ENTER, ESC, LEFT, PROMPT, TAB, UP, Terminal, control

both_widths = pytest.mark.parametrize("columns", [80, 40])


def wait_for_input(terminal, text):
    terminal.wait_until(lambda: terminal.cursor_line == text.rstrip(), repr(text))


@both_widths
def test_several_lines_a_paste_and_wide_characters_make_one_message(smith, columns):
    with chat(smith, ["Got it."], columns=columns) as terminal:
        terminal.press("one", control("j"), "two\\", ENTER)
        terminal.paste("/quit\r\tfour\r")
        terminal.press("日本語x", BACKSPACE, LEFT, "の")
        wait_for_input(terminal, "  日本の語")
        assert terminal.screen.cursor.x == 8
        assert terminal.lines[-7:-2] == [f"{PROMPT} one", "  two", "  /quit", "      four", "  日本の語"]
        assert not terminal.server.requests

        terminal.press(control("e"), "字" * 50)
        terminal.wait_for("字" * 50)
        assert terminal.screen.cursor.x == 2 + 2 * len(terminal.cursor_line.strip())
        terminal.press(ENTER)
        terminal.wait_for("Got it.")
        assert "one\ntwo\n/quit\n\tfour\n日本の語" + "字" * 50 in terminal.server.requests[0].last


def test_a_paste_taller_than_the_screen_is_sent_whole_and_printed_once(smith):
    pasted = "\n".join(f"line {n}." for n in range(500))
    with chat(smith, ["Got it."], rows=10) as terminal:
        terminal.paste(pasted)
        terminal.say(" end")
        assert pasted in terminal.server.requests[0].last
        assert terminal.count("line 0.") == terminal.count("line 499.") == 1


@both_widths
def test_the_history_lasts_and_is_private(smith, columns):
    with chat(smith, ["A.", "B."], columns=columns) as terminal:
        terminal.say("the first message")
        terminal.say("the second")
    assert (smith.folder / "smith/state/history.jsonl").stat().st_mode & 0o777 == 0o600
    with chat(smith, [], columns=columns) as terminal:
        terminal.press("fir", UP)
        wait_for_input(terminal, f"{PROMPT} the second")
        terminal.press(DOWN)
        wait_for_input(terminal, f"{PROMPT} fir")
        terminal.press(control("r"))
        wait_for_input(terminal, f"{PROMPT} the first message")


@both_widths
def test_commands_and_paths_are_completed(smith, columns):
    files = {"docs/user guide.md": "Read me.\n", ".gitignore": "*.log\n", "guide.log": ""}
    with chat(smith, ["Read."], files=files, columns=columns) as terminal:
        terminal.press("/c")
        terminal.wait_for("/compact")
        terminal.press(DOWN, TAB)
        wait_for_input(terminal, f"{PROMPT} /check")
        assert not terminal.count("/compact")

        terminal.press(control("u"), "see @guide")
        terminal.wait_for("docs/user guide.md")
        assert not terminal.count("guide.log")
        terminal.press(TAB)
        wait_for_input(terminal, f'{PROMPT} see @"docs/user guide.md"')
        terminal.say("now")
        assert "docs/user guide.md" in terminal.server.requests[0].last


def test_a_resized_terminal_that_cuts_its_rows_keeps_the_conversation(smith):
    draft = "a draft that is long enough to need a second row on a narrow screen"
    with chat(smith, ["The answer.", "word " * 20]) as terminal:
        terminal.say("Ask")
        terminal.press(draft)
        terminal.wait_for(draft)
        for columns, cursor_line in ((40, "  second row on a narrow screen"), (80, f"{PROMPT} {draft}")):
            terminal.resize(columns)
            wait_for_input(terminal, cursor_line)
            assert terminal.count(draft) == terminal.count("The answer.") == terminal.count("scripted") == 1
        terminal.resize(40)
        terminal.say("!")
        assert "• " + " ".join(["word"] * 7) in terminal.lines


def test_a_resized_terminal_that_wraps_its_rows_anew_keeps_the_conversation(smith):
    def tmux(*args):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket", *map(str, args)]
        env = smith.env | {"LANG": "C.UTF-8"}
        return subprocess.run(command, cwd=smith.folder, env=env, check=True, capture_output=True, text=True).stdout

    def screen_with(text):
        deadline = time.monotonic() + 60
        while text not in (screen := tmux("capture-pane", "-p", "-S", "-")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.02)
        return screen

    with ModelServer(["The answer."]) as server:
        command = shlex.join([str(smith.program), "chat", "Ask", "--no-repo", *server.flags])
        tmux("new-session", "-d", "-x", 80, "-y", 24, command)
        try:
            screen_with("The answer.\n\n" + PROMPT)
            tmux("send-keys", "-l", "START " + "word " * 22 + "END")
            screen_with("END")
            for columns, sign in ((40, " ctx "), (80, " context used ")):
                tmux("resize-window", "-x", columns)
                screen = screen_with(sign)
                assert [screen.count(text) for text in ("The answer.", "START", "END", "scripted")] == [1] * 4, screen
        finally:
            tmux("kill-server")


@both_widths
def test_no_color_leaves_out_all_styles(smith, columns):
    with chat(smith, [runs(FIX), "**Fixed.**"], columns=columns, env={"NO_COLOR": "1"}) as terminal:
        terminal.say("Fix add")
        assert terminal.count("2 + return a + b • Fixed.")
        assert not re.search(rb"\x1b\[[\d;]*m", terminal.output)


def test_a_dumb_terminal_gets_no_escape_codes_and_can_answer_questions(smith):
    with (
        ModelServer([runs(FIX), "**Fixed.**"]) as server,
        Terminal(smith, *server.flags, "--max-steps", 1, cwd=calc_project(smith), env={"TERM": "dumb"}) as terminal,
    ):
        terminal.wait_for("no check")
        terminal.press("Fix add", ENTER)
        terminal.wait_for("y Yes n No")
        terminal.press("y", ENTER)
        terminal.wait_for("no check", times=2)
        terminal.press(control("d"))
        assert terminal.wait_for_exit() == 0
        assert terminal.count("Fix add") == terminal.count("• Fixed.") == terminal.count("smith resume") == 1
        assert b"\x1b" not in terminal.output


@pytest.mark.parametrize(
    ("ending", "code"),
    [("\x04", 0), ("/quit\r", 0), ("\x03\x03", 0), (signal.SIGTERM, 143), (signal.SIGHUP, 129), (signal.SIGQUIT, -3)],
)
def test_the_terminal_is_sane_after_an_ending_in_the_middle_of_a_turn(smith, ending, code):
    with chat(smith, [Stall()], "--no-repo") as terminal:
        terminal.send("Work")
        assert terminal.server.stalled.wait(60)
        assert not terminal.is_sane
        terminal.press(ending) if isinstance(ending, str) else terminal.process.kill(ending)
        assert terminal.wait_for_exit() == code
        assert terminal.is_sane
        assert code < 0 or terminal.count("To go on: smith resume")


def test_the_prompt_comes_before_the_workspace_and_an_error_leaves_the_terminal_sane(smith):
    with (
        ModelServer([]) as server,
        Terminal(smith, *server.flags, "--setup", "sleep 600", cwd=calc_project(smith)) as terminal,
    ):
        terminal.send("Early")
        assert "↳ Early" in terminal.lines
        assert "opening" in terminal.status
        terminal.press(ESC)
        wait_for_input(terminal, f"{PROMPT} Early")
        terminal.press(control("u"), control("d"))
        assert terminal.wait_for_exit() == 0
        assert not terminal.count("smith resume")

    with Terminal(smith, "chat", "--model", "openai/any", cwd=calc_project(smith)) as terminal:
        assert terminal.wait_for_exit() == 2
        assert terminal.count("Set OPENAI_API_KEY")
        assert terminal.is_sane


@both_widths
def test_ctrl_z_gives_the_shell_a_sane_terminal_and_fg_draws_again(smith, columns):
    # dash sets no modes of its own, so it gets the terminal just as smith leaves it.
    with (
        ModelServer(["The answer."]) as server,
        Terminal(smith, "-i", program="/bin/dash", columns=columns, env={"PS1": "shell: "}) as terminal,
    ):
        terminal.wait_for("shell:")
        terminal.press(shlex.join([str(smith.program), "--no-repo", *server.flags]), ENTER)
        terminal.wait_for(PROMPT)
        job = terminal.foreground_group
        try:
            terminal.press("a draft", control("z"))
            terminal.wait_for("shell:", times=2)
            assert terminal.is_sane
            assert not terminal.count("a draft")
            terminal.press("fg", ENTER)
            wait_for_input(terminal, f"{PROMPT} a draft")
            terminal.say(", sent")
            assert terminal.count("a draft, sent • The answer.")
        finally:
            os.killpg(job, signal.SIGTERM)
            with suppress(ProcessLookupError):
                os.killpg(job, signal.SIGCONT)
        terminal.wait_for("shell:", times=3)
        assert terminal.is_sane
