"""What comes back from a sandbox. All of it is the work of untrusted code."""

from dataclasses import dataclass, field
from typing import Any, Literal


class SandboxError(RuntimeError):
    """The sandbox itself failed, or is closed. What its code does wrong is a `Result.error` instead."""


class Repr(str):
    """The `repr` of a value that is not plain data, which comes in place of that value."""

    __slots__ = ()


class Output(str):
    """A piece of what the code has printed."""

    stream: Literal["stdout", "stderr"]


@dataclass(frozen=True, slots=True)
class Error:
    """An exception of the code. If the code was killed, `name` says why."""

    name: str
    message: str
    traceback: str

    def __str__(self) -> str:
        return f"{self.name}: {self.message}" if self.message else self.name


@dataclass(frozen=True, slots=True)
class Image:
    mime_type: str
    data: bytes = field(repr=False)


@dataclass(slots=True)
class Result:
    value: Any
    """That of the last expression, or None."""
    stdout: str
    stderr: str
    error: Error | None
    images: list[Image]
    state_lost: bool
    """The code was killed and could not be undone, so the sandbox has lost its variables and files."""
