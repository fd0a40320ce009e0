"""What `smith sandbox` asks about a script or a typed line. Nothing here runs it."""

from runner import errors
from runner.check import RefusedError
from runner.session import Session


def statement_ends(session: Session, source: str) -> list[str]:
    """Gives "refused" and the reason, or "ok" and the last line of each top-level statement."""
    try:
        body = session.parse(source).body
    except SyntaxError as error:
        return ["refused", errors.describe_syntax_error(error)]
    except RefusedError as error:
        return ["refused", str(error)]
    # Statements that share a line stay together.
    following = [*(statement.lineno for statement in body[1:]), 0]
    return ["ok", *(str(one.end_lineno) for one, line in zip(body, following, strict=False) if one.end_lineno != line)]


def completeness(_session: Session, source: str) -> list[str]:
    """Gives "more" if a prompt should read another line."""
    import codeop

    try:
        return ["more" if codeop.compile_command(source) is None else "whole"]
    except (SyntaxError, ValueError, OverflowError, MemoryError):
        return ["whole"]
