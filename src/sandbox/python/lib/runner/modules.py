"""The allow-list of modules. It checks what the model's code itself imports, and gives it the real module."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
else:
    ModuleType = type(sys)

_ALWAYS = ("__future__", "__main__")


class AllowList:
    def __init__(self, patterns: list[str], alternative: str) -> None:
        """`alternative` is what to use in place of the operating system, or empty."""
        self._patterns = patterns
        self._alternative = alternative

    def admits(self, name: str) -> bool:
        if name in self._patterns or name in _ALWAYS or (name == "os.path" and "os" in self._patterns):
            return True
        return any(pattern.endswith(".*") and f"{name}.".startswith(pattern[:-1]) for pattern in self._patterns)

    def objection(self, name: str, members: Sequence[str] = ()) -> str | None:
        """Why `import name`, or `from name import members`, is refused."""
        if self.admits(name) or (members and all(self.admits(f"{name}.{member}") for member in members)):
            return None
        if self._alternative and name.partition(".")[0] in ("os", "subprocess", "shutil", "glob"):
            return f"import of '{name}' is not allowed. Use {self._alternative} instead"
        if (package := name.partition(".")[0]) in self._patterns:
            return f"import of '{name}' is not allowed: '{package}' is listed, but its submodules need '{package}.*'"
        allowed = [pattern.removesuffix(".*") for pattern in self._patterns]
        if len(allowed) > 30:
            return f"import of '{name}' is not allowed. You may import: math, re, collections and the like"
        return f"import of '{name}' is not allowed. You may import: {', '.join(allowed) or '(none)'}"

    def guarded_import(
        self,
        name: str,
        globals: object = None,
        locals: object = None,
        fromlist: Sequence[str] | None = None,
        level: int = 0,
    ) -> ModuleType | None:
        """The `__import__` of the model's code."""
        # C code, such as datetime.strptime, imports through its caller's `__import__` in this form, and then takes
        # the module from sys.modules. An import statement never passes an empty list.
        if fromlist is not None and not fromlist and globals is not None and locals is globals:
            __import__(name)
            return None
        members = fromlist or ()
        if objection := ("there is no package here" if level else self.objection(name, members)):
            raise ImportError(objection)
        module = __import__(name, fromlist=members)
        for member in members:  # One may be a submodule that is not allowed.
            if f"{name}.{member}" in sys.modules and isinstance(getattr(module, member, None), ModuleType):
                self.guarded_import(f"{name}.{member}")
        return module


def missing(_session: object, *names: str) -> list[str]:
    """Gives those of the top-level modules `names` that are not installed."""
    from importlib.util import find_spec

    return [name for name in names if name not in sys.modules and not find_spec(name)]
