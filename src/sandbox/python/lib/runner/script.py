"""What `smith sandbox` asks about a script or a typed line. Nothing here runs it."""

import sys

from runner import errors
from runner.check import RefusedError
from runner.compiler import Compiler, awaits
from runner.open_files import flush_open_files
from runner.session import Session


def statement_ends(session: Session, source: str) -> list[str]:
    """Gives "refused" and the reason, or "ok" and the last line of each top-level statement."""
    try:
        body = session.parse(source).body
        # One statement may start a task that the next awaits.
        if "await" in source or "async" in source:
            session.always_in_loop = any(map(awaits, Compiler().compile(source, "step")))
    except SyntaxError as error:
        return ["refused", errors.describe_syntax_error(error)]
    except RefusedError as error:
        return ["refused", str(error)]
    # Statements that share a line stay together.
    following = [*(statement.lineno for statement in body[1:]), 0]
    return ["ok", *(str(one.end_lineno) for one, line in zip(body, following, strict=False) if one.end_lineno != line)]


def completeness(_session: Session, source: str) -> list[str]:
    """Gives "more" if a prompt should read another line."""
    import ast
    import codeop

    compile_command = codeop.CommandCompiler()
    compile_command.compiler.flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        if compile_command(source, symbol="exec") is None:
            return ["more"]
        # As in Python's own prompt, a block goes on until an empty line.
        in_block = any(hasattr(last, "body") or hasattr(last, "cases") for last in ast.parse(source).body[-1:])
        return ["more" if in_block and not source.endswith("\n") else "whole"]
    except (SyntaxError, ValueError, OverflowError, MemoryError):
        return ["whole"]


def finish(_session: Session) -> list[str]:
    """Does what Python does at a script's end: waits for threads, calls the exit functions and flushes files."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    if atexit := sys.modules.get("atexit"):
        atexit._run_exitfuncs()
    flush_open_files()
    return []
