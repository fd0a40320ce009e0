"""Imports a caller's packages in the fork server, so that no jail pays for that."""

import gc
import os
import shutil
import sys
import tempfile
from contextlib import suppress

_FOLDERS = ("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")


def preload(names: list[str]) -> bool:
    """Gives False if forks would now share something that one of them could change."""
    descriptors = os.listdir("/proc/self/fd")
    null = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(null, stream)  # Nobody reads them.
    os.close(null)
    # An empty home, so that no setting of the user's is read into the memory of every jail.
    home = tempfile.mkdtemp(prefix="smith-preload-")
    os.environ.update(dict.fromkeys(_FOLDERS, home), MPLBACKEND="agg")
    for name in names:
        with suppress(BaseException):  # Each jail imports it again, and reports the failure.
            __import__(name)
    shutil.rmtree(home, ignore_errors=True)
    tempfile.tempdir = None
    gc.collect()
    return os.listdir("/proc/self/fd") == descriptors and not _has_shared_memory()


def reseed() -> None:
    """Call it in each jail. Python itself reseeds `random` after a fork."""
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()


def _has_shared_memory() -> bool:
    with open("/proc/self/smaps", "rb") as mappings:
        return any(line.startswith(b"VmFlags:") and b"sh" in line.split() for line in mappings)
