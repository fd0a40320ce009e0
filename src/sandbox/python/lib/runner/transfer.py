"""Moves the files of a program that embeds the sandbox, a piece at a time. The host trusts nothing that this gives.

Each function gives an empty field and its result, or else the errno of its failure and a message.
"""

import errno
import os
import stat

import _smith
from runner.names import locate
from runner.session import Session

_FOLDER = "/tmp/agent"
_PARTIAL = ".smith-partial"


def write(session: Session, path: bytes, offset: bytes, piece: bytes, is_last: bytes) -> list[str]:
    """The file gets its name only once it is whole, so a failure leaves an older one as it was."""
    partial = ""
    try:
        place = _place_of(session, path)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        partial = os.path.join(os.path.dirname(place), _PARTIAL)
        with open(partial, "ab" if int(offset) else "wb") as file:
            file.write(piece)
        if is_last:
            os.replace(partial, place)
    except OSError as error:
        if partial and os.path.lexists(partial):
            os.remove(partial)
        return _failure(error)
    return ["", ""]


def read(session: Session, path: bytes, offset: bytes, size: bytes) -> list[str] | list[bytes]:
    try:
        file = os.open(_place_of(session, path), os.O_RDONLY | os.O_NONBLOCK)
        try:
            mode = os.fstat(file).st_mode
            if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
                raise OSError(errno.EINVAL, "it is not a plain file")
            return [b"", os.pread(file, int(size), int(offset))]
        finally:
            os.close(file)
    except OSError as error:
        return _failure(error)


def _failure(error: OSError) -> list[str]:
    # The audit hook's refusal has no errno.
    return [str(error.errno or errno.EACCES), error.strerror or str(error)]


def _place_of(session: Session, path: bytes) -> str:
    place = locate(session.places, os.path.join(_FOLDER, os.fsdecode(path)))
    _smith.check_open(place)
    return place
