"""The kinds of user and host that the sandbox must hold on."""

import os
import select
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support.smith import BUILD, Smith

ORDINARY_ID = 61234
USERS = ["root", "ordinary"]

# A command prefix under which the kernel really refuses user namespaces. The setting changes in a new namespace only.
NO_USER_NAMESPACES = (
    *("unshare", "--user", "--map-current-user", "--keep-caps", "sh", "-c"),
    'echo 0 > /proc/sys/user/max_user_namespaces && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"',
    "sh",
)


@contextmanager
def public_build():
    """A copy of the build that any user can run, wherever the clone lies."""
    with tempfile.TemporaryDirectory(prefix="smith-test-build-") as name:
        Path(name).chmod(0o755)
        for part in ("bin", "libexec"):
            shutil.copytree(BUILD / part, Path(name) / part)
        yield Path(name)


@contextmanager
def smith_as(user, build):
    """A `Smith` that runs as `user`, in a folder of that user's own."""
    if user == "root" and os.getuid() != 0:
        pytest.skip("needs root")
    switch = user == "ordinary" and os.getuid() == 0
    with tempfile.TemporaryDirectory(prefix="smith-test-") as name:
        if switch:
            os.chown(name, ORDINARY_ID, ORDINARY_ID)
        identity = {"user": ORDINARY_ID, "group": ORDINARY_ID, "extra_groups": []} if switch else {}
        yield Smith(Path(name), build, **identity)


def give_to(smith, path):
    """Makes a file or a tree that the test wrote belong to the user that `smith` runs as."""
    if "user" in smith.popen:
        subprocess.run(["chown", "-R", "-h", f"{ORDINARY_ID}:{ORDINARY_ID}", path], check=True)
    return path


def children(pid):
    found = []
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                found += map(int, listing.read_text().split())
    return found


def descendants(pid):
    return [each for child in children(pid) for each in (child, *descendants(child))]


def name_of(pid):
    """None once it has ended."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text().strip()


def fork_servers_of(pid):
    """The Python that `smith` forks its interpreters from. One that has ended is a zombie with no command line."""

    def is_one(process):
        parent = int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])
        command = Path(f"/proc/{process}/cmdline").read_bytes()
        return parent == pid and (not command or command.endswith(b"fork_server.py\0"))

    found = []
    for process in descendants(pid):
        with suppress(OSError):
            found += [process] * is_one(process)
    return found


def jail_processes(pid):
    """The processes of each jail of `smith`, its supervisor first."""
    others = fork_servers_of(pid)
    return [process for process in descendants(pid) if process not in others]


@contextmanager
def expect_to_end(pids):
    """Fails unless each process ends once the block is over."""
    handles = {}
    for pid in pids:
        with suppress(ProcessLookupError):  # The checkpoint of the step before may have been on its way out.
            handles[pid] = os.pidfd_open(pid)
    assert handles or not pids, "all had ended already"
    try:
        yield
        for pid, handle in handles.items():
            assert select.select([handle], [], [], 60)[0], f"process {pid} lives on"
    finally:
        for handle in handles.values():
            os.close(handle)


def eventually(condition, what):
    give_up = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < give_up, f"never happened: {what}"
        time.sleep(0.02)
    return value
