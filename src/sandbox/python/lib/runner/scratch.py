"""Reads the scratch folders for a checkpoint, and puts them back. smith holds their contents meanwhile.

An entry is five fields: its path, mode, time of modification, size, and stamp. A link's stamp is its target. A file's
changes whenever the file does.
"""

from __future__ import annotations

import os
import stat
import time

from runner.names import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from runner.session import Session

_FIELDS = 5
# File times advance in ticks, so a file that changed this recently can change again and keep its time.
_CLOCK_TICK_NS = 20_000_000


def listing(session: Session, *folders: str) -> list[bytes]:
    """Gives the entries of `folders` and of all below them, each after the folder that holds it."""
    places = [locate(session.places, folder) for folder in folders]
    return [os.fsencode(field) for place in places for entry in _walk(place) for field in entry]


def read(_session: Session, path: str, offset: str, size: str) -> list[bytes]:
    file = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        return [os.pread(file, int(size), int(offset))]
    finally:
        os.close(file)


def arrange(_session: Session, *fields: str) -> list[bytes]:
    """Leaves exactly these entries. Gives the paths of the files that have changed, which are now empty."""
    entries = {path: (int(mode), stamp) for path, mode, _, _, stamp in _entries(fields)}
    emptied = []
    for path, (mode, stamp) in entries.items():
        now = os.lstat(path) if os.path.lexists(path) else None
        is_same_kind = now is not None and stat.S_IFMT(now.st_mode) == stat.S_IFMT(mode)
        if now and is_same_kind and stat.S_ISDIR(mode):
            _add_rights(path, stat.S_IRWXU)
            for inner in {os.path.join(path, name) for name in os.listdir(path)} - entries.keys():
                _remove(inner)
        elif not (now and is_same_kind and _stamp(path, now) == stamp):
            # A file stays the same file if it can, since a variable may hold it open.
            if now and not (is_same_kind and stat.S_ISREG(mode) and now.st_nlink == 1):
                _remove(path)
            _make(path, mode, stamp)
            if stat.S_ISREG(mode):
                emptied.append(os.fsencode(path))
    return emptied


def append(_session: Session, path: str, piece: str) -> list[str]:
    with open(path, "ab") as file:
        file.write(os.fsencode(piece))
    return []


def finish(_session: Session, *fields: str) -> list[str]:
    """Gives the entries their modes and times."""
    for path, mode, modified, _, _ in reversed(_entries(fields)):
        now = os.lstat(path)
        if stat.S_ISREG(now.st_mode) and now.st_mtime_ns != int(modified):
            os.utime(path, ns=(now.st_atime_ns, int(modified)))
        if now.st_mode != int(mode) and not stat.S_ISLNK(now.st_mode):
            os.chmod(path, stat.S_IMODE(int(mode)))
    return []


def _entries(fields: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [fields[at : at + _FIELDS] for at in range(0, len(fields), _FIELDS)]


def _walk(path: str) -> Iterator[tuple[str, ...]]:
    status = os.lstat(path)
    yield path, str(status.st_mode), str(status.st_mtime_ns), str(status.st_size), _stamp(path, status)
    if stat.S_ISDIR(status.st_mode):
        for name in os.listdir(path):
            yield from _walk(os.path.join(path, name))


def _stamp(path: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return os.readlink(path)
    now = time.time_ns()
    return f"{status.st_ino} {status.st_ctime_ns} {now if now - status.st_ctime_ns < _CLOCK_TICK_NS else ''}"


def _make(path: str, mode: int, stamp: str) -> None:
    if stat.S_ISDIR(mode):
        os.mkdir(path)
    elif stat.S_ISLNK(mode):
        os.symlink(stamp, path)
    elif stat.S_ISREG(mode):
        if os.path.lexists(path):
            _add_rights(path, stat.S_IWUSR)
        open(path, "wb").close()
    else:
        os.mknod(path, mode)


def _add_rights(path: str, rights: int) -> None:
    if os.lstat(path).st_mode & rights != rights:
        os.chmod(path, stat.S_IRWXU)


def _remove(path: str) -> None:
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        os.unlink(path)
        return
    _add_rights(path, stat.S_IRWXU)
    for name in os.listdir(path):
        _remove(os.path.join(path, name))
    os.rmdir(path)
