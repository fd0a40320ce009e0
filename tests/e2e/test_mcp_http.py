"""The guards and the sessions of `smith mcp --http`, in plain HTTP."""

import json
import os
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.hosts import eventually, expect_to_end, jail_processes
from support.mcp_host import TOKEN, http_server, modern_request, post

INITIALIZE = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}})
LIMIT = 16 << 20


def python(server, code, **arguments):
    body, headers = modern_request("tools/call", name="python", arguments={"code": code} | arguments)
    return json.loads(post(server.url, body, headers)[2])["result"]


def legacy_python(server, session, code):
    request = {"jsonrpc": "2.0", "id": 2, "method": "tools/call"}
    body = json.dumps(request | {"params": {"name": "python", "arguments": {"code": code}}})
    return post(server.url, body, {"Mcp-Session-Id": session})


def begin(server):
    return post(server.url, INITIALIZE, {})[1]["Mcp-Session-Id"]


def test_each_guard_refuses_and_the_server_goes_on(smith):
    body, headers = modern_request("tools/list")
    with http_server(smith, "--no-repo") as server:
        for change, status in [
            ({"Authorization": None}, 401),
            ({"Authorization": "Bearer "}, 401),
            ({"Authorization": f"Bearer {TOKEN[:-1]}"}, 401),
            ({"Authorization": f"Bearer {TOKEN * 2}"}, 401),
            ({"Origin": "https://example.com"}, 403),
            ({"Origin": "http://localhost.example.com"}, 403),
            ({"Origin": "null"}, 403),
            ({"Host": "example.com"}, 403),
            ({"Host": "example.com@localhost"}, 403),
            ({"Content-Type": "text/plain"}, 415),
            ({"Mcp-Method": "tools/call"}, 400),
            ({"Origin": "http://localhost:3000"}, 200),
        ]:
            assert post(server.url, body, headers | change)[0] == status, change
        assert post(server.url, None, {}, "GET")[0] == 405
        assert post(server.url + "/other", body, headers)[0] == 404
        assert post(server.url, "{", {})[0] == 400
        assert post(server.url, b" " * (LIMIT + 1), headers)[0] == 413
        assert post(server.url, (b" " * (1 << 20) for _ in range(17)), headers)[0] == 413
        assert post(server.url, None, {"Content-Length": str(1 << 40)})[0] == 413
        assert python(server, "6 * 7")["content"][0]["text"].strip() == "42"


def test_it_prints_a_token_only_if_it_was_given_none(smith):
    with http_server(smith, "--no-repo") as server:
        assert TOKEN not in server.said
    with http_server(smith, "--no-repo", token="") as server:
        assert post(server.url, INITIALIZE, {"Authorization": None})[0] == 401
        token = re.search(r"Bearer \w{32,}", server.said)[0]
        assert post(server.url, INITIALIZE, {"Authorization": token})[0] == 200


@pytest.mark.parametrize(
    ("address", "why"),
    [
        ("example.com:80", "only loopback"),
        ("localhost:99999", "the port must"),
        ("localhost", "the port is missing"),
        ("127.0.0.1", "the port is missing"),
    ],
)
def test_a_bad_address_is_refused(smith, address, why):
    done = smith("mcp", "--no-repo", "--http", address)
    assert (done.returncode, why in done.stderr) == (2, True)


def test_a_socket_file_replaces_only_an_abandoned_one(smith, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").write_text("precious")
    refused = smith("mcp", "--no-repo", "--http", "notes")
    assert (refused.returncode, "is not a socket" in refused.stderr) == (3, True)
    assert (tmp_path / "notes").read_text() == "precious"

    with socket.socket(socket.AF_UNIX) as abandoned:
        abandoned.bind("mcp.sock")
    with http_server(smith, "--no-repo", address="unix:mcp.sock") as server:
        assert smith("mcp", "--no-repo", "--http", "mcp.sock").returncode == 3
        env = {"SMITH_MCP_TOKEN": TOKEN + "\r\n"}
        done = smith("sandbox", "--mcp-server", server.url, stdin="print(python('6 * 7'))", env=env)
        assert done.stdout.startswith("42\n"), done.stderr
    assert not (tmp_path / "mcp.sock").exists()


def test_an_idle_session_expires_with_its_interpreter(smith):
    with http_server(smith, "--no-repo", "--session-timeout", 0.2) as server:
        handle = python(server, "x = 1")["structuredContent"]["session"]
        eventually(lambda: not jail_processes(server.pid), "the interpreter's end")
        assert "no such session" in python(server, "x", session=handle)["content"][0]["text"]


def test_a_legacy_session_is_told_that_it_gave_way_and_ends_on_delete(smith):
    with http_server(smith, "--no-repo", "--max-sessions", 1, "--evict-after", 0) as server:
        session = begin(server)
        legacy_python(server, session, "x = 1")
        eventually(lambda: not python(server, "1")["isError"], "room for a session")
        eventually(lambda: "earlier variables are gone" in legacy_python(server, session, "x")[2], "word of the loss")
        assert jail_processes(server.pid)
        assert post(server.url, None, {"Mcp-Session-Id": session}, "DELETE")[0] == 200
        eventually(lambda: not jail_processes(server.pid), "the interpreter's end")
        assert legacy_python(server, session, "1")[0] == 404


@pytest.mark.parametrize("code", ["x = 1", "open('/tmp/agent/x', 'w').close()", "open('/testbed/x', 'w').close()"])
def test_a_full_server_refuses_newcomers_and_its_clients_lose_nothing(smith, code):
    with http_server(smith, "--no-repo", "--max-sessions", 2) as server:
        legacy = begin(server)
        legacy_python(server, legacy, "y = 6 * 7")
        handle = python(server, code)["structuredContent"]["session"]
        refused = python(server, "1")
        assert (refused["isError"], "the server is full" in refused["content"][0]["text"]) == (True, True)
        assert "the server is full" in legacy_python(server, begin(server), "1")[2]
        assert '"42' in legacy_python(server, legacy, "y")[2]
        assert not python(server, "1", session=handle)["isError"]


def test_a_session_that_holds_nothing_makes_room_and_its_handle_still_works(smith):
    with http_server(smith, "--no-repo", "--max-sessions", 1) as server:
        handles = [python(server, "6 * 7")["structuredContent"]["session"] for _ in range(3)]
        assert not python(server, "x = 5", session=handles[0])["isError"]
        assert "the server is full" in python(server, "1", session=handles[1])["content"][0]["text"]
        assert python(server, "x", session=handles[0])["structuredContent"]["output"].strip() == "5"


def test_http_connections_at_their_limit_refuse_the_newcomer(smith):
    with http_server(smith, "--no-repo") as server:
        sessions = [begin(server) for _ in range(1024)]
        status, _, body = post(server.url, json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize"}), {})
        assert (status, "the server is full" in body) == (503, True)
        assert legacy_python(server, sessions[0], "1")[0] == 200


def test_sessions_leave_no_process_thread_or_descriptor(smith):
    with http_server(smith, "--no-repo", "--session-timeout", 0.2) as server:
        post(server.url, None, {}, "GET")

        def held():
            return [len(os.listdir(f"/proc/{server.pid}/{kind}")) for kind in ("fd", "task")]

        before = held()
        for number in range(5):
            assert python(server, f"{number} + 1")["content"][0]["text"].strip() == str(number + 1)
            legacy_python(server, begin(server), "1")
        eventually(lambda: not jail_processes(server.pid) and all(map(int.__le__, held(), before)), "a clean slate")


def test_sigterm_ends_a_call_that_is_running_and_its_sandbox(smith):
    with ThreadPoolExecutor() as pool, http_server(smith, "--no-repo") as server:
        pool.submit(python, server, "import time\ntime.sleep(600)")
        with expect_to_end(eventually(lambda: jail_processes(server.pid), "a sandbox")[:1]):
            server.terminate()
            server.wait(120)
