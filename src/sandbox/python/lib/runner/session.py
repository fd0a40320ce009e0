"""The model's variables, and running a step among them."""

from __future__ import annotations

import posix
import sys

from runner import errors
from runner.check import RefusedError, check, may_object
from runner.compiler import Compiler, awaits, parse_step
from runner.modules import AllowList
from runner.names import follow_patches, make_builtins
from runner.results import ToolError, print_shortened, shortened
from runner.settings import Settings
from runner.tools import make_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

OUT_OF_MEMORY = 77  # The exit code by which smith knows to roll back for memory.


class _Answered(BaseException):
    pass


class Session:
    def __init__(self, settings: Settings) -> None:
        tool_names = [signature.split()[0] for signature, _ in settings.tools]
        alternative = "run_command, list_files or read_file" if "run_command" in tool_names else "open() or pathlib"
        self._modules = AllowList(settings.imports, alternative)
        everything = "*" in settings.imports
        self._checks = "static_check" in settings.walls and not everything
        guarded = "allow_list" in settings.walls and not everything
        self._all_builtins = "builtins" in settings.imports
        self.builtins = make_builtins(settings.places, restricted=guarded and not self._all_builtins)
        if guarded:
            self.builtins["__import__"] = self._modules.guarded_import
        self.places = settings.places
        self.writable = settings.writable
        self._prompt = "prompt" in settings.options
        self._manuals = [manual for _, manual in settings.tools]
        self.compiler = Compiler(shows_steps="checking" not in settings.options)
        self._answer: tuple[str, ...] = ()
        self.always_in_loop = False  # Whether even a step with no `await` runs in the event loop.

        # A real module, because dataclasses, pickle and unittest look a class's module up by name.
        module = "solution" if "checking" in settings.options else "__main__"
        main = sys.modules[module] = type(sys)(module)
        self.variables: dict[str, Any] = vars(main)
        own_functions = () if "library" in settings.options else (self.final_answer, self.give_up, self.get_manual)
        offered: dict[str, Any] = {own.__name__: own for own in own_functions}
        for name, (signature, manual) in zip(tool_names, settings.tools, strict=True):
            offered[name] = make_tool(signature, manual, self._plain)
        # Among the builtins too, so that `del` brings back a tool whose name a step has taken.
        self.builtins |= offered | {"ToolError": ToolError}
        if settings.tools:
            self.builtins["print"] = print_shortened
        self.variables |= offered | {"__builtins__": self.builtins}
        follow_patches(self.builtins)

    def final_answer(self, answer: object) -> None:
        """final_answer(answer): submits the answer, and ends the task if it is accepted."""
        source = self._source_of(answer)
        text = source or str(answer)
        if self._prompt:
            print(f"Final answer: {text}")
            return
        # Kept here, since a bare `except` can swallow the exception.
        self._answer = self._answer or (text, str(getattr(answer, "__name__", "")) if source else "")
        raise _Answered

    def give_up(self, reason: object = "") -> None:
        """give_up(reason): ends the task as not solved."""
        if self._prompt:
            print(f"Gave up: {reason}")
            return
        self._answer = self._answer or (str(reason).strip() or "no reason was given",)
        raise _Answered

    def get_manual(self) -> str:
        """get_manual(): this manual."""
        return "\n".join(
            [*self._manuals, *(f.__doc__ or "" for f in (self.final_answer, self.give_up, self.get_manual))]
        )

    def parse(self, source: str) -> ast.Module:
        """Raises SyntaxError, or RefusedError for what the static check finds."""
        tree = parse_step(source)
        if self._checks:
            self._check(tree)
        return tree

    def evaluate(self, source: str, variables: dict[str, Any]) -> object:
        """Runs `source` behind every wall, and gives the value of its last expression. Exceptions pass through."""
        variables["__builtins__"] = self.builtins
        return self.execute(self.compile(source, "check"), variables)

    def describe(self, error: BaseException) -> str:
        if isinstance(error, RefusedError):
            return str(error)
        return errors.describe(error, self.compiler.sources)

    def run(self, source: str) -> tuple[str, ...]:
        """Gives how the step ended, what to show after its output, and any answer with its function's name.

        If the step gave up, its reason stands in place of those two. If it exited, its status does.
        """
        self._answer = ()
        try:
            parts = self.compile(source, "step")
        except SyntaxError as error:
            return "refused", errors.describe_syntax_error(error)
        except (RefusedError, RecursionError) as error:
            return "refused", str(error)
        except MemoryError:
            posix._exit(OUT_OF_MEMORY)
        try:
            value = self.execute(parts, self.variables)
            ending = "completed", "" if value is None else self._show(shortened(value))
            if value is not None and self._prompt:
                self.builtins["_"] = value
        except _Answered:
            ending = "completed", ""
        except MemoryError:
            # What filled the memory is likely still in a variable, and would starve every later step.
            posix._exit(OUT_OF_MEMORY)
        except BaseException as error:
            if self._prompt and isinstance(error, SystemExit):
                # As in Python, anything but a number is a message, and the status is 1.
                code = 0 if error.code is None else error.code
                return ("exited", "", str(code & 0xFF)) if isinstance(code, int) else ("exited", str(code), "1")
            ending = "raised", self.describe(error)
        return *ending, *self._answer

    def compile(self, source: str, kind: str, *passes: Callable[[ast.Module], None]) -> list[CodeType]:
        """Each of `passes` may change the tree, after the static check."""
        checks = (self._check,) if self._checks and may_object(source) else ()
        return self.compiler.compile(source, kind, *checks, *passes)

    def _check(self, tree: ast.Module) -> None:
        check(tree, self._modules, self.builtins.keys() | self.variables if self._all_builtins else self.variables)

    def execute(self, parts: list[CodeType], variables: dict[str, Any]) -> object:
        if self.always_in_loop or any(map(awaits, parts)):
            from runner import awaiting

            return awaiting.execute(parts, variables)
        for part in parts:
            value = eval(part, variables)
        return value

    def _show(self, value: object) -> str:
        # Tools return text, whose repr would cost a model tokens and hide its lines.
        return value if isinstance(value, str) and ("\n" in value or not self._prompt) and value else repr(value)

    def _plain(self, value: object) -> object:
        if isinstance(value, (set, frozenset, range)):
            return list(value)
        if hasattr(value, "__fspath__"):
            return str(value)
        if source := self._source_of(value):
            return source
        raise TypeError(f"a tool takes text, numbers, lists and dicts, not {type(value).__name__}")

    def _source_of(self, value: object) -> str:
        """The text of a function that a step defined, or empty."""
        code = getattr(getattr(value, "__wrapped__", value), "__code__", None)
        if not callable(value) or code is None or code.co_filename not in self.compiler.sources:
            return ""
        import inspect
        import textwrap

        lines = [
            f"{line}\n" for at, line in self.compiler.sources[code.co_filename].items() if at >= code.co_firstlineno
        ]
        return textwrap.dedent("".join(inspect.getblock(lines)))
