"""Outside MCP servers, as the code in `smith sandbox` sees them."""

import ast
import contextlib
import json
import shlex
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from support.loopback import LoopbackServer
from support.mcp_host import TOKEN, http_server
from support.model_server import ModelServer
from support.runs import block

SUPPORT = Path(__file__).parent / "support"
PEER = [sys.executable, str(SUPPORT / "mcp_peer.py")]
SDK_SERVER = [sys.executable, str(SUPPORT / "mcp_sdk_server.py")]
ATTEMPT = "def attempt(tool):\n    try:\n        print(tool())\n    except Exception as error:\n        print(error)\n"


def sandbox(smith, script, *args, **options):
    done = smith("sandbox", *args, stdin=script, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


@pytest.fixture(params=["stdio", "http"])
def sdk_server(request):
    if request.param == "stdio":
        yield "--mcp-stdio", shlex.join(SDK_SERVER)
        return
    with subprocess.Popen([*SDK_SERVER, "http"], stdout=subprocess.PIPE, text=True) as server:
        yield "--mcp-server", server.stdout.readline().strip()
        server.kill()


def test_an_unknown_servers_tools_resources_and_prompts_are_functions(smith, sdk_server):
    script = """
print(dir())
print(add(1), add(b=2, a=3))
print(list_resources())
print(read_resource("notes://café/cats"))
print(prompt_review(7))
print(get_manual())
"""
    names, *lines = sandbox(smith, script, *sdk_server)
    assert all(f"'{name}'" in names for name in ["add", "list_resources", "read_resource", "prompt_review"])
    assert lines[:4] == ["11 5", "notes://café/{name} A note by its name.", "all about cats", "Review 7 lines."]
    assert "add(a:int, b:int=10): Adds two numbers." in lines
    assert "prompt_review(lines): Asks for a review." in lines


@pytest.mark.parametrize("meets_discovery", ["refuse", "crash", "ignore"])
def test_awkward_names_reach_the_right_tool(smith, meets_discovery):
    script = """
for tool in get_weather, mcp_peer_get_weather, class_, print_, final_answer_, get_manual_, _2fa:
    print(tool("Oslo").split()[0])
print(get_weather(max_days=2, from_="Oslo"), get_weather("Oslo", None))
"""
    *names, arguments = sandbox(smith, script, "--mcp-stdio", shlex.join([*PEER, meets_discovery]))
    assert names == ["get_weather", "get-weather", "class", "print", "final_answer", "get_manual", "2fa"]
    first, second = arguments.split("get_weather")[1:]
    assert (json.loads(first), json.loads(second)) == ({"from": "Oslo", "max-days": 2}, {"from": "Oslo"})


def test_structured_content_and_integers_of_any_size_come_through(smith):
    script = """
value = {"n": [2**63, -(2**63) - 1, 2**64, -(10**400), 1e30, "12345678901234567890123"], "7" * 30: None}
result = mirror(value=value)
print(result, result.data == {"value": value}, get_weather("Oslo").data)
long = mirror(text="x" * 2_000_000)
print(len(long))
"""
    assert sandbox(smith, script, "--mcp-stdio", shlex.join(PEER)) == ["mirrored True None", "2000000"]


def test_a_server_that_dies_floods_or_errs_is_an_exception_and_then_works_again(smith):
    expected = {
        "die": "exited with code 1: out of cheese",
        "flood": "with no answer",
        "endless_line": "over the limit",
        "too_deep": "nested over 100 levels",
        "refuse": "refuse {}",
        "noisy": '"id":"theirs","result":{}',
    }
    script = ATTEMPT + "".join(f"attempt({tool})\n" for tool in expected)
    lines = sandbox(smith, script, "--mcp-stdio", shlex.join(PEER))
    for line, part in zip(lines, expected.values(), strict=True):
        assert part in line


def test_a_run_tells_the_model_of_the_tools_and_of_a_servers_death(smith):
    with ModelServer([block("die()"), block("final_answer(get_weather('Oslo'))")]) as model:
        done = smith("run", "The weather?", "--no-repo", "--mcp-stdio", shlex.join(PEER), *model.flags)
    assert (done.returncode, done.stdout) == (0, 'get_weather {"from": "Oslo"}\n'), done.stderr
    assert "get_weather(from_:str, max_days:int=None)" in model.requests[0].text
    assert "out of cheese" in model.requests[1].last


def test_a_call_that_hangs_is_cancelled(smith):
    script = ATTEMPT + "attempt(hang)\nattempt(cancelled)"
    lines = sandbox(smith, script, "--mcp-stdio", shlex.join(PEER), "--mcp-timeout", 5)
    assert lines == ["MCP server mcp_peer: no answer within 5 s, so the call was cancelled", "1"]


def test_a_config_gives_each_server_only_what_it_names(smith, tmp_path):
    with http_server(smith, "--no-repo") as server:
        servers = {
            "peer": {"command": PEER[0], "args": PEER[1:], "env": {"GIVEN": "${ASKED}-${UNSET:-fallback}"}},
            "sums": {"type": "http", "url": server.url, "headers": {"Authorization": "Bearer ${env:ITS_TOKEN}"}},
            "off": {"command": "no-such-program", "disabled": True, "autoApprove": []},
        }
        text = json.dumps({"mcpServers": servers}, indent=2)
        (tmp_path / "mcp.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
        env = {"ASKED": "yes", "ITS_TOKEN": TOKEN, "OPENAI_API_KEY": "canary", "SMITH_API_KEY": "canary"}
        lines = sandbox(smith, "print(environment())\nprint(python('6 * 7'))", "--mcp-config", "mcp.json", env=env)
        assert ("'GIVEN': 'yes-fallback'" in lines[0], "canary" in lines[0], lines[1]) == (True, False, "42")

        refused = smith("sandbox", "--mcp-server", server.url)
        assert (refused.returncode, "set SMITH_MCP_TOKEN" in refused.stderr) == (3, True)


def test_an_editors_config_is_read_as_it_is(smith, tmp_path):
    (tmp_path / "project" / ".vscode").mkdir(parents=True)
    (tmp_path / "my tools").mkdir()
    (tmp_path / "my tools" / "peer").write_text(f"#!/bin/sh\nexec {shlex.join(PEER)}\n")
    (tmp_path / "my tools" / "peer").chmod(0o755)
    (tmp_path / "project" / ".vscode" / "mcp.json").write_text(r"""{
      // "servers": 1,
      "servers": {
        "a": {"command": "peer", /* found by its own PATH */ "env": {
          "PATH": "${userHome}/my tools", "PORT": 3000, "ROOT": "${workspaceFolder}", "ODD": "\"//,]/*", /**/
        }},
        "b": {"command": "~/my tools/peer", "args": ["refuse",],},
        "off": {"command": "no-such-program", "enabled": false},
      },
    } // The end.""")
    script = "print(environment())\nprint(b_class_('Oslo'))"
    environment, other = sandbox(smith, script, "--mcp-config", "project/.vscode/mcp.json")
    expected = {"PORT": "3000", "ROOT": str(tmp_path / "project"), "ODD": '"//,]/*'}
    assert expected.items() <= ast.literal_eval(environment).items()
    assert other == 'class {"from": "Oslo"}'


@pytest.mark.parametrize(
    ("config", "why"),
    [
        ("{", "not valid JSON"),
        ("{}", "mcpServers: expected an object"),
        ('{"mcpServers": {"a": {}}}', 'mcpServers.a: expected either "command" or "url"'),
        ('{"mcpServers": {"a": {"command": "x", "args": [[]]}}}', "args[0]: expected a string"),
        ('{"servers": {"a": {"command": "${UNSET}"}}}', "the variable UNSET is not set"),
        ('{"servers": {"a": {"command": "${input:key}"}}}', "only an editor can ask for ${input:key}"),
        ('{"servers": {"a": {"command": "sh", "cwd": "absent"}}}', "cwd: absent is not a folder"),
        ('{"servers": {"a": {"command": "sh server.sh"}}}', 'its arguments belong in "args"'),
        ('{"servers": {"a": {"httpUrl": "nonsense"}}}', "a: expected a URL"),
        ('/* one\ntwo */ {"servers" 1}', "line 2, column 19"),
        ('{"servers": {}} /* open', "not valid JSON"),
    ],
)
def test_a_bad_config_is_named(smith, tmp_path, config, why):
    (tmp_path / "mcp.json").write_text(config)
    done = smith("sandbox", "--mcp-config", "mcp.json")
    assert (done.returncode, "mcp.json" in done.stderr, why in done.stderr) == (2, True, True), done.stderr


def test_a_server_that_does_not_start_is_named_with_the_cause(smith):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        for args, why in [
            (["--mcp-stdio", "no-such-program"], "not found"),
            (["--mcp-stdio", "sleep 600", "--mcp-timeout", 0.2], "MCP server sleep: it did not start within 0.2 s"),
            (["--mcp-server", f"http://{address}/mcp"], f"MCP server {address}"),
        ]:
            done = smith("sandbox", *args)
            assert (done.returncode, why in done.stderr) == (3, True), done.stderr


@contextlib.contextmanager
def answering(answer):
    """Gives the URL of a server that meets a request's headers with `answer`'s status and headers, and what it saw."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.append(self.headers)
            status, headers = answer(self.headers)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

    with LoopbackServer(Handler) as server:
        yield f"{server.url}/mcp", seen


@pytest.mark.parametrize(
    ("challenge", "tokens"), [("Bearer", {None}), ('Bearer realm="smith"', {None, f"Bearer {TOKEN}"})]
)
def test_our_token_goes_only_to_a_server_that_asks_as_ours_does(smith, challenge, tokens):
    with answering(lambda _: (401, {"WWW-Authenticate": challenge})) as (url, seen):
        done = smith("sandbox", "--mcp-server", url, env={"SMITH_MCP_TOKEN": TOKEN})
    assert (done.returncode, "HTTP 401; it needs" in done.stderr) == (3, True)
    assert {headers["Authorization"] for headers in seen} == tokens


def test_a_configured_server_that_wants_a_sign_in_is_left_out(smith, tmp_path):
    challenge = {"WWW-Authenticate": 'Bearer resource_metadata="/.well-known/oauth-protected-resource"'}
    with answering(lambda _: (401, challenge)) as (url, _), ModelServer([block("final_answer(1)")]) as model:
        servers = {"tracker": {"url": url}, "peer": {"command": PEER[0], "args": PEER[1:]}}
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        done = smith("run", "q", "--no-repo", *model.flags, "--mcp-config", "mcp.json", "--output", "out.json")
        assert (done.returncode, "MCP server tracker is left out" in done.stderr) == (0, True), done.stderr
        assert "environment(" in model.requests[0].text
        assert any("tracker" in each for each in json.loads((tmp_path / "out.json").read_text())["warnings"])
        assert "tracker is left out" in smith("sandbox", "--mcp-config", "mcp.json").stderr

        # A token that the user gave and the server refuses is still an error.
        servers["tracker"]["headers"] = {"Authorization": "Bearer old"}
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        assert smith("sandbox", "--mcp-config", "mcp.json").returncode == 3


def test_a_resume_that_lacks_a_left_out_servers_tool_says_why_and_leaves_the_journal_alone(smith, tmp_path):
    def configure(server):
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"peer": server}}))

    challenge = {"WWW-Authenticate": 'Bearer resource_metadata="/.well-known/oauth-protected-resource"'}
    with answering(lambda _: (401, challenge)) as (url, _), ModelServer([block("environment()")]) as model:
        configure({"command": PEER[0], "args": PEER[1:]})
        smith("run", "q", "--no-repo", *model.flags, "--mcp-config", "mcp.json", "--run-dir", "run", "--max-steps", 1)
        before = (tmp_path / "run/journal.jsonl").read_text()
        configure({"url": url})
        done = smith("resume", "run", "--max-steps", 2)
    assert (done.returncode, "peer is left out" in done.stderr) == (2, True), done.stderr
    assert (tmp_path / "run/journal.jsonl").read_text() == before


def test_a_token_does_not_follow_a_redirect_to_another_origin(smith):
    def redirect(headers):
        if "Authorization" not in headers:
            return 401, {"WWW-Authenticate": 'Bearer realm="smith"'}
        return 307, {"Location": f"http://{headers['Host'].replace('127.0.0.1', 'localhost')}/mcp"}

    with answering(redirect) as (url, seen):
        done = smith("sandbox", "--mcp-server", url, env={"SMITH_MCP_TOKEN": TOKEN})
    assert (done.returncode, "it redirects to http://localhost" in done.stderr) == (3, True)
    assert {headers["Host"].split(":")[0] for headers in seen} == {"127.0.0.1"}
