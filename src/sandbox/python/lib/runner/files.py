"""Copies files into the working folder and out of it, a piece at a time. smith trusts nothing that this gives."""

import os
import stat

from runner.names import locate
from runner.session import Session

_FOLDER = "/tmp/agent"


def append(session: Session, name: str, piece: str) -> list[str]:
    with open(_place_of(session, name), "ab") as file:
        file.write(os.fsencode(piece))
    return []


def listing(session: Session, most: str | bytes) -> list[bytes]:
    """Gives the path and size of up to `most` entries, the shallowest first. Only a plain file has a size."""
    found: list[bytes] = []
    folders = [""]
    for folder in folders:
        if len(found) >= 2 * int(most):
            break
        try:
            names = sorted(os.listdir(_place_of(session, folder)))
        except OSError:
            found += [os.fsencode(folder), b""]
            continue
        for path in (os.path.join(folder, name) for name in names):
            place = _place_of(session, path)
            status = os.lstat(place) if os.path.lexists(place) else None
            if status and stat.S_ISDIR(status.st_mode):
                folders.append(path)
            else:
                size = b"%d" % status.st_size if status and stat.S_ISREG(status.st_mode) else b""
                found += [os.fsencode(path), size]
    return found[: 2 * int(most)]


def read(session: Session, path: str, offset: str, size: str) -> list[bytes]:
    file = os.open(_place_of(session, path), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        return [os.pread(file, int(size), int(offset))]
    finally:
        os.close(file)


def _place_of(session: Session, path: str) -> str:
    return os.path.join(locate(session.places, _FOLDER), path)
