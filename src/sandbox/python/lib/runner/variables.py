"""Lists the model's variables for smith, without running any of its code."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from runner.session import Session


def names(session: Session) -> list[str]:
    """The names that steps have defined, oldest first. Our own functions are among the builtins too."""
    ours = session.variables.get("__builtins__", {})
    return [
        name
        for name, value in session.variables.items()
        if type(name) is str
        and name.isidentifier()
        and not name.startswith("__")
        and not (name in ours and ours[name] is value)
    ]
