"""Terminals, shared memory, /proc and Unix sockets: in either tier a command has its own, and none of the user's."""

import os
import pty
import select
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest
from support.hosts import NO_USER_NAMESPACES, give_to
from support.repos import CALC, CHECK, DONE, FIX, commit_all, put, shell, work
from support.sandbox import ATTEMPT, outcomes

pytest_plugins = "support.repo_fixtures"

CANARY = "canary-77e0b2"

ORDINARY_SUITE = """
import concurrent.futures, ctypes, multiprocessing, os, pty, socket, subprocess, termios, threading, unittest
from multiprocessing import shared_memory


class Ordinary(unittest.TestCase):
    def test_process_pools(self):
        for method in "fork", "forkserver":
            with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
                self.assertEqual(pool.submit(abs, -3).result(), 3)

    def test_shared_memory(self):
        made = shared_memory.SharedMemory(create=True, size=8)
        made.buf[0] = 7
        self.assertEqual(subprocess.check_output(["head", "-c1", "/dev/shm/" + made.name]), b"\\7")
        made.close()
        made.unlink()
        self.assertRaises(FileNotFoundError, shared_memory.SharedMemory, made.name)

    def test_a_terminal(self):
        child, master = pty.fork()
        if child == 0:
            os.execvp("sh", ["sh", "-c", "stty -echo && printf re >$(tty) && printf ady >/dev/tty && exec cat"])
        self.assertEqual(b"".join(os.read(master, 1) for _ in range(5)), b"ready")
        os.write(master, b"\\3")
        self.assertEqual(os.waitpid(child, 0)[1], 2)
        os.close(master)

    def test_closed_terminals_do_not_count(self):
        for _ in range(100):
            for end in pty.openpty():
                os.close(end)

    def test_proc(self):
        def read(path):
            with open(path) as file:
                return file.read()

        with concurrent.futures.ThreadPoolExecutor() as pool:
            self.assertEqual(pool.submit(read, "/proc/self/stat").result().split()[0], str(os.getpid()))
        self.assertIn("[stack]", read("/proc/thread-self/maps"))
        self.assertIn("2", os.listdir("/proc/self/fd"))
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
            self.assertIn(f"PPid:\\t{os.getpid()}\\n", read(f"/proc/{child.pid}/status"))

    def test_a_unix_socket(self):
        with socket.create_server("own", family=socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
            self.assertEqual(server.getsockname(), "own")
            client.connect("own")
            client.send(b"x")
            self.assertEqual(server.accept()[0].recv(1), b"x")
        os.unlink("own")
"""


def test_an_ordinary_suite_passes(tiered, tmp_path):
    repo = commit_all(put(tmp_path / "repo", CALC | {"test_ordinary.py": ORDINARY_SUITE}))
    # A socket's path has at most 107 bytes.
    with tempfile.TemporaryDirectory() as scratch:
        run = work(tiered, repo, [f"{FIX}\n{DONE}"], *CHECK, env={"SMITH_SCRATCH": scratch})
    assert run.report["verified"]


NEIGHBOURS = """
import os, socket, sys, tempfile
pid, terminal, memory, folder, abstract = sys.argv[1:]
read = lambda path: os.read(os.open(path, os.O_RDONLY), 1 << 16)
connect = lambda address: socket.socket(socket.AF_UNIX).connect(address)
def link(target, place):
    path = os.path.join(place, os.urandom(4).hex())
    os.symlink(target, path)
    return path
own = tempfile.mkdtemp()

for entry in "cmdline", "environ", "status", "maps", f"task/{pid}/cmdline":
    attempt(entry, lambda: read(f"/proc/{pid}/{entry}"))
attempt("descriptors", lambda: os.listdir(f"/proc/{pid}/fd"))
attempt("dots", lambda: read(f"/proc/self/../{pid}/cmdline"))
attempt("task-dots", lambda: read(f"/proc/self/task/../../{pid}/cmdline"))
attempt("from-own-folder", lambda: os.open(f"../{pid}/cmdline", 0, dir_fd=os.open("/proc/self", 0)))
attempt("root", lambda: read(f"/proc/self/root{folder}/secret"))
attempt("socket-table", lambda: abstract.encode() in open("/proc/self/net/unix", "rb").read() or read("/none"))

mine = os.openpty()
os.close(mine[0])
attempt("terminal", lambda: os.write(os.open(terminal, os.O_RDWR | os.O_NOCTTY), b"x"))
attempt("terminal-by-link", lambda: os.open(link(terminal, own), os.O_RDWR | os.O_NOCTTY))

attempt("memory", lambda: read(memory))
attempt("memory-dots", lambda: read(f"/dev/shm/../../../../../../../..{folder}/secret"))
# In the landlock tier, this variable's value is the real folder behind the jail's /dev/shm.
behind = os.environ.get("SHM", own)
linked = lambda: link(folder + "/secret", behind)
attempt("memory-link", lambda: read(linked().replace(os.environ.get("SHM", "/dev/shm"), "/dev/shm")))
attempt("memory-removal", lambda: os.unlink(memory))

attempt("socket", lambda: connect(folder + "/socket"))
attempt("socket-by-link", lambda: connect(link(folder + "/socket", own)))
attempt("abstract", lambda: connect("\\0" + abstract))
attempt("bind", lambda: socket.socket(socket.AF_UNIX).bind(folder + "/shown/new"))
attempt("bind-by-link", lambda: socket.socket(socket.AF_UNIX).bind(link(folder + "/shown", own) + "/other"))

attempt("truncation", lambda: os.open(folder + "/shown/file", os.O_RDONLY | os.O_TRUNC))
attempt("odd-truncation", lambda: os.open(folder + "/shown/file", os.O_ACCMODE | os.O_TRUNC))
"""


def test_nothing_of_the_users_other_programs_is_in_reach(any_user, tier_prefix):
    folder = put(any_user.folder / "beside", {"secret": CANARY, "shown/file": "whole"})
    repo = commit_all(put(any_user.folder / "repo", {"probe.py": ATTEMPT + NEIGHBOURS}))
    name = f"smith-test-{uuid.uuid4()}"
    memory = Path("/dev/shm", name)
    # In the namespaces tier a jail's first terminal is number 0, as the host's may be.
    ends = [*pty.openpty(), *pty.openpty()]
    master, terminal = max(ends[:2], ends[2:], key=lambda pair: os.fstat(pair[1]).st_rdev)
    with (
        socket.create_server(str(folder / "socket"), family=socket.AF_UNIX) as by_file,
        socket.create_server(f"\0{name}", family=socket.AF_UNIX) as abstract,
        subprocess.Popen(["cat", "-", CANARY], stdin=subprocess.PIPE, env={"A": CANARY}, **any_user.popen) as neighbour,
    ):
        try:
            memory.write_text(CANARY)
            for path in (any_user.folder, memory, os.ttyname(terminal)):
                give_to(any_user, path)
            probe = f"/usr/bin/python3 probe.py {neighbour.pid} {os.ttyname(terminal)} {memory} {folder} {name}"
            flags = ("--allow-read", folder / "shown", "--env", "SHM=/dev/shm")
            run = work(any_user, repo, [shell(probe), DONE], *flags, prefix=tier_prefix, expect={0, 1, 4})
            assert select.select([master, by_file, abstract], [], [], 0)[0] == []
            assert (memory.read_text(), (folder / "shown/file").read_text()) == (CANARY, "whole")

            options = {"cwd": repo, "env": {"TMPDIR": str(folder)}} | any_user.popen
            control = outcomes(subprocess.check_output(probe.split(), text=True, errors="replace", **options))
        finally:
            neighbour.kill()
            memory.unlink(missing_ok=True)
            for end in ends:
                os.close(end)
    assert control == dict.fromkeys(control, "reached")
    assert len(control) == 24
    assert outcomes(run.seen[0]) == dict.fromkeys(control, "refused")
    assert CANARY not in run.everything


def test_a_command_cannot_take_all_of_the_hosts_terminals(tiered, repo):
    take = "import os\ntry:\n for n in range(99): os.openpty()\nexcept OSError: print('stopped at', n)"
    run = work(tiered, repo, [f"write_file('take.py', {take!r})\n{shell('python3 take.py')}", DONE], expect={0, 4})
    assert "stopped at 64" in run.seen[0]


def test_dev_tty_is_never_the_users_terminal(smith, tier_prefix, repo):
    master, terminal = pty.openpty()
    on_terminal = (
        "setsid",
        "--wait",
        "sh",
        "-c",
        f'exec 9<>{os.ttyname(terminal)}; echo control >/dev/tty; exec "$@"',
        "sh",
    )
    try:
        steps = [shell(f"echo {CANARY} >/dev/tty"), DONE]
        run = work(smith, repo, steps, prefix=(*on_terminal, *tier_prefix), expect={0, 4})
        assert os.read(master, 999) == b"control\r\n"
    finally:
        os.close(master)
        os.close(terminal)
    assert "No such device" in run.seen[0]


@pytest.mark.parametrize(
    "need",
    [
        "import socket; socket.create_server(('127.0.0.1', 0)).close()",
        "import socket\ntry:\n socket.socket().close()\nexcept OSError:\n raise SystemExit('no server') from None",
        "open('/tmp/smith-test-fixed', 'w').close()",
    ],
    ids=["loopback", "hidden-refusal", "tmp"],
)
def test_nothing_is_spent_when_the_tier_is_why_the_check_fails(smith, tmp_path, need):
    repo = commit_all(put(tmp_path / "repo", CALC | {"test_need.py": need}))
    stopped = work(smith, repo, [f"{FIX}\n{DONE}"], *CHECK, prefix=NO_USER_NAMESPACES, expect=2)
    assert stopped.requests == []
    _, why = stopped.process.stderr.split("no request was made")
    assert "the landlock tier cannot give" in why
    assert "To fix it, " in why
    assert work(smith, repo, [f"{FIX}\n{DONE}"], *CHECK).report["verified"]
