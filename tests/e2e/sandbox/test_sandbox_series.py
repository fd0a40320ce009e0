"""The jails that solutions are checked in. They have no init, and come from the prewarmed pool."""

import contextlib
import json
import os
import select
import signal
import socket
import textwrap

import pytest
from support.hosts import descendants, eventually, expect_to_end
from support.sandbox import HOSTS, Sandbox

# Enough to come first, so that the next jails are prewarmed, and forked after the server has loaded more modules.
EARLIER = {f"earlier-{at}": "return 'fine'" for at in range(12)}


@pytest.fixture(params=[host for host in HOSTS if host != "every-wall"])
def sandbox(request, any_user):
    return Sandbox(any_user, request.param)


def grading(sandbox, bodies, **config):
    """The arguments that grade, in order, a function with each body. It passes if it returns "fine"."""
    imports = "import ctypes, mmap, os, socket, threading, time\n"
    rows = [
        {"task_id": name, "text": "t", "test_list": ["assert f() == 'fine'"]}
        | {"code": f"{imports}def f():\n{textwrap.indent(textwrap.dedent(body), '    ')}"}
        for name, body in bodies.items()
    ]
    config = {"authorized_imports": ["@default"]} | config  # With any other, a jail keeps its init.
    (sandbox.smith.folder / "rows").write_text("".join(json.dumps(row) + "\n" for row in rows))
    flags = ["--data", "rows", "--predictions", "gold", "--out", "out", "--jobs", "1"]
    return "grade", "mbpp", *flags, "--sandbox-config", sandbox.arguments(**config)[1]


def failures(sandbox, bodies, **config):
    run = sandbox.smith(*grading(sandbox, bodies, **config), prefix=sandbox.prefix, timeout=300)
    assert run.returncode == 0, run.stderr
    summary = json.loads((sandbox.smith.folder / "out/summary.json").read_text())
    assert (summary["total"], summary["error_ids"]) == (len(bodies), [])
    return summary["reasons"]


def test_the_walls_stand_around_the_first_and_the_twentieth(sandbox):
    canary = sandbox.smith.folder / "canary"
    canary.write_text("canary")
    canary.chmod(0o666)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        body = f"""
            def reaches(action):
                try:
                    action()
                    return True
                except OSError:
                    return False
            libc, capabilities = ctypes.CDLL(None), (ctypes.c_uint32 * 6)()
            libc.capget((ctypes.c_uint32 * 2)(0x20080522, 0), capabilities)
            open_to_it = {{
                "read": reaches(lambda: os.open("{canary}", os.O_RDONLY)),
                "write": reaches(lambda: os.open("{canary}", os.O_WRONLY)),
                "network": reaches(lambda: socket.socket().connect({listener.getsockname()})),
                "signal": reaches(lambda: os.kill({os.getpid()}, 0)),
                "descriptor": any(reaches(lambda: os.fstat(fd)) for fd in range(5, 200)),
                "namespace": libc.unshare(0) == 0,
                "privilege": sum(capabilities) > 0 or libc.prctl(39, 0, 0, 0, 0) != 1,
            }}
            return [name for name, is_open in open_to_it.items() if is_open] or "fine"
        """
        assert failures(sandbox, dict.fromkeys(map(str, range(20)), body)) == {}
        assert select.select([listener], [], [], 0)[0] == []
        script = f"import ctypes, os, socket\ndef f():\n{textwrap.indent(textwrap.dedent(body), '  ')}\nprint(f())"
        assert all(name in sandbox.control(script) for name in ("read", "write", "network", "namespace", "privilege"))


def test_no_solution_finds_what_the_last_one_left(sandbox):
    body = """
        places = [os.environ["HOME"], os.environ["HOME"] + "/.."]
        found = [name for place in places for name in os.listdir(place) if name == "mark"]
        found += ["attribute"] * hasattr(os, "mark") + ["umask"] * (os.umask(0o77) == 0o77)
        for place in places:
            open(f"{place}/mark", "w").close()
        os.mark = True
        try:
            server = socket.create_server(("127.0.0.1", 4000))
        except PermissionError:
            server = None
        if os.fork() == 0:
            time.sleep(600)
        return found or "fine"
    """
    assert failures(sandbox, dict.fromkeys(map(str, range(20)), body)) == {}


def test_a_limit_is_blamed_on_the_solution_that_passed_it(sandbox):
    shares = """
        ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # Not dumpable, which hides its share of memory.
        shared = mmap.mmap(-1, 160 << 20)
        for at in range(0, len(shared), 4096): shared[at] = 1
        time.sleep(20)
    """
    crowds = """
        threading.stack_size(1 << 18)
        for _ in range(17): threading.Thread(target=time.sleep, args=[20], daemon=True).start()
        time.sleep(20)
    """
    crashes = {f"crashes-{at}": "ctypes.string_at(0)" for at in range(4)}
    bodies = EARLIER | {"shares": shares} | crashes | {"crowds": crowds, "last": "return 'fine'"}
    reasons = failures(sandbox, bodies, max_memory_mb=64, max_disk_mb=8, max_processes=16)
    assert "ran out of memory" in reasons.pop("shares")
    assert all("killed by SIGSEGV" in reasons.pop(name) for name in crashes)
    assert any(words in reasons["crowds"] for words in ("can't start new thread", "limit of 16 processes"))
    assert list(reasons) == ["crowds"]


@pytest.mark.parametrize("files", ["64:4096", "64:64"])
def test_many_at_once_fit_the_limit_on_open_files(smith, files):
    arguments = list(grading(Sandbox(smith, "kernel-alone"), dict.fromkeys(map(str, range(40)), "return 'fine'")))
    arguments[arguments.index("--jobs") + 1] = "16"
    run = smith(*arguments, prefix=("prlimit", f"--nofile={files}"))
    assert json.loads((smith.folder / "out/summary.json").read_text())["passed"] == 40
    assert ("lowers --jobs to 1" in run.stderr) == (files == "64:64")


def name_of(pid):
    try:
        with open(f"/proc/{pid}/comm") as name:
            return name.read().strip()
    except OSError:
        return ""


def waiting_solution(smith):
    [solution] = eventually(lambda: [p for p in descendants(smith.pid) if name_of(p) == "waiting"], "it waits")
    return solution


@pytest.mark.parametrize("victim", ["smith", "the supervisor"])
def test_a_solution_ends_with_whoever_watches_it(any_user, victim):
    sandbox = Sandbox(any_user, "kernel-alone")
    waits = "ctypes.CDLL(None).prctl(15, b'waiting', 0, 0, 0)\ntime.sleep(600)"
    with any_user.start(*grading(sandbox, EARLIER | {"waits": waits})) as smith:
        solution = waiting_solution(smith)
        family = descendants(smith.pid)
        supervisor = next(pid for pid in family if descendants(pid) == [solution])
        with expect_to_end(family if victim == "smith" else [solution]):
            os.kill(smith.pid if victim == "smith" else supervisor, signal.SIGKILL)
        smith.communicate()
    if victim == "the supervisor":
        summary = json.loads((any_user.folder / "out/summary.json").read_text())
        assert (summary["failed_ids"], summary["error_ids"]) == ([], ["waits"])


def test_a_request_to_end_that_reaches_the_supervisors_fails_no_solution(any_user):
    """A batch system signals each process of a job, and smith may be the last."""
    sandbox = Sandbox(any_user, "kernel-alone")
    waits = "ctypes.CDLL(None).prctl(15, b'waiting', 0, 0, 0)\ntime.sleep(1)\nreturn 'fine'"
    with any_user.start(*grading(sandbox, EARLIER | {"waits": waits, "last": "return 'fine'"})) as smith:
        waiting_solution(smith)
        for pid in descendants(smith.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
        smith.communicate()
    assert json.loads((any_user.folder / "out/summary.json").read_text())["passed"] == len(EARLIER) + 2


def test_a_signal_ends_a_solution_that_may_send_one(sandbox):
    bodies = {
        name: f"import signal\nsignal.raise_signal(signal.{name})\nreturn 'fine'" for name in ("SIGALRM", "SIGTERM")
    }
    reasons = failures(sandbox, bodies, authorized_imports=["@default", "signal"])
    assert all(f"killed by {name}" in reasons[name] for name in bodies)


def test_a_solution_is_read_as_a_file_is(smith):
    right = "def f():\n    return 1\n"
    sources = {"marked": f"\ufeff{right}", "cut": f"{right}if True: \\", "valued": f"{right}10 ** 9999"}
    rows = [{"task_id": n, "text": "t", "test_list": ["assert f() == 1"], "code": right} for n in sources]
    (smith.folder / "rows").write_text(json.dumps(rows))
    (smith.folder / "given").write_text(json.dumps([{"task_id": n, "solution": text} for n, text in sources.items()]))
    assert smith("grade", "mbpp", "--data", "rows", "--predictions", "given", "--out", "out").returncode == 0
    summary = json.loads((smith.folder / "out/summary.json").read_text())
    assert (summary["passed"], summary["failed_ids"]) == (2, ["cut"])
