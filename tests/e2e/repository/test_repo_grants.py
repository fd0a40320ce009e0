"""What can be granted to a workspace: caches, a set-up and ports. Each listener and canary is the test's own."""

import http.server
import os
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from support.hosts import NO_USER_NAMESPACES, ORDINARY_ID, give_to
from support.repos import CALC, CHECK, DONE, FIX, commit_all, put, shell, snapshot, work

CANARY = "canary-51c9"
SOLVE = f"{FIX}\n{DONE}"

pytest_plugins = "support.repo_fixtures"

# Prints whether each address answers: "unix NAME", "udp PORT", or a host and a port.
KNOCK = """
import socket, sys
for kind, where in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        if kind == "unix":
            socket.socket(socket.AF_UNIX).connect("\\0" + where)
        elif kind == "udp":
            socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", int(where)))
            continue
        else:
            call = socket.create_connection((kind, int(where)))
            call.sendall(b"x")
            assert call.recv(1) == b"x"
        print("open", end=" ")
    except OSError:
        print("shut", end=" ")
"""

# Many callers at once, each with more than any buffer holds, and each ending its half first.
FLOOD = """
import os, socket, sys, threading
from concurrent.futures import ThreadPoolExecutor
def echoed(size):
    sent, call = os.urandom(size), socket.create_connection(("localhost", int(sys.argv[1])))
    threading.Thread(target=lambda: (call.sendall(sent), call.shutdown(socket.SHUT_WR))).start()
    return call.makefile("rb").read() == sent
print(sum(ThreadPoolExecutor(20).map(echoed, [20_000_000, 0, *range(1, 400_000, 10_000)])), "whole")
"""


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(1 << 16):
            self.request.sendall(data)


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"served {self.path}".encode())


@contextmanager
def listening(handler, host="127.0.0.1", port=0, tls=None):
    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        request_queue_size = 128
        daemon_threads = True

    with Server((host, port), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def project_of(smith, files):
    """A project that the user's cargo cache is shown to, and that cache."""
    cache = put(smith.folder / ".cargo", {"registry/old": "old\n", "registry/gone": "", "credentials.toml": CANARY})
    repo = commit_all(put(smith.folder / "repo", CALC | {"Cargo.toml": ""} | files))
    return give_to(smith, repo), give_to(smith, cache)


def check_what_a_set_up_leaves(smith, repo, cache):
    before = snapshot(repo), snapshot(cache)
    places = "made ~/made $CARGO_HOME/registry/made"
    setup = f"echo set | tee -a lock {places}; rm $CARGO_HOME/registry/gone; cat .env $CARGO_HOME/cred* || true"
    look = f"cat lock {places} $CARGO_HOME/registry/old; ls -A $CARGO_HOME/registry"
    expected = "first\nset\nset\nset\nset\nold\nmade\nold"
    check = f'[ "$({look})" = "{expected}" ] && python3 -m unittest'
    spoil = "echo spoilt | tee ~/made $CARGO_HOME/registry/{old,made,new}; cat .env $CARGO_HOME/cred*"
    run = work(smith, repo, [shell(look), shell(spoil), shell("cat ~/made"), SOLVE], "--setup", setup, "--check", check)
    assert run.seen[0].startswith(f"{expected}\n[exit code 0]")
    assert run.seen[2].startswith("spoilt")
    assert run.report["verified"]
    assert run.files == ["calc.py", "lock"]
    assert CANARY not in run.everything
    assert (snapshot(repo), snapshot(cache)) == before
    assert list((smith.folder / "smith/cache/workspaces").iterdir()) == []
    return run.report["repository"]["copied_because"]


@pytest.mark.long
def test_what_a_set_up_writes_lasts_and_what_the_model_writes_to_a_cache_does_not(any_user):
    assert check_what_a_set_up_leaves(any_user, *project_of(any_user, {"lock": "first\n", ".env": CANARY})) is None


@pytest.mark.skipif(os.getuid() != 0, reason="needs root")
@pytest.mark.long
def test_a_set_up_lasts_in_a_copy_too(smith):
    repo, cache = project_of(smith, {"lock": "first\n", ".env": CANARY})
    os.chown(repo, ORDINARY_ID, ORDINARY_ID)
    assert "another owner" in check_what_a_set_up_leaves(smith, repo, cache)


@pytest.mark.long
def test_a_set_up_has_names_certificates_and_proxies_and_nothing_after_it_has(any_user):
    repo, _ = project_of(any_user, {"knock.py": KNOCK})
    key, certificate = any_user.folder / "key", any_user.folder / "certificate"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    name = f"smith-test-{os.urandom(6).hex()}"
    with (
        listening(Page, tls=tls) as secure,
        listening(Page) as proxy,
        listening(Echo) as echo,
        socket.create_server(f"\0{name}", family=socket.AF_UNIX),
    ):
        fetch = "python3 -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read())'"
        knock = f"python3 knock.py localhost {echo} unix {name}"
        assert subprocess.check_output(knock, shell=True, cwd=repo) == b"open open "
        setup = f"{{ {fetch} https://localhost:{secure}/a; {fetch} http://localhost:{echo}/b; {knock}; }} >~/log"
        setup += "; sleep 600 &"
        env = {"SSL_CERT_FILE": str(certificate), "http_proxy": f"http://127.0.0.1:{proxy}"}
        steps = [
            shell("cat ~/log"),
            shell(f"{knock}; echo $http_proxy$SSL_CERT_FILE; grep -l sleep /proc/*/comm"),
            SOLVE,
        ]
        run = work(any_user, repo, steps, "--setup", setup, "--check", f"{knock} | grep 'shut shut'", env=env)
    assert run.seen[0].startswith(f"b'served /a'\nb'served http://localhost:{echo}/b'\nopen shut")
    assert run.seen[1].startswith("shut shut\n[exit code")


def test_a_port_opens_that_port_of_the_loopback_and_nothing_else(any_user):
    repo, _ = project_of(any_user, {"knock.py": KNOCK, "flood.py": FLOOD})
    with (
        listening(Echo) as port,
        listening(Echo, "127.0.0.2", port),
        listening(Echo, "::1") as six,
        listening(Echo) as other,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
        socket.socket() as idle,
    ):
        datagrams.bind(("127.0.0.1", port))
        idle.bind(("127.0.0.1", 0))
        unserved = idle.getsockname()[1]
        allowed = f"127.0.0.1 {port} ::1 {port} localhost {port} ::1 {six} 127.0.0.1 {six}"
        others = f"127.0.0.1 {other} 127.0.0.2 {port} udp {port}"
        steps = [shell(f"python3 knock.py {allowed} {others} localhost {unserved}"), shell(f"python3 flood.py {port}")]
        flags = [word for each in (port, six, unserved, port) for word in ("--allow-port", each)]
        run = work(any_user, repo, [*steps, DONE], *flags)
        assert select.select([datagrams], [], [], 0)[0] == []
        assert subprocess.check_output(f"python3 knock.py {others}", shell=True, cwd=repo) == b"open open "
        assert datagrams.recv(1) == b"x"
    assert run.seen[0].startswith("open open open open open shut shut shut\n")
    assert run.seen[1].startswith("42 whole")


@pytest.mark.parametrize("flag", [("--setup", "true"), ("--allow-port", "1")], ids=["setup", "port"])
def test_an_opening_that_cannot_be_made_is_refused_with_its_cause(smith, repo, flag):
    run = work(smith, repo, [DONE], *flag, prefix=NO_USER_NAMESPACES, expect=2)
    assert f"{flag[0]} needs user namespaces" in run.process.stderr
    assert "To fix it: " in run.process.stderr
    assert run.requests == []


def test_without_namespaces_a_cache_is_read_only_and_says_so(smith):
    repo, cache = project_of(smith, {})
    before = snapshot(cache)
    step = shell("cd $CARGO_HOME; echo new >registry/old; cat credentials.toml registry/old")
    run = work(smith, repo, [step, DONE], prefix=NO_USER_NAMESPACES)
    assert "\nold\n" in run.seen[0]
    assert f"the cache at {cache} is read-only" in run.process.stderr
    assert CANARY not in run.everything
    assert snapshot(cache) == before


@pytest.mark.long
def test_two_runs_at_once_share_neither_tree_nor_cache(smith):
    repo, _ = project_of(smith, {})
    both = threading.Barrier(2, timeout=100)

    def run_as(name):
        def look():
            both.wait()
            return shell("cat who $CARGO_HOME/registry/old ~/who")

        steps = [shell(f"echo {name} | tee who >>$CARGO_HOME/registry/old"), look, SOLVE]
        return work(smith, repo, steps, *CHECK, "--setup", f"echo {name} >~/who")

    with ThreadPoolExecutor() as pool:
        for name, run in zip("ab", pool.map(run_as, "ab"), strict=True):
            assert run.seen[1].startswith(f"{name}\nold\n{name}\n{name}\n")
            assert run.report["verified"]
