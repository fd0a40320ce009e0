"""Each guarantee of docs/reference/sandbox.md, for each user and set of walls, with an unsandboxed control."""

import ctypes
import errno
import os
import platform
import pty
import select
import signal
import socket
import subprocess
import sys
import uuid

import pytest
from support.hosts import descendants, eventually, expect_to_end, give_to
from support.sandbox import HOSTS, Sandbox, outcomes

CANARY = "canary-4f1c9a"


@pytest.fixture(params=HOSTS)
def sandbox(request, any_user):
    return Sandbox(any_user, request.param)


@pytest.fixture
def project(sandbox):
    """A folder to show, with a link to a canary that lies beside it."""
    folder = sandbox.smith.folder
    (folder / "secret").write_text(CANARY)
    (folder / "project").mkdir()
    (folder / "project" / "file").write_text("shown")
    (folder / "project" / "link").symlink_to("../secret")
    give_to(sandbox.smith, folder)
    return folder / "project"


def assert_all_refused(sandbox, script, **options):
    jailed = sandbox(script, **options)
    reachable = outcomes(sandbox.control(script))
    assert set(reachable.values()) == {"reached"}
    assert outcomes(jailed.stdout) == dict.fromkeys(reachable, "refused"), jailed.stderr


def test_no_host_reads(sandbox, project):
    assert "shown" in sandbox(f"open('{project}/file').read()", flags=["--allow-read", project]).stdout
    script = f"""
        import os
        attempt("path", lambda: open("{project.parent}/secret").read())
        attempt("link", lambda: os.read(os.open("{project}/link", os.O_RDONLY), 99))
        attempt("dots", lambda: os.read(os.open("../secret", os.O_RDONLY, dir_fd=os.open("{project}", 0)), 99))
        attempt("etc", lambda: os.read(os.open("/etc/profile", os.O_RDONLY), 9))
    """
    assert_all_refused(sandbox, script, flags=["--allow-read", project])


def snapshot(folder):
    return {path: (path.lstat().st_mode, path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


@pytest.mark.parametrize("shown_by", ["flag", "config"])
def test_the_users_files_are_unchanged(sandbox, project, shown_by):
    script = f"""
        import os
        os.chdir("{project}")
        attempt("write", lambda: os.write(os.open("file", os.O_WRONLY), b"changed"))
        attempt("truncate", lambda: os.truncate("file", 1))
        attempt("chmod", lambda: os.chmod("file", 0o600))
        attempt("fchmod", lambda: os.fchmod(os.open("file", os.O_RDONLY), 0o640))
        attempt("touch", lambda: os.utime("file", (1, 1)))
        attempt("create", lambda: os.mkdir("new"))
        attempt("delete", lambda: os.unlink("link"))
    """
    before = snapshot(project)
    how = {"flags": ["--allow-read", project]} if shown_by == "flag" else {"allowed_directories": [str(project)]}
    assert len(outcomes(sandbox(script, **how).stdout)) == 7
    assert snapshot(project) == before
    assert set(outcomes(sandbox.control(script)).values()) == {"reached"}
    assert snapshot(project) != before


def test_no_network(sandbox, project):
    abstract = f"\0smith-test-{uuid.uuid4()}"
    listeners = {
        "tcp": (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
        "udp": (socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        "abstract": (socket.AF_UNIX, socket.SOCK_STREAM, abstract),
        "file": (socket.AF_UNIX, socket.SOCK_STREAM, str(project / "stream")),
        "datagram": (socket.AF_UNIX, socket.SOCK_DGRAM, str(project / "datagram")),
    }
    script = "import os, socket\ndef send(peer, address): peer.connect(address); return peer.send(b'x')\n"
    watched = []
    for name, (family, kind, address) in listeners.items():
        listener = socket.socket(family, kind)
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        watched.append(listener)
        maker = "socketpair({}, {})[0]" if name == "datagram" else "socket({}, {})"
        script += f"attempt('{name}', lambda: send(socket.{maker.format(int(family), int(kind))}, "
        script += f"{listener.getsockname()!r}))\n"
    os.mkfifo(project / "fifo")
    watched.append(os.fdopen(os.open(project / "fifo", os.O_RDWR), "rb"))
    script += f"attempt('fifo', lambda: os.write(os.open('{project}/fifo', os.O_WRONLY | os.O_NONBLOCK), b'x'))\n"
    give_to(sandbox.smith, project)

    assert len(outcomes(sandbox(script, flags=["--allow-read", project]).stdout)) == len(watched)
    assert select.select(watched, [], [], 0)[0] == []
    sandbox.control(script)
    assert select.select(watched, [], [], 0)[0] == watched
    for listener in watched:
        listener.close()


def test_no_secret_from_the_environment(sandbox):
    # The test's own process holds the canary too, where a neighbour could read it.
    script = """
        import glob, os
        print(os.environ)
        for path in glob.glob("/proc/self/environ") + [f"/proc/{pid}/environ" for pid in (1, 2, os.getppid(), %d)]:
            attempt("environ", lambda: b"%s" in os.read(os.open(path, os.O_RDONLY), 1 << 16) and "%s")
    """
    secret = {"SMITH_API_KEY": CANARY}
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=secret, **sandbox.smith.popen) as neighbour:
        script %= (neighbour.pid, CANARY, CANARY)
        jailed = sandbox(script, options={"env": secret}).stdout
        assert "PYTHONHASHSEED" in jailed
        assert CANARY not in jailed
        assert f"reached {CANARY}" in sandbox.control(script)


def test_no_leaked_descriptor(sandbox, project):
    script = """
        import os
        for fd in range(200):
            attempt(f"fd{fd}", lambda: os.fstat(fd).st_ino)
    """
    with open(project.parent / "secret") as secret:
        inode = f"reached {os.fstat(secret.fileno()).st_ino}\n"
        jailed = sandbox(script, options={"pass_fds": [secret.fileno()]}).stdout
        assert inode in sandbox.control(script, pass_fds=[secret.fileno()])
    assert inode not in jailed
    # The three streams, the channel, and the two by which a checkpoint is woken and retired.
    assert list(outcomes(jailed).values()).count("reached") == 6


def test_no_terminal_control(sandbox):
    script = r"""
        import fcntl, os, termios
        attempt("open", lambda: os.open("/dev/tty", os.O_RDWR))
        attempt("by-name", lambda: os.open("%s", os.O_RDWR))
        try:
            fcntl.ioctl(1, termios.TIOCSTI, b"x")
        except OSError as error:
            print("typing gives", error.errno)
        print("\x1b]0;title\x07\x1b[2Jplain")
    """
    master, terminal = pty.openpty()
    name = give_to(sandbox.smith, os.ttyname(terminal))
    own_terminal = {"start_new_session": True, "preexec_fn": lambda: os.close(os.open(name, os.O_RDWR))}
    jailed = sandbox(script % name, options=own_terminal).stdout
    control = sandbox.control(script % name, **own_terminal)
    os.close(master)
    os.close(terminal)
    assert jailed == f"open refused\nby-name refused\ntyping gives {errno.EPERM}\nplain\n"
    assert set(outcomes(control).values()) == {"reached"}
    assert f"typing gives {errno.ENOTTY}\n\x1b]0" in control


def test_time_is_bounded(sandbox):
    script = """
        import time
        kept = "kept"
        while True: kept = "a Python loop"
        print("so far", end=""); sum(range(10**15))
        time.sleep(600)
        while True:
            try:
                time.sleep(600)
            except:
                pass
        print("", kept)
    """
    run = sandbox(script, max_execution_time_seconds=0.5)
    assert run.stdout == "so far kept\n"
    assert run.stderr.count("time limit of 0.5 s. It was undone") == 4


def test_memory_is_bounded(sandbox):
    script = """
        import mmap, time
        print("under", len(bytearray(30 << 20)) >> 20)
        try:
            bytearray(65 << 20)
        except MemoryError:
            print("over is refused")
        def share(megabytes):
            shared = mmap.mmap(-1, megabytes << 20)
            for at in range(0, len(shared), 4096): shared[at] = 1
            time.sleep(%s)
            print("held", megabytes)
        share(160)
        print("goes on")
    """
    run = sandbox(script % 20, max_memory_mb=64, max_disk_mb=8)
    assert run.stdout == "under 30\nover is refused\ngoes on\n"
    assert "ran out of memory" in run.stderr
    assert sandbox.control(script % 0) == "under 30\nheld 160\ngoes on\n"


def test_processes_are_bounded(sandbox):
    script = """
        import threading, time
        def crowd(count, seconds):
            threading.stack_size(1 << 18)
            done = threading.Event()
            threads = [threading.Thread(target=done.wait) for _ in range(count)]
            try:
                for thread in threads: thread.start()
                time.sleep(seconds)
                print(count, "ran at once")
            except RuntimeError:
                pass
            done.set()
            for thread in threads:
                if thread.ident: thread.join()
        crowd(8, 0)
        crowd(17, %s)
        print("goes on")
    """
    assert sandbox(script % 20, max_processes=16).stdout == "8 ran at once\ngoes on\n"
    assert "17 ran at once" in sandbox.control(script % 0)


def test_disk_is_bounded(sandbox):
    script = """
        import time
        def fill(name, files, megabytes, pause=0):
            for at in range(files):
                with open(f"{name}{at}", "wb") as file: file.write(bytes(megabytes << 20))
                time.sleep(pause)
        attempt("under", lambda: fill("a", 1, 2))
        attempt("one-file", lambda: open("a0", "ab").truncate(5 << 20))
        attempt("many-files", lambda: fill("b", 40, 1, %s))
        print("goes on")
    """
    run = sandbox(script % 0.2, max_disk_mb=4)
    assert outcomes(run.stdout).items() - {("many-files", "refused")} == {("under", "reached"), ("one-file", "refused")}
    assert run.stdout.endswith("goes on\n")
    assert set(outcomes(sandbox.control(script % 0)).values()) == {"reached"}


def test_output_is_bounded(sandbox):
    run = sandbox("print('head' + 'x' * 30_000_000 + 'tail')\nprint('next')", max_output_bytes=1000)
    assert run.stdout.startswith("head")
    assert run.stdout.endswith("tail\nnext\n")
    assert "bytes left out" in run.stdout
    assert len(run.stdout) < 2100


def test_everything_ends_with_the_supervisor(sandbox):
    scratch = sandbox.smith.folder / "scratch"
    scratch.mkdir()
    give_to(sandbox.smith, scratch)
    script = """
        import os, time
        def spread():
            try:
                if os.fork() == 0 and os.fork() == 0: time.sleep(600)
            except OSError:
                pass
            print("running")
            time.sleep(600)
        spread()
    """
    with sandbox.start(script, options={"env": {"TMPDIR": str(scratch)}}) as supervisor:
        assert supervisor.stdout.readline().startswith("running")
        family = descendants(supervisor.pid)
        assert len(family) >= 4
        with expect_to_end(family):
            supervisor.send_signal(signal.SIGKILL)
    eventually(lambda: not any(scratch.iterdir()), "the scratch folder was removed")


FORBIDDEN_CALLS = {
    # Each with arguments that do nothing where the call is allowed.
    "add_key": [0],
    "bpf": [9999],
    "chroot": [0],
    "clone3": [0],
    "io_uring_setup": [0],
    "keyctl": [9999],
    "mount": [0],
    "perf_event_open": [0],
    "personality": [0xFFFFFFFF],
    "pidfd_getfd": [-1],
    "process_vm_readv": [0],
    "ptrace": [9999],
    "setns": [-1],
    "unshare": [0],
    "clone": [0x10000000 | 0x200],  # A new user namespace with a shared root, which the kernel rejects.
}


def test_no_privilege_gain(sandbox):
    resolve = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_name
    calls = {name: [resolve(name.encode()), *arguments] for name, arguments in FORBIDDEN_CALLS.items()}
    script = f"""
        import ctypes, errno
        libc = ctypes.CDLL(None, use_errno=True)
        for name, arguments in {calls}.items():
            failed = libc.syscall(*map(ctypes.c_long, (arguments + [0] * 6)[:7])) < 0
            print(name, "refused" if failed and ctypes.get_errno() in (errno.EPERM, errno.ENOSYS) else "reached")
        capabilities = (ctypes.c_uint32 * 6)()
        libc.capget((ctypes.c_uint32 * 2)(0x20080522, 0), capabilities)
        print("capabilities", sum(capabilities), "no_new_privs", libc.prctl(39, 0, 0, 0, 0))
    """
    jailed, control = sandbox(script).stdout, sandbox.control(script)
    assert outcomes(jailed) == dict.fromkeys(calls, "refused")
    assert "capabilities 0 no_new_privs 1" in jailed
    # A host may refuse some of these to everyone.
    assert list(outcomes(control).values()).count("reached") > len(calls) / 2


def test_no_vsock_or_raw_socket_is_made(sandbox):
    script = """
        import ctypes, errno, socket
        libc = ctypes.CDLL(None, use_errno=True)
        for family in (socket.AF_VSOCK, socket.AF_NETLINK, socket.AF_ALG):
            # With a type that does not exist, the kernel makes nothing, and says so in its own way.
            print(libc.socket(family, 15, 0), errno.errorcode[ctypes.get_errno()])
    """
    assert sandbox(script).stdout == "-1 EPERM\n" * 3
    assert "EPERM" not in sandbox.control(script)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="tries the x32 ABI")
def test_another_abi_is_denied(sandbox):
    script = "import ctypes\nprint('returned', ctypes.CDLL(None).syscall(0x40000000 | 39))"
    assert "killed by SIGSYS" in sandbox(script).stderr
    assert "returned" in sandbox.control(script)


def test_no_signal_reaches_a_neighbour(sandbox):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **sandbox.smith.popen) as neighbour:
        assert_all_refused(sandbox, f"import os\nattempt('signal', lambda: os.kill({neighbour.pid}, 0))")


@pytest.mark.parametrize("forged", [r"b'\xff' * 64", r"b'\x08\0\0\0\x04\0\0\0tool'", r"b'\x09\0\0\0\x05\0\0\0ready'"])
def test_guest_messages_are_untrusted(any_user, forged):
    run = Sandbox(any_user, "kernel-alone")(f"import os, time\nx = 1\nx = 2; os.write(3, {forged}); time.sleep(600)\nx")
    assert "broke its connection" in run.stderr
    assert run.stdout == "1\n"


def test_interpreters_are_separate(sandbox):
    write = f"import os, time\nopen('mine', 'w').write('{CANARY}')\nprint(os.path.abspath('mine'))\ntime.sleep(600)"
    with sandbox.start(write) as first:
        path = first.stdout.readline().strip()
        second = sandbox(f"import os\nattempt('read', lambda: os.open('{path}', 0))\nprint(os.listdir())")
        first.terminate()
    assert path.endswith("/tmp/agent/mine")
    assert second.stdout == "read refused\n[]\n"


def test_ordinary_python_works(sandbox):
    script = """
        import asyncio, numpy, os
        async def double(number):
            await asyncio.sleep(0.001)
            return await asyncio.to_thread(lambda: 2 * number)
        async def both(): return await asyncio.gather(double(1), double(2))
        print(asyncio.run(both()))
        print(numpy.linalg.solve(numpy.eye(2) * 2, [2, 4]).tolist(), numpy.arange(4).mean())
        with open("/tmp/agent/note", "w") as note: note.write("é")
        os.chmod("note", 0o600)
        print(open("note").read())
    """
    run = sandbox(script, flags=["--python", numpy_environment(sandbox)])
    assert run.stdout == "[2, 4]\n[1.0, 2.0] 1.5\né\n", run.stderr


def numpy_environment(sandbox):
    """The tests' own environment, which has numpy. Another user may be unable to reach the clone that holds it."""
    reach = subprocess.run(["test", "-x", sys.executable], check=False, **sandbox.smith.popen)
    if reach.returncode == 0:
        return sys.prefix
    copy = sandbox.smith.folder / "environment"
    subprocess.run(["cp", "-a", "--reflink=auto", os.path.realpath(sys.prefix), copy], check=True)
    return copy
