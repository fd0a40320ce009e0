"""Files that the code has left open. Python would flush them at its exit, which never comes here."""

import gc
import posix
from _io import BufferedRandom, BufferedWriter, TextIOWrapper
from _stat import S_ISREG

import _smith


def flush_open_files() -> None:
    """Call it before a checkpoint, whose copy of a buffer would be written a second time."""
    if not _smith.may_be_writing_file():  # Most steps leave none, and this is much quicker than a look at every object.
        return
    for file in [one for one in gc.get_objects() if type(one) in (TextIOWrapper, BufferedWriter, BufferedRandom)]:
        try:
            # A pipe could block.
            if file.writable() and _is_file(file.fileno()):
                file.flush()
        except Exception:
            pass  # It is closed, or has no descriptor. After a full disk the bytes stay, and close() raises.


def _is_file(descriptor: int) -> bool:
    try:
        return S_ISREG(posix.fstat(descriptor).st_mode)
    except OSError:
        return False
