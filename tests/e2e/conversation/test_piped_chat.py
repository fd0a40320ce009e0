"""`smith chat` on a pipe: its lines, its commands, and the files that a message names."""

import json

import pytest
from support.chats import Chat, code, of_type
from support.model_server import ModelServer
from support.pictures import png
from support.projects import CANARY
from support.repos import CHECK, DONE, FIX, put

pytest_plugins = "support.repo_fixtures"


def chat(smith, repo, lines, replies, *flags, **options):
    with ModelServer(replies) as server:
        process = smith("chat", *server.flags, *flags, stdin=lines, **{"cwd": repo} | options)
    return process, server.requests


def test_a_script_asks_fixes_looks_and_applies(smith, repo):
    lines = "What does add do?\nFix it.\n/diff\n/apply\n/diff\n"
    done, requests = chat(smith, repo, lines, ["It subtracts.", code(f"{FIX}\nfinal_answer('Mended.')")], *CHECK)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("It subtracts.\nMended.\ndiff --git a/calc.py b/calc.py\n")
    assert done.stdout.endswith("There are no pending changes.\n")
    assert "Fix it." not in requests[0].text
    assert "a + b" in (repo / "calc.py").read_text()
    assert "smith resume " in done.stderr


def test_lines_as_windows_saves_them_read_like_clean_ones(smith, repo):
    done, requests = chat(smith, repo, "\ufeff/help\r\n\r\n  \r\nHello\r\n/status", ["Hi."])
    assert done.returncode == 0, done.stderr
    assert "/undo" in done.stdout
    assert "Steps" in done.stdout
    assert [request.last.split("\n")[-1] for request in requests] == ["Hello"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("/undone", "no command /undone"),
        ("/new", "/quit and run smith again"),
        ("/apply now", "takes nothing"),
        ("a\0b", "not text"),
        ("x" * 1_100_000, "is over"),
    ],
    ids=["unknown", "new", "argument", "binary", "long"],
)
def test_a_bad_line_is_refused_and_costs_nothing(smith, repo, line, said):
    done, requests = chat(smith, repo, line + "\n", [])
    assert (done.returncode, requests) == (2, [])
    assert said in done.stderr
    assert not list(smith.folder.glob("smith/**/journal.jsonl"))


def test_a_line_that_begins_with_a_path_is_a_message_and_quit_ends_the_input(smith, repo):
    _, requests = chat(smith, repo, "/etc/hosts is odd\n /undo\n/quit\nNever sent\n", ["Yes.", "No."])
    assert [request.last.split("\n")[-1] for request in requests] == ["/etc/hosts is odd", "/undo"]


def test_apply_as_a_flag_applies_each_solved_turn(smith, repo):
    replies = [code(f"{FIX}\n{DONE}"), "Nothing else."]
    done, _ = chat(smith, repo, "Fix it.\nAnything else?\n", replies, *CHECK, "--apply")
    assert done.returncode == 0, done.stderr
    assert "a + b" in (repo / "calc.py").read_text()


def test_a_named_file_is_shown_as_the_workspace_has_it(smith, repo):
    put(repo, {"lib/a b.txt": "spaced words\n", "lib/near.py": "NEAR = 1\n"})
    lines = 'Fix it.\nSee @near.py, @"a b.txt" (@calc.py:2) @../lib/ and me@near.py, not @property.\n'
    done, requests = chat(smith, repo, lines, [code(f"{FIX}\n{DONE}"), "Seen."], cwd=repo / "lib")
    sent = requests[1].last
    assert 'See @lib/near.py, @"lib/a b.txt" (@calc.py:2) @lib and me@near.py, not @property.' in sent, done.stderr
    for content in ("NEAR = 1", "spaced words", "return a + b"):
        assert sent.count(content) == 1


def test_naming_a_secret_or_an_outside_file_sends_neither(smith, repo, tmp_path):
    outside = put(tmp_path / "outside", {"token": CANARY})
    put(repo, {".env": f"KEY={CANARY}\n"})
    (repo / "link").symlink_to(outside / "token")
    done, requests = chat(smith, repo, f"Why does curl -d @{outside}/token fail? @.env @link\n", ["No idea."])
    assert CANARY not in json.dumps(requests[0].body)
    assert "token is not sent" in done.stdout
    assert ".env is not shown" in done.stderr


def test_a_named_picture_is_sent_from_inside_or_outside(smith, repo, tmp_path):
    put(repo, {"in.png": png(3, 4)})
    put(tmp_path, {"shot.png": png(5, 6)})
    with ModelServer([]) as server, Chat(smith, "chat", *server.flags, cwd=repo) as held:
        held.write(f"Compare @in.png with @{tmp_path}/shot.png")
        (message,) = of_type(held.wait(["user_message"]), "user_message")
        held.process.terminate()
    assert sorted((image["width"], image["height"]) for image in message["images"]) == [(3, 4), (5, 6)]


def test_a_conversation_in_a_new_folder_of_the_user_is_the_last_run(smith, repo):
    done, _ = chat(smith, repo, "Which file adds?\n", ["calc.py"], "--run-dir", "../kept")
    assert "warning" not in done.stderr.lower()
    assert "Which file adds?" in smith("runs", cwd=repo).stdout


def test_what_a_check_found_is_said_once_and_is_the_exit_code(smith, repo):
    done, _ = chat(smith, repo, "/check\n", [], *CHECK)
    assert done.returncode == 1
    assert done.stdout.startswith("With no changes pending")
    assert "With no changes pending" not in done.stderr
