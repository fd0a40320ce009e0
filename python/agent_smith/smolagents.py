"""An executor for smolagents: `CodeAgent(tools, model, executor=Executor())`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor
from smolagents.utils import BASE_BUILTIN_MODULES

from agent_smith._options import Options, checked_names, listed
from agent_smith._results import Error, Image
from agent_smith._sandbox import Sandbox
from agent_smith._step import Unwind, check_variables

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Executor"]

_MAX_OUTPUT_BYTES = 50_000  # As much as smolagents' own executor shows the model.


class Executor(PythonExecutor):  # type: ignore[misc]
    """Runs the agent's code in a `Sandbox`, and its tools and managed agents on the host.

    `additional_authorized_imports` is the list that the agent was given: each name is allowed with its submodules.
    The keywords are those of `Sandbox`.
    """

    def __init__(self, additional_authorized_imports: list[str] | None = None, **options: Unpack[Options]) -> None:
        additional = listed("additional_authorized_imports", additional_authorized_imports or [])
        patterns = [name if name.endswith("*") else f"{name}.*" for name in additional]
        options["imports"] = [*listed("imports", options.get("imports") or []), *patterns, *BASE_BUILTIN_MODULES]
        options.setdefault("max_output_bytes", _MAX_OUTPUT_BYTES)
        self.sandbox = Sandbox(**options)
        self.images: list[Image] = []  # The plots of the last step.
        self.state: dict[str, Any] = {}  # The agent looks here for what a step printed before it failed.
        self._tools: dict[str, Any] = {}
        self._variables: dict[str, object] = {}
        self._has_variables = True

    def send_variables(self, variables: dict[str, Any]) -> None:
        checked = checked_names("variables", variables)
        check_variables(checked)
        self._variables = checked
        self._has_variables = False

    def send_tools(self, tools: dict[str, Any]) -> None:
        self._tools = dict(tools)

    def __call__(self, code_action: str) -> CodeOutput:
        answers = []

        def final_answer(*arguments: object, **keywords: object) -> None:
            answers.append(self._tools["final_answer"](*arguments, **keywords))
            raise Unwind

        self.state["_print_outputs"] = ""
        if not self._has_variables:
            # In a run of their own, so that they stay if the code is refused or undone.
            if (error := self.sandbox.run("", self._variables).error) is not None:
                raise InterpreterError(f"The variables could not be set: {error}")
            self._has_variables = True
        functions = self._tools | ({"final_answer": final_answer} if "final_answer" in self._tools else {})
        result = self.sandbox.run(code_action, functions=functions)
        self._has_variables = not result.state_lost
        self.images = result.images
        logs = self.state["_print_outputs"] = result.stdout + result.stderr
        if answers:
            return CodeOutput(output=answers[0], logs=logs, is_final_answer=True)
        if result.error is not None:
            raise InterpreterError((result.error.traceback or str(result.error)) + self._hint(result.error))
        return CodeOutput(output=result.value, logs=logs, is_final_answer=False)

    def _hint(self, error: Error) -> str:
        """Models write `final_answer = ...`, and could then never answer."""
        if error.name != "TypeError" or not error.message.endswith("is not callable"):
            return ""
        called = [name for name in self._tools if f"{name}(" in error.traceback]
        return "".join(f"\nIf a variable hides the tool {name}, rename it, and then `del {name}`." for name in called)

    def cleanup(self) -> None:
        self.sandbox.close()
