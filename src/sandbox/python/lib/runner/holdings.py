"""What would be lost if this interpreter ended."""

import posix

from runner.names import locate
from runner.session import Session

_OF_EVERY_MODULE = {"__builtins__", "__doc__", "__loader__", "__name__", "__package__", "__spec__"}


def some_names(session: Session, *folders: str) -> list[str]:
    """Gives a few names of the code's variables and of its files in `folders`, or nothing if it has none."""
    offered = session.variables["__builtins__"]
    names = [name for name, value in session.variables.items() if name not in offered or offered[name] is not value]
    names = [name for name in names if name not in _OF_EVERY_MODULE]
    for folder in folders:
        names += posix.listdir(locate(session.places, folder))
    return names[:3]
