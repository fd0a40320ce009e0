"""What a conversation shows of its turns, in a terminal emulator. The model is scripted."""

import re
import threading

import pytest
from support.chats import calc_project, chat, runs
from support.model_server import Failure, ModelServer, Reply
from support.repos import CALC, CHECK, FIX, git
from support.terminal import DOWN, ENTER, ESC, PROMPT, WORKING, Terminal, control

both_widths = pytest.mark.parametrize("columns", [80, 40])

ANSWER = """## The function

It takes **two numbers** and returns `a-b`, which is not what its name promises to those who call it.

- first point
- 日本語の説明がここに入りますので、狭い画面では折り返しが必要になります

| Name | Result |
|---|--:|
| add | -1 |

The end."""


@both_widths
def test_a_question_gets_its_answer_as_markdown_and_no_verdict(smith, columns):
    with chat(smith, [ANSWER], *CHECK, "--context-window", 20_000, columns=columns, rows=12) as terminal:
        terminal.say("What does add do?")
        terminal.wait_until(lambda: terminal.screen.bells == 1, "the bell")
        assert f"{PROMPT} What does add do?" in terminal.lines
        assert terminal.count("It takes two numbers and returns a-b, which is not what its name promises") == 1
        assert terminal.count("日本語の説明がここに入りますので、狭い画面では折り返しが必要になります") == 1
        assert "  add       -1" in terminal.lines
        assert terminal.cell("The function").bold
        assert terminal.cell("two numbers").bold
        assert terminal.cell("a-b").fg == "cyan"
        assert terminal.lines[-5:-3] == ["  The end.", ""]
        assert re.fullmatch(r"scripted\W+\d+% (context used|ctx)\W+\S+ tok.*check (not run|\?)", terminal.status)
        # What has scrolled away is in the terminal's own scrollback, and nothing that was redrawn is.
        assert terminal.screen.scrollback
        assert terminal.count("scripted") == 1
        assert b"\x1b[?1049h" not in terminal.output


@both_widths
def test_a_reply_shows_while_it_arrives_and_esc_keeps_the_conversation(smith, columns):
    script = [Reply("One **bold** paragraph.\n\nAnd a second that never ends", stall_after=10), "Still here."]
    with chat(smith, script, columns=columns) as terminal:
        terminal.send("Tell me")
        terminal.wait_for("One bold paragraph. And a second")
        assert terminal.count(WORKING)
        terminal.press("a draft", ESC)
        terminal.wait_for("Interrupted")
        terminal.wait_until_idle()
        assert terminal.cursor_line == f"{PROMPT} a draft"
        assert terminal.screen.bells == 0
        terminal.say(" of mine")
        assert terminal.count("One bold paragraph.") == terminal.count("Still here.") == 1
        assert "Tell me" in terminal.server.requests[1].text


@both_widths
def test_a_change_ends_with_summary_files_and_verdict_and_reaches_the_tree(smith, columns):
    script = [runs(FIX, "The sign is wrong."), "It **adds** now.", runs("write_file('notes.txt', 'hi\\n')"), "Noted."]
    with chat(smith, script, *CHECK, columns=columns) as terminal:
        terminal.say("Fix add")
        shown = terminal.text
        order = ["The sign is wrong.", "• Edited calc.py (+1 -1)", "2 -    return a - b", "2 +    return a + b"]
        order += ["• It adds now.", "• Changed calc.py", "\n✓ "]
        assert [shown.index(part) for part in order] == sorted(shown.index(part) for part in order)
        assert "```" not in shown
        assert (terminal.cell("return a - b").fg, terminal.cell("return a + b").fg) == ("red", "green")
        assert terminal.status.endswith(("check passed", "check ✓"))
        assert (terminal.project / "calc.py").read_text() == CALC["calc.py"]

        terminal.say("/diff")
        assert terminal.count("2 + return a + b") == 2
        terminal.say("/apply")
        assert "a + b" in (terminal.project / "calc.py").read_text()
        terminal.say("Add notes")
        assert terminal.count("Added notes.txt (+1 -0)") == 1
        assert terminal.count("2 + return a + b") == 2
        git(terminal.project, "config", "user.name", "Ada")
        git(terminal.project, "config", "user.email", "ada@example.invalid")
        terminal.say("/commit notes")
        assert git(terminal.project, "show", "notes:notes.txt").stdout == b"hi\n"


@both_widths
def test_undo_takes_back_a_turn_and_asks_before_it_touches_the_tree(smith, columns):
    script = [runs(f"{FIX}\nkept = 1"), "Fixed.", runs("run_command('echo x > stray.txt')\nkept = 2"), "Strayed."]
    script += [runs("print('kept is', kept)"), "Looked."]
    with chat(smith, script, columns=columns) as terminal:
        terminal.say("Fix add")
        terminal.say("/apply")
        terminal.say("A wrong turn")
        assert terminal.count("Added stray.txt")
        terminal.say("/undo")
        assert terminal.count("Undone: A wrong turn")
        terminal.say("Look")
        assert terminal.count("└ kept is 1")
        assert "A wrong turn" not in terminal.server.requests[-1].text
        terminal.say("/undo")
        terminal.say("/undo")
        assert terminal.count("y Yes n No")
        assert "a + b" in (terminal.project / "calc.py").read_text()
        terminal.say("y")
        assert (terminal.project / "calc.py").read_text() == CALC["calc.py"]


@both_widths
def test_a_plan_keeps_no_change_until_it_is_accepted(smith, columns):
    with chat(smith, [runs(FIX), "1. Change the sign.", runs(FIX), "Changed."], columns=columns) as terminal:
        terminal.say("/plan")
        assert "plan" in terminal.status
        terminal.say("Fix add")
        assert terminal.count("edits are not kept, since it is a plan. ? Accept this plan")
        assert not terminal.count("Changed calc.py")
        terminal.wait_until(lambda: terminal.screen.bells == 1, "the bell")
        terminal.say("y")
        assert terminal.count("└ Yes")
        assert terminal.count("Changed calc.py") == 1
        assert "plan" not in terminal.status


@both_widths
def test_typing_steers_and_never_answers_a_question(smith, columns):
    first, second = threading.Event(), threading.Event()
    script = [lambda _: first.wait(60) and runs("1"), lambda _: second.wait(60) and runs("2"), "Done."]
    with chat(smith, script, "--max-steps", 2, columns=columns) as terminal:
        terminal.send("Work")
        terminal.wait_until(lambda: terminal.server.requests, "the request")
        terminal.send("use tabs")
        assert "↳ use tabs" in terminal.lines
        first.set()
        terminal.wait_until(lambda: len(terminal.server.requests) == 2, "the second request")
        assert "use tabs" in terminal.server.requests[1].last
        terminal.press("tr")
        terminal.wait_for(f"{PROMPT} use tabs")
        terminal.wait_until(lambda: terminal.cursor_line == f"{PROMPT} tr")
        second.set()

        terminal.wait_for("y Yes n No")
        terminal.press("y again")
        terminal.wait_for("try again")
        assert len(terminal.server.requests) == 2
        terminal.press(DOWN)
        terminal.wait_for("→ y Yes")
        terminal.press(ENTER)
        terminal.wait_for("• Done.")
        terminal.wait_until_idle()
        assert terminal.cursor_line == f"{PROMPT} try again"
        assert not terminal.count("↳")


@both_widths
def test_esc_stops_running_code_and_undoes_it(smith, columns):
    script = [runs(f"{FIX}\nrun_command('sleep 600')")]
    with chat(smith, script, columns=columns) as terminal:
        terminal.send("Fix add")
        terminal.wait_until(lambda: "◦ Running sl" in terminal.text, "the command")
        terminal.press(ESC)
        terminal.wait_for("Interrupted")
        terminal.wait_until_idle()
        assert terminal.count("• Stopped")
        assert terminal.count("The unfinished step is undone.")
        terminal.say("/diff")
        assert terminal.count("There are no pending changes.")


@both_widths
def test_code_and_output_are_short_until_ctrl_o(smith, columns):
    code = "\n".join(f"v{n} = {n}" for n in range(12)) + "\nfor n in range(50): print('row', n)"
    with chat(smith, [runs(code), runs("1 / 0"), "Done."], columns=columns) as terminal:
        terminal.say("Count")
        assert terminal.count("v3 = 3 │ … +9 lines (Ctrl-O) └ row 0 row 1 … +46 lines (Ctrl-O) row 48 row 49")
        assert terminal.cell("ZeroDivisionError").fg == "red"
        terminal.press(control("o"))
        terminal.wait_for("row 24 row 25")
        assert terminal.count("v7 = 7")


@both_widths
def test_escape_codes_from_a_model_a_file_or_a_paste_stay_text(smith, columns):
    codes = "\x1b]0;title\x07\x1b[2J\x1b[45m\x9b1A"
    script = [runs(f"print({codes!r})\nwrite_file('odd\\x1b[45m.txt', {codes!r})", f"Reply {codes}"), "Done."]
    with chat(smith, script, columns=columns) as terminal:
        terminal.paste(f"Paste {codes}")
        terminal.say(" end")
        terminal.say("/diff")
        as_text = "^[]0;title^G^[[2J^[[45m<U+009B>1A"
        assert terminal.count(f"Paste {as_text}") == terminal.count(f"Reply {as_text}") == 1
        assert terminal.count(f"1 +{as_text}") == 2
        assert terminal.screen.title == ""
        assert terminal.screen.bells <= 1
        assert all(cell.bg == "default" for row in terminal.screen.cells for cell in row)
        assert terminal.lines[0].startswith("Agent Smith")


@both_widths
def test_the_users_edits_are_taken_in_and_a_conflict_is_shown(smith, columns):
    with chat(smith, [runs(FIX), "Fixed."], columns=columns) as terminal:
        terminal.say("Fix add")
        mine = CALC["calc.py"].replace("a - b", "b + a")
        (terminal.project / "calc.py").write_text(mine)
        terminal.say("/apply")
        assert "conflict" in terminal.text.lower()
        assert (terminal.project / "calc.py").read_text() == mine


def test_a_failed_check_and_a_failed_request_are_shown(smith):
    script = [runs("edit_file('calc.py', 'a - b', 'a * b')"), "Done.", runs("edit_file('calc.py', 'a * b', 'a + b')")]
    script += ["Really done.", Failure(401, "no such key")]
    with chat(smith, script, *CHECK) as terminal:
        terminal.say("Fix add")
        assert terminal.text.index("\n✗ ") < terminal.text.index("2 -    return a * b") < terminal.text.index("\n✓ ")
        assert terminal.count("2 - return a - b") == 1
        assert not terminal.count("Running the check")
        terminal.say("/check")
        assert "verified" in terminal.text.rpartition("/check")[2]
        terminal.say("Again")
        assert terminal.count("no such key")
        terminal.say("/nonsense")
        assert terminal.count("there is no command /nonsense")


def test_native_calls_are_shown_like_fenced_blocks(smith):
    script = [Reply("Let me look.", tool_calls=[("python", {"code": "print(6 * 7)"})]), "Use:\n\n```python\nx = 1\n```"]
    with chat(smith, script, "--actions", "native") as terminal:
        terminal.say("Compute")
        assert terminal.count("• Let me look. • Ran print(6 * 7) └ 42 • Use: x = 1") == 1


@both_widths
def test_leaving_prints_the_command_that_shows_the_history_again(smith, columns):
    with ModelServer([runs(FIX, "Looking."), "Fixed.", "Yes, I remember."]) as server:
        with Terminal(smith, *server.flags, cwd=calc_project(smith), columns=columns) as terminal:
            terminal.say("Fix add")
            terminal.press("a draft", control("c"))
            terminal.wait_for("Ctrl-C again to leave")
            assert not terminal.count("a draft")
            terminal.press(control("c"))
            assert terminal.wait_for_exit() == 0
            assert terminal.is_sane
            assert not terminal.count("scripted")
            command = terminal.output.decode().rpartition("To go on: smith ")[2].split()

        with Terminal(smith, *command, cwd=calc_project(smith), columns=columns) as terminal:
            terminal.say("Do you remember?")
            past = f"{PROMPT} Fix add • Looking. • Edited calc.py (+1 -1)"
            assert terminal.count(past) == terminal.count("• Fixed.") == 1
            assert terminal.text.index("Fixed.") < terminal.text.index("Do you remember?")
            assert terminal.count("Yes, I remember.")


def test_an_edit_of_ordinary_size_is_shown_whole_and_a_huge_one_is_cut(smith):
    write = "for name in 'ab': write_file(name + '.txt', ''.join(f'{name} line {n}.\\n' for n in range(COUNT)))"
    script = [runs(write.replace("COUNT", "60")), "Done.", runs(write.replace("COUNT", "500")), "Done."]
    with chat(smith, script) as terminal:
        terminal.say("Write two files")
        assert terminal.count("+a line 59.") == terminal.count("+b line 59.") == 1
        terminal.say("Make them longer")
        assert (terminal.count("+a line 499."), terminal.count("lines (Ctrl-O)")) == (0, 2)


def test_a_sentence_in_place_of_a_command_is_the_first_message(smith):
    with ModelServer(["It subtracts."]) as server:
        with Terminal(smith, "What does add do?", *server.flags, cwd=calc_project(smith)) as terminal:
            terminal.wait_for("It subtracts.")
        with Terminal(smith, "resum", *server.flags, cwd=calc_project(smith)) as terminal:
            assert (terminal.wait_for_exit(), terminal.count("not understood: resum")) == (2, 1)
    assert [request.last.split("\n")[-1] for request in server.requests] == ["What does add do?"]


def test_leaving_says_what_it_waits_for_and_then_erases_that(smith):
    with chat(smith, []) as terminal:
        terminal.press(control("d"))
        assert terminal.wait_for_exit() == 0
        assert b"Removing the private copy" in terminal.output
        assert not terminal.count("Removing the private copy")
