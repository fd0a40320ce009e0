"""The runner's end of its socket to smith. The format of a frame is described in frames.h."""

import _thread
from _io import BufferedReader, FileIO
from posix import _exit, write

_CHANNEL = 3
_SIZE_BYTES = 4
_MOST_BYTES_TO_JOIN = 1 << 16

max_frame_bytes = 16 << 20
# Held by whoever is using the channel: a thread in a tool call, or the runner between steps.
lock = _thread.allocate_lock()
# Nothing is sent to us while a checkpoint is taken, so that copy's buffer is empty.
_reader: BufferedReader


def connect() -> None:
    global _reader
    _reader = BufferedReader(FileIO(_CHANNEL, closefd=False))


def send(*fields: str | bytes) -> None:
    """Raises ValueError, and sends nothing, if the fields are too large."""
    parts = [b""]
    size = 0
    for field in fields:
        data = field if isinstance(field, bytes) else str.encode(field, "utf-8", "backslashreplace")
        size += _SIZE_BYTES + len(data)
        if size > max_frame_bytes:
            raise ValueError(f"over {max_frame_bytes >> 20} MB cannot leave the sandbox at once")
        parts += (len(data).to_bytes(_SIZE_BYTES, "little"), data)
    parts[0] = size.to_bytes(_SIZE_BYTES, "little")
    for part in parts if size > _MOST_BYTES_TO_JOIN else (b"".join(parts),):
        sent = write(_CHANNEL, part)
        while sent < len(part):
            sent += write(_CHANNEL, memoryview(part)[sent:])


def receive_bytes() -> list[bytes]:
    """Ends the process if smith has gone."""
    read = _reader.read
    left = int.from_bytes(read(_SIZE_BYTES), "little")
    fields = []
    while left > 0:
        size = int.from_bytes(read(_SIZE_BYTES), "little")
        fields.append(read(size))
        if len(fields[-1]) < size:
            _exit(0)
        left -= _SIZE_BYTES + size
    return fields or _exit(0)


def receive() -> list[str]:
    return as_text(receive_bytes())


def as_text(fields: list[bytes]) -> list[str]:
    return [field.decode("utf-8", "surrogateescape") for field in fields]
