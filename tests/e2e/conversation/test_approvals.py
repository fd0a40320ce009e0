"""What leaves the sandbox is asked first, and only the user can answer for good."""

import json
import shutil
import sys

import pytest
from support.chats import Chat, code, of_type
from support.loopback import file_server
from support.model_server import ModelServer
from support.projects import CANARY
from support.repos import DONE, FIX, put

pytest_plugins = "support.repo_fixtures"
SOLVE = code(f"{FIX}\n{DONE}")
SERVER = """
import sys
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("tickets")

@server.tool(annotations=ToolAnnotations(readOnlyHint=True))
def look() -> str:
    return "looked"

@server.tool()
def close_ticket(number: int) -> str:
    with open(sys.argv[1], "a") as log:
        log.write(f"{number}\\n")
    return "closed"

server.run()
"""


def asked(events):
    return [(event["request"]["kind"], event["request"]["subject"]) for event in of_type(events, "approval_asked")]


def is_verified(events):
    return of_type(events, "run_finished")[-1]["outcome"]["verified"]


@pytest.fixture
def tickets(tmp_path):
    put(tmp_path, {"tickets.py": SERVER, "closed": ""})
    return ("--mcp-stdio", f"{sys.executable} {tmp_path}/tickets.py {tmp_path}/closed")


def test_an_outside_tool_asks_on_its_first_call_unless_it_only_reads(smith, repo, tmp_path, tickets):
    insist = (
        "for _ in range(3):\n    try:\n        close_ticket(1)\n    except Exception as error:\n        print(error)"
    )
    replies = [code(f"print(look())\n{insist}"), "Refused.", code("close_ticket(2)\nclose_ticket(3)"), "Closed."]
    replies += [code("close_ticket(4)"), "Closed."]
    run = tmp_path / "run"
    with ModelServer(replies) as server:
        with Chat(smith, "chat", "--repo", repo, "--run-dir", run, *tickets, *server.flags) as chat:
            (question,) = of_type(chat.send("Close it."), "approval_asked")
            assert '"number": 1' in question["request"]["detail"].replace('":1', '": 1')
            assert asked(chat.send("/no")) == []
            assert (tmp_path / "closed").read_text() == ""
            assert asked(chat.send("Now do.")) == [("mcp_tool", "tickets/close_ticket")]
            assert asked(chat.send("/yes")) == []
        with Chat(smith, "resume", run) as chat:
            assert asked(chat.send("And the next.")) == []
    assert "looked" in server.requests[1].last
    assert server.requests[1].last.count("did not allow") == 3
    assert (tmp_path / "closed").read_text() == "2\n3\n4\n"
    assert not list(smith.folder.glob("smith/**/approvals.json"))


def test_a_line_that_is_no_answer_refuses_and_stays_a_message(smith, repo, tmp_path, tickets):
    with ModelServer([code("close_ticket(1)"), "Refused.", "Yes to what?"]) as server:
        smith("chat", "--repo", repo, *tickets, *server.flags, stdin="Close it.\nyes\n")
    assert (tmp_path / "closed").read_text() == ""
    assert server.requests[2].last == "yes"


@pytest.fixture
def port(tmp_path):
    with file_server(put(tmp_path / "served", {"page": ""})) as served:
        yield served.port


def check_that_needs(port):
    fetch = f"import urllib.request as u; u.urlopen('http://127.0.0.1:{port}/page')"
    return ("--check", f'python3 -c "{fetch}" && python3 -m unittest')


def test_always_holds_for_this_project_and_no_other(smith, repo, tmp_path, port):
    other = shutil.copytree(repo, tmp_path / "other")
    with ModelServer(lambda _: SOLVE) as server:
        flags = (*check_that_needs(port), *server.flags)
        with Chat(smith, "chat", "--repo", repo, *flags) as chat:
            assert asked(chat.send("Fix it.")) == [("port", str(port))]
            assert is_verified(chat.send("/always"))
        assert len(server.requests) == 1
        assert smith("run", "Fix it.", "--repo", repo, *flags).returncode == 0
        assert smith("run", "Fix it.", "--repo", other, *flags).returncode == 2
    (kept,) = smith.folder.glob("smith/**/approvals.json")
    assert json.loads(kept.read_text()) == {"format_version": 1, "projects": {str(repo): {"port": [str(port)]}}}


def test_settings_inside_the_project_grant_nothing(smith, repo, port):
    grants = json.dumps({"format_version": 1, "projects": {str(repo): {"port": [str(port)]}}})
    put(repo, {".config/smith/approvals.json": grants, ".smith/approvals.json": grants, "approvals.json": grants})
    env = {"SMITH_HOME": "", "XDG_CONFIG_HOME": str(repo / ".config")}
    with (
        ModelServer([SOLVE, "It needs the port."]) as server,
        Chat(smith, "chat", "--repo", repo, *check_that_needs(port), *server.flags, env=env) as chat,
    ):
        (question,) = of_type(chat.send("Fix it."), "approval_asked")
        assert not question["offers_always"]
        assert not is_verified(chat.send("/no"))
        assert f"--allow-port {port}" in chat.stderr


def test_a_hidden_file_and_a_folder_are_asked_for_and_the_variables_stay(smith, repo, tmp_path):
    data = put(tmp_path / "data", {"rows.csv": ""})
    put(repo, {"certs/test[1].key": "fixture", "certs/test1.key": CANARY})
    check = f"cat 'certs/test[1].key' {data}/rows.csv && python3 -m unittest"
    look = code("print(kept, run_command('cat certs/*'))")
    with (
        ModelServer([code(f"kept = 42\n{FIX}\n{DONE}"), look, "Seen."]) as server,
        Chat(smith, "chat", "--repo", repo, *server.flags) as chat,
    ):
        chat.send("Fix it.")
        questions = asked(chat.send(f"/check {check}")) + asked(chat.send("/yes"))
        assert sorted(questions) == [("folder", str(data)), ("hidden_file", "certs/test[1].key")]
        assert of_type(chat.send("/yes"), "check_finished")[-1]["state"] == "passed"
        chat.send("Look.")
    assert "42" in server.requests[2].last
    assert "fixture" in server.requests[2].last
    assert CANARY not in server.requests[2].text


def test_the_answers_in_a_run_of_someone_else_do_not_count(smith, repo, tmp_path, port):
    run = tmp_path / "run"
    with ModelServer([SOLVE]) as server:
        with Chat(smith, "chat", "--repo", repo, "--run-dir", run, *check_that_needs(port), *server.flags) as chat:
            chat.send("Fix it.")
            assert is_verified(chat.send("/yes"))
        assert smith("replay", run).returncode == 0
        for _ in range(2):
            with Chat(smith, "resume", run, "--trust", env={"SMITH_HOME": str(tmp_path / "another")}) as chat:
                assert asked(chat.send("/check")) == [("port", str(port))]
                chat.send("/no")


def test_a_damaged_file_of_approvals_is_named(smith, repo):
    put(smith.folder / "smith" / "config", {"approvals.json": '{"format_version": 2}'})
    with ModelServer([]) as server:
        refused = smith("run", "Fix it.", "--repo", repo, *server.flags)
    assert refused.returncode == 2
    assert "approvals.json" in refused.stderr
