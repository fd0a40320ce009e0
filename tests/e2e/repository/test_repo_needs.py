"""Tests that need more than their tree: each wall names its flag, and the flag then helps."""

import asyncio
import functools
import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.hosts import NO_USER_NAMESPACES
from support.loopback import file_server
from support.mcp_host import Caller, stdio_client
from support.projects import CANARY, CREDENTIALS, hunt_for_credentials
from support.repos import CHECK, DONE, FIX, commit_all, put, shell, snapshot, work

pytest_plugins = "support.repo_fixtures"
SOLVE = [f"{FIX}\n{DONE}"]


@contextmanager
def serving(folder):
    with file_server(folder) as server:
        yield server.port


def fetch(port):
    return (
        f"python3 -c \"import urllib.request as u; print(u.urlopen('http://127.0.0.1:{port}/dep.py').read().decode())\""
    )


def test_only_the_set_up_has_the_network_and_what_it_installs_lasts_outside_the_patch(smith, repo, tmp_path):
    put(repo, {"test_dep.py": "import dep\n"})
    before = snapshot(repo)
    assert "--setup" in work(smith, repo, SOLVE, *CHECK, expect=1).process.stderr
    with serving(put(tmp_path / "registry", {"dep.py": "VERSION = 1"})) as port:
        setup = f"{fetch(port)} >dep.py; echo installed $((1 + 1))"
        run = work(smith, repo, [shell(fetch(port)), *SOLVE], *CHECK, "--setup", setup)
    assert "installed 2" in run.process.stderr
    assert "Connection refused" in run.seen[0]
    assert run.report["verified"]
    assert run.files == ["calc.py"]
    assert run.report["repository"]["setup"] == setup
    assert snapshot(repo) == before


@pytest.mark.parametrize("has_set_up", [False, True])
def test_a_build_folder_made_during_the_run_stays_out_of_the_patch(smith, repo, has_set_up):
    configure = "mkdir -p {0}/CMakeFiles && date +%N >{0}/CMakeCache.txt"
    put(repo, {"docs/notes.md": "old\n"})
    flags = ("--setup", configure.format("build")) if has_set_up else ()
    build = shell(f"{configure.format('build')} && echo object >build/new.o")
    edit = shell(f"{configure.format('docs')} && echo new >docs/notes.md")
    run = work(smith, repo, [build, edit, *SOLVE], *CHECK, *flags)
    assert run.files == ["calc.py", "docs/CMakeCache.txt", "docs/notes.md"]
    assert "left out" not in run.process.stderr


def test_a_set_up_that_fails_costs_no_request(smith, repo):
    run = work(smith, repo, SOLVE, "--setup", "echo no lock file; exit 7", expect=2)
    assert "no lock file" in run.process.stderr
    assert run.requests == []


def test_one_port_is_opened_and_no_other(smith, repo, tmp_path):
    with serving(put(tmp_path / "served", {"dep.py": "hello"})) as port, serving(tmp_path / "served") as other:
        check = ("--check", f"{fetch(port)} && python3 -m unittest")
        assert f"pass --allow-port {port}" in work(smith, repo, SOLVE, *check, expect=2).process.stderr
        run = work(smith, repo, [shell(fetch(other)), *SOLVE], *check, "--allow-port", port)
        refused = work(smith, repo, SOLVE, *check, "--allow-port", port, prefix=NO_USER_NAMESPACES, expect=2)
    assert "Connection refused" in run.seen[0]
    assert run.report["verified"]
    assert run.report["repository"]["allow_ports"] == [port]
    assert "namespaces" in refused.process.stderr


def test_a_variable_reaches_the_check_and_its_value_is_never_stored(tiered, repo):
    put(repo, {"test_env.py": "import os\nassert len(os.environ['DB_PASSWORD'] + os.environ['TYPED']) > 20\n"})
    env = {"DB_PASSWORD": CANARY}
    assert "pass --env DB_PASSWORD" in work(tiered, repo, SOLVE, *CHECK, env=env, expect=2).process.stderr
    run = work(tiered, repo, SOLVE, *CHECK, "--env", "DB_PASSWORD", "--env", f"TYPED=a={CANARY}", env=env)
    assert run.report["repository"]["env"] == ["DB_PASSWORD", "TYPED"]
    assert CANARY not in run.everything


def test_a_hidden_file_and_a_folder_outside_name_their_flags(smith, repo, tmp_path):
    data = put(tmp_path / "data", {"rows.csv": ""})
    put(repo, {"certs/test.key": ""})
    check = ("--check", f"cat certs/test.key {data}/rows.csv && python3 -m unittest")
    said = work(smith, repo, SOLVE, *check, expect=2).process.stderr
    assert "pass --reveal 'certs/test.key'" in said
    assert f"pass --allow-read {data}" in said
    run = work(smith, repo, SOLVE, *check, "--reveal", "certs/test.key", "--allow-read", data)
    assert "certs/test.key" in run.report["repository"]["reveal"]


@pytest.mark.parametrize("said", ["replacement directory ../lib does not exist", "failed to read `{}/Cargo.toml`"])
def test_a_path_dependency_beside_the_tree_names_its_flag(smith, repo, said):
    lib = put(repo.parent / "lib", {"Cargo.toml": ""})
    check = ("--check", f"test -e ../lib/Cargo.toml || {{ echo '{said.format(lib)}'; exit 1; }}")
    assert f"pass --allow-read {lib}" in work(smith, repo, SOLVE, *check, expect=2).process.stderr
    assert work(smith, repo, SOLVE, *check, "--allow-read", lib).report["verified"]


@pytest.mark.parametrize(
    "flag", [("--allow-port", "0"), ("--allow-port", "db:5432"), ("--env", "UNSET"), ("--env", f"{CANARY}=")]
)
def test_a_bad_flag_is_named(smith, repo, flag):
    said = work(smith, repo, SOLVE, *flag, expect=2).process.stderr
    assert flag[0] in said
    assert CANARY not in said


def test_the_mcp_server_takes_the_same_flags(smith, repo, tmp_path):
    async def talk(port):
        flags = ("--repo", repo, "--setup", "echo made >made", "--env", "MODE=quick", "--allow-port", port)
        async with stdio_client(smith, "legacy", *flags) as client:
            call = Caller(client)
            return await call("run_command", command=f"cat made; echo $MODE; {fetch(port)}"), await call("get_patch")

    with serving(put(tmp_path / "served", {"dep.py": "hello"})) as port:
        output, patch = asyncio.run(talk(port))
    assert output == "made\nquick\nhello\n[exit code 0]"
    assert "made" not in patch


def test_every_cache_is_there_and_no_credential_beside_one(tiered, repo, tmp_path):
    caches = (".cargo/registry", "go/pkg/mod", ".npm/_cacache", ".local/share/pnpm/store")
    caches += (".cache/pypoetry", ".m2/repository")
    kept = "$CARGO_HOME/registry $GOMODCACHE $npm_config_cache/_cacache $PNPM_HOME/store $POETRY_CACHE_DIR"
    kept += " $(echo $MAVEN_OPTS | sed 's/[^=]*=//; s/ .*//')"
    if not tiered.prefix:  # These are of no use where they are read-only.
        caches += (".cache/uv", ".cache/ccache")
        kept += " $UV_CACHE_DIR $CCACHE_DIR"
    home = put(tmp_path / "home", CREDENTIALS | {f"{cache}/kept": "cached\n" for cache in caches})
    put(home, {".cargo/config.toml": f'[registries.private]\ntoken = "{CANARY}"\n'})
    manifests = ("Cargo.toml", "go.mod", "package.json", "pnpm-lock.yaml", "uv.lock", "poetry.lock", "pom.xml")
    put(repo, {f"parts/{name}": "" for name in (*manifests, "CMakeLists.txt")})
    before = snapshot(home)
    spoil = f"for cache in {kept}; do cat $cache/kept; echo spoilt >$cache/kept; done"
    hunt = hunt_for_credentials(home) + "; grep -R . $CARGO_HOME{,/config.toml} $GOMODCACHE $npm_config_cache"
    check = ("--check", f"for cache in {kept}; do grep cached $cache/kept || exit; done; python3 -m unittest")
    run = work(tiered, repo, [shell(spoil), shell(hunt), *SOLVE], *check, env={"HOME": str(home)})
    assert run.seen[0].count("cached\n") == len(caches)
    assert CANARY not in run.everything
    assert ".cargo/config.toml holds a credential" in run.process.stderr
    assert snapshot(home) == before


def test_cargos_settings_are_hidden_only_for_a_token_and_in_the_tree_too(smith, repo, tmp_path):
    providers = '[registry]\nglobal-credential-providers = ["cargo:token", "cargo:libsecret"]\n'
    home = put(tmp_path / "home", {".cargo/config.toml": providers})
    token = f'[registries.private]\ntoken = "{CANARY}"\n'
    put(repo, {"Cargo.toml": "", ".cargo/config.toml": token, "a/.cargo/config.toml": "[alias]\n"})
    read = shell("cat $CARGO_HOME/config.toml .cargo/config.toml a/.cargo/config.toml")
    run = work(smith, repo, [read, *SOLVE], env={"HOME": str(home)})
    assert providers in run.seen[0]
    assert "[alias]" in run.seen[0]
    assert CANARY not in run.everything


@contextmanager
def postgresql():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.getuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="smith-test-") as folder, socket.create_server(("127.0.0.1", 0)) as free:
        if user:
            # initdb refuses root.
            subprocess.run(["chown", "nobody", folder], check=True)
        port = free.getsockname()[1]
        free.close()
        run = functools.partial(subprocess.run, check=True, cwd=folder, stdout=subprocess.DEVNULL, **user)
        put(Path(folder), {"password": CANARY})
        run([programs / "initdb", "-D", "data", "-U", "shop", "-A", "scram-sha-256", "--pwfile=password", "--no-sync"])
        control = [programs / "pg_ctl", "-D", "data", "--wait", "-o", f"-h 127.0.0.1 -p {port} -k {folder}"]
        run([*control, "start"])
        try:
            yield port
        finally:
            run([*control, "stop", "-m", "immediate"])


@pytest.mark.skipif(not os.environ.get("SMITH_ALL_PROJECTS"), reason="scripts/test-projects runs it")
def test_a_project_whose_tests_use_postgresql(smith, tmp_path):
    query = "select sum(price) from (values (2, 3), (5, 1)) as orders (price, amount);\n"
    with postgresql() as port, socket.create_server(("127.0.0.1", 0)) as other:
        script = f'set -e\ntotal=$(psql -h 127.0.0.1 -p {port} -U shop -wAtf total.sql postgres)\n[ "$total" = 11 ]\n'
        repo = commit_all(put(tmp_path / "shop", {"total.sql": query, "check.sh": script}))
        fix = f"edit_file('total.sql', 'sum(price)', 'sum(price * amount)')\n{DONE}"
        flags = ("--check", "sh check.sh", "--env", "PGPASSWORD")
        env = {"PGPASSWORD": CANARY}
        assert f"pass --allow-port {port}" in work(smith, repo, [fix], *flags, env=env, expect=2).process.stderr
        knock = shell(f"echo >/dev/tcp/127.0.0.1/{other.getsockname()[1]}")
        run = work(smith, repo, [knock, fix], *flags, "--allow-port", port, env=env)
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()
    assert "Connection refused" in run.seen[0]
    assert (run.report["verified"], run.report["reproduced"]) == (True, True)
    assert CANARY not in run.everything
