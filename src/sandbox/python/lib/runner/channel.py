"""The runner's end of its socket to smith. The format of a frame is described in frames.h."""

import _thread
from posix import _exit, read, write

_CHANNEL = 3
_SIZE_BYTES = 4
_MAX_FRAME_BYTES = 16 << 20

# Held by whoever is using the channel: a thread in a tool call, or the runner between steps.
lock = _thread.allocate_lock()


def send(*fields: str | bytes) -> None:
    """Raises ValueError, and sends nothing, if the fields are too large."""
    body = b"".join([_with_size(_encoded(field)) for field in fields])
    if len(body) > _MAX_FRAME_BYTES:
        raise ValueError(f"over {_MAX_FRAME_BYTES >> 20} MB cannot leave the sandbox at once")
    unsent = memoryview(_with_size(body))
    while unsent:
        unsent = unsent[write(_CHANNEL, unsent) :]


def receive() -> list[str]:
    """Ends the process if smith has gone."""
    body = memoryview(_read_exactly(int.from_bytes(_read_exactly(_SIZE_BYTES), "little")))
    fields = []
    while body:
        end = _SIZE_BYTES + int.from_bytes(body[:_SIZE_BYTES], "little")
        fields.append(str(body[_SIZE_BYTES:end], "utf-8", "surrogateescape"))
        body = body[end:]
    return fields


def _encoded(field: str | bytes) -> bytes:
    return field if isinstance(field, bytes) else str.encode(field, "utf-8", "backslashreplace")


def _with_size(data: bytes) -> bytes:
    return len(data).to_bytes(_SIZE_BYTES, "little") + data


def _read_exactly(size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        piece = read(_CHANNEL, size - len(data))
        if not piece:
            _exit(0)
        data += piece
    return data
