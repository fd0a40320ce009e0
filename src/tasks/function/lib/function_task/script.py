"""Runs a solution and its asserts as `python FILE` would."""

import builtins
import sys

from runner.session import Session


class _NoInput:
    """A script that reads would wait for ever on a terminal, though here it would only find the end of a file."""

    def __getattr__(self, name: str) -> object:
        raise OSError("a solution must not read standard input")

    def __iter__(self) -> object:
        return self.__getattr__("__iter__")


def run(session: Session, source: str) -> list[str]:
    """Raises unless the script runs to its last line. An exit before that skips asserts, whatever its status."""
    offered = session.variables["__builtins__"]
    for name in offered.keys() - vars(builtins).keys() - {"exit", "quit", "help"}:
        del offered[name]  # Such as final_answer, which exists only in the sandbox.
    main = sys.modules["__main__"] = type(sys)("__main__")
    sys.stdin = _NoInput()
    sys.stdout.reconfigure(errors="strict")  # type: ignore[union-attr]
    session.evaluate(_as_read_from_a_file(source), vars(main))
    if threading := sys.modules.get("threading"):
        threading._shutdown()  # Python does this at its exit: it waits for every thread that is no daemon.
    return []


def _as_read_from_a_file(source: str) -> str:
    if "coding" not in source:
        return source.removeprefix("\ufeff")
    from importlib.util import decode_source

    return decode_source(source.encode())
