"""The socket to smith. A frame is a size and then fields, each after its own size: 32 bits, little-endian."""

import posix

CHANNEL = 3
REVIVAL = 4
MAX_FRAME_BYTES = 16 << 20


class FrameTooLargeError(ValueError):
    pass


def send(*fields: str) -> None:
    encoded = [field.encode("utf-8", "backslashreplace") for field in fields]
    body = b"".join(len(field).to_bytes(4, "little") + field for field in encoded)
    if len(body) > MAX_FRAME_BYTES:
        raise FrameTooLargeError(f"over {MAX_FRAME_BYTES >> 20} MB cannot leave the sandbox at once")
    rest = memoryview(len(body).to_bytes(4, "little") + body)
    while rest:
        rest = rest[posix.write(CHANNEL, rest) :]


def receive() -> list[str]:
    body = _read(int.from_bytes(_read(4), "little"))
    fields = []
    at = 0
    while at < len(body):
        end = at + 4 + int.from_bytes(body[at : at + 4], "little")
        fields.append(body[at + 4 : end].decode("utf-8", "surrogateescape"))
        at = end
    return fields


def _read(size: int) -> bytes:
    pieces = []
    while size:
        piece = posix.read(CHANNEL, min(size, 1 << 20))
        if not piece:
            posix._exit(0)
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)
