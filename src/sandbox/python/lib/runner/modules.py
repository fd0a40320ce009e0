"""The allow-list of modules. The model's code gets a view of a module, without that module's own imports."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
else:
    ModuleType = type(sys)

_HARMLESS_SYS = (
    "__stderr__ __stdout__ argv byteorder exc_info exception exit float_info get_int_max_str_digits "
    "getdefaultencoding getrecursionlimit getrefcount getsizeof hash_info hexversion int_info intern maxsize "
    "maxunicode platform set_int_max_str_digits setrecursionlimit version version_info"
)
_STREAMS = ("stdin", "stdout", "stderr")
_PUBLIC_DUNDERS = ("__all__", "__doc__", "__version__")


class _SysView(ModuleType):
    """The streams are the real ones, so that replacing `sys.stdout` redirects `print`."""

    def __getattr__(self, name: str) -> object:
        if name in _STREAMS:
            return getattr(sys, name)
        raise AttributeError(f"sys.{name} is not available in the sandbox")

    def __setattr__(self, name: str, value: object) -> None:
        (vars(sys) if name in _STREAMS else vars(self))[name] = value


class AllowList:
    def __init__(self, patterns: list[str], alternative: str) -> None:
        """`alternative` is what to use in place of the operating system, or empty."""
        self._patterns = patterns
        self._alternative = alternative
        self._views: dict[str, ModuleType] = {}

    def admits(self, name: str) -> bool:
        if name in self._patterns or name == "__future__" or (name == "os.path" and "os" in self._patterns):
            return True
        return any(pattern.endswith(".*") and f"{name}.".startswith(pattern[:-1]) for pattern in self._patterns)

    def objection(self, name: str, members: Sequence[str] = ()) -> str | None:
        """Why `import name`, or `from name import members`, is refused."""
        if self.admits(name) or (members and all(self.admits(f"{name}.{member}") for member in members)):
            return None
        if self._alternative and name.partition(".")[0] in ("os", "subprocess", "shutil", "glob"):
            return f"import of '{name}' is not allowed. Use {self._alternative} instead"
        allowed = [pattern.removesuffix(".*") for pattern in self._patterns]
        if len(allowed) > 30:
            return f"import of '{name}' is not allowed. Use the authorized_imports: math, re, collections and the like"
        return f"import of '{name}' is not allowed. Use the authorized_imports: {', '.join(allowed) or '(none)'}"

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
        for member in members:
            if f"{name}.{member}" in sys.modules and isinstance(getattr(module, member, None), ModuleType):
                self.guarded_import(f"{name}.{member}")
        return self._view(name if members else name.partition(".")[0], module)

    def _view(self, name: str, module: ModuleType) -> ModuleType:
        if name not in self._views:
            self._views[name] = self._sys_view() if module is sys else self._make_view(name, module)
        return self._views[name]

    @staticmethod
    def _sys_view() -> ModuleType:
        view = _SysView("sys")
        vars(view).update({name: getattr(sys, name) for name in _HARMLESS_SYS.split() if hasattr(sys, name)})
        return view

    def _make_view(self, name: str, module: ModuleType) -> ModuleType:
        # A package that is only on the way to an allowed module shows nothing else.
        whole = self.admits(name) or self.admits(name.partition(".")[0])

        def look_up(attribute: str) -> object:
            inner = f"{name}.{attribute}"
            if not attribute.startswith("_") and (
                whole or any(f"{p}.".startswith(f"{inner}.") for p in self._patterns)
            ):
                value = getattr(module, attribute)
                if not isinstance(value, ModuleType):
                    return value
                if sys.modules.get(inner) is value:
                    return self._view(inner, value)
            raise AttributeError(f"{inner} is not available in the sandbox")

        # Names are copied, so that using one costs what it does in the real module.
        view = ModuleType(name)
        public = {*_PUBLIC_DUNDERS, *vars(module).get("__all__", ())}
        for attribute, value in list(vars(module).items()) if whole else ():
            own = callable(value) and getattr(value, "__module__", None) in (name, f"_{name}")
            if (not attribute.startswith("_") or attribute in public or own) and not isinstance(value, ModuleType):
                vars(view)[attribute] = value
        vars(view)["__getattr__"] = look_up
        return view
