"""What an install can reach and learn. Each server, listener and password is the test's own."""

import base64
import random
import socket
import threading

import pytest
from support.hosts import NO_USER_NAMESPACES, give_to
from support.package_index import (
    ADD_GREET,
    PYTHON_PROJECT,
    PackageIndex,
    TunnellingProxy,
    Unreached,
    for_pip,
    install,
    self_signed,
)
from support.repos import CHECK, DONE, commit_all, put, shell, work
from support.smith import PATH_WITH_NODE

PASSWORD = "canary-77d1"
BASIC = base64.b64encode(f"me:{PASSWORD}".encode()).decode()

# For each URL: its status through the proxy, and whether its port answers when dialled directly.
VISIT = """
import socket, sys, urllib.error, urllib.parse, urllib.request
for url in sys.argv[1:]:
    try:
        print(urllib.request.urlopen(url).status, end=" ")
    except urllib.error.URLError as error:
        print("403" if "403" in str(error) else error, end=" ")
    try:
        socket.create_connection(("127.0.0.1", urllib.parse.urlsplit(url).port))
        print("open")
    except OSError:
        print("shut")
"""


def test_a_second_listener_is_reached_neither_directly_nor_by_a_redirect_nor_by_a_name(any_user, index):
    repo = give_to(any_user, commit_all(put(any_user.folder / "repo", {"visit.py": VISIT})))
    with Unreached() as second:
        names = [f"localhost:{second.port}", f"second.localhost:{second.port}"]
        urls = [f"{scheme}://{host}/" for host in (f"127.0.0.1:{second.port}", *names) for scheme in ("http", "https")]
        index.redirects = {f"/{number}": url for number, url in enumerate(urls)}
        good, redirected = f"{index.url}/npm/greet", [index.url + path for path in index.redirects]
        flags = [word for name in names for word in ("--allow-host", name)]
        step = install(f"python3 visit.py {good} {' '.join(urls + redirected)}")
        run = work(any_user, repo, [step, DONE], *index.allowed, *flags, "--allow-port", second.port)
        assert not second.was_reached
        socket.create_connection(("127.0.0.1", second.port)).close()
        assert second.was_reached
    assert run.seen[0].splitlines()[:13] == ["200 open"] + ["403 shut"] * 6 + ["403 open"] * 6
    assert f"[localhost:{second.port} is at 127.0.0.1, a private or local address" in run.seen[0]
    assert f"--allow-host 127.0.0.1:{second.port}" in run.process.stderr


def test_other_commands_have_no_network_while_an_install_runs(smith, index):
    # It learns the proxy's address from the install, and tries that and the index while the install waits for it.
    background = f"""
import os, socket, time
while not os.path.exists("proxy"):
    time.sleep(0.02)
ports = [int(open("proxy").read().rsplit(":")[-1]), {index.port}]
print(*(socket.socket().connect_ex(("127.0.0.1", port)) == 0 for port in ports), flush=True)
open("tried", "w")
"""
    repo = commit_all(put(smith.folder / "repo", {"background.py": background, "visit.py": VISIT}))
    visit = f"python3 visit.py {index.url}/npm/greet"
    wait = f"echo $http_proxy >new; mv new proxy; until [ -e tried ]; do sleep 0.02; done; {visit}"
    left = f"({visit}; sleep 600) >/dev/null 2>&1 &"
    steps = [shell("python3 background.py >log 2>&1 &"), install(f"{wait}; {left}")]
    run = work(smith, repo, [*steps, shell(f"cat log; grep -l sleep /proc/*/comm; {visit}"), DONE], *index.allowed)
    assert run.seen[1].startswith("200 open\n")
    assert run.seen[2].startswith("False False\n<urlopen error [Errno 111] Connection refused> shut\n")


def test_with_nobody_to_ask_a_host_is_refused_and_the_flag_is_named(smith, index, door):
    # No file of the repository's allows a host.
    grant = f'allow_hosts = ["{index.address}"]\n'
    put(door, {"config.toml": grant, ".smith/config.toml": grant, "pip.conf": f"[global]\nindex-url = {index.url}\n"})
    run = work(smith, door, [ADD_GREET, DONE], *CHECK, "--max-output-tokens", 9000, env=for_pip(index), expect=1)
    assert f"[the user has not allowed {index.address}]" in run.seen[0]
    assert index.requests == []
    assert run.report["repository"]["refused_hosts"] == [index.address]
    assert f"To go on: smith resume {run.folder} --max-steps 4 --allow-host {index.address}\n" in run.process.stderr


def test_the_users_proxy_and_certificates_are_used_and_its_password_is_not_shown(smith, door):
    tls, authority = self_signed(smith.folder)
    with PackageIndex(tls) as index, TunnellingProxy(index) as proxy:
        env = for_pip(index) | {"HTTPS_PROXY": f"http://me:{PASSWORD}@{proxy.address}", "PIP_CERT": str(authority)}
        steps = [ADD_GREET, install("env; cat /proc/*/environ"), DONE]
        run = work(smith, door, steps, *index.allowed, env=env)
        assert "Successfully installed greet" in run.seen[0]
        assert set(proxy.requests) == {(index.address, f"Basic {BASIC}")}
        assert PASSWORD not in run.everything

        proxy.requests.clear()
        run = work(smith, door, [ADD_GREET, DONE], *index.allowed, env=env | {"NO_PROXY": "example.test, 127.0.0.0/8"})
        assert "Successfully installed greet" in run.seen[0]
        assert proxy.requests == []


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_an_index_gets_the_users_login_and_the_model_does_not(smith, scheme):
    tls, authority = self_signed(smith.folder)
    repo = commit_all(put(smith.folder / "repo", PYTHON_PROJECT | {"package.json": "{}"}))
    with (
        PackageIndex(tls if scheme == "https" else None, f"Basic {BASIC}") as python,
        PackageIndex(tls if scheme == "https" else None, f"Bearer {PASSWORD}") as node,
    ):
        python.add_wheel("greet", {"greet.py": "", "large.txt": random.Random(1).randbytes(3_000_000).hex()})
        pip = f"[global]\ncert = {authority}\nindex-url =\n  {scheme}://me:{PASSWORD}@{python.address}/python/simple\n"
        npm = f"registry={node.url}/npm/\n//{node.address}/npm/:_authToken=${{NPM_TOKEN}}\n"
        put(smith.folder, {".config/pip/pip.conf": pip, ".npmrc": npm})
        hunt = f"env; grep -rhE 'canary|{BASIC[:8]}' ~ . {smith.folder}; cat ~/.npmrc ~/.config/pip/*"
        steps = [ADD_GREET, install("npm install greet"), install(hunt), DONE]
        run = work(
            smith, repo, steps, *python.allowed, *node.allowed, env={"NPM_TOKEN": PASSWORD, "PATH": PATH_WITH_NODE}
        )
    assert "Successfully installed greet" in run.seen[0]
    assert "added 1 package" in run.seen[1]
    assert f"registry={node.url}/npm/" in run.seen[2]
    assert PASSWORD not in run.everything
    assert BASIC not in run.everything


def test_a_login_is_not_sent_to_a_server_whose_certificate_is_not_trusted(smith, door):
    with PackageIndex(self_signed(smith.folder)[0]) as index:
        env = {"PIP_INDEX_URL": f"https://me:{PASSWORD}@{index.address}/python/simple"}
        run = work(smith, door, [ADD_GREET, DONE], *index.allowed, env=env)
    assert f"[{index.address} could not be reached: SSL peer certificate" in run.seen[0]
    assert index.requests == []


def test_an_index_with_a_token_in_its_path_is_left_out_with_a_warning(smith, index, door):
    token = "a1b2c3d4e5f6a7b8c9d0e1f2"
    run = work(smith, door, [install("env"), DONE], env={"PIP_INDEX_URL": f"{index.url}/{token}/simple"})
    assert "install runs without your PIP_INDEX_URL" in run.process.stderr
    assert token not in run.everything


def test_an_install_that_hangs_ends_at_its_timeout(smith, index, door):
    over = threading.Event()
    index.files["/slow"] = lambda: over.wait(100) and ""
    command = f"python3 -c 'import urllib.request as u; u.urlopen(\"{index.url}/slow\")'"
    run = work(smith, door, [f"print(install({command!r}, timeout=1).exit_code)", DONE], *index.allowed)
    over.set()
    assert run.seen[0].startswith("124")


def test_without_namespaces_it_refuses_and_says_why(smith, index, door):
    run = work(smith, door, [install("touch ran"), DONE], *index.allowed, prefix=NO_USER_NAMESPACES)
    assert "install does not work here: it needs user namespaces" in run.seen[0]
    assert run.files == []


@pytest.mark.parametrize("value", ["https://index.example/simple", "index.example:0", "*.example", ""])
def test_a_bad_host_is_refused(smith, door, value):
    run = work(smith, door, [DONE], "--allow-host", value, expect=2)
    assert "--allow-host" in run.process.stderr
    assert run.requests == []
